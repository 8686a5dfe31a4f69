//! Kernel values, a tile at a time.
//!
//! A tile's rows are some [`Points`]. Its columns are points that were packed for the purpose.

use std::ops::Range;

use statlearn_compute::distance::{
    AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, scan_panel,
};
use statlearn_compute::simd::{Aligned, Element};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Compressed, Features, Float, Result, Storage, try_zeros, with_dense};

use super::inverted_index::InvertedIndex;
use super::kernel_values::{Summed, finish};
use super::points::{Coordinates, PRECOMPUTED_COST, Points};
use super::sparse_points::{SparsePoint, sum_over_differences};
use crate::kernel::formula::Form;
use crate::kernel::space::Space;

/// A tile of this size takes 96 KiB, and stays in the second-level cache.
const TILE_ROWS: usize = 48;
const TILE_COLUMNS: usize = 256;
/// A tile's multiply-adds count for this many times less in a task's size, since they run in registers.
const TILE_SPEEDUP: usize = 4;
/// A radial kernel's exponent is expanded into an overlap and two norms only up to this norm, where it
/// still has 11 digits. Beyond it, differences are taken first.
const MAX_EXPANDED_NORM: f64 = 1e4;

#[derive(Clone)]
enum Layout<T: Element> {
    /// Panels as [`scan_panel`] reads them.
    Panels(Aligned<T>),
    /// One point after another, for a user's function.
    Listed(Vec<f64>),
    InvertedIndex(InvertedIndex),
    Sparse(Compressed),
    /// The points' columns in a precomputed matrix.
    Precomputed(Vec<usize>),
}

#[derive(Clone)]
pub(crate) struct PackedPoints<T: Element> {
    layout: Layout<T>,
    n_points: usize,
    /// As in [`Points`], padded to a whole panel.
    norms: Aligned<T>,
    summed: Summed,
    /// The multiply-adds in one value.
    value_cost: usize,
}

/// The kernel values between some consecutive rows and columns.
pub(crate) struct Tile<'a, T> {
    pub first_row: usize,
    pub columns: Range<usize>,
    values: &'a [T],
    stride: usize,
}

impl<T> Tile<'_, T> {
    /// Each row's values, and then meaningless padding.
    #[inline(always)]
    pub fn lines(&self) -> std::slice::Chunks<'_, T> {
        self.values.chunks(self.stride)
    }
}

impl<T: Element> PackedPoints<T> {
    const PANEL_WIDTH: usize = Panels::<T>::WIDTH;

    pub fn all(space: &Space, points: &Points<'_, T>) -> Result<Self> {
        Self::new(space, points, &Vec::from_iter(0..points.n_points()))
    }

    pub fn new(space: &Space, points: &Points<'_, T>, chosen: &[usize]) -> Result<Self> {
        let can_expand = chosen.iter().all(|&point| points.norms[point] <= MAX_EXPANDED_NORM);
        // On dense rows, the Laplacian kernel's overlap costs more than its distance.
        let is_dense_laplacian = space.kernel.form == Form::Laplacian && space.frame.is_some();
        let needs_distances = space.kernel.is_radial() && (!can_expand || is_dense_laplacian);
        let summed = if needs_distances { Summed::Distance } else { Summed::Overlap };
        Self::summing(summed, space, points, chosen)
    }

    fn summing(
        summed: Summed,
        space: &Space,
        points: &Points<'_, T>,
        chosen: &[usize],
    ) -> Result<Self> {
        let n_features = points.n_features;
        let layout = match &points.coordinates {
            Coordinates::Precomputed(_) => return Ok(Self::precomputed(chosen)),
            Coordinates::Dense(values) if matches!(space.kernel.form, Form::Custom(_)) => {
                let mut listed = try_zeros("the support vectors", chosen.len(), n_features)?;
                for (to, &point) in listed.chunks_exact_mut(n_features).zip(chosen) {
                    to.copy_from_slice(&T::widen(&values[point * n_features..][..n_features]));
                }
                Layout::Listed(listed)
            }
            Coordinates::Dense(values) => Layout::Panels(Self::panels(values, n_features, chosen)?),
            Coordinates::Sparse(lines) => {
                let lines = Compressed::from_lines(lines.view(), chosen.iter().copied())?;
                match summed {
                    Summed::Distance => Layout::Sparse(lines),
                    Summed::Overlap => Layout::InvertedIndex(InvertedIndex::new(&lines)?),
                }
            }
        };
        let mut norms = Aligned::zeros(chosen.len().next_multiple_of(Self::PANEL_WIDTH));
        for (norm, &point) in norms.iter_mut().zip(chosen) {
            *norm = T::from_f64(points.norms[point]);
        }
        let value_cost = points.value_cost(space);
        Ok(Self { layout, n_points: chosen.len(), norms, summed, value_cost })
    }

    fn panels(values: &[T], n_features: usize, chosen: &[usize]) -> Result<Aligned<T>> {
        let width = Self::PANEL_WIDTH;
        let n_padded = chosen.len().next_multiple_of(width);
        let mut panels = Aligned::try_zeros("the support vectors", n_padded, n_features)?;
        for (panel, points) in panels.chunks_mut(width * n_features).zip(chosen.chunks(width)) {
            for (lane, &point) in points.iter().enumerate() {
                let coordinates = &values[point * n_features..];
                for (feature, &value) in panel.chunks_exact_mut(width).zip(coordinates) {
                    feature[lane] = value;
                }
            }
        }
        Ok(panels)
    }

    /// The points that have these columns in a precomputed matrix.
    pub fn precomputed(columns: &[usize]) -> Self {
        Self {
            layout: Layout::Precomputed(columns.to_vec()),
            n_points: columns.len(),
            norms: Aligned::zeros(0),
            summed: Summed::Overlap,
            value_cost: PRECOMPUTED_COST,
        }
    }

    pub fn n_points(&self) -> usize {
        self.n_points
    }

    /// The length of a whole line of values, with its padding.
    pub fn stride(&self) -> usize {
        self.n_points.next_multiple_of(Self::PANEL_WIDTH)
    }

    /// Tiles start at multiples of this. An inverted index gives all its columns at once.
    pub fn tile_width(&self) -> usize {
        match self.layout {
            Layout::InvertedIndex(_) => self.stride().max(1),
            _ => TILE_COLUMNS,
        }
    }

    /// How many rows make a worthwhile task.
    pub fn task_rows(&self) -> usize {
        let row_cost = self.stride().max(Self::PANEL_WIDTH) * self.value_cost / TILE_SPEEDUP;
        parallel::block_length(row_cost).next_multiple_of(TILE_ROWS)
    }

    /// Visits the values between the points named by `rows` and all the packed ones. Each row's tiles
    /// come from left to right.
    pub fn for_each_tile(
        &self,
        space: &Space,
        points: &Points<'_, T>,
        rows: &[usize],
        mut visit: impl FnMut(Tile<'_, T>),
    ) {
        let stride = self.tile_width().min(self.stride());
        let height = (TILE_ROWS * TILE_COLUMNS / stride.max(1)).clamp(1, TILE_ROWS);
        let mut buffer = Aligned::zeros(height.min(rows.len()) * stride);
        for (index, rows) in rows.chunks(height).enumerate() {
            for columns in parallel::blocks(0..self.n_points, stride) {
                let values = &mut buffer[..rows.len() * stride];
                self.fill(space, points, rows, columns.clone(), values, stride);
                visit(Tile { first_row: index * height, columns, values, stride });
            }
        }
    }

    /// Writes a line of `tile` for each of `rows`. The `columns` are those of one tile, or all. A line's
    /// padding, up to a whole panel, gets meaningless values.
    pub fn fill(
        &self,
        space: &Space,
        points: &Points<'_, T>,
        rows: &[usize],
        columns: Range<usize>,
        tile: &mut [T],
        stride: usize,
    ) {
        let kernel = &space.kernel;
        let n_features = points.n_features;
        let padded_columns = columns.start..columns.end.next_multiple_of(Self::PANEL_WIDTH);
        let lines = tile.chunks_mut(stride).map(|line| &mut line[..columns.len()]).zip(rows);
        match (&self.layout, &points.coordinates, &kernel.form) {
            (Layout::Precomputed(places), Coordinates::Precomputed(matrix), _) => {
                lines.for_each(|(line, &row)| gather(*matrix, row, &places[columns.clone()], line));
                return;
            }
            (Layout::Listed(listed), Coordinates::Dense(values), Form::Custom(function)) => {
                for (line, &row) in lines {
                    let point = T::widen(&values[row * n_features..][..n_features]);
                    let others = listed[columns.start * n_features..].chunks_exact(n_features);
                    for (to, other) in line.iter_mut().zip(others) {
                        *to = T::from_f64(function.0(&point, other));
                    }
                }
                return;
            }
            (_, Coordinates::Sparse(own), form) => {
                for (line, &row) in lines {
                    self.sum_sparse(form, own.line(row), columns.clone(), line);
                }
            }
            (Layout::Panels(panels), Coordinates::Dense(values), form) => {
                let panels =
                    &panels[padded_columns.start * n_features..padded_columns.end * n_features];
                let scan = PanelScan { panels, values, n_features, rows, stride };
                match (self.summed, form) {
                    (Summed::Overlap, _) => scan.run(Dot, tile),
                    (Summed::Distance, Form::Laplacian) => scan.run(AbsoluteDifference, tile),
                    (Summed::Distance, _) => scan.run(SquaredDifference, tile),
                }
            }
            _ => unreachable!("rows and columns of one space are stored alike"),
        }
        let norms = &self.norms[padded_columns];
        dispatch!(|simd| for (line, &row) in tile.chunks_mut(stride).zip(rows) {
            finish(simd, kernel, self.summed, points.norms[row], norms, line);
        });
    }

    /// The sums over the features between one sparse point and some columns.
    fn sum_sparse(
        &self,
        form: &Form,
        point: SparsePoint<'_>,
        columns: Range<usize>,
        sums: &mut [T],
    ) {
        match (&self.layout, form) {
            (Layout::InvertedIndex(index), Form::Laplacian) => {
                index.sum_over_shared(point, sums, |a, b| a.abs() + b.abs() - (a - b).abs());
            }
            (Layout::InvertedIndex(index), _) => index.sum_over_shared(point, sums, |a, b| a * b),
            (Layout::Sparse(others), _) => {
                let term = |gap: f64| if *form == Form::Rbf { gap * gap } else { gap.abs() };
                for (sum, other) in sums.iter_mut().zip(columns) {
                    *sum = T::from_f64(sum_over_differences(point, others.line(other), term));
                }
            }
            _ => unreachable!("rows and columns of one space are stored alike"),
        }
    }
}

/// The sums over the features between some dense points and those in some panels.
struct PanelScan<'a, T> {
    panels: &'a [T],
    values: &'a [T],
    n_features: usize,
    rows: &'a [usize],
    stride: usize,
}

impl<T: Element> PanelScan<'_, T> {
    fn run(&self, pairing: impl Pairing, tile: &mut [T]) {
        let Self { panels, values, n_features, rows, stride } = *self;
        let width = Panels::<T>::WIDTH;
        let panels = panels.chunks_exact(width * n_features);
        dispatch!(|simd| for (index, panel) in panels.enumerate() {
            let tile = &mut tile[index * width..];
            scan_panel(
                simd,
                pairing,
                panel,
                rows.len(),
                #[inline(always)]
                |row| &values[rows[row] * n_features..],
                #[inline(always)]
                |row, lane, sums| sums.store(&mut tile[row * stride + lane..]),
            );
        });
    }
}

/// Copies some entries of one row of a dense matrix.
fn gather<T: Float>(matrix: Features<'_>, row: usize, columns: &[usize], line: &mut [T]) {
    let Storage::Dense(dense) = matrix.storage() else {
        unreachable!("a sparse precomputed kernel is refused before this")
    };
    with_dense!(dense, |matrix| {
        let row = matrix.row(row);
        for (to, &column) in line.iter_mut().zip(columns) {
            *to = T::from_f64(row[column].to_f64());
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::formula::Kernel;
    use crate::testing::uniform_rows;

    #[test]
    fn every_layout_gives_a_radial_kernel_its_formula() -> Result<()> {
        let n_rows = TILE_COLUMNS + 9;
        let n_features = 5;
        let x = uniform_rows(1, n_rows, n_features).to_mat()?;
        let x = statlearn_core::faer::Mat::from_fn(n_rows, n_features, |i, j| x[(i, j)].max(0.0));
        let all = Vec::from_iter(0..n_rows);
        let dense = Some(vec![0.25; n_features]);
        for (kernel, power, origin, summed) in [
            (Kernel::rbf(), 2, dense.clone(), Summed::Overlap),
            (Kernel::rbf(), 2, dense.clone(), Summed::Distance),
            (Kernel::rbf(), 2, None, Summed::Overlap),
            (Kernel::rbf(), 2, None, Summed::Distance),
            (Kernel::laplacian(), 1, dense, Summed::Distance),
            (Kernel::laplacian(), 1, None, Summed::Overlap),
            (Kernel::laplacian(), 1, None, Summed::Distance),
        ] {
            let space = Space::new(kernel.gamma(0.7), n_features, origin);
            let points = Points::<f64>::all(&space, (&x).into())?;
            let packed = PackedPoints::summing(summed, &space, &points, &all)?;
            let mut n_checked = 0;
            packed.for_each_tile(&space, &points, &all, |tile| {
                for (i, line) in (tile.first_row..).zip(tile.lines()) {
                    for (j, value) in tile.columns.clone().zip(line) {
                        let gaps = (0..n_features).map(|k| (x[(i, k)] - x[(j, k)]).abs());
                        let distance: f64 = gaps.map(|gap| gap.powi(power)).sum();
                        assert!((value - (-0.7 * distance).exp()).abs() < 1e-14);
                        n_checked += 1;
                    }
                }
            });
            assert_eq!(n_checked, n_rows * n_rows);
        }
        Ok(())
    }
}
