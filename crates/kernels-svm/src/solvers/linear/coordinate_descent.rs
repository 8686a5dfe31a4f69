//! Dual coordinate descent with shrinking: Algorithm 3 of Hsieh and others (2008).
//!
//! With α in units of its row's cost, the paper's gradient is G = m − 1 + Dα, and Q̄ᵢᵢ = C‖x‖² + D.
//! Unlike the paper, it shrinks by one threshold for both bounds, and stops by the duality gap.
//! Under the squared hinge, its steps are over-relaxed.
//! The intercept and any large columns are kept apart from w, in a [`ProximalBlock`].

use rand::seq::SliceRandom;
use statlearn_compute::parallel;
use statlearn_compute::simd::prefetch;
use statlearn_core::{DEFAULT_SEED, Result, random_stream};

use super::problem::{Problem, Solution, Sums};
use super::proximal::{ProximalBlock, SplitRows};
use crate::fast::gap_schedule::{GapSchedule, rows_per_task};

struct Descent<'a> {
    problem: &'a Problem<'a>,
    rows: &'a SplitRows<'a>,
    /// Its entries for the block are current only after [`check`](Self::check).
    plane: Vec<f64>,
    alphas: Vec<f64>,
    block: ProximalBlock,
    /// The sum of what each step added to the dual objective.
    dual: f64,
}

/// What a pass met, row by row as it went.
struct Pass {
    largest_violation: f64,
    /// The rows' parts in the duality gap, relative to the dual objective.
    gap: f64,
}

/// The state of all rows, from a pass that changes no α.
struct Check {
    objective: f64,
    /// The duality gap, relative to the objective.
    gap: f64,
    kkt_violations: Vec<f64>,
}

/// It gives up after visiting as many rows as `max_full_passes` without shrinking would.
pub(crate) fn solve(
    problem: &Problem<'_>,
    rows: &SplitRows<'_>,
    max_full_passes: usize,
) -> Result<Solution> {
    let all =
        Vec::from_iter((0..problem.x.n_rows()).filter(|&row| problem.signed_costs[row] != 0.0));
    let mut descent = Descent::new(problem, rows, &all)?;
    let mut schedule = GapSchedule::new(problem.tolerance);
    let mut random = random_stream(DEFAULT_SEED, 0);
    let mut active = all.clone();
    let mut shrinking_threshold = f64::INFINITY;
    let mut n_visits = 0;
    let mut passes = 0;
    loop {
        problem.monitor.step("pass", passes, None)?;
        passes += 1;
        n_visits += active.len();
        active.shuffle(&mut random);
        let pass = descent.pass(&mut active, shrinking_threshold);
        shrinking_threshold = pass.largest_violation;

        let must_stop = passes >= problem.max_passes || n_visits / all.len() >= max_full_passes;
        if must_stop || schedule.is_due(passes, pass.largest_violation, pass.gap) {
            let Check { objective, gap, kkt_violations } = descent.check(&all)?;
            if must_stop || gap <= problem.tolerance {
                return Ok(Solution { plane: descent.plane, objective, gap, passes });
            }
            active = schedule.unshrink(&all, &kkt_violations, gap);
            shrinking_threshold = f64::INFINITY;
        }
    }
}

impl<'a> Descent<'a> {
    fn new(problem: &'a Problem<'a>, rows: &'a SplitRows<'a>, all: &[usize]) -> Result<Self> {
        Ok(Self {
            problem,
            rows,
            plane: vec![0.0; problem.plane_length()],
            alphas: vec![0.0; problem.x.n_rows()],
            block: ProximalBlock::new(problem, rows, all)?,
            dual: 0.0,
        })
    }

    /// Minimises over each active α in turn.
    fn pass(&mut self, active: &mut Vec<usize>, shrinking_threshold: f64) -> Pass {
        let mut gap = 0.0;
        let mut largest_violation = 0.0_f64;
        let mut n_kept = 0;
        for position in 0..active.len() {
            self.prefetch_after(active, position);
            let row = active[position];
            let margin = self.margin(row);
            let gradient = self.gradient(row, margin);
            let kkt_violation = self.kkt_violation(row, gradient);
            // Shrinking: drop the rows that are stuck at a bound.
            active[n_kept] = row;
            n_kept += usize::from(kkt_violation >= -shrinking_threshold);
            if kkt_violation > 0.0 {
                largest_violation = largest_violation.max(kkt_violation);
                let cost = self.problem.signed_costs[row].abs();
                gap += cost * self.problem.loss.gap(margin, self.alphas[row]);
                self.update(row, gradient);
            }
        }
        active.truncate(n_kept);
        Pass {
            largest_violation: largest_violation.max(self.block.recenter()),
            gap: gap / self.dual,
        }
    }

    #[inline]
    fn prefetch_after(&self, order: &[usize], position: usize) {
        if let Some(row) = self.rows.ordinary.prefetch_after(order, position) {
            prefetch(&self.problem.signed_costs[row..=row]);
            prefetch(&self.alphas[row..=row]);
            prefetch(self.block.row(row));
        }
    }

    #[inline]
    fn margin(&self, row: usize) -> f64 {
        let value = self.rows.ordinary.dot(row, &self.plane) + self.block.value(row);
        self.problem.signed_costs[row].signum() * value
    }

    /// G.
    #[inline]
    fn gradient(&self, row: usize, margin: f64) -> f64 {
        margin - 1.0 + self.problem.loss.diagonal() * self.alphas[row]
    }

    /// The size of the projected gradient. Where that is 0, it is negative: −|G| for an α held at a bound.
    #[inline]
    fn kkt_violation(&self, row: usize, gradient: f64) -> f64 {
        if self.alphas[row] == 0.0 {
            -gradient
        } else if self.alphas[row] == self.problem.loss.upper_bound() {
            gradient
        } else {
            gradient.abs()
        }
    }

    /// α ← min(max(α − ωG/Q̄ᵢᵢ, 0), U), and w follows.
    #[inline]
    fn update(&mut self, row: usize, gradient: f64) {
        let loss = self.problem.loss;
        let signed_cost = self.problem.signed_costs[row];
        let squared_norm = self.rows.ordinary.squared_norm(row) + self.block.squared_norm(row);
        // A row of zeros has no curvature under the hinge, and goes to a bound.
        let q = signed_cost.abs() * squared_norm + loss.diagonal().max(f64::MIN_POSITIVE);
        let omega = if loss.is_smooth() { over_relaxation(loss.diagonal() / q) } else { 1.0 };
        let alpha = (self.alphas[row] - omega * gradient / q).clamp(0.0, loss.upper_bound());
        let step = alpha - self.alphas[row];
        let change = signed_cost * step;
        self.dual -= signed_cost.abs() * step * (gradient + q * step / 2.0);
        self.alphas[row] = alpha;
        self.rows.ordinary.add_to(row, change, &mut self.plane);
        self.block.add_row(row, change);
    }

    /// The sums over some rows, and each one's KKT violation.
    fn sum_rows(&self, rows: &[usize]) -> (Sums, Vec<f64>) {
        let problem = self.problem;
        let mut sums = Sums::zeros(self.plane.len());
        let mut kkt_violations = Vec::with_capacity(rows.len());
        for &row in rows {
            let signed_cost = problem.signed_costs[row];
            let alpha = self.alphas[row];
            let margin = self.margin(row);
            let class_plane = sums.add_row(signed_cost, problem.loss.value(margin), alpha);
            if alpha > 0.0 {
                self.rows.add_to(row, signed_cost * alpha, class_plane);
                class_plane[problem.x.n_columns()] += signed_cost * alpha * problem.constant();
            }
            kkt_violations.push(self.kkt_violation(row, self.gradient(row, margin)));
        }
        (sums, kkt_violations)
    }

    fn check(&mut self, all: &[usize]) -> Result<Check> {
        let problem = self.problem;
        let (sums, kkt_violations) = parallel::reduce(
            all.len(),
            rows_per_task(all.len()),
            |part| self.sum_rows(&all[part]),
            |(mut sums, violations), (more_sums, more_violations)| {
                sums.add_scaled(1.0, &more_sums);
                (sums, [violations, more_violations].concat())
            },
        );
        self.block.write(&mut self.plane);
        let objective = problem.primal(&self.plane, &sums);
        let gap = (objective - problem.dual(&sums)) / objective;
        if !gap.is_finite() {
            return Err(problem.x.non_finite_error());
        }
        Ok(Check { objective, gap: gap.max(0.0), kkt_violations })
    }
}

/// Young's ω for a matrix with a unit diagonal and this least eigenvalue. It is held well below his
/// limit of 2, which suits only a fixed order.
fn over_relaxation(least_eigenvalue: f64) -> f64 {
    const MAX_OMEGA: f64 = 1.3;
    let root = (least_eigenvalue * (2.0 - least_eigenvalue)).sqrt();
    MAX_OMEGA.min(2.0 / (1.0 + root))
}
