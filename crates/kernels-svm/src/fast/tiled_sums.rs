//! Many functions Σ cᵢK(xᵢ, ·) + b at once, from one evaluation of each kernel value.

use statlearn_compute::dispatch;
use statlearn_compute::slices::{all_finite, dot_in};
use statlearn_core::{Features, Result};

use super::output::Output;
use super::points::Points;
use super::tiles::PackedPoints;
use crate::kernel::space::Space;
use crate::kernel::terms::Terms;

/// A gap of up to this many vectors is filled with zeros: it is one step of the dot product's loop
/// under AVX-512, which costs less than starting another product.
const LONGEST_GAP: usize = 32;

#[derive(Clone)]
pub(crate) struct TiledSums {
    vectors: PackedPoints<f64>,
    /// The runs within each tile's columns.
    runs: Vec<Vec<Run>>,
    intercepts: Vec<f64>,
}

/// A function's coefficients on consecutive vectors, with zeros in the short gaps.
#[derive(Clone)]
struct Run {
    function: usize,
    /// The first vector's column in its tile.
    start: usize,
    coefficients: Vec<f64>,
}

impl TiledSums {
    pub fn new(vectors: PackedPoints<f64>, functions: &[Terms]) -> Self {
        let width = vectors.tile_width();
        let share_a_run = |a: &usize, b: &usize| a / width == b / width && b - a <= LONGEST_GAP;
        let mut runs = vec![Vec::new(); vectors.n_points().div_ceil(width)];
        for (function, terms) in functions.iter().enumerate() {
            let mut values = terms.coefficients.iter();
            for members in terms.vectors.chunk_by(share_a_run) {
                let first = members[0];
                let last = members[members.len() - 1];
                let mut coefficients = vec![0.0; last - first + 1];
                for (member, &value) in members.iter().zip(&mut values) {
                    coefficients[member - first] = value;
                }
                runs[first / width].push(Run { function, start: first % width, coefficients });
            }
        }
        Self { vectors, runs, intercepts: functions.iter().map(|terms| terms.intercept).collect() }
    }

    /// The `output` of each row of `x`.
    pub fn map_rows(&self, space: &Space, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        output.collect(x, self.vectors.task_rows(), self.intercepts.len(), &|x, rows, values| {
            self.evaluate(space, &Points::new(space, x, rows)?, values);
            if all_finite(values) { Ok(()) } else { Err(space.overflow()) }
        })
    }

    /// Writes each function's value, for one point after another.
    fn evaluate(&self, space: &Space, points: &Points<'_, f64>, values: &mut [f64]) {
        let n_functions = self.intercepts.len();
        for (value, &intercept) in values.iter_mut().zip(self.intercepts.iter().cycle()) {
            *value = intercept;
        }
        let rows = Vec::from_iter(0..points.n_points());
        self.vectors.for_each_tile(space, points, &rows, |tile| {
            let runs = &self.runs[tile.columns.start / self.vectors.tile_width()];
            let by_row = values[tile.first_row * n_functions..].chunks_exact_mut(n_functions);
            dispatch!(|simd| for (values, line) in by_row.zip(tile.lines()) {
                for run in runs {
                    values[run.function] += dot_in(simd, &run.coefficients, &line[run.start..]);
                }
            });
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::formula::Kernel;
    use crate::testing::{assert_close, uniform_rows};

    #[test]
    fn runs_with_gaps_and_across_tiles_add_up_to_the_plain_sums() -> Result<()> {
        let n_vectors = 600;
        let kernel_values = uniform_rows(1, 3, n_vectors).to_mat()?;
        let every = |step: usize| {
            let vectors: Vec<usize> = (1..n_vectors).step_by(step).collect();
            let coefficients = vectors.iter().map(|&vector| (vector as f64).sin()).collect();
            Terms { vectors, coefficients, intercept: step as f64, plane: None }
        };
        let functions = [every(1), every(LONGEST_GAP), every(LONGEST_GAP + 1)];
        let mut expected = Vec::new();
        for row in kernel_values.row_iter() {
            for Terms { vectors, coefficients, intercept, .. } in &functions {
                let terms = vectors.iter().zip(coefficients).map(|(&vector, c)| c * row[vector]);
                expected.push(terms.sum::<f64>() + intercept);
            }
        }
        let space = Space::new(Kernel::precomputed(), n_vectors, None);
        let vectors = PackedPoints::precomputed(&Vec::from_iter(0..n_vectors));
        let sums = TiledSums::new(vectors, &functions);
        let values = sums.map_rows(&space, (&kernel_values).into(), Output::Values)?;
        assert_close(&values, &expected, 1e-12);
        Ok(())
    }
}
