//! Dual coordinate descent with shrinking: Algorithm 3 of Hsieh and others (2008).
//!
//! With α in units of its row's cost, the paper's gradient is G = m − 1 + Dα, and Q̄ᵢᵢ = C‖x‖² + D.
//! Unlike the paper, it shrinks by one threshold for both bounds, and stops by the duality gap.
//! The intercept and any large columns are kept apart from w, in a [`ProximalBlock`].

use rand::seq::SliceRandom;
use statlearn_core::{DEFAULT_SEED, Result, random_stream};

use super::problem::{Problem, Solution, Sums};
use super::proximal::{ProximalBlock, SplitRows};
use crate::fast::gap_schedule::GapSchedule;

struct Descent<'a> {
    problem: &'a Problem<'a>,
    rows: &'a SplitRows<'a>,
    /// Its entries for the block are current only after [`check`](Self::check).
    plane: Vec<f64>,
    alphas: Vec<f64>,
    block: ProximalBlock,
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
        let kkt_violation = descent.pass(&mut active, shrinking_threshold);
        shrinking_threshold = kkt_violation;

        let must_stop = passes >= problem.max_passes || n_visits / all.len() >= max_full_passes;
        if must_stop || schedule.is_due(passes, kkt_violation) {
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
        })
    }

    /// Minimises over each active α in turn, and returns the largest KKT violation that it met.
    fn pass(&mut self, active: &mut Vec<usize>, shrinking_threshold: f64) -> f64 {
        let mut largest_violation = 0.0_f64;
        let mut n_kept = 0;
        for position in 0..active.len() {
            self.rows.ordinary.prefetch_after(active, position);
            let row = active[position];
            let gradient = self.gradient(row, self.margin(row));
            let kkt_violation = self.kkt_violation(row, gradient);
            // Shrinking: drop the rows that are stuck at a bound.
            active[n_kept] = row;
            n_kept += usize::from(kkt_violation >= -shrinking_threshold);
            if kkt_violation > 0.0 {
                largest_violation = largest_violation.max(kkt_violation);
                self.update(row, gradient);
            }
        }
        active.truncate(n_kept);
        largest_violation.max(self.block.recenter())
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

    /// α ← min(max(α − G/Q̄ᵢᵢ, 0), U), and w follows.
    #[inline]
    fn update(&mut self, row: usize, gradient: f64) {
        let loss = self.problem.loss;
        let signed_cost = self.problem.signed_costs[row];
        let squared_norm = self.rows.ordinary.squared_norm(row) + self.block.squared_norm(row);
        // A row of zeros has no curvature under the hinge, and goes to a bound.
        let q = signed_cost.abs() * squared_norm + loss.diagonal().max(f64::MIN_POSITIVE);
        let alpha = (self.alphas[row] - gradient / q).clamp(0.0, loss.upper_bound());
        let change = signed_cost * (alpha - self.alphas[row]);
        self.alphas[row] = alpha;
        self.rows.ordinary.add_to(row, change, &mut self.plane);
        self.block.add_row(row, change);
    }

    fn check(&mut self, all: &[usize]) -> Result<Check> {
        let problem = self.problem;
        let mut sums = Sums::zeros(self.plane.len());
        let mut kkt_violations = Vec::with_capacity(all.len());
        for &row in all {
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
        self.block.write(&mut self.plane);
        let objective = problem.primal(&self.plane, &sums);
        let gap = (objective - problem.dual(&sums)) / objective;
        if !gap.is_finite() {
            return Err(problem.x.non_finite_error());
        }
        Ok(Check { objective, gap: gap.max(0.0), kkt_violations })
    }
}
