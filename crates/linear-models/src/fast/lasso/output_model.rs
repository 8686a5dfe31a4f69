//! The quadratic model of a loss in one linear predictor, on the working set.

use statlearn_compute::slices::sum;
use statlearn_core::Result;

use super::anderson::Anderson;
use super::gram_descent::GramDescent;
use super::refresh_policy::RefreshPolicy;
use super::residual_descent::ResidualDescent;
use super::subproblem::Subproblem;
use super::weighting::Weighting;
use super::working_set::WorkingSet;
use crate::fast::cost::GRAM_SPEEDUP;
use crate::fast::gram_quadratic;
use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::loss::Loss;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::proximal_newton::{Backtracking, Iterate, LocalModel};
use crate::solvers::state::State;

/// Up to this many members, every step minimises its model in full.
const FEW_MEMBERS: usize = 100;
/// With more, steps do so only after this many at one λ.
pub(crate) const PARTIAL_ITERATIONS: usize = 6;
/// A model is minimised until this share of its first decrement is left: on a Gram matrix, where
/// digits are cheap, and on the residuals.
pub(crate) const FORCING_ON_GRAM: f64 = 1e-4;
const FORCING_ON_RESIDUALS: f64 = 1e-2;
/// On the residuals, it is never minimised past this share of the whole fit's goal.
const SHARE_OF_GOAL: f64 = 0.3;

/// The Hessian, which is kept from step to step and from one λ to the next.
#[derive(Debug)]
pub(crate) struct OutputModel {
    pub weighting: Weighting,
    /// `None` while the working set is too large for it.
    pub descent: Option<GramDescent>,
    pub policy: RefreshPolicy,
}

impl OutputModel {
    /// With the rows' weights as their curvatures, as under a squared loss.
    pub(crate) fn new(loss: &Loss<'_>, has_intercept: bool, columns: &WorkingSet<'_>) -> Self {
        let weighting =
            Weighting::new(columns, loss.weights.as_deref().map(<[f64]>::to_vec), has_intercept);
        Self { weighting, descent: None, policy: RefreshPolicy::default() }
    }

    /// Follows a change of the working set, which has `kept` the members at these positions.
    pub(crate) fn follow(
        &mut self,
        columns: &WorkingSet<'_>,
        kept: &[usize],
        wants_gram: bool,
    ) -> Result<()> {
        self.weighting.follow(columns, kept);
        if wants_gram {
            self.descent.get_or_insert_default().retain(kept);
        } else {
            self.descent = None;
        }
        self.extend_gram(columns)
    }

    /// Starts afresh from new curvatures, raised to the policy's floor.
    fn refresh(&mut self, problem: Subproblem<'_>, mut curvatures: Vec<f64>) -> Result<()> {
        let floor = self.policy.refresh() * sum(&curvatures) / problem.loss.total_weight();
        for (row, curvature) in curvatures.iter_mut().enumerate() {
            *curvature = curvature.max(floor * problem.loss.weight(row));
        }
        self.weighting = Weighting::new(problem.columns, Some(curvatures), problem.has_intercept);
        if let Some(descent) = &mut self.descent {
            descent.clear();
        }
        self.extend_gram(problem.columns)
    }

    fn extend_gram(&mut self, columns: &WorkingSet<'_>) -> Result<()> {
        let Some(descent) = &mut self.descent else { return Ok(()) };
        let first = descent.gram.len();
        if first == columns.len() {
            return Ok(());
        }
        gram_quadratic::extend(&mut descent.gram, columns, &self.weighting)
    }

    /// The descent on the model plus the penalties, without a Gram matrix.
    pub(crate) fn on_residuals<'a>(
        &'a self,
        problem: Subproblem<'a>,
    ) -> ResidualDescent<'a, [ColumnPenalty]> {
        ResidualDescent::new(problem.columns, &self.weighting, problem.penalties).over_relaxed()
    }
}

/// What a fresh Gram matrix and its factor cost, in steps.
fn refresh_cost(columns: &WorkingSet<'_>) -> f64 {
    let size = columns.len() as f64;
    let products = if columns.is_sparse() { size / 2.0 } else { size / GRAM_SPEEDUP };
    let cholesky = size.powi(3) / 6.0 / GRAM_SPEEDUP;
    products + cholesky / (columns.n_stored() + 1) as f64
}

/// The proximal Newton steps of one solve.
pub(crate) struct OutputSteps<'a> {
    model: &'a mut OutputModel,
    problem: Subproblem<'a>,
    /// The number of the iteration, from 0.
    pub iteration: usize,
    /// Steps that are partial converge only linearly, and are extrapolated.
    anderson: Option<Anderson>,
    was_partial: bool,
    /// At the point of the expansion: Xᵀ·row_gradients, the rows' curvatures, and the decrement.
    products: Vec<f64>,
    curvatures: Vec<f64>,
    decrement: f64,
    intercept_decrement: f64,
}

impl<'a> OutputSteps<'a> {
    pub(crate) fn new(model: &'a mut OutputModel, problem: Subproblem<'a>) -> Self {
        let anderson = (problem.columns.len() > FEW_MEMBERS).then(Anderson::default);
        Self { anderson, ..Self::single(model, problem, 0) }
    }

    /// For one step, as part of a longer solve's `iteration`.
    pub(crate) fn single(
        model: &'a mut OutputModel,
        problem: Subproblem<'a>,
        iteration: usize,
    ) -> Self {
        Self {
            model,
            problem,
            iteration,
            anderson: None,
            was_partial: false,
            products: Vec::new(),
            curvatures: Vec::new(),
            decrement: 0.0,
            intercept_decrement: 0.0,
        }
    }

    fn decrement_under(
        &self,
        slopes: &[f64],
        gradient: &[f64],
        curvature: impl Fn(usize) -> f64,
    ) -> f64 {
        let of_member =
            |k: usize| self.problem.penalties[k].decrement(slopes[k], gradient[k], curvature(k));
        (0..slopes.len()).map(of_member).sum::<f64>() + self.intercept_decrement
    }
}

impl LocalModel for OutputSteps<'_> {
    fn expand(&mut self, at: &Iterate) -> Result<f64> {
        let Subproblem { loss, columns, variances, has_intercept, .. } = self.problem;
        let row_gradients = &at.evaluation.row_gradients;
        self.products = columns.transpose_times(row_gradients)?;
        self.curvatures = loss.curvatures(at.state.eta(0));
        let total = sum(&self.curvatures);
        self.intercept_decrement = f64::from(has_intercept) * sum(row_gradients).powi(2) / total;
        let gradient = self.model.weighting.centered(self.products.clone(), row_gradients);
        self.decrement =
            self.decrement_under(at.state.slopes(0), &gradient, |k| total * variances[k]);
        Ok(self.decrement)
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        let Subproblem { columns, penalties, .. } = self.problem;
        let row_gradients = &at.evaluation.row_gradients;
        if self.model.descent.is_none() || self.model.policy.is_due(refresh_cost(columns)) {
            self.model.refresh(self.problem, std::mem::take(&mut self.curvatures))?;
        }
        let gradient =
            self.model.weighting.centered(std::mem::take(&mut self.products), row_gradients);
        let mut slopes = at.state.slopes(0).to_vec();
        // A wild row that has not lost its curvature makes the model's own decrement far smaller.
        let own_decrement =
            self.decrement_under(&slopes, &gradient, |k| self.model.weighting.diagonal[k]);
        let decrement = self.decrement.min(own_decrement);

        self.was_partial = false;
        let sweeps = if let Some(descent) = &mut self.model.descent {
            descent.gradient = gradient;
            let may_be_partial = self.iteration < PARTIAL_ITERATIONS && slopes.len() > FEW_MEMBERS;
            self.was_partial = may_be_partial && descent.partial_step(&mut slopes, penalties);
            let limits = Limits { goal: FORCING_ON_GRAM * decrement, ..limits };
            if self.was_partial { 1 } else { descent.minimise(&mut slopes, penalties, limits)? }
        } else {
            let goal =
                (FORCING_ON_RESIDUALS * decrement).max(SHARE_OF_GOAL * limits.goal.min(decrement));
            self.model.on_residuals(self.problem).minimise_in_pairs(
                &mut slopes,
                row_gradients,
                Limits { goal, ..limits },
            )?
        };
        Ok((self.model.weighting.state_at(columns, at, &slopes), sweeps))
    }

    fn update(&mut self, at: &mut Iterate, search: Backtracking) -> bool {
        self.model.policy.note_halvings(search.halvings, refresh_cost(self.problem.columns));
        self.model.policy.note_iteration(self.iteration);
        self.iteration += 1;
        if let (Some(anderson), Some(before)) = (&mut self.anderson, &search.moved_from) {
            anderson.accelerate(&self.problem.objective(), before, at);
        }
        search.moved_from.is_some() || self.was_partial
    }
}
