//! The columns less their projections on the factors: the within transformation.

use std::ops::Range;

use statlearn_compute::{Frame, dispatch, gram, parallel, weigh_rows};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result, try_zeros};

use super::groups::n_tasks;
use super::projection::{Projection, WIDTH, add, merged};
use crate::solvers::absorbed::levels::Levels;

/// The projections' error enters slopes and classical standard errors squared, and the effects as it is.
pub(crate) const PRECISE: f64 = 1e-10;

/// The entries of a tile that stays in the first-level cache.
const TILE: usize = 2048;

/// Dense or row-compressed features, and perhaps a response after them, about their rough centers.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a> {
    pub x: Features<'a>,
    pub frame: &'a Frame,
    /// With its center.
    pub response: Option<(&'a [f64], f64)>,
}

impl Columns<'_> {
    fn len(&self) -> usize {
        self.x.n_columns() + usize::from(self.response.is_some())
    }

    fn pack(&self, rows: Range<usize>, tile: &mut [f64], stride: usize) {
        let p = self.x.n_columns();
        self.frame.pack_rows(self.x, rows.clone(), tile, stride);
        if let Some((y, center)) = self.response {
            tile.chunks_mut(stride).zip(&y[rows]).for_each(|(line, y)| line[p] = y - center);
        }
    }
}

/// A = (DᵀWD)⁺DᵀWX: each level's effect on each column, for [`WIDTH`] columns at a time.
#[derive(Clone, Default)]
pub(crate) struct Within {
    blocks: Vec<Vec<[f64; WIDTH]>>,
    /// Each column's weighted sum of squares about its center.
    pub squares: Vec<f64>,
}

impl Within {
    /// Projects the columns until a share `tolerance` of each is in doubt, starting from `last`.
    pub(crate) fn new(
        columns: Columns<'_>,
        weights: Option<&[f64]>,
        projection: &Projection<'_>,
        last: &Self,
        tolerance: f64,
    ) -> Result<Self> {
        let levels = &projection.groups.levels;
        let n_blocks = columns.len().div_ceil(WIDTH);
        try_zeros::<f64>("the columns' effects", levels.n_levels(), n_blocks * WIDTH)?;
        let n = levels.n_rows();
        let tasks = parallel::blocks(0..n, n.div_ceil(n_tasks(n, levels.n_levels())));
        let mut sums = parallel::map(tasks, |rows| level_sums(columns, weights, levels, rows));

        let mut within = Self::default();
        for block in 0..n_blocks {
            let mut table = merged(sums.iter_mut().map(|task| std::mem::take(&mut task[block])));
            let squares = table.pop().unwrap_or_default();
            if !squares.iter().all(|square| square.is_finite()) {
                return Err(columns.x.non_finite_error());
            }
            let start = last.blocks.get(block).map_or(&[][..], Vec::as_slice);
            projection.solve(
                &mut table,
                start,
                squares.map(|square| tolerance.powi(2) * square),
                squares,
            )?;
            within.blocks.push(table);
            within.squares.extend(squares);
        }
        Ok(within)
    }

    /// One column of A.
    pub(crate) fn effects_on(&self, column: usize) -> impl Iterator<Item = f64> {
        self.blocks[column / WIDTH].iter().map(move |effects| effects[column % WIDTH])
    }

    /// Writes some transformed rows into a tile.
    pub(crate) fn pack(
        &self,
        columns: Columns<'_>,
        levels: &Levels<'_>,
        rows: Range<usize>,
        tile: &mut [f64],
        stride: usize,
    ) {
        columns.pack(rows.clone(), tile, stride);
        for (block, table) in parallel::blocks(0..columns.len(), WIDTH).zip(&self.blocks) {
            dispatch!(|_simd| for (row, line) in rows.clone().zip(tile.chunks_mut(stride)) {
                let mut fitted = [0.0; WIDTH];
                levels.of_row(row).for_each(|level| add(&mut fitted, 1.0, &table[level]));
                line[block.clone()]
                    .iter_mut()
                    .zip(fitted)
                    .for_each(|(value, fitted)| *value -= fitted);
            });
        }
    }

    /// The weighted Gram matrix of the transformed columns.
    pub(crate) fn gram(
        &self,
        columns: Columns<'_>,
        weights: Option<&[f64]>,
        levels: &Levels<'_>,
    ) -> Result<Mat<f64>> {
        if columns.len() == 0 {
            return Ok(Mat::new());
        }
        gram(levels.n_rows(), columns.len(), &|rows, tile, stride| {
            self.pack(columns, levels, rows.clone(), tile, stride);
            if let Some(weights) = weights {
                weigh_rows(tile, stride, &weights[rows]);
            }
            Ok(())
        })
    }
}

/// For each block of columns, DᵀWX over some rows, and then the weighted squares.
fn level_sums(
    columns: Columns<'_>,
    weights: Option<&[f64]>,
    levels: &Levels<'_>,
    rows: Range<usize>,
) -> Vec<Vec<[f64; WIDTH]>> {
    let n_blocks = columns.len().div_ceil(WIDTH);
    let height = TILE.div_ceil(WIDTH * n_blocks.max(1));
    let mut tables = vec![vec![[0.0; WIDTH]; levels.n_levels() + 1]; n_blocks];
    let mut tile = vec![[0.0; WIDTH]; height * n_blocks];
    for rows in parallel::blocks(rows, height) {
        columns.pack(
            rows.clone(),
            tile[..rows.len() * n_blocks].as_flattened_mut(),
            n_blocks * WIDTH,
        );
        for (block, table) in tables.iter_mut().enumerate() {
            dispatch!(|_simd| {
                let mut squares = [0.0; WIDTH];
                for (row, values) in rows.clone().zip(tile[block..].iter().step_by(n_blocks)) {
                    let weight = weights.map_or(1.0, |weights| weights[row]);
                    add(&mut squares, weight, &values.map(|value| value * value));
                    levels.of_row(row).for_each(|level| add(&mut table[level], weight, values));
                }
                add(&mut table[levels.n_levels()], 1.0, &squares);
            });
        }
    }
    tables
}
