//! What every kernel machine does between its checks and its model.

use statlearn_compute::selection::median;
use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Data, Error, ErrorKind, Features, Report, Result, try_zeros};

use crate::expansion::{Expansion, Terms};
use crate::hyperplanes::Hyperplanes;
use crate::kernel::Form;
use crate::machine::{Figures, Machines};
use crate::output::Output;
use crate::settings::Settings;
use crate::shrunk;
use crate::smo::{Heartbeat, KernelMatrix, Limits, Problem, Solution};
use crate::space::Space;

/// What it costs to look up a kernel value in main memory, in multiply-adds.
const LOOK_UP_COST: usize = 200;

pub(crate) struct Training<'a> {
    settings: &'a Settings,
    method: &'static str,
    x: ByRows<'a>,
    pub space: Space,
    pub limits: Limits<'a>,
}

impl<'a> Training<'a> {
    /// A fit `is_shift_free` if its coefficients sum to 0.
    pub fn new(
        method: &'static str,
        settings: &'a Settings,
        data: Data<'a>,
        is_shift_free: bool,
    ) -> Result<Self> {
        let limits = settings.limits(data.n_rows(), data.monitor())?;
        let x = ByRows::new(data.x())?;
        let space = settings.kernel.space(x.view(), data.sample_weights(), is_shift_free)?;
        if space.is_precomputed() {
            check_gram(x.view())?;
        }
        Ok(Self { settings, method, x, space, limits })
    }

    /// Runs `work` on the kernel matrix. If that `is_reused`, is costly and fits in half the cache,
    /// all of it is computed first.
    pub fn with_matrix<R: Send>(
        &self,
        is_reused: bool,
        work: impl FnOnce(&KernelMatrix<'_>, Limits<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        let (x, mut limits) = (self.x.view(), self.limits);
        let (n_rows, stride) = (x.n_rows(), KernelMatrix::stride(x.n_rows()));
        let bytes = n_rows.saturating_mul(stride).saturating_mul(size_of::<f64>());
        parallel::enter(bytes, || {
            // A symmetric matrix is read along whichever lines are contiguous.
            let is_by_columns = x.as_mat::<f64>().is_some_and(|x| x.row_stride() == 1);
            let x = if self.space.is_precomputed() && is_by_columns { x.transpose() } else { x };
            let matrix = KernelMatrix::new(&self.space, x)?;
            let pays = matrix.value_cost() >= LOOK_UP_COST;
            if !(is_reused && pays) || self.space.is_precomputed() || bytes > limits.cache_bytes / 2
            {
                return work(&matrix, limits);
            }
            let mut values = statlearn_compute::try_huge_zeros("the kernel cache", n_rows, stride)?;
            let heartbeat = Heartbeat { monitor: limits.monitor, iterations: 0 };
            matrix.square(&(0..n_rows).collect::<Vec<_>>(), &mut values, heartbeat)?;
            limits.cache_bytes -= bytes;
            work(&KernelMatrix::given(&self.space, Features::row_major(&values, stride)?), limits)
        })
    }

    /// The median of |K(x, x)| over a few evenly spaced points.
    pub fn typical_value(&self, points: &[usize]) -> Result<f64> {
        if self.space.kernel.is_radial() {
            return Ok(1.0);
        }
        let few: Vec<usize> = points.iter().copied().step_by(points.len().div_ceil(32)).collect();
        let (mut square, stride) = ([0.0; 32 * 32], KernelMatrix::stride(few.len()));
        let heartbeat = Heartbeat { monitor: self.limits.monitor, iterations: 0 };
        KernelMatrix::new(&self.space, self.x.view())?.square(
            &few,
            &mut square[..few.len() * stride],
            heartbeat,
        )?;
        let diagonal = square.iter().step_by(stride + 1).take(few.len());
        let sizes: Vec<f64> =
            diagonal.map(|value| value.abs()).filter(|&size| size > 0.0).collect();
        Ok(median(&sizes, None).unwrap_or(0.0))
    }

    /// Solves a problem, and makes a missed tolerance an error unless that is allowed.
    pub fn solve(
        &self,
        problem: &Problem,
        matrix: &KernelMatrix<'_>,
        limits: Limits<'_>,
    ) -> Result<Solution> {
        let mut solution = problem.solve(matrix, limits)?;
        let is_lost_in_rounding =
            solution.violation > limits.tolerance && solution.steps < limits.most_steps;
        if is_lost_in_rounding && self.space.kernel.form == Form::Linear {
            let shrunk = shrunk::solve(problem, self.x.view(), self.space.origin(), limits)?;
            solution = shrunk.unwrap_or(solution);
        }
        let report = self.report(solution.steps, solution.violation);
        if !report.converged() {
            let remedy = self.remedy(solution.steps >= limits.most_steps);
            report.require_convergence(self.settings.allow_unconverged, self.method, &remedy)?;
        }
        Ok(solution)
    }

    /// A solution's decision values at any training rows.
    pub fn evaluate(
        &self,
        problem: &Problem,
        solution: &Solution,
        rows: &[usize],
        matrix: &KernelMatrix<'_>,
    ) -> Result<Vec<f64>> {
        if let Some(plane) = &solution.plane {
            let origin = self.space.origin().map(<[f64]>::to_vec);
            let planes = Hyperplanes::new(plane.clone(), vec![solution.intercept], origin)?;
            return planes.map_rows(self.x.view().select(rows)?.view(), Output::Values);
        }
        let heartbeat = Heartbeat { monitor: self.limits.monitor, iterations: solution.steps };
        let terms = problem.points.iter().zip(&solution.values).filter(|term| *term.1 != 0.0);
        let (sources, factors): (Vec<usize>, Vec<f64>) = terms.unzip();
        let sums = matrix.multiply(rows, &sources, &factors, false, heartbeat)?;
        Ok(sums.into_iter().map(|sum| sum + solution.intercept).collect())
    }

    fn remedy(&self, is_out_of_steps: bool) -> String {
        let or_lower_c = if self.method == "OneClassSvm" { "" } else { ", lower c" };
        if is_out_of_steps {
            return format!("it ran out of steps: raise max_iterations{or_lower_c}");
        }
        let cause = "rounding in the kernel's values is as large as the tolerance";
        if self.space.kernel.is_radial() || self.space.is_precomputed() {
            return format!("{cause}: raise the tolerance{or_lower_c}");
        }
        let largest = crate::bulk::largest_value(self.x.view());
        format!("{cause}, and {largest}: standardise the columns{or_lower_c}, raise the tolerance")
    }

    fn report(&self, steps: usize, violation: f64) -> Report {
        Report::new(steps, violation <= self.limits.tolerance).with_certificate(violation)
    }

    /// Solves the one problem of an estimator. `offset` is added to its intercept.
    pub fn fit_one(&self, problem: &Problem, offset: f64) -> Result<Machines> {
        let solution =
            self.with_matrix(false, |matrix, limits| self.solve(problem, matrix, limits))?;
        let mut fitted = Fitted::new(problem, &solution);
        fitted.terms.intercept += offset;
        self.finish(vec![fitted], problem.points.iter().copied())
    }

    /// Gathers the support vectors, in the order of `rows`.
    pub fn finish(&self, fits: Vec<Fitted>, rows: impl Iterator<Item = usize>) -> Result<Machines> {
        let x = self.x.view();
        let mut positions: Vec<usize> = try_zeros("the support vectors' rows", x.n_rows(), 1)?;
        fits.iter().flat_map(|fit| &fit.terms.vectors).for_each(|&row| positions[row] = 1);
        let support_rows: Vec<usize> = rows.filter(|&row| positions[row] == 1).collect();
        support_rows.iter().enumerate().for_each(|(position, &row)| positions[row] = position);

        let steps = fits.iter().map(|fit| fit.steps).sum();
        let report = self.report(steps, fits.iter().map(|fit| fit.violation).fold(0.0, f64::max));
        let (mut terms, figures): (Vec<Terms>, Vec<Figures>) =
            fits.into_iter().map(|fit| (fit.terms, fit.figures)).unzip();
        terms
            .iter_mut()
            .flat_map(|terms| &mut terms.vectors)
            .for_each(|row| *row = positions[*row]);
        let vectors =
            (!self.space.is_precomputed()).then(|| x.select(&support_rows)).transpose()?;
        if !figures.iter().all(Figures::is_finite) {
            return Err(self.space.overflow());
        }
        let expansion = Expansion::new(self.space.clone(), vectors, support_rows, terms)?;
        Ok(Machines { expansion, figures, report })
    }
}

/// One solved problem, whose terms name training rows.
pub(crate) struct Fitted {
    terms: Terms,
    figures: Figures,
    steps: usize,
    violation: f64,
}

impl Fitted {
    pub fn new(problem: &Problem, solution: &Solution) -> Self {
        let Solution { intercept, steps, violation, .. } = *solution;
        let mut terms = Terms {
            vectors: Vec::new(),
            coefficients: Vec::new(),
            intercept,
            plane: solution.plane.clone(),
        };
        let (mut squared_norm, mut linear, mut loss, mut sum) = (0.0, 0.0, 0.0, 0.0);
        for (index, (&value, &residual)) in
            solution.values.iter().zip(&solution.residuals).enumerate()
        {
            if value != 0.0 {
                terms.vectors.push(problem.points[index]);
                terms.coefficients.push(value);
            }
            squared_norm += value * (problem.targets[index] - residual);
            linear += value * problem.targets[index] - problem.kink * value.abs();
            sum += value;
            // A bound is the price of an error on its side. A hard margin has no errors.
            let (error, bounds) = (residual - intercept, problem.variables[index]);
            let price = if error > 0.0 { bounds.upper } else { -bounds.lower };
            loss +=
                if price.is_finite() { price * (error.abs() - problem.kink).max(0.0) } else { 0.0 };
        }
        let primal = squared_norm / 2.0 + loss + intercept * sum;
        let figures = Figures { squared_norm, primal, dual: linear - squared_norm / 2.0 };
        Self { terms, figures, steps, violation }
    }

    pub fn primal(&self) -> f64 {
        self.figures.primal
    }
}

fn check_gram(x: Features<'_>) -> Result<()> {
    let (n_rows, n_columns) = x.shape();
    if n_rows != n_columns {
        let message =
            format!("a precomputed kernel needs a square x, but it is {n_rows} × {n_columns}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let statlearn_core::Storage::Dense(dense) = x.storage() else { return Ok(()) };
    statlearn_core::with_dense!(dense, |matrix| check_symmetry(matrix))
}

fn check_symmetry<T: statlearn_core::Float>(
    matrix: statlearn_core::faer::MatRef<'_, T>,
) -> Result<()> {
    let (n_rows, at) = (matrix.nrows(), |row, column| matrix[(row, column)].to_f64());
    let allowed = 1e-5 * (0..n_rows).map(|row| at(row, row).abs()).fold(0.0, f64::max);
    let check_rows = |rows: std::ops::Range<usize>| {
        let mut pairs = (0..rows.end).flat_map(|column| rows.clone().map(move |row| (row, column)));
        let flaw = pairs.find(|&(row, column)| (at(row, column) - at(column, row)).abs() > allowed);
        flaw.map_or(Ok(()), |(row, column)| {
            let message = format!(
                "a precomputed kernel must be symmetric, but is not at row {row}, column {column}"
            );
            Err(Error::new(ErrorKind::InvalidData, message))
        })
    };
    parallel::reduce(n_rows, 64.max(parallel::block_length(4 * n_rows)), check_rows, Result::and)
}
