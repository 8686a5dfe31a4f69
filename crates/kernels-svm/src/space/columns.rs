//! Points packed so that a tile of kernel values comes quickly.

use std::ops::Range;

use statlearn_compute::distance::{
    AbsoluteDifference, Dot, Pairing, SquaredDifference, scan_panel,
};
use statlearn_compute::simd::{Aligned, Element, Simd, Vector};
use statlearn_compute::{dispatch, distance, parallel};
use statlearn_core::{Axis, Compressed, Features, Float, Result, Storage, try_zeros, with_dense};

use super::rows::Stored;
use super::{Rows, Space};
use crate::kernel::Form;

const TILE_ROWS: usize = 48;
const TILE_COLUMNS: usize = 256;
/// A radial kernel's exponent is expanded about the origin only up to this norm, where it still
/// has 11 digits. Beyond it, differences are taken first.
const LARGEST_EXPANDED_NORM: f64 = 1e4;

#[derive(Debug, Clone)]
enum Packed<T: Element> {
    /// Panels as [`scan_panel`] reads them.
    Panels(Aligned<T>),
    /// Row after row, for a user's function.
    Listed(Vec<f64>),
    /// For each feature, the points that have it.
    Inverted(Compressed),
    Sparse(Compressed),
    /// The points' columns in a matrix of given values.
    Given(Vec<usize>),
}

#[derive(Debug, Clone)]
pub(crate) struct Columns<T: Element> {
    packed: Packed<T>,
    len: usize,
    /// What each point adds to a radial kernel's exponent, if that is expanded.
    norms: Aligned<T>,
    is_expanded: bool,
    /// The multiply-adds in one value.
    cost: usize,
}

impl<T: Element> Columns<T> {
    const WIDTH: usize = distance::Panels::<T>::WIDTH;

    pub fn new(space: &Space, rows: &Rows<'_, T>, points: &[usize]) -> Result<Self> {
        let (form, n_features) = (&space.kernel.form, rows.n_features);
        let stride = points.len().next_multiple_of(Self::WIDTH);
        let mut norms = Aligned::zeros(stride);
        norms
            .iter_mut()
            .zip(points)
            .for_each(|(norm, &point)| *norm = T::from_f64(rows.norms[point]));
        let is_near = points.iter().all(|&point| rows.norms[point] <= LARGEST_EXPANDED_NORM);
        let (packed, is_expanded) = match &rows.stored {
            Stored::Given(_) => return Ok(Self::given(points)),
            Stored::Dense(values) if matches!(form, Form::Custom(_)) => {
                let mut listed = try_zeros("the support vectors", points.len(), n_features)?;
                for (to, &point) in listed.chunks_exact_mut(n_features).zip(points) {
                    to.copy_from_slice(&T::widen(&values[point * n_features..][..n_features]));
                }
                (Packed::Listed(listed), false)
            }
            Stored::Dense(values) => {
                let mut panels = Aligned::try_zeros("the support vectors", stride, n_features)?;
                for (panel, points) in
                    panels.chunks_mut(Self::WIDTH * n_features).zip(points.chunks(Self::WIDTH))
                {
                    for (lane, &point) in points.iter().enumerate() {
                        let lines = panel.chunks_exact_mut(Self::WIDTH);
                        lines
                            .zip(&values[point * n_features..])
                            .for_each(|(line, &value)| line[lane] = value);
                    }
                }
                (Packed::Panels(panels), is_near && *form == Form::Rbf)
            }
            Stored::Sparse(lines) => {
                let chosen = Compressed::from_lines(lines.view(), points.iter().copied())?;
                if space.kernel.is_radial() && !is_near {
                    (Packed::Sparse(chosen), false)
                } else {
                    (Packed::Inverted(Compressed::new(&chosen, Axis::Columns)?), true)
                }
            }
        };
        Ok(Self { packed, len: points.len(), norms, is_expanded, cost: rows.value_cost(space) })
    }

    pub fn given(points: &[usize]) -> Self {
        let (packed, norms) = (Packed::Given(points.to_vec()), Aligned::zeros(0));
        Self { packed, len: points.len(), norms, is_expanded: false, cost: 16 }
    }

    /// The length of a whole line of values, with its padding.
    pub fn stride(&self) -> usize {
        self.len.next_multiple_of(Self::WIDTH)
    }

    /// Tiles start at multiples of this.
    pub fn tile_width(&self) -> usize {
        if matches!(self.packed, Packed::Inverted(_)) { self.stride().max(1) } else { TILE_COLUMNS }
    }

    /// How many rows make a worthwhile task.
    pub fn task_rows(&self) -> usize {
        parallel::block_length(self.stride().max(Self::WIDTH) * self.cost / 4)
            .next_multiple_of(TILE_ROWS)
    }

    /// Calls `visit(first, span, tile, stride)` with the values between `points[first..]` and a span
    /// of columns, a tile at a time. Each point's spans come in order.
    pub fn for_each_tile(
        &self,
        space: &Space,
        rows: &Rows<'_, T>,
        points: &[usize],
        mut visit: impl FnMut(usize, Range<usize>, &[T], usize),
    ) {
        let stride = self.tile_width().min(self.stride());
        let height = (TILE_ROWS * TILE_COLUMNS / stride.max(1)).clamp(1, TILE_ROWS);
        let mut tile = Aligned::zeros(height.min(points.len()) * stride);
        for (index, points) in points.chunks(height).enumerate() {
            for span in parallel::blocks(0..self.len, stride) {
                let tile = &mut tile[..points.len() * stride];
                self.fill(space, rows, points, span.clone(), tile, stride);
                visit(index * height, span, tile, stride);
            }
        }
    }

    /// Writes a line of `tile` for each point: its values with the columns of one tile, or with all
    /// of them. The line's padding, up to a whole panel, gets meaningless values.
    pub fn fill(
        &self,
        space: &Space,
        rows: &Rows<'_, T>,
        points: &[usize],
        span: Range<usize>,
        tile: &mut [T],
        stride: usize,
    ) {
        let (form, n_features) = (&space.kernel.form, rows.n_features);
        let lines = tile.chunks_mut(stride).map(|line| &mut line[..span.len()]).zip(points);
        match (&self.packed, &rows.stored, form) {
            (Packed::Given(columns), Stored::Given(matrix), _) => {
                return lines.for_each(|(line, &point)| {
                    gather(*matrix, point, &columns[span.clone()], line)
                });
            }
            (Packed::Listed(listed), Stored::Dense(values), Form::Custom(function)) => {
                return lines.for_each(|(line, &point)| {
                    let row = T::widen(&values[point * n_features..][..n_features]);
                    let others = listed[span.start * n_features..].chunks_exact(n_features);
                    line.iter_mut()
                        .zip(others)
                        .for_each(|(to, other)| *to = T::from_f64(function.0(&row, other)));
                });
            }
            (Packed::Inverted(features), Stored::Sparse(own), Form::Laplacian) => {
                let overlap = |a: f64, b: f64| a.abs() + b.abs() - (a - b).abs();
                lines.for_each(|(line, &point)| scatter(own.line(point), features, line, overlap));
            }
            (Packed::Inverted(features), Stored::Sparse(own), _) => {
                lines.for_each(|(line, &point)| {
                    scatter(own.line(point), features, line, |a, b| a * b)
                });
            }
            (Packed::Sparse(others), Stored::Sparse(own), _) => lines.for_each(|(line, &point)| {
                for (to, other) in line.iter_mut().zip(span.clone()) {
                    *to = T::from_f64(sparse_distance(
                        own.line(point),
                        others.line(other),
                        *form == Form::Rbf,
                    ));
                }
            }),
            (Packed::Panels(panels), Stored::Dense(values), _) => {
                let panels = &panels
                    [span.start * n_features..span.end.next_multiple_of(Self::WIDTH) * n_features];
                let scan = Scan { panels, values, n_features, points, stride };
                match form {
                    Form::Laplacian => scan.run(AbsoluteDifference, tile),
                    Form::Rbf if !self.is_expanded => scan.run(SquaredDifference, tile),
                    _ => scan.run(Dot, tile),
                }
            }
            _ => unreachable!("rows and columns of one space are stored alike"),
        }
        let norms = &self.norms[span.start..span.end.next_multiple_of(Self::WIDTH)];
        dispatch!(|simd| for (line, &point) in tile.chunks_mut(stride).zip(points) {
            self.finish(simd, space, rows.norms[point], norms, line);
        });
    }

    /// Turns sums over the features into the kernel's values.
    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, space: &Space, own_norm: f64, norms: &[T], line: &mut [T]) {
        let lanes = Vector::<S, T>::LANES;
        let constant = |value: f64| T::from_f64(value);
        let gamma = Vector::splat(simd, constant(space.kernel.gamma.unwrap_or(1.0)));
        let (offset, own_norm) = (gamma.constant(space.kernel.offset), gamma.constant(own_norm));
        let (zero, one, two) = (gamma.constant(0.0), gamma.constant(1.0), gamma.constant(2.0));
        macro_rules! map {
            (|$sum:ident, $norm:pat_param| $value:expr) => {
                for (chunk, norms) in line.chunks_exact_mut(lanes).zip(norms.chunks_exact(lanes)) {
                    let ($sum, $norm) = (Vector::load(simd, chunk), Vector::load(simd, norms));
                    $value.store(chunk);
                }
            };
        }
        match space.kernel.form {
            Form::Rbf | Form::Laplacian if self.is_expanded => {
                map!(|sum, norm| exp_of_negative(sum - (own_norm + norm)));
            }
            Form::Rbf => map!(|square, _| exp_of_negative(square * square.constant(-0.5))),
            Form::Laplacian => map!(|distance, _| exp_of_negative(zero - distance)),
            Form::Polynomial(degree) => map!(|dot, _| power(dot.mul_add(gamma, offset), degree)),
            Form::Sigmoid => {
                map!(|dot, _| one - two / ((two * dot.mul_add(gamma, offset)).exp() + one))
            }
            _ => {}
        }
    }
}

/// The tiniest values come out as 0, because products of subnormal numbers are slow.
#[inline(always)]
fn exp_of_negative<S: Simd, T: Element>(exponent: Vector<S, T>) -> Vector<S, T> {
    let floor = exponent.constant(if size_of::<T>() == 4 { -60.0 } else { -600.0 });
    exponent.lt(floor).select(exponent.constant(0.0), exponent.exp())
}

#[inline(always)]
fn power<S: Simd, T: Element>(base: Vector<S, T>, degree: u32) -> Vector<S, T> {
    let mut value = base;
    for bit in (0..degree.ilog2()).rev() {
        value = if degree >> bit & 1 == 1 { value * value * base } else { value * value };
    }
    value
}

struct Scan<'a, T> {
    panels: &'a [T],
    values: &'a [T],
    n_features: usize,
    points: &'a [usize],
    stride: usize,
}

impl<T: Element> Scan<'_, T> {
    fn run(&self, pairing: impl Pairing, tile: &mut [T]) {
        let Self { panels, values, n_features, points, stride } = *self;
        let width = Columns::<T>::WIDTH;
        dispatch!(
            |simd| for (index, panel) in panels.chunks_exact(width * n_features).enumerate() {
                let tile = &mut tile[index * width..];
                scan_panel(
                    simd,
                    pairing,
                    panel,
                    points.len(),
                    #[inline(always)]
                    |row| &values[points[row] * n_features..],
                    #[inline(always)]
                    |row, lane, sums| sums.store(&mut tile[row * stride + lane..]),
                );
            }
        );
    }
}

type Line<'a> = (&'a [u32], &'a [f64]);

fn gather<T: Float>(matrix: Features<'_>, point: usize, columns: &[usize], line: &mut [T]) {
    if let Storage::Dense(dense) = matrix.storage() {
        with_dense!(dense, |matrix| {
            let row = matrix.row(point);
            line.iter_mut()
                .zip(columns)
                .for_each(|(to, &column)| *to = T::from_f64(row[column].to_f64()));
        });
    }
}

/// Sums a term over the features that a point shares with each column.
fn scatter<T: Float>(
    (own_features, own_values): Line<'_>,
    features: &Compressed,
    line: &mut [T],
    term: impl Fn(f64, f64) -> f64,
) {
    line.fill(T::ZERO);
    for (&feature, &own) in own_features.iter().zip(own_values) {
        let (columns, values) = features.line(feature as usize);
        for (&column, &value) in columns.iter().zip(values) {
            line[column as usize] += T::from_f64(term(own, value));
        }
    }
}

fn sparse_distance(a: Line<'_>, b: Line<'_>, is_squared: bool) -> f64 {
    let (mut i, mut j, mut sum) = (0, 0, 0.0);
    while i < a.0.len() || j < b.0.len() {
        let feature = |line: Line<'_>, at: usize| line.0.get(at).copied().unwrap_or(u32::MAX);
        let (takes_a, takes_b) = (feature(a, i) <= feature(b, j), feature(b, j) <= feature(a, i));
        let difference = if takes_a { a.1[i] } else { 0.0 } - if takes_b { b.1[j] } else { 0.0 };
        sum += if is_squared { difference * difference } else { difference.abs() };
        (i, j) = (i + usize::from(takes_a), j + usize::from(takes_b));
    }
    sum
}
