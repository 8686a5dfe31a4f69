//! One pass over x for Newton's method: the margins, the sums and the Hessian, a tile at a time.

use std::ops::Range;

use statlearn_compute::simd::{Aligned, Simd, padded};
use statlearn_compute::slices::{add_scaled, add_scaled_in, dot_in};
use statlearn_compute::{Frame, dispatch, gram, parallel};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result};

use crate::solvers::linear::lagrangian::{Evaluation, Lagrangian};
use crate::solvers::linear::problem::Problem;

/// A tile of this many values takes 64 KiB, and stays in the second-level cache.
const TILE_VALUES: usize = 8192;
const MIN_TILE_ROWS: usize = 32;
/// Rows in the band are gathered until there are this many, enough for the Gram kernel's full speed.
const BAND_ROWS: usize = 512;
/// Each task has a Hessian of its own, so there are few tasks, and fewer once a Hessian takes 512 KiB.
const MAX_TASKS: usize = 32;
const MAX_WIDE_TASKS: usize = 8;
const WIDE: usize = 256;

pub(crate) struct Pass<'a> {
    pub problem: &'a Problem<'a>,
    pub lagrangian: &'a Lagrangian,
    pub plane: &'a [f64],
    /// For the progress reports.
    pub number: usize,
}

/// What one task has summed so far.
struct Partial {
    evaluation: Evaluation,
    /// √(C/h)·x for each row in the band that is not yet in the Hessian.
    band: Vec<f64>,
}

impl Pass<'_> {
    /// Writes each row's margin, and adds all rows to an evaluation.
    pub fn add_rows(&self, margins: &mut [f64], whole: &mut Evaluation) -> Result<()> {
        let length = self.plane.len();
        let max_tasks = if length < WIDE { MAX_TASKS } else { MAX_WIDE_TASKS };
        let block = parallel::block_length(2 * length).max(margins.len().div_ceil(max_tasks));
        let tasks = parallel::blocks(0..margins.len(), block).zip(margins.chunks_mut(block));
        for part in parallel::map(tasks, |(rows, margins)| self.evaluate(rows, margins)) {
            let part = part?;
            whole.sums.add_scaled(1.0, &part.sums);
            whole.smoothed_loss += part.smoothed_loss;
            if let Some(hessian) = part.hessian {
                add_hessian(&mut whole.hessian, hessian);
            }
        }
        Ok(())
    }

    /// The planes in its sums have padding.
    fn evaluate(&self, rows: Range<usize>, margins: &mut [f64]) -> Result<Evaluation> {
        let problem = self.problem;
        let length = self.plane.len();
        let stride = padded::<f64>(length);
        let height = (TILE_VALUES / stride).max(MIN_TILE_ROWS).min(rows.len());
        let mut tile = Aligned::zeros(height * stride);
        tile.chunks_exact_mut(stride).for_each(|line| line[length - 1] = problem.constant());
        let mut plane = Aligned::zeros(stride);
        plane[..length].copy_from_slice(self.plane);

        let mut partial = Partial { evaluation: Evaluation::zeros(stride), band: Vec::new() };
        for (block, margins) in
            parallel::blocks(rows.clone(), height).zip(margins.chunks_mut(height))
        {
            problem.frame.pack_rows(problem.x, block.clone(), &mut tile, stride);
            dispatch!(|simd| self.add_tile(
                simd,
                block.start,
                &tile,
                &plane,
                margins,
                &mut partial
            ));
            let is_last = block.end == rows.end;
            if partial.band.len() >= BAND_ROWS * length || (is_last && !partial.band.is_empty()) {
                problem.monitor.step("pass", self.number, None)?;
                add_hessian(&mut partial.evaluation.hessian, gram_of(&partial.band, length)?);
                partial.band.clear();
            }
        }
        Ok(partial.evaluation)
    }

    #[inline(always)]
    fn add_tile<S: Simd>(
        &self,
        simd: S,
        first_row: usize,
        tile: &[f64],
        padded_plane: &[f64],
        margins: &mut [f64],
        partial: &mut Partial,
    ) {
        let Partial { evaluation, band } = partial;
        let lagrangian = self.lagrangian;
        let signed_costs = &self.problem.signed_costs[first_row..];
        let lines = tile.chunks_exact(padded_plane.len());
        for ((margin, line), &signed_cost) in
            margins.iter_mut().zip(lines.clone()).zip(signed_costs)
        {
            *margin = 1.0_f64.copysign(signed_cost) * dot_in(simd, line, padded_plane);
        }
        for (offset, (&margin, line)) in margins.iter().zip(lines).enumerate() {
            let row = first_row + offset;
            let signed_cost = signed_costs[offset];
            let alpha = lagrangian.alpha(row, margin);
            evaluation.smoothed_loss +=
                signed_cost.abs() * lagrangian.smoothed_loss(row, margin, alpha);
            let class_plane =
                evaluation.sums.add_row(signed_cost, lagrangian.loss.value(margin), alpha);
            if alpha > 0.0 {
                add_scaled_in(simd, class_plane, signed_cost * alpha, line);
            }
            if lagrangian.is_in_band(alpha) && signed_cost != 0.0 {
                let root = (signed_cost.abs() / lagrangian.width).sqrt();
                band.extend(line[..self.plane.len()].iter().map(|value| root * value));
            }
        }
    }
}

fn gram_of(rows: &[f64], n_columns: usize) -> Result<Mat<f64>> {
    let x = Features::row_major(rows, n_columns)?;
    let frame = Frame::identity(n_columns);
    gram(x.n_rows(), n_columns, &|rows, tile, stride| {
        frame.pack_rows(x, rows, tile, stride);
        Ok(())
    })
}

fn add_hessian(sum: &mut Option<Mat<f64>>, term: Mat<f64>) {
    match sum {
        None => *sum = Some(term),
        Some(sum) => {
            for j in 0..term.ncols() {
                add_scaled(sum.col_as_slice_mut(j), 1.0, term.col_as_slice(j));
            }
        }
    }
}
