//! Solves a batch of penalties on the working set, each from the fits before it.

use std::ops::RangeInclusive;

use statlearn_compute::parallel;
use statlearn_core::faer::Mat;
use statlearn_core::{Monitor, Result};

use super::model::{GroupModel, report};
use crate::settings::Stopping;
use crate::solvers::path::solutions::SparsePath;
use crate::solvers::proximal_newton::Iterate;
use crate::solvers::state::State;

/// Each of two threads descends at this many penalties at once.
const LANES: usize = 2;
/// The line through two fits is followed for at most this many times their distance in λ.
const TRUSTED_EXTENSION: RangeInclusive<f64> = 0.0..=10.0;

/// A fit on the working set that has yet to be checked against all groups.
pub(super) struct Fit {
    lambda: f64,
    pub at: Iterate,
    sweeps: usize,
    /// That over the working set; `None` if it is left to the check.
    decrement: Option<f64>,
}

pub(super) struct Window<'a> {
    model: GroupModel<'a>,
    /// The last two fits that passed their check, with their penalties.
    certified: Vec<(f64, State)>,
    /// The later ones, as starts for the next try.
    pending: Vec<State>,
    /// Whether the first of those fell short on the working set itself.
    fell_short: bool,
    stopping: Stopping,
    monitor: Monitor<'a>,
}

impl<'a> Window<'a> {
    /// From the `null` fit, which holds down to the `largest` penalty.
    pub(super) fn new(
        model: GroupModel<'a>,
        largest: f64,
        null: State,
        stopping: Stopping,
        monitor: Monitor<'a>,
    ) -> Self {
        let certified = vec![(largest, null)];
        Self { model, certified, pending: Vec::new(), fell_short: false, stopping, monitor }
    }

    /// Adds the groups that would enter above the `least` penalty, with slopes of 0.
    pub(super) fn admit(&mut self, entries: &[f64], least: f64) -> Result<()> {
        let n_joining = self.model.admit(entries, least)?;
        for state in self.certified.iter_mut().map(|fit| &mut fit.1).chain(&mut self.pending) {
            state.values.splice(state.n_slopes..state.n_slopes, vec![0.0; n_joining]);
            state.n_slopes += n_joining;
        }
        Ok(())
    }

    /// The start at the batch's λ of this `index`: an earlier try at it, or else from the fits before.
    fn start(&self, index: usize, lambda: f64, solved: &[Fit]) -> Iterate {
        if let Some(earlier_try) = self.pending.get(index) {
            return self.model.iterate(earlier_try.clone());
        }
        let certified = self.certified.iter().map(|(lambda, state)| (*lambda, state));
        let known =
            Vec::from_iter(certified.chain(solved.iter().map(|fit| (fit.lambda, &fit.at.state))));
        let (last_lambda, last) = known[known.len() - 1];
        let (earlier_lambda, earlier) = known[known.len().saturating_sub(2)];
        let extension = (last_lambda - lambda) / (earlier_lambda - last_lambda);
        match TRUSTED_EXTENSION.contains(&extension) {
            true => self.model.extrapolate(lambda, earlier, last, extension),
            false => self.model.iterate(last.clone()),
        }
    }

    pub(super) fn solve(&mut self, lambdas: &[f64]) -> Result<Vec<Fit>> {
        let Self { stopping, monitor, .. } = *self;
        let mut solved = Vec::new();
        if !self.fell_short && self.model.prepare_to_share()? {
            // Descent is sequential, so the threads take alternate λ, from slightly worse starts.
            for round in parallel::blocks(0..lambdas.len(), 2 * LANES) {
                let alternate = |first: usize| {
                    let start =
                        |index: usize| (lambdas[index], self.start(index, lambdas[index], &solved));
                    let starts = Vec::from_iter((first..round.end).step_by(2).map(start));
                    self.model.solve_shared(&starts, stopping, monitor).map(Vec::into_iter)
                };
                let (even, odd) =
                    parallel::join(|| alternate(round.start), || alternate(round.start + 1));
                let mut ends = [even?, odd?];
                for (turn, &lambda) in lambdas[round].iter().enumerate() {
                    let (state, sweeps) = ends[turn % 2].next().expect("each λ has its lane");
                    solved.push(Fit {
                        lambda,
                        at: self.model.iterate(state),
                        sweeps,
                        decrement: None,
                    });
                }
            }
            return Ok(solved);
        }
        for (index, &lambda) in lambdas.iter().enumerate() {
            let mut at = self.start(index, lambda, &solved);
            let (sweeps, decrement) = self.model.solve(lambda, &mut at, stopping, monitor)?;
            solved.push(Fit { lambda, at, sweeps, decrement: Some(decrement) });
        }
        Ok(solved)
    }

    /// Moves fits to the path, up to the first that fails under its `gradients` in all columns and the
    /// groups' `entries`. Returns their number.
    pub(super) fn certify(
        &mut self,
        fits: Vec<Fit>,
        gradients: &Mat<f64>,
        entries: &[Vec<f64>],
        path: &mut SparsePath,
    ) -> Result<usize> {
        let model = &self.model;
        let first = path.len();
        self.pending.clear();
        for (index, Fit { lambda, at, sweeps, decrement }) in fits.into_iter().enumerate() {
            if self.pending.is_empty() {
                let inside = decrement.unwrap_or_else(|| {
                    model.decrement_at(lambda, &at, gradients.col_as_slice(index))
                });
                let scale = model.scale(self.stopping)(model.objective(lambda, &at));
                let report = report(sweeps, inside / scale, self.stopping);
                let mut groups = entries[index].iter().zip(&model.is_member);
                let lacks_groups = groups.any(|(&entry, is_member)| !is_member && entry > lambda);
                self.fell_short = decrement.is_none() && !report.converged();
                if !lacks_groups && !self.fell_short {
                    path.push(
                        model.solution(lambda, &at.state, report),
                        at.evaluation.loss,
                        self.stopping,
                    )?;
                    self.certified.push((lambda, at.state));
                    continue;
                }
            }
            self.pending.push(at.state);
        }
        self.certified.drain(..self.certified.len().saturating_sub(2));
        Ok(path.len() - first)
    }
}
