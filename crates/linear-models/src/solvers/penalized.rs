//! A GLM under any penalty: IRLS outside and coordinate descent inside (Friedman, Hastie and
//! Tibshirani, 2010, section 3), on all columns.

use statlearn_compute::parallel;
use statlearn_compute::slices::{dot, sum};
use statlearn_core::{Error, ErrorKind, Features, Monitor, Report, Result};

use super::coordinate_descent::{Limits, part_of_decrement, sweep};
use super::glm;
use super::path::scale::objective_scale;
use super::proximal_newton::{self, Budget, Composite, Iterate, LocalModel};
use super::ridge::fit_smooth;
use super::state::State;
use crate::fast::gram_quadratic::{self, GramQuadratic};
use crate::fast::lasso::centering::Centering;
use crate::fast::lasso::gram::Gram;
use crate::fast::lasso::residual_descent::ResidualDescent;
use crate::fast::lasso::weighting::Weighting;
use crate::fast::lasso::working_set::WorkingSet;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::{Loss, SATURATED};
use crate::objective::penalty::{Penalty, groups, total};
use crate::settings::Stopping;

/// Each weighted least squares is solved until this share of its first decrement is left.
const FORCING: f64 = 1e-4;
/// The fit aims at this share of its goal, so that fresh predictors still meet that.
const MARGIN: f64 = 0.25;
/// Up to this many dense columns, their Gram matrix costs no more than 50 sweeps over the rows.
const MOST_IN_GRAM: usize = 1000;
/// An η that is off by a few ε of itself gives this decrement, as a share of the loss's rounding.
const DECREMENT_ROUNDING: f64 = 2.0 * f64::EPSILON;
/// The proximal point for a step this long is the penalty's own minimum, to the last bit.
const ENDLESS_STEP: f64 = 1.0 / (f64::EPSILON * f64::EPSILON);
/// Under separation a Newton step moves some η by about 1, however small the decrement has become.
/// At a minimum it moves none by more than about the tolerance.
const DRIFT: f64 = 0.5;

/// The loss's expansion, with the weights of IRLS taken afresh at each point.
struct WeightedLeastSquares<'a, P: ?Sized> {
    objective: &'a Composite<'a, P>,
    columns: &'a WorkingSet<'a>,
    /// Each column's typical distance from its center.
    spreads: &'a [f64],
    has_intercept: bool,
    weighting: Weighting,
    /// That of the centered columns, where the loss was last expanded.
    gradient: Vec<f64>,
    /// Empty until a descent needs it under this weighting.
    gram: Gram,
    decrement: f64,
}

impl<P: Penalty + ?Sized> WeightedLeastSquares<'_, P> {
    /// The slopes' part of the decrement, given each one's gradient and curvature.
    fn slopes_decrement(&self, slopes: &[f64], gradient: &[f64], curvatures: &[f64]) -> f64 {
        let mut decrement = 0.0;
        for group in groups(self.objective.penalty, slopes.len()) {
            let curvature = sum(&curvatures[group.clone()]);
            if curvature > 0.0 {
                let mut targets =
                    Vec::from_iter(group.clone().map(|j| slopes[j] - gradient[j] / curvature));
                self.objective.penalty.prox(group.start, &mut targets, curvature.recip());
                for (j, target) in group.zip(targets) {
                    decrement += part_of_decrement(target - slopes[j], curvature, curvatures[j]);
                }
            }
        }
        decrement
    }
}

impl<P: Penalty + ?Sized> LocalModel for WeightedLeastSquares<'_, P> {
    fn expand(&mut self, at: &Iterate) -> Result<f64> {
        let weights = self.objective.loss.curvatures(at.state.eta(0));
        let total_weight = sum(&weights);
        if self.weighting.curvatures.as_ref() != Some(&weights) {
            self.weighting = Weighting::new(self.columns, Some(weights), self.has_intercept);
            self.gram.retain(&[]);
        }

        let row_gradients = &at.evaluation.row_gradients;
        let gradient =
            self.weighting.centered(self.columns.transpose_times(row_gradients)?, row_gradients);
        // A wild entry inflates its column's own curvature, and would hide that slope's violation.
        let curvatures =
            Vec::from_iter(self.spreads.iter().map(|spread| total_weight * spread * spread));
        let of_intercept = sum(row_gradients).powi(2) * self.weighting.per_total();
        let decrement = |curvatures| {
            self.slopes_decrement(at.state.slopes(0), &gradient, curvatures) + of_intercept
        };
        let typical = decrement(&curvatures);
        self.decrement = typical.min(decrement(&self.weighting.diagonal));
        self.gradient = gradient;
        Ok(typical)
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        let row_gradients = &at.evaluation.row_gradients;
        let mut slopes = at.state.slopes(0).to_vec();
        let penalty = self.objective.penalty;
        let (n, p) = (self.columns.n_rows(), self.columns.len());
        let sweeps = if self.columns.is_sparse() || p > MOST_IN_GRAM || p > n {
            let limits = Limits { goal: FORCING * self.decrement, ..limits };
            ResidualDescent::new(self.columns, &self.weighting, penalty).minimise(
                &mut slopes,
                row_gradients,
                limits,
            )?
        } else {
            gram_quadratic::extend(&mut self.gram, self.columns, &self.weighting)?;
            let gradient = self.gradient.clone();
            let limits = Limits { goal: FORCING.powi(2) * self.decrement, ..limits };
            GramQuadratic { gram: &self.gram, gradient }.minimise(
                penalty,
                &mut slopes,
                limits,
                |loss, slopes| sweep(loss, penalty, slopes),
            )?
        };
        Ok((self.weighting.state_at(self.columns, at, &slopes), sweeps))
    }
}

/// Minimises the loss plus the penalty.
pub(crate) fn fit(
    x: Features<'_>,
    objective: &Composite<'_, impl Penalty + ?Sized>,
    has_intercept: bool,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let (n, p) = x.shape();
    parallel::enter(n.saturating_mul(p), || {
        let centering = Centering::new(x, objective.loss, has_intercept)?;
        let design = centering.design()?;
        let mut columns = centering.working_set(&design);
        columns.change(&[], &Vec::from_iter(0..p))?;
        let mut at = start(objective, &columns, &centering.spreads, has_intercept, monitor)?;

        let null_objective = objective.value(&at);
        // Rounding in the predictors hides a small objective, and gives a decrement of its own.
        let rounding = objective.loss.rounding(at.state.eta(0));
        let least_objective = if objective.loss.is_squared() { 0.0 } else { rounding };
        let least_decrement = DECREMENT_ROUNDING * rounding;
        let goal = |value: f64| {
            stopping.tolerance.powi(2) * objective_scale(value.max(least_objective), null_objective)
                + least_decrement
        };
        let most_sweeps = stopping.max_iterations;
        let aim = |value: f64| MARGIN * goal(value);
        let budget = Budget { goal: &aim, most_iterations: usize::MAX, most_sweeps, monitor };
        let mut model = WeightedLeastSquares {
            objective,
            columns: &columns,
            spreads: &centering.spreads,
            has_intercept,
            weighting: Weighting::default(),
            gradient: Vec::new(),
            gram: Gram::default(),
            decrement: 0.0,
        };
        let sweeps = proximal_newton::minimise(objective, &mut model, &mut at, budget)?;

        // Running predictors drift, so the fit is judged by fresh ones.
        columns.recompute_predictors(&mut at.state);
        let at = Iterate::new(at.state, objective.loss);
        let decrement = model.expand(&at)?;
        let certificate = stopping.tolerance
            * (decrement / goal(objective.value(&at)).max(f64::MIN_POSITIVE)).sqrt();
        let had_enough_sweeps = most_sweeps >= Stopping::DESCENT.max_iterations;
        let converged = certificate <= stopping.tolerance;
        if converged && objective.loss.family().can_be_separated() {
            let limits = Limits { goal: 0.0, most_sweeps: p + 1, monitor };
            let (next, _) = model.minimise(&at, limits)?;
            require_no_drift(objective.loss, &at.state, &next)?;
        } else if !converged && !stopping.allow_unconverged && had_enough_sweeps {
            require_no_saturated_row(objective.loss, &at)?;
        }
        let report = Report::new(sweeps, converged).with_certificate(certificate);
        let remedy = "standardise the columns, or allow more iterations";
        report.require_convergence(stopping.allow_unconverged, "coordinate descent", remedy)?;

        let slopes = at.state.slopes(0).to_vec();
        let intercept = at.state.intercept(0) - dot(&columns.shift, &slopes);
        let fitted = Coefficients::new(vec![intercept], slopes, has_intercept);
        Coefficients { needs_offsets: objective.loss.offsets.is_some(), report, ..fitted }.checked()
    })
}

/// The fit of the intercept alone, with the slopes at the proximal point of 0, which the penalty
/// allows. Those of constant columns, which descent never moves, are at the penalty's minimum.
fn start(
    objective: &Composite<'_, impl Penalty + ?Sized>,
    columns: &WorkingSet<'_>,
    spreads: &[f64],
    has_intercept: bool,
    monitor: Monitor<'_>,
) -> Result<Iterate> {
    let n_rows = columns.n_rows();
    let n_slopes = columns.len();
    let settings = glm::Settings { intercept: has_intercept, ..glm::Settings::DEFAULT };
    let null =
        fit_smooth(Features::column(&vec![0.0; n_rows]), objective.loss, &settings, monitor)?;

    let mut state = State { values: vec![0.0; n_slopes + 1 + n_rows], n_slopes, n_rows };
    let output = state.output_mut(0);
    *output.intercept = null.intercepts[0];
    for group in groups(objective.penalty, n_slopes) {
        let is_constant = spreads[group.clone()].iter().all(|&spread| spread == 0.0);
        let step = if is_constant { ENDLESS_STEP } else { 1.0 };
        objective.penalty.prox(group.start, &mut output.slopes[group], step);
    }
    columns.recompute_predictors(&mut state);
    let at = Iterate::new(state, objective.loss);
    let cause = if !(0.0..f64::INFINITY).contains(&total(objective.penalty, at.state.slopes(0))) {
        "the penalty is negative or not finite at the slopes that its prox gives for 0; check one against the other"
    } else if !at.evaluation.loss.is_finite() {
        "the slopes that the penalty allows near 0 put a mean outside its domain; try the log link"
    } else {
        return Ok(at);
    };
    Err(Error::new(ErrorKind::InvalidData, cause))
}

fn require_no_drift(loss: &Loss<'_>, at: &State, next: &State) -> Result<()> {
    let drifts = |&row: &usize| {
        let outwards =
            loss.family().direction_of_recession(loss.y[row]) * (next.eta(0)[row] - at.eta(0)[row]);
        loss.weight(row) > 0.0 && outwards > DRIFT
    };
    (0..loss.n_rows()).find(drifts).map_or(Ok(()), |row| Err(separation(row)))
}

/// Separation takes the rows' weights to 0, and descent then all but stops.
fn require_no_saturated_row(loss: &Loss<'_>, at: &Iterate) -> Result<()> {
    let is_saturated = |&row: &usize| {
        loss.family().direction_of_recession(loss.y[row]) != 0.0
            && at.evaluation.row_gradients[row].abs() < SATURATED * loss.weight(row)
    };
    (0..loss.n_rows()).find(is_saturated).map_or(Ok(()), |row| Err(separation(row)))
}

fn separation(row: usize) -> Error {
    let message = format!(
        "no finite fit was found: row {row} is fitted all but exactly, and the penalty does not stop the \
         coefficients from growing; add a ridge term to it"
    );
    Error::new(ErrorKind::Separation, message)
}
