//! The linear support vector classifier.

use statlearn_compute::{ByRows, Frame};
use statlearn_core::{
    Class, Data, Features, Label, Report, Result, Step, Takes, check, impl_fit, try_zeros,
};

use super::model::{LinearSvcModel, n_planes};
use crate::classes::{ClassWeights, Coded, class_weight_settings};
use crate::fast::hyperplanes::Hyperplanes;
use crate::fast::layout::packs_densely;
use crate::fast::linear_route::{Route, map_planes};
use crate::kernel::wild_rows::{describe_largest_value, summary_without_wild_rows};
use crate::solvers::linear::loss::Loss;
use crate::solvers::linear::problem::{Intercept, Problem, Solution};

/// Any origin among the rows serves, so it is the mean of at most this many.
const MAX_ORIGIN_ROWS: usize = 512;

/// The linear support vector classifier for large data: it minimises
/// ½‖w‖² + C·Σ vᵢ·loss(yᵢ(w·xᵢ + b)), for yᵢ = ±1 and weights v.
///
/// Many classes get a hyperplane each, against the rest. By default it is the same model as
/// [`Svc`](crate::Svc) with a linear kernel. With [`penalize_intercept`](Self::penalize_intercept)
/// and [`Loss::SquaredHinge`], it is scikit-learn's `LinearSVC()`; with the first alone,
/// `LinearSVC(loss="hinge")`.
///
/// Up to about a thousand columns, it takes Newton steps of O(np) plus O(p²) for each row near the
/// margin, and copies at most a third of x. Wider or sparse data get dual coordinate descent on a copy, at
/// O(nonzeros) a pass. Both stop on the relative duality gap.
///
/// ```
/// use statlearn_kernels_svm::LinearSvc;
///
/// let model = LinearSvc::new().c(10.0).fit(&[[-1.0], [1.0]], &["low", "high"])?;
/// assert_eq!(model.predict(&[[0.2]])?, ["high"]);
/// assert!((model.coefficients()[(0, 0)] + 1.0).abs() < 1e-4);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct LinearSvc {
    c: f64,
    loss: Loss,
    intercept: bool,
    penalize_intercept: bool,
    class_weights: ClassWeights,
    tolerance: f64,
    max_iterations: usize,
    allow_unconverged: bool,
}

impl_fit!(LinearSvc, L: Label => LinearSvcModel<L>);

impl Step for LinearSvc {
    type Target = Class;

    fn takes(&self, _next: Takes) -> Takes {
        if self.intercept_kind() == Intercept::Free {
            Takes::SparseUncentered
        } else {
            Takes::Sparse
        }
    }

    fn omits_intercept(&self) -> bool {
        !self.intercept
    }

    fn without_intercept(&self) -> Self {
        self.clone().intercept(false)
    }
}

impl Default for LinearSvc {
    fn default() -> Self {
        Self::new()
    }
}

impl LinearSvc {
    /// The hinge loss, C = 1 and an unpenalised intercept.
    pub fn new() -> Self {
        Self {
            c: 1.0,
            loss: Loss::Hinge,
            intercept: true,
            penalize_intercept: false,
            class_weights: ClassWeights::Equal,
            tolerance: 1e-5,
            max_iterations: 100_000,
            allow_unconverged: false,
        }
    }

    /// Sets C, the cost of a row inside the margin.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Sets the loss.
    #[must_use]
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// With `false`, b is 0.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// With `true`, the objective gains ½b², as LIBLINEAR's does. The fit then depends on the
    /// columns' origin.
    #[must_use]
    pub fn penalize_intercept(self, penalize_intercept: bool) -> Self {
        Self { penalize_intercept, ..self }
    }

    class_weight_settings!();

    /// Sets the duality gap, relative to the objective, that ends the fit. The default is 10⁻⁵.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the most passes over the rows for one hyperplane. The default is 100,000.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// With `true`, missing the tolerance is not an error, and shows in the `report()`.
    #[must_use]
    pub fn allow_unconverged(self, allow_unconverged: bool) -> Self {
        Self { allow_unconverged, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<LinearSvcModel<L>> {
        let (coded, classes) = Coded::new("LinearSvc", data)?;
        let (planes, objectives, report) = self.fit_codes(&coded)?;
        LinearSvcModel::assemble(classes, planes, objectives, report, data.x().column_names())
    }

    /// The hyperplanes, the objective of each, and the report.
    fn fit_codes(&self, coded: &Coded<'_>) -> Result<(Hyperplanes, Vec<f64>, Report)> {
        check::positive("c", self.c)?;
        check::positive("tolerance", self.tolerance)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        let x = coded.data.x();
        let by_rows = Route::reads_rows(x).then(|| ByRows::new(x)).transpose()?;
        let x = by_rows.as_ref().map_or(x, ByRows::view);
        let n_columns = x.n_columns();
        let costs = coded.costs(self.c, &self.class_weights)?;
        let n_planes = n_planes(coded.n_classes);
        // Coefficients that memory cannot hold are refused before any work.
        let mut weights: Vec<f64> = try_zeros("the coefficients", n_planes, n_columns)?;

        let frame = self.frame(x, &costs)?;
        let route = Route::new(x, &frame)?;
        let solutions = map_planes(x, n_planes, |plane| {
            let positive_class = if n_planes == 1 { 1 } else { plane as u32 };
            let signed =
                |(&code, &cost): (&u32, &f64)| if code == positive_class { cost } else { -cost };
            route.solve(&Problem {
                x,
                frame: &frame,
                signed_costs: &Vec::from_iter(coded.codes.iter().zip(&costs).map(signed)),
                loss: self.loss,
                intercept: self.intercept_kind(),
                tolerance: self.tolerance,
                max_passes: self.max_iterations,
                monitor: coded.data.monitor(),
            })
        })?;
        let report = self.report(x, &solutions)?;

        for (w, solution) in weights.chunks_exact_mut(n_columns).zip(&solutions) {
            w.copy_from_slice(&solution.plane[..n_columns]);
        }
        let intercepts = solutions.iter().map(|solution| solution.plane[n_columns]).collect();
        let objectives = solutions.iter().map(|solution| solution.objective).collect();
        Ok((Hyperplanes::new(weights, intercepts, Some(frame.shift))?, objectives, report))
    }

    fn intercept_kind(&self) -> Intercept {
        match (self.intercept, self.penalize_intercept) {
            (false, _) => Intercept::None,
            (true, false) => Intercept::Free,
            (true, true) => Intercept::Penalized,
        }
    }

    /// A free intercept absorbs any shift, so dense rows are centered, which keeps more digits.
    fn frame(&self, x: Features<'_>, costs: &[f64]) -> Result<Frame> {
        if !packs_densely(x) || self.intercept_kind() != Intercept::Free {
            return Ok(Frame::identity(x.n_columns()));
        }
        let rows = (0..costs.len()).filter(|&row| costs[row] > 0.0);
        let spacing = rows.clone().count().div_ceil(MAX_ORIGIN_ROWS);
        let sample = x.select(&Vec::from_iter(rows.step_by(spacing)))?;
        // An error must name a row by its place in x, not in the sample.
        let place = |error| x.check_finite().err().unwrap_or(error);
        Ok(Frame::shifted(summary_without_wild_rows(sample.view(), None).map_err(place)?.means))
    }

    /// A missed tolerance is an error, unless that is allowed.
    fn report(&self, x: Features<'_>, solutions: &[Solution]) -> Result<Report> {
        let gap = solutions.iter().map(|solution| solution.gap).fold(0.0, f64::max);
        let passes = solutions.iter().map(|solution| solution.passes).sum();
        let report = Report::new(passes, gap <= self.tolerance).with_certificate(gap);
        if !report.converged() {
            let remedy = if solutions.iter().any(|solution| solution.passes >= self.max_iterations)
            {
                "it ran out of passes: raise max_iterations, lower c".to_owned()
            } else {
                format!(
                    "rounding keeps the duality gap open, and {}: standardise the columns, lower c, \
                     raise the tolerance",
                    describe_largest_value(x)
                )
            };
            report.require_convergence(self.allow_unconverged, "LinearSvc", &remedy)?;
        }
        Ok(report)
    }
}
