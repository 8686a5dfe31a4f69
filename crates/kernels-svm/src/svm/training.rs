//! What every kernel machine does between its checks and its model.

use statlearn_compute::ByRows;
use statlearn_compute::selection::median;
use statlearn_core::{Data, Report, Result};

use super::machine::Machines;
use super::settings::Settings;
use crate::fast::hyperplanes::Hyperplanes;
use crate::fast::kernel_cache::{self, Reuse};
use crate::fast::kernel_matrix::{KernelMatrix, Precision};
use crate::fast::output::Output;
use crate::heartbeat::Heartbeat;
use crate::kernel::expansion::Expansion;
use crate::kernel::formula::Form;
use crate::kernel::precomputed::check_gram;
use crate::kernel::space::{LinearOrigin, Space};
use crate::kernel::terms::Terms;
use crate::kernel::wild_rows::describe_largest_value;
use crate::solvers::smo::objectives::Objectives;
use crate::solvers::smo::problem::{Limits, Problem, Solution};
use crate::solvers::smo::{decomposition, rescaled};

/// The typical K(x, x) is the median of this many.
const N_TYPICAL_POINTS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Svc,
    Svr,
    OneClassSvm,
}

pub(super) struct Training<'a> {
    method: Method,
    settings: &'a Settings,
    x: ByRows<'a>,
    space: Space,
    limits: Limits<'a>,
}

/// Solves problems on the training rows.
pub(super) struct Solver<'a> {
    training: &'a Training<'a>,
    matrix: &'a KernelMatrix<'a>,
    /// With the cache that the matrix has left.
    pub limits: Limits<'a>,
}

/// What a model keeps of one solution. Its terms name training rows.
pub(super) struct Fitted {
    terms: Terms,
    objectives: Objectives,
    steps: usize,
    kkt_violation: f64,
}

impl Fitted {
    pub fn new(problem: &Problem, solution: &Solution) -> Self {
        let (vectors, coefficients) = problem.support(solution).unzip();
        let plane = solution.plane.clone();
        Self {
            terms: Terms { vectors, coefficients, intercept: solution.intercept, plane },
            objectives: Objectives::new(problem, solution),
            steps: solution.steps,
            kkt_violation: solution.kkt_violation,
        }
    }

    /// The fit of f + `offset`.
    pub fn shifted(mut self, offset: f64) -> Self {
        self.terms.intercept += offset;
        self
    }

    /// The fit of `factor`·f, whose objectives are the square of that times as large.
    pub fn scaled(mut self, factor: f64) -> Self {
        let Terms { coefficients, intercept, plane, .. } = &mut self.terms;
        for value in coefficients.iter_mut().chain(plane.iter_mut().flatten()).chain([intercept]) {
            *value *= factor;
        }
        let Objectives { squared_norm, primal, dual } = &mut self.objectives;
        for value in [squared_norm, primal, dual] {
            *value = *value * factor * factor;
        }
        self
    }
}

impl<'a> Training<'a> {
    pub fn new(method: Method, settings: &'a Settings, data: Data<'a>) -> Result<Self> {
        let limits = settings.limits(data.n_rows(), data.monitor())?;
        let x = ByRows::new(data.x())?;
        let origin = match method {
            Method::Svc | Method::Svr => LinearOrigin::Mean,
            Method::OneClassSvm => LinearOrigin::Zero,
        };
        let space = Space::fit(&settings.kernel, x.view(), data.sample_weights(), origin)?;
        if space.is_precomputed() {
            check_gram(x.view())?;
        }
        Ok(Self { method, settings, x, space, limits })
    }

    pub fn with_solver<R: Send>(
        &self,
        reuse: Reuse,
        work: impl FnOnce(&Solver<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        kernel_cache::with_matrix(
            &self.space,
            self.x.view(),
            self.limits,
            reuse,
            |matrix, limits| work(&Solver { training: self, matrix, limits }),
        )
    }

    /// The median of |K(x, x)| over a few evenly spaced points, without its zeros.
    pub fn typical_kernel_value(&self, points: &[usize]) -> Result<f64> {
        if self.space.kernel.is_radial() {
            return Ok(1.0);
        }
        let few =
            Vec::from_iter(points.iter().copied().step_by(points.len().div_ceil(N_TYPICAL_POINTS)));
        let stride = KernelMatrix::stride(few.len());
        let mut square = vec![0.0; few.len() * stride];
        let heartbeat = Heartbeat { monitor: self.limits.monitor, iterations: 0 };
        KernelMatrix::new(&self.space, self.x.view())?.fill_square(&few, &mut square, heartbeat)?;
        let diagonal = (0..few.len()).map(|index| square[index * stride + index].abs());
        Ok(median(&Vec::from_iter(diagonal.filter(|&size| size > 0.0)), None).unwrap_or(0.0))
    }

    /// Solves the one problem of an estimator. `restore` undoes the estimator's change of units.
    pub fn fit_one(
        &self,
        problem: &Problem,
        restore: impl FnOnce(Fitted) -> Fitted,
    ) -> Result<Machines> {
        let solution = self.with_solver(Reuse::OneProblem, |solver| solver.solve(problem))?;
        let fitted = restore(Fitted::new(problem, &solution));
        self.machines(vec![fitted], problem.points.iter().copied())
    }

    /// Gathers the support vectors of all fits, in the order of `rows`.
    pub fn machines(
        &self,
        fits: Vec<Fitted>,
        rows: impl Iterator<Item = usize>,
    ) -> Result<Machines> {
        let objectives = Vec::from_iter(fits.iter().map(|fit| fit.objectives));
        if !objectives.iter().all(Objectives::is_finite) {
            return Err(self.space.overflow());
        }
        let steps = fits.iter().map(|fit| fit.steps).sum();
        let report =
            self.report(steps, fits.iter().map(|fit| fit.kkt_violation).fold(0.0, f64::max));

        let x = self.x.view();
        let mut functions = Vec::from_iter(fits.into_iter().map(|fit| fit.terms));
        let mut is_support = vec![false; x.n_rows()];
        for &row in functions.iter().flat_map(|terms| &terms.vectors) {
            is_support[row] = true;
        }
        let support_rows = Vec::from_iter(rows.filter(|&row| is_support[row]));
        let mut positions = vec![0; x.n_rows()];
        for (position, &row) in support_rows.iter().enumerate() {
            positions[row] = position;
        }
        for vector in functions.iter_mut().flat_map(|terms| &mut terms.vectors) {
            *vector = positions[*vector];
        }
        let vectors =
            if self.space.is_precomputed() { None } else { Some(x.select(&support_rows)?) };
        let expansion = Expansion::new(self.space.clone(), vectors, support_rows, functions)?;
        Ok(Machines { expansion, objectives, report })
    }

    fn report(&self, steps: usize, kkt_violation: f64) -> Report {
        Report::new(steps, kkt_violation <= self.limits.tolerance).with_certificate(kkt_violation)
    }

    /// Why a solution missed the tolerance, and what to do.
    fn remedy(&self, solution: &Solution) -> String {
        let or_lower_c = if self.method == Method::OneClassSvm { "" } else { ", lower c" };
        if solution.steps >= self.limits.max_steps {
            return format!("it ran out of steps: raise max_iterations{or_lower_c}");
        }
        let cause = "rounding in the kernel's values is as large as the tolerance";
        if self.space.kernel.is_radial() || self.space.is_precomputed() {
            return format!("{cause}: raise the tolerance{or_lower_c}");
        }
        let largest = describe_largest_value(self.x.view());
        format!("{cause}, and {largest}: standardise the columns{or_lower_c}, raise the tolerance")
    }
}

impl Solver<'_> {
    /// A missed tolerance is an error, unless that is allowed.
    pub fn solve(&self, problem: &Problem) -> Result<Solution> {
        let Self { training, matrix, limits } = *self;
        let mut solution = decomposition::solve(problem, matrix, limits)?;
        let is_lost_in_rounding =
            solution.kkt_violation > limits.tolerance && solution.steps < limits.max_steps;
        if is_lost_in_rounding && training.space.kernel.form == Form::Linear {
            let rescaled =
                rescaled::solve(problem, training.x.view(), training.space.origin(), limits)?;
            solution = rescaled.unwrap_or(solution);
        }
        let report = training.report(solution.steps, solution.kkt_violation);
        if !report.converged() {
            let name = format!("{:?}", training.method);
            let remedy = training.remedy(&solution);
            report.require_convergence(training.settings.allow_unconverged, &name, &remedy)?;
        }
        Ok(solution)
    }

    /// A solution's decision values at any training rows.
    pub fn decision_values(
        &self,
        problem: &Problem,
        solution: &Solution,
        rows: &[usize],
    ) -> Result<Vec<f64>> {
        if let Some(plane) = &solution.plane {
            let origin = self.training.space.origin().map(<[f64]>::to_vec);
            let planes = Hyperplanes::new(plane.clone(), vec![solution.intercept], origin)?;
            return planes.map_rows(self.training.x.view().select(rows)?.view(), Output::Values);
        }
        let heartbeat = Heartbeat { monitor: self.limits.monitor, iterations: solution.steps };
        let sums =
            self.matrix.multiply(rows, problem.support(solution), Precision::Double, heartbeat)?;
        Ok(sums.into_iter().map(|sum| sum + solution.intercept).collect())
    }
}
