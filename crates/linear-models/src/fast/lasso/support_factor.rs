//! The Cholesky factor of the Gram matrix of the nonzero slopes, kept up as they come and go.
//!
//! It is brought up to date whenever the sweeps so far have cost as much as that would, so it at most
//! doubles the time of a descent that it does not help.

use std::ops::RangeInclusive;

use statlearn_core::faer::Mat;
use statlearn_linalg_utils::{Cholesky, UpdatableCholesky};

use super::gram::Gram;
use crate::objective::elastic_net::ColumnPenalty;

/// Added to the diagonal, relatively. Along a dependent direction the step is then merely very long,
/// and ends where a slope reaches 0.
const DAMPING: f64 = 1e-12;
/// A ridge penalty within these multiples of the factored one still gets good steps.
const CLOSE_RIDGE: RangeInclusive<f64> = 0.5..=1.5;

// Work is counted in a sweep's multiply-adds, for a factor of size s. Dropping a slope costs s².
/// This many slopes can be added for s², since they are solved for together.
const ADDED_PER_SQUARE: f64 = 3.0;
/// A fresh factor costs s³ over this, at the speed of a matrix product, and this many s² to gather.
const CUBE_DIVISOR: f64 = 20.0;
const GATHERING: f64 = 8.0;
/// An update that costs fewer sweeps than this is always made: few descents end sooner.
const FREE_SWEEPS: f64 = 10.0;

#[derive(Debug, Default)]
pub(crate) struct SupportFactor {
    /// The members, in the factor's order.
    pub order: Vec<usize>,
    factor: UpdatableCholesky,
    /// The ridge part of each member's penalty, as the factor has it.
    ridges: Vec<f64>,
    /// The work of the sweeps since the last costly update.
    pub sweep_work: f64,
}

impl SupportFactor {
    /// Empties the factor. The next is made once the sweeps' work, from `sweep_work` on, has matched it.
    pub(crate) fn clear(&mut self, sweep_work: f64) {
        self.order.clear();
        self.factor.clear();
        self.sweep_work = sweep_work;
    }

    /// Follows a working set that has `kept` the members at these ascending positions.
    pub(crate) fn retain(&mut self, kept: &[usize]) {
        for position in (0..self.order.len()).rev() {
            match kept.binary_search(&self.order[position]) {
                Ok(member) => self.order[position] = member,
                Err(_) => self.remove(position),
            }
        }
        self.ridges = kept.iter().map(|&k| self.ridges.get(k).copied().unwrap_or(0.0)).collect();
    }

    fn remove(&mut self, position: usize) {
        self.order.remove(position);
        self.factor.remove(position);
    }

    /// Becomes the factor of the nonzero slopes, if the sweeps have cost as much. Returns whether it is.
    pub(crate) fn update(
        &mut self,
        gram: &Gram,
        slopes: &[f64],
        penalties: &[ColumnPenalty],
    ) -> bool {
        self.ridges.resize(slopes.len(), 0.0);
        let mut is_factored = vec![false; slopes.len()];
        self.order.iter().for_each(|&k| is_factored[k] = true);
        let support = Vec::from_iter((0..slopes.len()).filter(|&k| slopes[k] != 0.0));
        let entering = Vec::from_iter(support.iter().copied().filter(|&k| !is_factored[k]));
        let leaving =
            Vec::from_iter((0..self.order.len()).filter(|&at| slopes[self.order[at]] == 0.0));

        let size = support.len() as f64;
        let is_close = |&k: &usize| {
            let ridge = self.ridges[k];
            (CLOSE_RIDGE.start() * ridge..=CLOSE_RIDGE.end() * ridge).contains(&penalties[k].l2)
        };
        let by_updates = if self.order.iter().all(is_close) {
            (entering.len() as f64 / ADDED_PER_SQUARE + leaving.len() as f64) * size * size
        } else {
            f64::INFINITY
        };
        let afresh = (size / CUBE_DIVISOR + GATHERING) * size * size;
        let cost = (by_updates.min(afresh) - FREE_SWEEPS * size * slopes.len() as f64).max(0.0);
        if cost > self.sweep_work {
            return false;
        }
        self.sweep_work = (self.sweep_work - cost).min(afresh);

        if afresh < by_updates {
            self.replace(gram, &support, penalties);
        } else {
            leaving.into_iter().rev().for_each(|position| self.remove(position));
            self.extend(gram, &entering, penalties);
        }
        self.order.len() == support.len()
    }

    /// Factorises afresh; the factor is empty if that fails.
    fn replace(&mut self, gram: &Gram, members: &[usize], penalties: &[ColumnPenalty]) {
        self.clear(self.sweep_work);
        members.iter().for_each(|&k| self.ridges[k] = penalties[k].l2);
        let lower = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => {
                (gram.row(members[j])[members[j]] + self.ridges[members[j]]) * (1.0 + DAMPING)
            }
            std::cmp::Ordering::Greater => gram.row(members[j])[members[i]],
        };
        if let Some(cholesky) =
            Cholesky::new(Mat::from_fn(members.len(), members.len(), lower).as_ref())
        {
            self.factor.replace(&cholesky);
            self.order = members.to_vec();
        }
    }

    fn extend(&mut self, gram: &Gram, members: &[usize], penalties: &[ColumnPenalty]) {
        members.iter().for_each(|&k| self.ridges[k] = penalties[k].l2);
        self.order.extend(members);
        self.factor.extend(members.len(), DAMPING, |i, j| {
            let ridge = if i == j { self.ridges[self.order[i]] } else { 0.0 };
            gram.row(self.order[i])[self.order[j]] + ridge
        });
    }

    /// Steps towards the minimum with the signs held, dropping each slope that reaches 0 on the way:
    /// the active-set step of Osborne, Presnell and Turlach (2000).
    pub(crate) fn step(
        &mut self,
        slopes: &mut [f64],
        gradient: &[f64],
        penalties: &[ColumnPenalty],
    ) {
        let downhill = |&k: &usize| -penalties[k].kkt_violation(slopes[k], gradient[k]);
        // L⁻¹ of the right-hand side, which survives the loss of a slope.
        let mut half_solved = Vec::from_iter(self.order.iter().map(downhill));
        self.factor.solve_lower(&mut half_solved);
        loop {
            let mut step = half_solved.clone();
            self.factor.solve_upper(&mut step);

            let order = &self.order;
            let heads_for_zero =
                |&at: &usize| penalties[order[at]].l1 > 0.0 && slopes[order[at]] * step[at] < 0.0;
            let first_zero = (0..step.len())
                .filter(heads_for_zero)
                .map(|at| (at, -slopes[order[at]] / step[at]))
                .filter(|&(_, length)| length <= 1.0)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let length = first_zero.map_or(1.0, |(_, length)| length);
            for (&k, step) in order.iter().zip(&step) {
                slopes[k] += length * step;
            }

            let Some((position, _)) = first_zero else { return };
            slopes[self.order.remove(position)] = 0.0;
            self.factor.remove_with(position, &mut half_solved);
            half_solved.iter_mut().for_each(|value| *value *= 1.0 - length);
        }
    }
}
