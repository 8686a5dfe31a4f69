//! The linear support vector classifier.

mod border;
mod coordinate;
mod model;
mod newton;
mod problem;

use border::SplitRows;
use problem::{Intercept, Outcome, Problem};
use statlearn_compute::{ByRows, Frame, parallel};
use statlearn_core::{Data, Label, Report, Result, check, impl_fit, try_zeros};

use crate::Kernel;
use crate::classes::{ClassWeights, Coded, class_weight_settings, costs};
use crate::hyperplanes::Hyperplanes;
use crate::space::{Rows, Space, packs_densely};

pub use model::LinearSvcModel;

/// What a row with margin m = y·f(x) costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Loss {
    /// max(0, 1 − m).
    #[default]
    Hinge,
    /// max(0, 1 − m)², which is scikit-learn's default.
    SquaredHinge,
}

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

impl Default for LinearSvc {
    fn default() -> Self {
        Self::new()
    }
}

/// Newton's method needs a p × p matrix.
const MOST_NEWTON_COLUMNS: usize = 4096;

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

    /// Sets C, the price of a row inside the margin.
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
        LinearSvcModel::assemble(classes, planes, objectives, report)
    }

    fn fit_codes(&self, coded: &Coded<'_>) -> Result<(Hyperplanes, Vec<f64>, Report)> {
        check::positive("c", self.c)?;
        check::positive("tolerance", self.tolerance)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        let by_rows = ByRows::new(coded.data.x())?;
        let x = by_rows.view();
        let (n_rows, n_columns) = x.shape();
        let factors = coded.factors(&self.class_weights)?;
        let price = |row: usize| (self.c * factors[coded.codes[row] as usize]).min(f64::MAX);
        let (kept, kept_costs) = costs(n_rows, coded.data.sample_weights(), price)?;
        let mut row_costs = vec![0.0; n_rows];
        kept.iter().zip(kept_costs).for_each(|(&row, cost)| row_costs[row] = cost);
        let n_planes = if coded.n_classes == 2 { 1 } else { coded.n_classes };
        let mut weights: Vec<f64> = try_zeros("the coefficients", n_planes, n_columns)?;

        let intercept = match (self.intercept, self.penalize_intercept) {
            (false, _) => Intercept::None,
            (true, false) => Intercept::Free,
            (true, true) => Intercept::Penalized,
        };
        let is_dense = packs_densely(x);
        let frame = if is_dense && intercept == Intercept::Free {
            centred_frame(x, &kept)?
        } else {
            Frame::identity(n_columns)
        };
        let suits_newton = n_columns <= 64 || (is_dense && n_columns <= 1024.min(n_rows));
        let space = Space::new(Kernel::linear(), n_columns, is_dense.then(|| frame.shift.clone()));
        let rows = (!suits_newton).then(|| Rows::all(&space, x)).transpose()?.map(SplitRows::new);
        let fit = |plane: usize| {
            let positive = (coded.n_classes - n_planes + plane) as u32;
            let signed = |(&code, &cost): (&u32, &f64)| if code == positive { cost } else { -cost };
            let problem = Problem {
                x,
                frame: &frame,
                signed_costs: &coded.codes.iter().zip(&row_costs).map(signed).collect::<Vec<_>>(),
                loss: self.loss,
                intercept,
                tolerance: self.tolerance,
                most_passes: self.max_iterations,
                monitor: coded.data.monitor(),
            };
            problem.solve(rows.as_ref())
        };
        let work = n_rows.saturating_mul(n_columns).saturating_mul(16);
        let fits = parallel::enter(work, || {
            let shares =
                parallel::blocks(0..n_planes, parallel::block_length(work).max(n_planes / 16));
            parallel::map(shares, |planes| planes.map(fit).collect::<Vec<_>>())
        });
        let fits: Vec<Outcome> = fits.into_iter().flatten().collect::<Result<_>>()?;

        let gap = fits.iter().map(|fit| fit.gap).fold(0.0, f64::max);
        let report = Report::new(fits.iter().map(|fit| fit.passes).sum(), gap <= self.tolerance)
            .with_certificate(gap);
        if !report.converged() {
            let remedy = match fits.iter().any(|fit| fit.passes >= self.max_iterations) {
                true => "it ran out of passes: raise max_iterations, lower c".to_owned(),
                false => format!(
                    "rounding keeps the duality gap open, and {}: standardise the columns, lower c, \
                     raise the tolerance",
                    crate::bulk::largest_value(x)
                ),
            };
            report.require_convergence(self.allow_unconverged, "LinearSvc", &remedy)?;
        }
        weights
            .chunks_exact_mut(n_columns)
            .zip(&fits)
            .for_each(|(to, fit)| to.copy_from_slice(&fit.plane[..n_columns]));
        let intercepts = fits.iter().map(|fit| fit.plane[n_columns]).collect();
        let objectives = fits.iter().map(|fit| fit.objective).collect();
        Ok((Hyperplanes::new(weights, intercepts, Some(frame.shift))?, objectives, report))
    }
}

/// Any origin among the rows serves, so a few hundred of them are enough.
fn centred_frame(x: statlearn_core::Features<'_>, rows: &[usize]) -> Result<Frame> {
    let few: Vec<usize> = rows.iter().copied().step_by(rows.len().div_ceil(512)).collect();
    // An error must name a row by its place in x, not in the sample.
    let place = |error| x.check_finite().err().unwrap_or(error);
    Ok(Frame::shifted(crate::bulk::summary(x.select(&few)?.view(), None).map_err(place)?.means))
}

impl Problem<'_> {
    /// Coordinate descent crawls on ill-conditioned data, so it hands over where Newton can go on.
    fn solve(&self, rows: Option<&SplitRows<'_>>) -> Result<Outcome> {
        let n_columns = self.x.n_columns();
        let Some(rows) = rows else { return newton::solve(self, None) };
        let can_hand_over = n_columns <= MOST_NEWTON_COLUMNS;
        let patience = if can_hand_over { n_columns } else { usize::MAX };
        let outcome = coordinate::solve(self, rows, patience)?;
        if outcome.gap <= self.tolerance || !can_hand_over || outcome.passes >= self.most_passes {
            return Ok(outcome);
        }
        newton::solve(self, Some(outcome))
    }
}
