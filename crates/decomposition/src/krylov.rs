//! The leading eigenpairs of a symmetric operator, by block Lanczos with thick restarts.

use rand::RngExt;
use statlearn_compute::{Design, add_zero_columns, product, try_reserve_huge_mat};
use statlearn_core::faer::reborrow::ReborrowMut;
use statlearn_core::faer::{Mat, MatMut, MatRef, unzip, zip};
use statlearn_core::{DEFAULT_SEED, Monitor, Random, Result, random_stream};
use statlearn_linalg_utils::SymmetricEigen;

/// A pair has converged when its residual is this small beside its eigenvalue. The eigenvalue's own
/// error is about the square of that.
const TOLERANCE: f64 = 1e-8;

pub(crate) struct Krylov<'a> {
    pub apply: &'a dyn Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
    pub dimension: usize,
    /// A smaller block needs fewer vectors in all, but more passes over the operator's memory.
    pub block: usize,
    /// The multiply-adds of applying the operator to one vector.
    pub work: f64,
    /// The multiply-adds after which another route would have been faster.
    pub budget: f64,
    pub monitor: Monitor<'a>,
}

/// About how many vectors the operator is applied to, for `count` eigenpairs.
pub(crate) fn expected_vectors(count: usize) -> usize {
    6 * count + 100
}

impl Krylov<'_> {
    /// The `count` largest eigenpairs that are orthogonal to the columns of `locked`; `None` if the
    /// budget runs out or the space is too small.
    pub(crate) fn leading(
        &self,
        count: usize,
        locked: MatRef<'_, f64>,
    ) -> Result<Option<SymmetricEigen>> {
        let mut block = self.block;
        loop {
            let Some(eigen) = self.with_block(count, block, locked)? else { return Ok(None) };
            // A block sees no more copies of an eigenvalue than it has vectors.
            let (values, last) = (&eigen.values, eigen.values[count - 1]);
            let is_tied = |a: f64, b: f64| a - b <= 1e-6 * a.abs();
            let may_hide_copies = |run: &[f64]| {
                is_tied(run[0], run[block - 1])
                    && run[0] - last > TOLERANCE * run[0] + 1e-14 * values[0]
            };
            if !values.windows(block).any(may_hide_copies) {
                return Ok(Some(eigen));
            }
            block *= 2;
        }
    }

    fn with_block(
        &self,
        count: usize,
        block: usize,
        locked: MatRef<'_, f64>,
    ) -> Result<Option<SymmetricEigen>> {
        let room = (self.dimension - locked.ncols()).saturating_sub(block);
        let most = (2 * expected_vectors(count))
            .min(((1 << 24) / self.dimension).max(3 * count + 6 * block))
            .min(room);
        if most < count + 3 * block {
            return Ok(None);
        }
        let mut basis = Basis::new(locked, most + block)?;
        basis.append(Mat::zeros(self.dimension, block).as_mut(), 0.0)?;
        // `projected` is Vᵀ·A·V on the `size` vectors that have been applied; the next block waits.
        let (mut projected, mut size) = (Mat::<f64>::zeros(most, most), 0);
        let (mut spent, mut unchecked, mut largest) = (0.0, 0.0, 0.0_f64);
        // Where a check costs more than the steps before it, checks still come as the basis grows.
        let mut due_size = 2 * expected_vectors(count) / 3;
        for step in 0.. {
            self.monitor.step("iteration", step, None)?;
            let mut image = (self.apply)(basis.own().subcols(size, block))?;
            let parts = basis.project_out(image.rb_mut(), 2 * block)?;
            for (i, j) in (0..block).flat_map(|j| (0..=size + j).map(move |i| (i, j))) {
                let part = parts[(locked.ncols() + i, j)];
                (projected[(i, size + j)], projected[(size + j, i)], largest) =
                    (part, part, largest.max(part.abs()));
            }
            size += block;
            let work = block as f64 * (self.work + 4.0 * (self.dimension * size) as f64);
            (spent, unchecked) = (spent + work, unchecked + work);
            let is_full = size + block > most;
            let is_due = size >= count + block
                && (unchecked >= 2.0 * SymmetricEigen::work(size, count)
                    || size >= due_size
                    || size.is_multiple_of(4 * block) && size <= 64);
            let n_kept = if is_full { count + (size - count) / 3 } else { count };
            let ritz = (is_full || is_due)
                .then(|| SymmetricEigen::leading(projected.submatrix(0, 0, size, size), n_kept))
                .transpose()?;
            if let Some(SymmetricEigen { values, vectors }) = &ritz {
                let residuals =
                    product(image.as_ref(), vectors.submatrix(size - block, 0, block, count));
                let converged = |k: usize| {
                    residuals.col(k).norm_l2()
                        <= TOLERANCE * values[k].abs() + 4.0 * f64::EPSILON * largest
                };
                if (0..count).all(converged) {
                    let vectors = product(basis.own(), vectors.subcols(0, count));
                    return Ok(Some(SymmetricEigen { values: values[..count].to_vec(), vectors }));
                }
                (spent, unchecked) = (spent + SymmetricEigen::work(size, count), 0.0);
                due_size = due_size.max(size + size / 3);
            }
            if spent > self.budget {
                break;
            }
            if let Some(SymmetricEigen { values, vectors }) = ritz.filter(|_| is_full) {
                size = n_kept;
                basis.rotate(vectors.as_ref());
                projected.fill(0.0);
                (0..size).for_each(|k| projected[(k, k)] = values[k]);
            }
            basis.append(image.as_mut(), largest)?;
        }
        Ok(None)
    }
}

/// Orthonormal vectors, of which the first are locked.
struct Basis {
    vectors: Mat<f64>,
    n_locked: usize,
    /// Only the start is random: the result is the same for any, so there is no seed to set.
    random: Random,
}

impl Basis {
    fn new(locked: MatRef<'_, f64>, room: usize) -> Result<Self> {
        let (dimension, n_locked) = locked.shape();
        let mut vectors = try_reserve_huge_mat("the Krylov basis", dimension, n_locked + room)?;
        vectors.resize_with(dimension, n_locked, |i, j| locked[(i, j)]);
        Ok(Self { vectors, n_locked, random: random_stream(DEFAULT_SEED, n_locked as u64) })
    }

    fn len(&self) -> usize {
        self.vectors.ncols()
    }

    fn own(&self) -> MatRef<'_, f64> {
        self.vectors.subcols(self.n_locked, self.len() - self.n_locked)
    }

    fn rotate(&mut self, rotation: MatRef<'_, f64>) {
        let rotated = product(self.own(), rotation);
        self.vectors.subcols_mut(self.n_locked, rotated.ncols()).copy_from(&rotated);
        self.vectors.truncate(rotated.nrows(), self.n_locked + rotated.ncols());
    }

    /// Takes from each column its parts along the basis, and returns them. Most lie along the `recent`
    /// last vectors, after which one sweep over the whole basis is usually enough.
    fn project_out(&self, mut columns: MatMut<'_, f64>, recent: usize) -> Result<Mat<f64>> {
        let (first, mut parts) =
            (self.len().saturating_sub(recent), Mat::zeros(self.len(), columns.ncols()));
        remove_parts(
            self.vectors.subcols(first, self.len() - first),
            columns.rb_mut(),
            parts.get_mut(first.., ..),
        )?;
        for _ in 0..3 {
            let before: Vec<f64> =
                columns.as_ref().col_iter().map(|column| column.norm_l2()).collect();
            remove_parts(self.vectors.subcols(0, self.len()), columns.rb_mut(), parts.as_mut())?;
            // A sweep that removes most of a column leaves its own rounding behind.
            if columns
                .as_ref()
                .col_iter()
                .zip(before)
                .all(|(column, before)| column.norm_l2() >= 0.5 * before)
            {
                break;
            }
        }
        Ok(parts)
    }

    /// Appends columns that are orthogonal to the basis already. One that holds nothing but the
    /// rounding of numbers as large as `scale` gives way to a random one.
    fn append(&mut self, mut columns: MatMut<'_, f64>, scale: f64) -> Result<()> {
        let first = self.len();
        for j in 0..columns.ncols() {
            let mut column = columns.rb_mut().subcols_mut(j, 1);
            let before = column.norm_l2();
            remove_parts(
                self.vectors.subcols(first, j),
                column.rb_mut(),
                Mat::zeros(j, 1).as_mut(),
            )?;
            let is_empty = column.norm_l2() <= f64::EPSILON * scale;
            if is_empty {
                column
                    .rb_mut()
                    .col_mut(0)
                    .iter_mut()
                    .for_each(|value| *value = self.random.random_range(-1.0..1.0));
            }
            if is_empty || column.norm_l2() < 0.05 * before {
                self.project_out(column.rb_mut(), 0)?;
            }
            let norm = column.norm_l2();
            let (scale, column) = (norm.recip(), column.as_ref());
            add_zero_columns(&mut self.vectors, 1);
            zip!(self.vectors.subcols_mut(first + j, 1), column)
                .for_each(|unzip!(to, from)| *to = from * scale);
        }
        Ok(())
    }
}

/// One sweep of Gram-Schmidt, which adds what it removes to `total`.
fn remove_parts(
    basis: MatRef<'_, f64>,
    columns: MatMut<'_, f64>,
    total: MatMut<'_, f64>,
) -> Result<()> {
    if basis.ncols() > 0 {
        let design = Design::plain(basis.into());
        let mut parts = design.transpose_times(columns.as_ref())?;
        zip!(total, &mut parts)
            .for_each(|unzip!(total, part)| (*total, *part) = (*total + *part, -*part));
        design.add_times(columns, parts.as_ref());
    }
    Ok(())
}

/// Orthonormal `vectors`, with any others that bring them up to `count`.
pub(crate) fn completed(vectors: Mat<f64>, count: usize) -> Result<Mat<f64>> {
    let (dimension, missing) = (vectors.nrows(), count - vectors.ncols());
    if missing == 0 {
        return Ok(vectors);
    }
    let mut basis = Basis::new(vectors.as_ref(), missing)?;
    basis.append(Mat::zeros(dimension, missing).as_mut(), 0.0)?;
    Ok(basis.vectors)
}
