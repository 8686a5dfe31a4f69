//! The leading eigenpairs of a symmetric operator S, by block Lanczos with thick restarts (Wu and Simon, 2000).
//!
//! 1. Apply S to the newest block of the orthonormal basis V, and orthogonalise the result against V.
//! 2. Rayleigh-Ritz: the eigenpairs (θ, y) of T = VᵀSV give the Ritz pairs (θ, Vy).
//! 3. Stop if their residuals are small. If the basis is full, restart from the leading Ritz vectors.
//! 4. Append what step 1 left, as the next block.

use statlearn_compute::product;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::SymmetricEigen;

use super::basis::Basis;
use crate::fast::lanczos_schedule::{Schedule, Tuning};

/// A pair has converged when its residual is this small beside its eigenvalue. The eigenvalue's own
/// error is about the square of that.
const TOLERANCE: f64 = 1e-8;
/// No residual can fall below a few rounding errors of T's largest entry.
const RESIDUAL_ROUNDING: f64 = 4.0 * f64::EPSILON;
/// Eigenvalues within this relative distance may act as copies of one: a hundred times the tolerance.
const TIED: f64 = 1e-6;
/// Eigenvalues that differ by this fraction of the largest differ only by rounding.
const EIGENVALUE_ROUNDING: f64 = 1e-14;

pub(crate) struct Lanczos<'a> {
    /// Multiplies a block of vectors by S.
    pub operator: &'a dyn Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
    pub dimension: usize,
    pub tuning: Tuning,
    pub monitor: Monitor<'a>,
}

impl Lanczos<'_> {
    /// The `count` largest eigenpairs; `None` if the budget runs out or the space is too small.
    pub fn leading(&self, count: usize) -> Result<Option<SymmetricEigen>> {
        self.leading_orthogonal_to(Mat::zeros(self.dimension, 0).as_ref(), count)
    }

    /// The same, among those that are orthogonal to the columns of `locked`.
    pub fn leading_orthogonal_to(
        &self,
        locked: MatRef<'_, f64>,
        count: usize,
    ) -> Result<Option<SymmetricEigen>> {
        let mut tuning = self.tuning;
        while let Some(eigen) = self.iterate(locked, count, tuning)? {
            if !may_lack_copies(&eigen.values, tuning.block_size) {
                return Ok(Some(eigen));
            }
            tuning.block_size *= 2;
        }
        Ok(None)
    }

    fn iterate(
        &self,
        locked: MatRef<'_, f64>,
        count: usize,
        tuning: Tuning,
    ) -> Result<Option<SymmetricEigen>> {
        let block_size = tuning.block_size;
        let Some(mut schedule) = Schedule::new(tuning, self.dimension, locked.ncols(), count)
        else {
            return Ok(None);
        };
        let mut projection = Projection::new(schedule.capacity());
        let mut basis = Basis::new(locked, schedule.capacity() + block_size)?;
        basis.append_random(block_size)?;

        for step in 0.. {
            self.monitor.step("iteration", step, None)?;
            let mut next = (self.operator)(basis.unlocked().subcols(projection.size, block_size))?;
            // But for rounding, S·block lies along this block, the one before and the next.
            let coefficients = basis.orthogonalize(next.as_mut(), 2 * block_size)?;
            projection.extend(coefficients.get(locked.ncols().., ..));
            schedule.record_step(projection.size);

            if schedule.is_forecast_due(projection.size)
                && schedule.foresees_overrun(&projection.eigenpairs(projection.size)?)
            {
                break;
            }
            if schedule.is_check_due(projection.size) {
                let ritz = projection.eigenpairs(schedule.n_ritz_pairs(projection.size))?;
                if projection.has_converged(&ritz, count, next.as_ref()) {
                    let vectors = product(basis.unlocked(), ritz.vectors.subcols(0, count));
                    return Ok(Some(SymmetricEigen {
                        values: ritz.values[..count].to_vec(),
                        vectors,
                    }));
                }
                schedule.record_check(projection.size);
                if schedule.is_full(projection.size) {
                    basis.rotate(ritz.vectors.as_ref());
                    projection.restart(&ritz.values);
                }
            }
            if schedule.is_over_budget() {
                break;
            }
            basis.append(next.as_mut(), projection.largest_entry)?;
        }
        Ok(None)
    }
}

/// A block finds no more copies of an eigenvalue than it has vectors. So where it found that many, of one
/// above the least kept, there may be more.
fn may_lack_copies(values: &[f64], block_size: usize) -> bool {
    let least = values[values.len() - 1];
    values.windows(block_size).any(|run| {
        let is_tied = run[0] - run[block_size - 1] <= TIED * run[0].abs();
        let is_above_least = run[0] - least > TOLERANCE * run[0] + EIGENVALUE_ROUNDING * values[0];
        is_tied && is_above_least
    })
}

/// T = VᵀSV, on the first `size` vectors of V: those that S has been applied to.
struct Projection {
    matrix: Mat<f64>,
    size: usize,
    largest_entry: f64,
}

impl Projection {
    fn new(capacity: usize) -> Self {
        Self { matrix: Mat::zeros(capacity, capacity), size: 0, largest_entry: 0.0 }
    }

    /// Adds the columns Vᵀ·S·block, and their mirror image.
    fn extend(&mut self, columns: MatRef<'_, f64>) {
        for column in columns.col_iter() {
            for i in 0..=self.size {
                self.matrix[(i, self.size)] = column[i];
                self.matrix[(self.size, i)] = column[i];
                self.largest_entry = self.largest_entry.max(column[i].abs());
            }
            self.size += 1;
        }
    }

    fn eigenpairs(&self, count: usize) -> Result<SymmetricEigen> {
        SymmetricEigen::leading(self.matrix.submatrix(0, 0, self.size, self.size), count)
    }

    /// The residual SVy − θVy is the `next` block, before it is normalised, times the last entries of y.
    fn has_converged(&self, ritz: &SymmetricEigen, count: usize, next: MatRef<'_, f64>) -> bool {
        let block_size = next.ncols();
        let last_entries = ritz.vectors.submatrix(self.size - block_size, 0, block_size, count);
        let residuals = product(next, last_entries);
        let rounding = RESIDUAL_ROUNDING * self.largest_entry;
        (0..count)
            .all(|k| residuals.col(k).norm_l2() <= TOLERANCE * ritz.values[k].abs() + rounding)
    }

    /// On a basis of Ritz vectors, T is diagonal.
    fn restart(&mut self, ritz_values: &[f64]) {
        self.matrix.fill(0.0);
        for (k, &value) in ritz_values.iter().enumerate() {
            self.matrix[(k, k)] = value;
        }
        self.size = ritz_values.len();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const TUNING: Tuning = Tuning { block_size: 2, cost_per_vector: 1.0, budget: f64::INFINITY };

    /// The leading eigenvalues of a diagonal matrix, and the number of vectors that it was applied to.
    fn leading_of(diagonal: &[f64], count: usize, tuning: Tuning) -> (Option<Vec<f64>>, usize) {
        let dimension = diagonal.len();
        let n_vectors = Cell::new(0);
        let operator = |block: MatRef<'_, f64>| {
            n_vectors.update(|n| n + block.ncols());
            Ok(Mat::from_fn(dimension, block.ncols(), |i, j| diagonal[i] * block[(i, j)]))
        };
        let lanczos =
            Lanczos { operator: &operator, dimension, tuning, monitor: Monitor::default() };
        (lanczos.leading(count).unwrap().map(|eigen| eigen.values), n_vectors.get())
    }

    #[test]
    fn close_eigenvalues_are_found_across_restarts() {
        let diagonal: Vec<f64> = (1..=1500).map(f64::from).collect();
        let (values, n_vectors) = leading_of(&diagonal, 3, TUNING);
        assert!(n_vectors > Schedule::new(TUNING, 1500, 0, 3).unwrap().capacity());
        for (value, expected) in values.unwrap().into_iter().zip([1500.0, 1499.0, 1498.0]) {
            assert!((value - expected).abs() < 1e-9);
        }
    }

    #[test]
    fn more_copies_of_an_eigenvalue_than_a_block_holds_are_found() {
        let mut diagonal: Vec<f64> = (0..300).map(|k| 0.9_f64.powi(k)).collect();
        diagonal.extend([2.0; 5]);
        let values = leading_of(&diagonal, 6, TUNING).0.unwrap();
        for (value, expected) in values.into_iter().zip([2.0, 2.0, 2.0, 2.0, 2.0, 1.0]) {
            assert!((value - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn it_foresees_that_a_flat_spectrum_would_pass_its_budget() {
        let tuning = Tuning { block_size: 8, cost_per_vector: 1e8, budget: 250.0 * 1e8 };
        let flat: Vec<f64> = (0..2000).map(|k| 1.0 - f64::from(k) / 2000.0).collect();
        assert_eq!(leading_of(&flat, 20, tuning), (None, 64));
        for power in [-0.6, -2.0, -6.0] {
            let decaying: Vec<f64> = (1..=2000).map(|k| f64::from(k).powf(power)).collect();
            assert!(leading_of(&decaying, 20, tuning).0.is_some());
        }
    }

    #[test]
    fn it_gives_up_when_its_budget_is_spent() {
        let diagonal: Vec<f64> = (1..=1500).map(f64::from).collect();
        assert_eq!(leading_of(&diagonal, 3, Tuning { budget: 0.0, ..TUNING }), (None, 2));
    }
}
