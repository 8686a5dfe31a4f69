//! Dual coordinate descent with shrinking (Hsieh and others, 2008).
//!
//! The intercept and any large columns form a [`Border`].

use rand::seq::SliceRandom;
use statlearn_compute::dispatch;
use statlearn_compute::simd::Simd;
use statlearn_core::{DEFAULT_SEED, Result, random_stream};

use super::Loss;
use super::border::{Border, SplitRows};
use super::problem::{Outcome, Problem, Sums};

struct Descent<'a> {
    problem: &'a Problem<'a>,
    rows: &'a SplitRows<'a>,
    /// Its entries for the border are current only after an audit.
    plane: Vec<f64>,
    /// Each multiplier over its cost.
    shares: Vec<f64>,
    border: Border,
}

/// It gives up after visiting as many rows as `patience` full passes have.
pub(super) fn solve(
    problem: &Problem<'_>,
    rows: &SplitRows<'_>,
    patience: usize,
) -> Result<Outcome> {
    let (n_rows, n_columns) = problem.x.shape();
    let all: Vec<usize> = (0..n_rows).filter(|&row| problem.signed_costs[row] != 0.0).collect();
    let border = Border::new(problem, rows, &all)?;
    let (plane, shares) = (vec![0.0; n_columns + 1], vec![0.0; n_rows]);
    let mut descent = Descent { problem, rows, plane, shares, border };
    let (mut random, mut active) = (random_stream(DEFAULT_SEED, 0), all.clone());
    let (mut passes, mut visits, mut reach, mut aim) =
        (0, 0, f64::INFINITY, 0.1_f64.min(1e3 * problem.tolerance));
    loop {
        problem.monitor.step("pass", passes, None)?;
        active.shuffle(&mut random);
        visits += active.len();
        passes += 1;
        let violation = dispatch!(|simd| descent.pass(simd, &mut active, reach));
        reach = violation;
        let must_stop = passes >= problem.most_passes || visits / all.len() >= patience;
        if violation > aim && !must_stop && passes % 1000 != 0 {
            continue;
        }
        let (sums, contentment) = dispatch!(|simd| descent.audit(simd, &all));
        descent.border.write(&mut descent.plane);
        let objective = problem.primal(&descent.plane, &sums);
        let gap = (objective - problem.dual(&sums)) / objective;
        if !gap.is_finite() {
            return Err(problem.x.non_finite_error());
        }
        if gap <= problem.tolerance || must_stop {
            return Ok(Outcome { plane: descent.plane, objective, gap: gap.max(0.0), passes });
        }
        active = all
            .iter()
            .zip(&contentment)
            .filter(|entry| *entry.1 <= 0.1)
            .map(|entry| *entry.0)
            .collect();
        // Unless a row that was set aside is to blame, the aim was too lax.
        let worst = -contentment.iter().copied().fold(0.0, f64::min);
        if worst <= 4.0 * aim {
            aim *= (problem.tolerance / gap).clamp(0.1, 0.5);
        }
        reach = f64::INFINITY;
    }
}

impl Descent<'_> {
    /// A row's margin, and the slope of the dual in its multiplier.
    #[inline(always)]
    fn slope<S: Simd>(&self, simd: S, row: usize) -> (f64, f64) {
        let value = self.rows.rest.dot(simd, row, &self.plane) + self.border.value(row);
        let margin = self.problem.signed_costs[row].signum() * value;
        (
            margin,
            1.0 - margin
                - if self.problem.loss == Loss::Hinge { 0.0 } else { self.shares[row] / 2.0 },
        )
    }

    fn ceiling(&self) -> f64 {
        if self.problem.loss == Loss::Hinge { 1.0 } else { f64::INFINITY }
    }

    /// How firmly a multiplier is held at its bound; negative if it wants to move.
    #[inline(always)]
    fn contentment(&self, row: usize, slope: f64) -> f64 {
        match self.shares[row] {
            0.0 => -slope,
            share if share == self.ceiling() => slope,
            _ => -slope.abs(),
        }
    }

    /// Updates each active multiplier, drops those content by more than `reach`, and returns the
    /// largest violation.
    #[inline(always)]
    fn pass<S: Simd>(&mut self, simd: S, active: &mut Vec<usize>, reach: f64) -> f64 {
        let (mut violation, mut n_kept) = (0.0_f64, 0);
        for at in 0..active.len() {
            // The hardware cannot foresee a shuffled order.
            self.rows.rest.prefetch(active[(at + 3).min(active.len() - 1)]);
            let row = active[at];
            let (signed_cost, slope) = (self.problem.signed_costs[row], self.slope(simd, row).1);
            let contentment = self.contentment(row, slope);
            active[n_kept] = row;
            n_kept += usize::from(contentment <= reach);
            if contentment >= 0.0 {
                continue;
            }
            violation = violation.max(-contentment);
            let own = if self.problem.loss == Loss::Hinge { f64::MIN_POSITIVE } else { 0.5 };
            let squared_norm = 2.0 * self.rows.rest.norms[row] + self.border.squared_norm(row);
            let curvature = signed_cost.abs() * squared_norm + own;
            let share = (self.shares[row] + slope / curvature).clamp(0.0, self.ceiling());
            let change = signed_cost * (share - std::mem::replace(&mut self.shares[row], share));
            self.rows.rest.add_to(simd, row, change, &mut self.plane);
            self.border.add_row(row, change);
        }
        active.truncate(n_kept);
        violation.max(self.border.recenter())
    }

    /// Fresh sums over all rows, and each row's contentment.
    #[inline(always)]
    fn audit<S: Simd>(&self, simd: S, all: &[usize]) -> (Sums, Vec<f64>) {
        let (mut sums, last) = (Sums::zeros(self.plane.len()), self.plane.len() - 1);
        let mut contentment = Vec::with_capacity(all.len());
        for &row in all {
            let (signed_cost, share, (margin, slope)) =
                (self.problem.signed_costs[row], self.shares[row], self.slope(simd, row));
            let class = sums.add_row(self.problem.loss, signed_cost, margin, share);
            if share > 0.0 {
                self.rows.rest.add_to(simd, row, signed_cost * share, &mut sums.pulls[class]);
                self.rows.add_large_to(row, signed_cost * share, &mut sums.pulls[class]);
                sums.pulls[class][last] += signed_cost * share * self.problem.constant();
            }
            contentment.push(self.contentment(row, slope));
        }
        (sums, contentment)
    }
}
