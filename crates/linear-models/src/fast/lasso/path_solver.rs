//! Follows a path on a working set, and certifies each solution against all columns.
//!
//! Reading X costs more than the solves do. So a window of several penalties is solved on a working
//! set that is guessed from the gradients' trend, and then checked in one product.

use std::collections::VecDeque;

use statlearn_compute::parallel;
use statlearn_compute::slices::add_scaled;
use statlearn_core::{Features, Monitor, Report, Result};

use super::candidate::Candidate;
use super::centering::Centering;
use super::dual_descent::DualDescent;
use super::kkt_check::{self, Finding, KktCheck};
use super::path_problem::PathProblem;
use super::rows_side::RowsSide;
use super::solver::Solver;
use super::strong_rule::{Change, Forecast};
use super::subproblem::Subproblem;
use super::working_set::WorkingSet;
use crate::objective::loss::Loss;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{FURTHER, column_penalties, largest_lambda, objective_scale};
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::SparsePath;
use crate::solvers::proximal_newton::Budget;
use crate::solvers::state::State;

/// The gradients that one product gives for little more than the cost of one.
const WINDOW: usize = 8;
/// A window holds at least this many penalties, and the first holds this many.
const SHORTEST_WINDOW: usize = 2;
const FIRST_WINDOW: usize = 4;
/// Windows may be twice as long while X has this many times the working set's entries.
const SMALL_WORKING_SET: usize = 50;
/// The columns of this many certified solutions stay in the working set.
const RECENT: usize = 3;
/// The working set and the other columns may each have this share of the tolerance's decrement.
const SHARE_OF_TOLERANCE: f64 = 0.5;
/// A solution that fails its check with no column to blame is solved again to this share of its
/// goal, at most this often.
const TIGHTENING: f64 = 0.25;
const MOST_RETRIES: i32 = 12;
/// A working set that has lacked columns is solved only to this share of their decrement, since it is
/// likely to lack some again.
const SHARE_OF_LACKING: f64 = 3e-3;
/// A solve on the residuals takes about this many sweeps.
const USUAL_SWEEPS: usize = 10;
/// A working set of up to this many members is too small for the dual to gain.
const FEW_MEMBERS: usize = 300;
/// Where the ridge outweighs the columns' own curvature, the dual serves up to this many rows for each
/// nonzero slope.
const ROWS_PER_SLOPE: usize = 4;
/// Its starts follow the line through two solutions for at most this many times their distance.
const MOST_EXTENSION: f64 = 20.0;
/// The passes over X that come before the first λ.
const SETUP_PASSES: usize = 8;

pub(crate) fn solve(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<SparsePath> {
    let (n, p) = x.shape();
    parallel::enter(n.saturating_mul(p).saturating_mul(grid.len() + SETUP_PASSES), || {
        let centering = Centering::new(x, loss, settings.intercept)?;
        let summary = &centering.summary;
        let design = centering.design()?;
        let penalties = column_penalties(settings, summary);
        let problem = PathProblem {
            settings,
            loss,
            design: &design,
            penalties: &penalties,
            spreads: &centering.spreads,
        };
        let columns = centering.working_set(&design);

        let mut null = Candidate::null(problem, centering.x(), &columns.shift, monitor)?;
        let KktCheck { findings, gradients } =
            kkt_check::check(problem, &[], std::slice::from_ref(&null))?;
        let curvature = loss.total_curvatures(&null.eta).into_iter().fold(0.0, f64::max);
        let largest = largest_lambda(settings, summary, curvature, |j| gradients.row(j).norm_max());
        let lambdas = grid.descending(largest, summary.total_weight < p as f64);
        null.solution.lambda = largest.max(lambdas[0]);

        let horizon = lambdas[FIRST_WINDOW.min(lambdas.len()) - 1];
        let forecast = Forecast::new(problem, &gradients, &[largest], 0, horizon);
        let can_cancel = !loss.is_squared() && loss.n_outputs() == 1;
        let solver = PathSolver {
            problem,
            monitor,
            solver: Solver::new(loss, settings.intercept, &columns),
            columns,
            null_objective: findings[0].objective,
            rounding: if can_cancel { loss.rounding(&null.eta) } else { 0.0 },
            path: SparsePath::new(p, settings.intercept),
            certified: VecDeque::from([null]),
            pending: VecDeque::new(),
            retries: 0,
            lacking: 0.0,
            sweeps: 0,
            dual: Dual::Untried,
        };
        solver.solve(&lambdas, forecast)
    })
}

struct PathSolver<'a> {
    problem: PathProblem<'a>,
    monitor: Monitor<'a>,
    columns: WorkingSet<'a>,
    solver: Solver<'a>,
    null_objective: f64,
    /// The rounding error of the null fit's loss, under which no objective is resolved.
    rounding: f64,
    path: SparsePath,
    /// The latest solutions that have passed their check, and the later ones that have yet to.
    certified: VecDeque<Candidate>,
    pending: VecDeque<Candidate>,
    /// How often the first pending solution has failed with no column to blame.
    retries: i32,
    /// Its relative decrement outside the working set, or 0 if there is none pending.
    lacking: f64,
    /// Those of all solves so far.
    sweeps: usize,
    dual: Dual,
}

/// Whether the windows are solved on the rows' side.
enum Dual {
    Untried,
    InUse(Box<RowsSide>),
    Failed,
}

impl PathSolver<'_> {
    fn solve(mut self, lambdas: &[f64], mut forecast: Forecast) -> Result<SparsePath> {
        let mut window_length = FIRST_WINDOW;
        let mut may_drop = true;
        while self.path.len() < lambdas.len() {
            let first = self.path.len();
            self.monitor.step("lambda", first, Some(lambdas.len()))?;
            let window = &lambdas[first..lambdas.len().min(first + window_length)];
            self.pending.truncate(window.len());

            let used = self.certified.iter().chain(&self.pending);
            let change = forecast.choose(&self.columns, used, may_drop);
            self.change(&change)?;

            let solved = self.solve_window(window)?;
            let KktCheck { findings, gradients } =
                kkt_check::check(self.problem, &self.columns.members, &solved)?;
            self.pending = solved.into();
            self.certify(&findings)?;

            let n_passed = self.path.len() - first;
            // Without progress the working set only grows, so the loop must end.
            may_drop = n_passed > 0;
            window_length = (2 * n_passed).clamp(1, self.longest_window()).max(window_length / 2);
            let horizon = lambdas[(self.path.len() + window_length).min(lambdas.len()) - 1];
            forecast = Forecast::new(self.problem, &gradients, window, n_passed, horizon);
        }
        self.path.null_loss = self.null_objective;
        Ok(self.path)
    }

    fn change(&mut self, change: &Change) -> Result<()> {
        let Change { kept, entering, is_partial } = change;
        if let Dual::InUse(rows_side) = &mut self.dual {
            rows_side.retain(&self.columns, kept);
        }
        self.columns.change(kept, entering)?;
        if matches!(self.dual, Dual::Untried) && self.prefers_dual() {
            self.dual = Dual::InUse(Box::new(RowsSide::new()));
        }
        if matches!(self.dual, Dual::InUse(_)) {
            return self.solver.follow_without_gram(&self.columns, kept);
        }
        // A working set that is still to grow may soon be too large for a Gram matrix.
        let n_solves = self.path.len() + usize::from(!is_partial);
        self.solver.follow(&self.columns, kept, self.sweeps + USUAL_SWEEPS * n_solves)
    }

    /// Whether the nonzero slopes outnumber the rows, and each slope has the ridge part that the dual needs.
    fn prefers_dual(&self) -> bool {
        let PathProblem { loss, penalties, spreads, .. } = self.problem;
        let members = &self.columns.members;
        let latest = self.pending.back().or(self.certified.back());
        let n_nonzero = latest.map_or(0, |candidate| candidate.solution.slopes.len());
        let n_never_zero = members.iter().filter(|&&j| penalties[j].l1 == 0.0).count();
        let n_nonzero = n_nonzero.max(n_never_zero);
        let curvature = || {
            latest.map_or(f64::INFINITY, |latest| {
                loss.total_curvatures(&latest.eta)[0] / latest.solution.lambda
            })
        };
        let per_ridge: f64 = members.iter().map(|&j| spreads[j].powi(2) / penalties[j].l2).sum();
        let is_ridge_strong = || curvature() * per_ridge < members.len() as f64;
        (n_nonzero > loss.n_rows()
            || (ROWS_PER_SLOPE * n_nonzero > loss.n_rows() && is_ridge_strong()))
            && members.len() > FEW_MEMBERS
            && !self.columns.is_sparse()
            && loss.n_outputs() == 1
            && penalties.iter().all(|penalty| penalty.l2 > 0.0)
    }

    /// A longer window needs a larger working set, which matters only once that costs about as much
    /// to read as X does.
    fn longest_window(&self) -> usize {
        let is_small = !self.columns.is_sparse()
            && SMALL_WORKING_SET * self.columns.n_stored() < self.problem.design.n_stored();
        let n_gradients = if is_small { 2 * WINDOW } else { WINDOW };
        (n_gradients / self.problem.loss.n_outputs()).max(SHORTEST_WINDOW)
    }

    /// What a decrement is measured against, at a value of the objective.
    fn scale(&self) -> impl Fn(f64) -> f64 + Sync + use<> {
        let Self { rounding, null_objective, .. } = *self;
        move |objective| objective_scale(objective.max(rounding), null_objective)
    }

    /// The relative decrement that the working set, and the other columns, may each have.
    fn allowed_decrement(&self) -> f64 {
        let further = if self.solver.goes_further(&self.columns) { FURTHER * FURTHER } else { 1.0 };
        SHARE_OF_TOLERANCE * further * self.problem.settings.stopping.tolerance.powi(2)
    }

    /// Moves pending solutions to the path, up to the first that fails its check.
    fn certify(&mut self, findings: &[Finding]) -> Result<()> {
        let stopping = self.problem.settings.stopping;
        let was_rough = std::mem::take(&mut self.lacking) > 0.0;
        for finding in findings {
            let scale = self.scale()(finding.objective);
            let certificate = ((finding.inside + finding.outside) / scale).sqrt();
            let converged = certificate <= stopping.tolerance;
            let lacks_columns = finding.outside > self.allowed_decrement() * scale;
            let gives_up = self.pending[0].sweeps >= stopping.max_iterations
                || self.retries >= MOST_RETRIES
                || certificate.is_nan();
            if (lacks_columns || !converged) && !gives_up {
                self.retries += i32::from(!lacks_columns && !was_rough);
                self.lacking = if lacks_columns { finding.outside / scale } else { 0.0 };
                break;
            }
            let passed = self.pending.pop_front().expect("each finding has its candidate");
            let mut solution = passed.solution.clone();
            solution.report = Report::new(passed.sweeps, converged).with_certificate(certificate);
            solution.move_origin(&self.columns.shift, -1.0);
            self.path.push(solution, finding.loss, stopping)?;
            self.certified.push_back(passed);
            self.retries = 0;
        }
        self.certified.drain(..self.certified.len().saturating_sub(RECENT));
        Ok(())
    }

    /// The start at the window's λ of this `index`: an earlier try at it, or else from those `known`.
    fn start(&self, index: usize, lambda: f64, known: &[&Candidate]) -> State {
        match (self.pending.get(index), known) {
            (Some(earlier_try), _) => earlier_try.state(&self.columns),
            (None, [.., earlier, last]) if !self.solver.resumes() => {
                last.extrapolate(earlier, lambda, self.problem.loss, &self.columns)
            }
            (None, _) => known[known.len() - 1].state(&self.columns),
        }
    }

    /// The predictors at each of the window's λ, all from what is known before it.
    fn guesses(&self, window: &[f64]) -> Vec<Vec<f64>> {
        let known = Vec::from_iter(self.certified.iter().chain(&self.pending));
        let last = known[known.len() - 1];
        let earlier = known[known.len().saturating_sub(2)];
        let guess = |(index, &lambda): (usize, &f64)| {
            let mut eta = self.pending.get(index).unwrap_or(last).eta.clone();
            // Where the ridge matters, the predictors are closer to linear in log λ than in λ.
            let extension = (last.solution.lambda / lambda).ln()
                / (earlier.solution.lambda / last.solution.lambda).ln();
            if index >= self.pending.len() && (0.0..=MOST_EXTENSION).contains(&extension) {
                add_scaled(&mut eta, extension, &last.eta);
                add_scaled(&mut eta, -extension, &earlier.eta);
            }
            eta
        };
        window.iter().enumerate().map(guess).collect()
    }

    fn solve_window(&mut self, window: &[f64]) -> Result<Vec<Candidate>> {
        let PathProblem { settings, loss, penalties, spreads, .. } = self.problem;
        let mut allowed = self.allowed_decrement() * TIGHTENING.powi(self.retries);
        if window.len() == 1 && !self.solver.goes_further(&self.columns) {
            allowed = allowed.max(SHARE_OF_LACKING * self.lacking);
        }
        let scale = self.scale();
        let goal = |objective: f64| allowed * scale(objective);
        let members = &self.columns.members;
        let variances = Vec::from_iter(members.iter().map(|&j| spreads[j].powi(2)));
        let penalties_at =
            |lambda: &f64| Vec::from_iter(members.iter().map(|&j| penalties[j].times(*lambda)));
        let penalties = Vec::from_iter(window.iter().map(penalties_at));
        let problem = |index: usize| Subproblem {
            loss,
            has_intercept: settings.intercept,
            columns: &self.columns,
            penalties: &penalties[index],
            variances: &variances,
        };
        let spent =
            |index: usize| self.pending.get(index).map_or(0, |earlier_try| earlier_try.sweeps);
        let most_sweeps = self.solver.sweeps_until_gram;
        let budget = |index: usize| Budget {
            goal: &goal,
            most_iterations: usize::MAX,
            most_sweeps: settings
                .stopping
                .max_iterations
                .saturating_sub(spent(index))
                .min(most_sweeps)
                .max(1),
            monitor: self.monitor,
        };

        let guesses = matches!(self.dual, Dual::InUse(_)).then(|| self.guesses(window));
        if let (Dual::InUse(rows_side), Some(guesses)) = (&mut self.dual, guesses) {
            let descent = |(index, eta)| DualDescent::new(problem(index), window[index], eta);
            let descents = guesses.into_iter().enumerate().map(descent).collect();
            let ridges = Vec::from_iter(members.iter().map(|&j| self.problem.penalties[j].l2));
            if let Some((states, sweeps)) = rows_side.solve(descents, &ridges, budget(0))? {
                let candidate = |(index, state)| {
                    Candidate::new(window[index], state, spent(index) + sweeps, &self.columns)
                };
                return Ok(states.iter().enumerate().map(candidate).collect());
            }
            self.dual = Dual::Failed;
        }

        // Descent is sequential, so a second thread takes the next λ, from a slightly worse start.
        let together = if self.solver.is_shareable() { 2 } else { 1 };
        let mut solved = Vec::new();
        for batch in parallel::blocks(0..window.len(), together) {
            let known = Vec::from_iter(self.certified.iter().chain(&solved));
            let outcomes = if batch.len() == 1 {
                let start = self.start(batch.start, window[batch.start], &known);
                vec![self.solver.solve(problem(batch.start), start, budget(batch.start))]
            } else {
                parallel::map(batch.clone(), |index| {
                    let start = self.start(index, window[index], &known);
                    self.solver.solve_shared(problem(index), start, budget(index))
                })
            };
            for (index, outcome) in batch.zip(outcomes) {
                let (state, sweeps) = outcome?;
                self.sweeps += sweeps;
                solved.push(Candidate::new(
                    window[index],
                    &state,
                    spent(index) + sweeps,
                    &self.columns,
                ));
            }
        }
        Ok(solved)
    }
}
