//! The triangular factor of XᵀWX + ridge·I, with its rank.

use statlearn_compute::slices::dot;
use statlearn_compute::{column, dispatch};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Result, try_mat};
use statlearn_linalg_utils::{Cholesky, ColumnSummary, Moments, Rows};

use super::LeastSquares;
use super::elimination::{Elimination, eliminate};
use super::null_space::weighted_norm;

/// The condition number up to which the normal equations keep about 9 digits.
const TRUSTED: f64 = 1e7;

/// The factor of the centred Gram matrix, on a largest set of independent columns.
///
/// A column is dependent if what the others leave of it is no more than the rounding errors of the
/// entries involved. That depends on neither the columns' units nor the number of rows.
#[derive(Debug, Clone)]
pub struct Factor {
    pub(super) columns: Columns,
    pub(super) kept: Vec<usize>,
    pub(super) dependent: Vec<usize>,
    cholesky: Cholesky,
    /// The variance inflation factor of each kept column.
    inflations: Vec<f64>,
    /// Each dependent column as a combination of the kept ones.
    pub(super) combinations: Mat<f64>,
    /// Whether the factor came from the Gram matrix, which squares the conditioning.
    pub(super) is_squared: bool,
    pub(super) condition: f64,
    pub(super) target: Target,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Target {
    pub centre: f64,
    pub squares: f64,
    pub unexplained: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Columns {
    has_intercept: bool,
    total_weight: f64,
    /// The means, or zeros without an intercept.
    centre: Vec<f64>,
    /// The norm of each column about its centre, the penalty included.
    pub norms: Vec<f64>,
    /// The norm of the rounding error that each column may hold.
    pub noise: Vec<f64>,
    /// The relative rounding error of the entries.
    pub precision: f64,
}

impl Columns {
    fn new(problem: &LeastSquares, summary: ColumnSummary) -> Self {
        let ColumnSummary { total_weight, means: mut centre, deviations: mut norms, precision } =
            summary;
        let describe = |(mean, norm): (&f64, &mut f64)| {
            let deviation = *norm;
            let spread = if problem.intercept { deviation } else { mean.hypot(deviation) };
            *norm = (total_weight * spread * spread + problem.ridge).sqrt();
            let entry_error = 0.5 * precision * (mean.abs() + deviation);
            total_weight.sqrt() * (entry_error + 32.0 * f64::EPSILON * spread)
        };
        let noise = centre.iter().zip(&mut norms).map(describe).collect();
        if !problem.intercept {
            centre.fill(0.0);
        }
        Self { has_intercept: problem.intercept, total_weight, centre, norms, noise, precision }
    }

    fn varying(&self) -> Vec<usize> {
        let mut columns = Vec::from_iter(0..self.norms.len());
        columns.retain(|&j| self.norms[j] > 0.0);
        columns
    }

    /// The rounding error in column j minus a combination of the `kept` ones.
    pub(super) fn noise_in(&self, j: usize, kept: &[usize], combination: &[f64]) -> f64 {
        let others =
            kept.iter().zip(combination).map(|(&k, factor)| (factor * self.noise[k]).powi(2));
        (self.noise[j].powi(2) + others.sum::<f64>()).sqrt()
    }
}

impl Factor {
    /// The factor and the slopes by the normal equations, if those can be trusted. Dependence can be
    /// confirmed only with the `rows`.
    pub(super) fn from_moments(
        problem: &LeastSquares,
        moments: &Moments,
        rows: Option<Rows<'_>>,
    ) -> Result<Option<(Self, Vec<f64>)>> {
        let p = moments.n_features();
        let adjusted = (!problem.intercept || problem.ridge > 0.0).then(|| {
            let mut gram = moments.cross_products_about(problem.intercept);
            (0..p).for_each(|j| gram[(j, j)] += problem.ridge);
            gram
        });
        let gram = adjusted.as_ref().map_or(moments.cross_products(), Mat::as_ref);
        let columns = Columns::new(problem, moments.summary()?);
        let varying = columns.varying();
        let mut found = Self::from_gram(gram, columns, varying);
        if let (None, Some(rows), 0.0) = (&found, rows, problem.ridge) {
            let summary = moments.summary()?;
            found = Self::without_suspects(
                gram,
                &Columns::new(problem, summary.clone()),
                rows,
                &summary,
            )?;
        }
        let Some(mut factor) = found else { return Ok(None) };
        let mut slopes = vec![0.0; p];
        if let Some(mean) = moments.target_mean() {
            let cross = &column(gram, p)[..p];
            slopes.copy_from_slice(cross);
            factor.solve(&mut slopes);
            let (centre, squares) = (if problem.intercept { mean } else { 0.0 }, gram[(p, p)]);
            factor.target = Target { centre, squares, unexplained: squares - dot(cross, &slopes) };
        }
        Ok(Some((factor, slopes)))
    }

    fn from_gram(gram: MatRef<'_, f64>, columns: Columns, kept: Vec<usize>) -> Option<Self> {
        let cholesky = if kept.len() == columns.norms.len() {
            Cholesky::new(gram.submatrix(0, 0, kept.len(), kept.len()))
        } else {
            Cholesky::new(select(gram, &kept, &kept).as_ref())
        };
        let mut factor = Self::new(columns, kept, cholesky?, true);
        let (kept, Columns { norms, noise, .. }) = (&factor.kept, &factor.columns);
        let mut sums = vec![0.0; norms.len()];
        dispatch!(|_simd| for &j in kept {
            let scale = norms[j].recip();
            for (sum, entry) in sums.iter_mut().zip(column(gram, j)) {
                *sum += entry.abs() * scale;
            }
        });
        factor.condition *=
            kept.iter().fold(1.0_f64, |largest, &j| largest.max(sums[j] / norms[j]));
        // What the others leave of a column is its norm over the root of its inflation.
        let is_above_noise =
            |(k, &j): (usize, &usize)| factor.inflations[k] * (noise[j] / norms[j]).powi(2) < 0.01;
        (factor.condition <= TRUSTED && kept.iter().enumerate().all(is_above_noise))
            .then_some(factor)
    }

    /// Sets aside the columns that the Gram matrix cannot tell from dependent ones, and checks
    /// against the rows that they are. This spares duplicates and full sets of indicators a QR.
    fn without_suspects(
        gram: MatRef<'_, f64>,
        columns: &Columns,
        rows: Rows<'_>,
        summary: &ColumnSummary,
    ) -> Result<Option<Self>> {
        let varying = &columns.varying();
        let mut damped = select(gram, varying, varying);
        (0..varying.len()).for_each(|k| damped[(k, k)] *= 1.0 + 1e-13);
        let Some(probe) = Cholesky::new(damped.as_ref()) else { return Ok(None) };
        let is_clear = |k: &usize| probe.lower()[(*k, *k)] > 1e-4 * columns.norms[varying[*k]];
        let kept = (0..varying.len()).filter(is_clear).map(|k| varying[k]).collect();
        let Some(mut factor) = Self::from_gram(gram, columns.clone(), kept) else {
            return Ok(None);
        };

        let mut combinations = select(gram, &factor.kept, &factor.dependent);
        factor.cholesky.solve_lower(combinations.as_mut());
        factor.cholesky.solve_upper(combinations.as_mut());
        let mut null = Mat::zeros(columns.norms.len(), factor.dependent.len());
        for (d, &j) in factor.dependent.iter().enumerate() {
            null[(j, d)] = f64::from(columns.norms[j] > 0.0);
            factor
                .kept
                .iter()
                .enumerate()
                .for_each(|(k, &i)| null[(i, d)] = -combinations[(k, d)] * null[(j, d)]);
        }
        let design = summary.design(rows.x, columns.has_intercept)?;
        for group in statlearn_compute::parallel::blocks(0..null.ncols(), 8) {
            let left = design.times(null.subcols(group.start, group.len()))?;
            for (index, d) in group.enumerate() {
                let noise = columns.noise_in(
                    factor.dependent[d],
                    &factor.kept,
                    combinations.col_as_slice(d),
                );
                if weighted_norm(left.col_as_slice(index), rows.weights) > noise {
                    return Ok(None);
                }
            }
        }
        factor.set_combinations(combinations);
        Ok(Some(factor))
    }

    /// The factor and the slopes by Householder reflections. The dependent columns are found,
    /// unless they are given.
    pub(super) fn from_rows(
        problem: &LeastSquares,
        rows: Rows<'_>,
        dependent: Option<&[usize]>,
    ) -> Result<(Self, Vec<f64>)> {
        let (p, summary) = (rows.x.n_columns(), ColumnSummary::new(rows.x, rows.weights)?);
        let mut target = Target::default();
        if let Some(y) = rows.y {
            let mean = ColumnSummary::target_mean(y, rows.weights)?;
            target.centre = if problem.intercept { mean } else { 0.0 };
        }
        let centred: Option<Vec<f64>> =
            rows.y.map(|y| y.iter().map(|y| y - target.centre).collect());
        let design = summary.design(rows.x, problem.intercept)?;
        let mut matrix =
            design.reduced(centred.as_deref(), rows.weights, problem.intercept, rows.monitor)?;
        if problem.ridge > 0.0 {
            let mut stacked = try_mat("the penalised factor", matrix.nrows() + p, matrix.ncols())?;
            stacked.subrows_mut(0, matrix.nrows()).copy_from(&matrix);
            (0..p).for_each(|j| stacked[(matrix.nrows() + j, j)] = problem.ridge.sqrt());
            matrix = stacked;
        }
        let columns = Columns::new(problem, summary);
        let Elimination { kept, cholesky, mut solved } =
            eliminate(matrix, &columns, dependent, rows.monitor)?;
        let mut factor = Self::new(columns, kept, cholesky, false);
        let mut slopes = vec![0.0; p];
        if rows.y.is_some() {
            let basic = solved.col_as_slice(solved.ncols() - 1);
            factor.kept.iter().zip(basic).for_each(|(&j, &slope)| slopes[j] = slope);
            solved.truncate(solved.nrows(), solved.ncols() - 1);
        }
        factor.set_combinations(solved);
        // These are the hard problems, so they are always refined.
        (factor.condition, factor.target) =
            (factor.condition.max(1.0 / f64::EPSILON.sqrt()), target);
        Ok((factor, slopes))
    }

    fn new(columns: Columns, kept: Vec<usize>, cholesky: Cholesky, is_squared: bool) -> Self {
        let mut dependent = Vec::new();
        if kept.len() < columns.norms.len() {
            let mut is_kept = vec![false; columns.norms.len()];
            kept.iter().for_each(|&j| is_kept[j] = true);
            dependent.extend((0..is_kept.len()).filter(|&j| !is_kept[j]));
        }
        let combinations = Mat::zeros(kept.len(), dependent.len());
        let mut inflations = cholesky.inverse_diagonal();
        inflations.iter_mut().zip(&kept).for_each(|(entry, &j)| *entry *= columns.norms[j].powi(2));
        let condition =
            inflations.iter().fold(1.0, |a, &b| if b <= a { a } else { b.min(f64::MAX) });
        let target = Target::default();
        Self {
            columns,
            kept,
            dependent,
            cholesky,
            inflations,
            combinations,
            is_squared,
            condition,
            target,
        }
    }

    /// The variance inflation factor of the k-th kept column.
    pub fn inflation(&self, k: usize) -> f64 {
        self.inflations[k]
    }

    /// The independent columns, in the factor's order.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The other columns, in order.
    pub fn dependent(&self) -> &[usize] {
        &self.dependent
    }

    /// The columns' weighted means, or zeros without an intercept.
    pub fn centre(&self) -> &[f64] {
        &self.columns.centre
    }

    /// The root mean square of a column, about 0.
    pub fn magnitude(&self, column: usize) -> f64 {
        self.centre()[column].hypot(self.columns.norms[column] / self.total_weight().sqrt())
    }

    /// The sum of the weights.
    pub fn total_weight(&self) -> f64 {
        self.columns.total_weight
    }

    /// The p × rank matrix T with TTᵀ the inverse of the factorised matrix: (X − centre)·T has
    /// orthonormal columns. Its rows for dependent columns are 0.
    pub fn whitening(&self) -> Mat<f64> {
        let inverse = self.cholesky.inverse_lower();
        let mut whitening = Mat::zeros(self.columns.norms.len(), self.kept.len());
        for (k, &j) in self.kept.iter().enumerate() {
            whitening.row_mut(j).copy_from(inverse.col(k).transpose());
        }
        whitening
    }

    /// The triangle R, with RᵀR the factorised matrix of the kept columns in their order.
    pub fn upper(&self) -> MatRef<'_, f64> {
        self.cholesky.lower().transpose()
    }

    /// Solves the centred system on the kept columns, and sets the other entries to 0.
    pub fn solve(&self, b: &mut [f64]) {
        let mut on_kept: Vec<f64> = self.kept.iter().map(|&j| b[j]).collect();
        self.cholesky.solve(&mut on_kept);
        b.fill(0.0);
        self.kept.iter().zip(on_kept).for_each(|(&j, value)| b[j] = value);
    }

    /// The intercept's step that goes with the slopes' `step`, where the residuals sum to `total`.
    pub(super) fn intercept_step(&self, total: f64, step: &[f64]) -> f64 {
        if self.columns.has_intercept {
            total / self.total_weight() - dot(self.centre(), step)
        } else {
            0.0
        }
    }

    /// The size of slopes, whatever the columns' units.
    pub(super) fn scaled_norm(&self, slopes: &[f64]) -> f64 {
        slopes
            .iter()
            .zip(&self.columns.norms)
            .fold(0.0, |size, (slope, norm)| (slope * norm).abs().max(size))
    }

    /// Roughly the relative error of a solve with this factor.
    pub fn relative_error(&self) -> f64 {
        f64::EPSILON * if self.is_squared { self.condition } else { 1e2 * self.condition.sqrt() }
    }
}

pub(super) fn select(matrix: MatRef<'_, f64>, rows: &[usize], columns: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), columns.len(), |i, j| matrix[(rows[i], columns[j])])
}
