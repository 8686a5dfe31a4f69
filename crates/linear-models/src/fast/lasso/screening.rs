//! Follows a path on a working set, and certifies each solution against all columns.
//!
//! Reading X costs more than the solves do. So several penalties are solved ahead on a working set
//! that is guessed from the gradients' trend, and then checked together in one product.

use std::collections::VecDeque;

use statlearn_compute::slices::sum;
use statlearn_compute::{Design, parallel};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Axis, Compressed, Features, Monitor, Report, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::columns::Columns;
use super::solver::Solver;
use super::state::State;
use super::working_set::Task;
use crate::objective::loss::Loss;
use crate::objective::penalty::Penalty;
use crate::objective::typical::TypicalColumns;
use crate::solvers::glm;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{FURTHER, objective_scale, spreads};
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::{Solution, SparsePath};
use crate::solvers::ridge::fit_smooth;

/// The gradients that one product gives for little more than the cost of one.
const WINDOW: usize = 8;
/// A column joins the working set when its gradient is forecast to reach this share of its penalty.
const MARGIN: f64 = 0.96;
/// How often a solution may fail its check with no column to blame before the solver gives up.
const MOST_RETRIES: usize = 12;

/// A solution on the working set, in the coordinates of its columns.
struct Candidate {
    solution: Solution,
    eta: Vec<f64>,
    sweeps: usize,
}

/// What the check of one candidate found.
struct Verdict {
    objective: f64,
    /// The decrement over the working set and the intercepts, and over the other columns.
    inside: f64,
    outside: f64,
}

struct Follower<'a> {
    settings: &'a Settings,
    loss: &'a Loss<'a>,
    design: &'a Design<'a>,
    monitor: Monitor<'a>,
    penalties: Vec<Penalty>,
    spreads: Vec<f64>,
    columns: Columns<'a>,
    solver: Solver<'a>,
    null_objective: f64,
    /// The rounding error of the null fit's loss, under which no objective is resolved.
    rounding: f64,
    /// How close each column is forecast to come to entering; above 1, it does.
    urgency: Vec<f64>,
}

pub(crate) fn solve(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<SparsePath> {
    let by_columns = x.is_sparse().then(|| Compressed::new(x, Axis::Columns)).transpose()?;
    let x = by_columns.as_ref().map_or(x.without_offsets(), Features::from);
    parallel::enter(x.n_rows().saturating_mul(x.n_columns()).saturating_mul(grid.len() + 8), || {
        let summary = ColumnSummary::new(x, loss.weights.as_deref())?;
        let typical = TypicalColumns::new(x, loss, &summary)?.summary;
        let design = typical.design(x, settings.intercept)?;
        let mut shift: Vec<f64> =
            typical.means.iter().map(|mean| f64::from(settings.intercept) * mean).collect();
        shift
            .iter_mut()
            .zip(design.late_shift())
            .filter(|_| x.is_sparse())
            .for_each(|(shift, late)| *shift -= late);
        let columns = Columns::new(x, design.centred_copy().or(by_columns.as_ref()), shift);
        let mut follower = Follower {
            solver: Solver::new(loss, settings.intercept, &columns)?,
            penalties: Penalty::of_columns(settings, &summary),
            spreads: spreads(&typical, settings.intercept),
            urgency: vec![0.0; x.n_columns()],
            null_objective: 0.0,
            rounding: 0.0,
            design: &design,
            settings,
            loss,
            monitor,
            columns,
        };
        let null = follower.null_fit(x)?;
        let (verdicts, gradients) = follower.check(std::slice::from_ref(&null))?;
        follower.null_objective = verdicts[0].objective;
        if !loss.is_squared() && loss.n_outputs() == 1 {
            follower.rounding = loss.rounding(&null.eta);
        }
        let curvature = loss.total_curvatures(&null.eta).into_iter().fold(0.0, f64::max);
        let largest =
            Penalty::largest_lambda(settings, &summary, curvature, |j| gradients.row(j).norm_max());
        let lambdas = grid.descending(largest, summary.total_weight < x.n_columns() as f64);
        follower.follow(null, &gradients, largest, &lambdas)
    })
}

impl Follower<'_> {
    /// The fit of the intercept and the unpenalised columns alone.
    fn null_fit(&self, x: Features<'_>) -> Result<Candidate> {
        let (n, p) = x.shape();
        let free: Vec<usize> =
            (0..p).filter(|&j| self.penalties[j].is_free() && self.spreads[j] > 0.0).collect();
        let (copy, zeros) = (x.transpose().select(&free)?, vec![0.0; n]);
        let few = if free.is_empty() { Features::column(&zeros) } else { copy.view().transpose() };
        let settings = glm::Settings {
            intercept: self.settings.intercept,
            columns: (!free.is_empty()).then(|| free.clone()),
            ..glm::Settings::DEFAULT
        };
        let mut fitted = fit_smooth(few, self.loss, &settings, self.monitor)?;
        fitted.needs_offsets = false;
        let eta = fitted.predictors(few)?;
        let entry =
            |(at, &slope): (usize, &f64)| ((at / free.len()) * p + free[at % free.len()], slope);
        let slopes: Vec<(usize, f64)> =
            fitted.slopes.iter().enumerate().filter(|_| !free.is_empty()).map(entry).collect();
        let mut solution = Solution {
            lambda: 0.0,
            intercepts: fitted.intercepts,
            slopes,
            report: Report::new(0, true),
        };
        solution.move_origin(&self.columns.shift, 1.0);

        Ok(Candidate { solution, eta, sweeps: 0 })
    }

    fn follow(
        mut self,
        mut null: Candidate,
        gradients: &Mat<f64>,
        largest: f64,
        lambdas: &[f64],
    ) -> Result<SparsePath> {
        let (p, stopping) = (self.spreads.len(), self.settings.stopping);
        let mut path = SparsePath::new(p, self.settings.intercept);
        null.solution.lambda = largest.max(lambdas[0]);
        // The latest certified solutions, and the later ones that have yet to pass.
        let (mut recent, mut pending) = (VecDeque::from([null]), VecDeque::<Candidate>::new());
        let (mut ahead, mut retries) = (4, 0);
        self.forecast(gradients, &[largest], 0, lambdas[(ahead - 1).min(lambdas.len() - 1)]);
        let mut may_drop = true;
        while path.len() < lambdas.len() {
            self.monitor.step("lambda", path.len(), Some(lambdas.len()))?;
            let window = &lambdas[path.len()..lambdas.len().min(path.len() + ahead)];
            pending.truncate(window.len());
            self.choose_members(recent.iter().chain(&pending), may_drop)?;
            let further =
                if self.solver.goes_further(&self.columns) { FURTHER * FURTHER } else { 1.0 };
            let solved = self.solve_window(
                window,
                &recent,
                pending,
                further * 0.25_f64.powi(retries as i32),
            )?;

            let (verdicts, gradients) = self.check(&solved)?;
            let before = path.len();
            pending = solved.into();
            for verdict in &verdicts {
                let scale =
                    objective_scale(verdict.objective.max(self.rounding), self.null_objective);
                let certificate = ((verdict.inside + verdict.outside) / scale).sqrt();
                let lacks_columns =
                    verdict.outside > 0.5 * further * stopping.tolerance.powi(2) * scale;
                let converged = certificate <= stopping.tolerance;
                let gives_up = pending[0].sweeps >= stopping.max_iterations
                    || retries >= MOST_RETRIES
                    || certificate.is_nan();
                if (lacks_columns || !converged) && !gives_up {
                    retries += usize::from(!lacks_columns);
                    break;
                }
                let mut passed =
                    pending.pop_front().expect("there is a candidate for each verdict");
                passed.solution.report =
                    Report::new(passed.sweeps, converged).with_certificate(certificate);
                let mut solution = passed.solution.clone();
                solution.move_origin(&self.columns.shift, -1.0);
                path.push(
                    solution,
                    verdict.objective - self.penalty_of(&passed.solution),
                    stopping,
                )?;
                recent.push_back(passed);
                retries = 0;
            }
            recent.drain(..recent.len().saturating_sub(3));
            let n_passed = path.len() - before;
            // Without progress the working set only grows, so the loop must end.
            (ahead, may_drop) =
                ((2 * n_passed).clamp(1, self.most_ahead()).max(ahead / 2), n_passed > 0);
            let horizon = lambdas[(path.len() + ahead - 1).min(lambdas.len() - 1)];
            self.forecast(&gradients, window, n_passed, horizon);
        }
        path.null_loss = self.null_objective;
        Ok(path)
    }

    /// The most penalties in a window. A longer one needs a larger working set, which matters only once
    /// that costs about as much to read as X does.
    fn most_ahead(&self) -> usize {
        let is_cheap =
            !self.columns.is_sparse() && 50 * self.columns.n_stored() < self.design.n_stored();
        (WINDOW * (1 + usize::from(is_cheap)) / self.loss.n_outputs()).max(2)
    }

    fn penalty_of(&self, solution: &Solution) -> f64 {
        let p = self.penalties.len();
        solution.lambda
            * solution
                .slopes
                .iter()
                .map(|&(at, slope)| self.penalties[at % p].value(slope))
                .sum::<f64>()
    }

    /// Sets each column's urgency from its gradients at `lambdas`, of which the first `n_passed` are
    /// final, and from their trend down to `horizon`.
    fn forecast(&mut self, gradients: &Mat<f64>, lambdas: &[f64], n_passed: usize, horizon: f64) {
        let (m, last) = (
            self.loss.n_outputs(),
            lambdas.partition_point(|&lambda| lambda >= horizon).max(1) - 1,
        );
        let earlier = last.saturating_sub(3);
        let reach = if lambdas[earlier] > lambdas[last] {
            (lambdas[last] - horizon) / (lambdas[earlier] - lambdas[last])
        } else {
            0.0
        };
        self.urgency.fill(0.0);
        for output in 0..m {
            let at = |index: usize| gradients.col_as_slice(index * m + output);
            let (now, then) = (at(last), at(earlier));
            for (j, urgency) in self.urgency.iter_mut().enumerate() {
                *urgency = urgency.max((now[j] + reach * (now[j] - then[j])).abs() / horizon);
            }
            // A column that blocks the next λ comes before any forecast.
            for (j, urgency) in
                self.urgency.iter_mut().enumerate().filter(|_| n_passed < lambdas.len())
            {
                let blocking = at(n_passed)[j].abs() / lambdas[n_passed].max(horizon);
                *urgency =
                    urgency.max(if blocking > self.penalties[j].l1 { 1e3 * blocking } else { 0.0 });
            }
        }
        for ((urgency, penalty), &spread) in
            self.urgency.iter_mut().zip(&self.penalties).zip(&self.spreads)
        {
            *urgency = if spread == 0.0 {
                0.0
            } else if penalty.l1 == 0.0 {
                f64::INFINITY
            } else {
                *urgency / penalty.l1
            };
        }
    }

    /// Makes the working set the columns that the given solutions use, and the most urgent others.
    fn choose_members<'c>(
        &mut self,
        used: impl Iterator<Item = &'c Candidate>,
        may_drop: bool,
    ) -> Result<()> {
        let p = self.urgency.len();
        used.flat_map(|candidate| &candidate.solution.slopes)
            .for_each(|&(at, _)| self.urgency[at % p] = f64::INFINITY);
        let members = &self.columns.members;
        let mut kept: Vec<usize> =
            (0..members.len()).filter(|&k| self.urgency[members[k]] >= MARGIN).collect();
        // Closing the gaps costs as much however few there are.
        if !may_drop || 8 * kept.len() > 7 * members.len() {
            kept = (0..members.len()).collect();
        }
        let n_certain = self.urgency.iter().filter(|urgency| urgency.is_infinite()).count();
        members.iter().for_each(|&j| self.urgency[j] = 0.0);
        let mut entering: Vec<usize> = (0..p).filter(|&j| self.urgency[j] >= MARGIN).collect();
        let most =
            100 + n_certain.max(kept.len() / 2) * if self.columns.is_sparse() { 4 } else { 1 };
        if entering.len() > most {
            entering.select_nth_unstable_by(most, |&a, &b| {
                self.urgency[b].total_cmp(&self.urgency[a]).then(a.cmp(&b))
            });
            entering.truncate(most);
            entering.sort_unstable();
        }
        self.columns.change(&kept, &entering)?;
        let variances = self.columns.members.iter().map(|&j| self.spreads[j].powi(2)).collect();
        self.solver.follow(&self.columns, &kept, variances)
    }

    fn state_of(&self, candidate: &Candidate) -> State {
        let (p, n_members, n_rows) = (self.spreads.len(), self.columns.len(), self.loss.n_rows());
        let mut slopes = vec![0.0; p];
        let mut values = Vec::with_capacity((n_members + 1 + n_rows) * self.loss.n_outputs());
        for (output, eta) in candidate.eta.chunks(n_rows).enumerate() {
            let own = || candidate.solution.slopes.iter().filter(|(at, _)| at / p == output);
            own().for_each(|&(at, slope)| slopes[at % p] = slope);
            values.extend(self.columns.members.iter().map(|&j| std::mem::take(&mut slopes[j])));
            values.push(candidate.solution.intercepts[output]);
            values.extend_from_slice(eta);
        }
        State { values, n_members, n_rows }
    }

    /// An earlier try at this λ, or else the line through the last two solutions.
    fn start(&self, lambda: f64, earlier: Option<&Candidate>, known: &[&Candidate]) -> State {
        let last = known[known.len() - 1];
        let mut state = self.state_of(earlier.unwrap_or(last));
        let is_anchored = self.loss.is_squared() && self.solver.models[0].descent.is_some();
        let [.., previous, _] = *known else { return state };
        let reach =
            (last.solution.lambda - lambda) / (previous.solution.lambda - last.solution.lambda);
        if earlier.is_some() || is_anchored || !(0.0..=3.0).contains(&reach) {
            return state;
        }
        let (plain, before) = (state.clone(), self.state_of(previous));
        state
            .values
            .iter_mut()
            .zip(&before.values)
            .for_each(|(now, then)| *now += reach * (*now - then));
        for output in 0..self.loss.n_outputs() {
            // A slope that would cross 0 stops there.
            let (slopes, _, eta) = state.output_mut(output);
            let cut = |(slope, was): (&mut f64, &f64)| {
                if *slope * was > 0.0 { 0.0 } else { -std::mem::take(slope) }
            };
            let cuts: Vec<f64> = slopes.iter_mut().zip(plain.output(output).0).map(cut).collect();
            self.columns.add_few(eta, &cuts);
        }
        if self.loss.is_squared() || state.evaluate(self.loss).loss < self.loss.value(&last.eta) {
            state
        } else {
            plain
        }
    }

    /// Solves at each λ of a window, aiming at `tightening` times the tolerance's decrement.
    fn solve_window(
        &mut self,
        window: &[f64],
        recent: &VecDeque<Candidate>,
        pending: VecDeque<Candidate>,
        tightening: f64,
    ) -> Result<Vec<Candidate>> {
        let (stopping, null_objective, mut solved) =
            (self.settings.stopping, self.null_objective, Vec::new());
        let rounding = self.rounding;
        let goal = |objective: f64| {
            0.5 * tightening
                * stopping.tolerance.powi(2)
                * objective_scale(objective.max(rounding), null_objective)
        };
        // Descent is sequential, so a second thread takes the next λ, from a slightly worse start.
        let together = if self.solver.is_shareable() { 2 } else { 1 };
        for batch in parallel::blocks(0..window.len(), together) {
            let known: Vec<&Candidate> = recent.iter().chain(&solved).collect();
            let prepare = |index: usize| {
                let (lambda, earlier) = (window[index], pending.get(index));
                let penalties: Vec<Penalty> =
                    self.columns.members.iter().map(|&j| self.penalties[j].times(lambda)).collect();
                (
                    penalties,
                    self.start(lambda, earlier, &known),
                    earlier.map_or(0, |earlier| earlier.sweeps),
                )
            };
            let mut jobs = parallel::map(batch.clone(), prepare);
            let (columns, monitor) = (&self.columns, self.monitor);
            let task = |penalties, spent: usize| Task {
                columns,
                penalties,
                most_sweeps: stopping.max_iterations.saturating_sub(spent).max(1),
                monitor,
            };
            let sweeps = if together == 1 {
                jobs.iter_mut()
                    .map(|(penalties, state, spent)| {
                        self.solver.solve(&task(penalties, *spent), state, &goal)
                    })
                    .collect()
            } else {
                parallel::map(&mut jobs, |(penalties, state, spent)| {
                    self.solver.solve_shared(&task(penalties, *spent), state, &goal)
                })
            };
            for ((index, (_, state, spent)), sweeps) in batch.zip(jobs).zip(sweeps) {
                solved.push(self.candidate(window[index], &state, spent + sweeps?));
            }
        }
        Ok(solved)
    }

    fn candidate(&self, lambda: f64, state: &State, sweeps: usize) -> Candidate {
        let p = self.spreads.len();
        let mut solution = Solution {
            lambda,
            intercepts: Vec::new(),
            slopes: Vec::new(),
            report: Report::new(0, true),
        };
        for output in 0..self.loss.n_outputs() {
            let (slopes, intercept, _) = state.output(output);
            let entries =
                self.columns.members.iter().zip(slopes).map(|(&j, &slope)| (output * p + j, slope));
            solution.slopes.extend(entries.filter(|entry| entry.1 != 0.0));
            solution.intercepts.push(intercept);
        }
        Candidate { solution, eta: state.predictors(), sweeps }
    }

    /// Judges candidates by their gradients in all columns, which it also returns: a column for each
    /// output of each candidate.
    fn check(&self, candidates: &[Candidate]) -> Result<(Vec<Verdict>, Mat<f64>)> {
        let (n, p, m) = (self.loss.n_rows(), self.spreads.len(), self.loss.n_outputs());
        let mut row_gradients =
            candidates.iter().map(|candidate| &candidate.eta[..]).collect::<Vec<_>>().concat();
        let losses =
            parallel::map_sized(row_gradients.chunks_mut(n * m), 64 * n * m, |row_gradients| {
                self.loss.differentiate(0..n, row_gradients)[0]
            });
        let gradients = self.design.transpose_times(MatRef::from_column_major_slice(
            &row_gradients,
            n,
            candidates.len() * m,
        ))?;
        let mut is_member = vec![false; p];
        self.columns.members.iter().for_each(|&j| is_member[j] = true);
        let judge = |(index, candidate): (usize, &Candidate)| {
            let objective = losses[index] + self.penalty_of(&candidate.solution);
            let (mut decrements, mut slopes) = ([0.0; 2], vec![0.0; p * m]);
            candidate.solution.slopes.iter().for_each(|&(at, slope)| slopes[at] = slope);
            for (output, total) in
                self.loss.total_curvatures(&candidate.eta).into_iter().enumerate()
            {
                let column = index * m + output;
                decrements[1] += f64::from(self.settings.intercept)
                    * sum(&row_gradients[column * n..][..n]).powi(2)
                    / total;
                for (j, (&gradient, &slope)) in
                    gradients.col_as_slice(column).iter().zip(&slopes[output * p..]).enumerate()
                {
                    let penalty = self.penalties[j].times(candidate.solution.lambda);
                    if slope != 0.0 || gradient.abs() > penalty.l1 {
                        decrements[usize::from(is_member[j])] +=
                            penalty.decrement(slope, gradient, total * self.spreads[j].powi(2));
                    }
                }
            }
            Verdict { objective, outside: decrements[0], inside: decrements[1] }
        };
        let verdicts = parallel::map_sized(candidates.iter().enumerate(), 64 * (n + p) * m, judge);
        if !gradients.is_all_finite() {
            return Err(self.design.features().non_finite_error());
        }
        Ok((verdicts, gradients))
    }
}
