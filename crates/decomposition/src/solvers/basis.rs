//! An orthonormal basis that grows by Gram-Schmidt with reorthogonalisation.

use rand::RngExt;
use statlearn_compute::{Design, add_zero_columns, product, try_reserve_huge_mat};
use statlearn_core::faer::reborrow::ReborrowMut;
use statlearn_core::faer::{Mat, MatMut, MatRef, unzip, zip};
use statlearn_core::{DEFAULT_SEED, Random, Result, random_stream};
use statlearn_linalg_utils::SymmetricEigen;

/// A sweep that leaves less than this fraction of a vector leaves its own rounding behind, and is repeated.
const SWEEP_CANCELLATION: f64 = 0.5;
/// Two sweeps are enough for any vector that is more than rounding. This allows one to spare.
const MAX_SWEEPS: usize = 3;
/// A vector that shrinks to this fraction within its block has magnified its errors along the earlier
/// blocks twenty times, and is swept against them again.
const BLOCK_CANCELLATION: f64 = 0.05;

/// Orthonormal vectors, of which the first are locked: they never change.
pub(super) struct Basis {
    vectors: Mat<f64>,
    n_locked: usize,
    /// Only the start is random: the result is the same for any, so there is no seed to set.
    random: Random,
}

impl Basis {
    /// With memory for `capacity` more vectors.
    pub fn new(locked: MatRef<'_, f64>, capacity: usize) -> Result<Self> {
        let (dimension, n_locked) = locked.shape();
        let mut vectors = try_reserve_huge_mat("the Krylov basis", dimension, n_locked + capacity)?;
        vectors.resize_with(dimension, n_locked, |i, j| locked[(i, j)]);
        Ok(Self { vectors, n_locked, random: random_stream(DEFAULT_SEED, n_locked as u64) })
    }

    fn len(&self) -> usize {
        self.vectors.ncols()
    }

    pub fn unlocked(&self) -> MatRef<'_, f64> {
        self.vectors.get(.., self.n_locked..)
    }

    /// Replaces the unlocked vectors V with V·rotation, which may be fewer.
    pub fn rotate(&mut self, rotation: MatRef<'_, f64>) {
        let rotated = product(self.unlocked(), rotation);
        self.vectors.subcols_mut(self.n_locked, rotated.ncols()).copy_from(&rotated);
        self.vectors.truncate(rotated.nrows(), self.n_locked + rotated.ncols());
    }

    /// Takes from each column its projection on the basis, and returns the projection's coefficients.
    ///
    /// The last `n_recent` vectors go first. If the columns lie mostly along those, one sweep over the
    /// whole basis is then enough.
    pub fn orthogonalize(&self, mut columns: MatMut<'_, f64>, n_recent: usize) -> Result<Mat<f64>> {
        let first_recent = self.len().saturating_sub(n_recent);
        let mut coefficients = Mat::zeros(self.len(), columns.ncols());
        let recent = self.vectors.get(.., first_recent..);
        gram_schmidt_sweep(recent, columns.rb_mut(), coefficients.get_mut(first_recent.., ..))?;

        for _ in 0..MAX_SWEEPS {
            let before = column_norms(columns.as_ref());
            gram_schmidt_sweep(self.vectors.as_ref(), columns.rb_mut(), coefficients.as_mut())?;
            let after = column_norms(columns.as_ref());
            if (0..after.len()).all(|j| after[j] >= SWEEP_CANCELLATION * before[j]) {
                break;
            }
        }
        Ok(coefficients)
    }

    /// Appends a block that is orthogonal to the basis already, but not within itself. A column that is
    /// only the rounding of numbers as large as `scale` gives way to a random one.
    pub fn append(&mut self, mut block: MatMut<'_, f64>, scale: f64) -> Result<()> {
        let first = self.len();
        for j in 0..block.ncols() {
            let mut column = block.rb_mut().subcols_mut(j, 1);
            let norm_before = column.norm_l2();
            let earlier_in_block = self.vectors.subcols(first, j);
            gram_schmidt_sweep(earlier_in_block, column.rb_mut(), Mat::zeros(j, 1).as_mut())?;

            let is_rounding = column.norm_l2() <= f64::EPSILON * scale;
            if is_rounding {
                for value in column.rb_mut().col_mut(0).iter_mut() {
                    *value = self.random.random_range(-1.0..1.0);
                }
            }
            if is_rounding || column.norm_l2() < BLOCK_CANCELLATION * norm_before {
                self.orthogonalize(column.rb_mut(), 0)?;
            }

            let inverse_norm = column.norm_l2().recip();
            add_zero_columns(&mut self.vectors, 1);
            zip!(self.vectors.subcols_mut(first + j, 1), column.as_ref())
                .for_each(|unzip!(to, from)| *to = from * inverse_norm);
        }
        Ok(())
    }

    pub fn append_random(&mut self, count: usize) -> Result<()> {
        // Columns of zeros all give way to random ones.
        self.append(Mat::zeros(self.vectors.nrows(), count).as_mut(), 0.0)
    }
}

fn column_norms(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.col_iter().map(|column| column.norm_l2()).collect()
}

/// Classical Gram-Schmidt: with C = basisᵀ·columns, subtracts basis·C, and adds C to `coefficients`.
fn gram_schmidt_sweep(
    basis: MatRef<'_, f64>,
    columns: MatMut<'_, f64>,
    coefficients: MatMut<'_, f64>,
) -> Result<()> {
    if basis.ncols() == 0 {
        return Ok(());
    }
    let basis = Design::plain(basis.into());
    let overlaps = basis.transpose_times(columns.as_ref())?;
    zip!(coefficients, &overlaps).for_each(|unzip!(sum, overlap)| *sum += overlap);
    basis.add_times(columns, (-overlaps).as_ref());
    Ok(())
}

/// Brings all the nonzero eigenpairs of a matrix up to `count`, with vectors from its null space.
pub(super) fn pad_with_null_vectors(eigen: SymmetricEigen, count: usize) -> Result<SymmetricEigen> {
    let n_missing = count - eigen.values.len();
    if n_missing == 0 {
        return Ok(eigen);
    }
    let mut basis = Basis::new(eigen.vectors.as_ref(), n_missing)?;
    basis.append_random(n_missing)?;
    let mut values = eigen.values;
    values.resize(count, 0.0);
    Ok(SymmetricEigen { values, vectors: basis.vectors })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_and_nearly_equal_columns_still_give_an_orthonormal_basis() -> Result<()> {
        let mut basis = Basis::new(Mat::zeros(20, 0).as_ref(), 6)?;
        basis.append_random(3)?;
        let mut block = Mat::from_fn(20, 3, |i, j| i as f64 + 1e-9 * f64::from(i == 0 && j == 2));
        basis.orthogonalize(block.as_mut(), 0)?;
        basis.append(block.as_mut(), 100.0)?;
        let overlaps = product(basis.vectors.transpose(), basis.vectors.as_ref());
        assert!((overlaps - Mat::<f64>::identity(6, 6)).norm_max() < 1e-14);
        Ok(())
    }
}
