//! EM from one start.

use statlearn_core::{Monitor, Report, Result};

use super::expectation::{Expectation, Scores};
use super::model::Training;
use super::{Component, Iteration, MixtureModel, Samples, Settings, Start, Trimming};

/// How far back a repeated state is looked for.
const LONGEST_CYCLE: usize = 64;

pub(super) struct Em<'a, C: Component> {
    pub family: &'a C,
    pub samples: Samples<'a, C::Sample>,
    pub settings: Settings,
    pub monitor: Monitor<'a>,
    pub expectation: Expectation<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Settled,
    Cycled,
    OutOfIterations,
}

impl<C: Component> Em<'_, C> {
    /// Fits the shares and components to the present memberships.
    pub fn maximize(&self, previous: &[C::Parameters]) -> Result<Start<C::Parameters>> {
        let components =
            self.family.refit(self.samples, &self.expectation.memberships(), previous)?;
        statlearn_core::check::length("the result of refit", components.len(), self.settings.k)?;
        Ok((self.expectation.new_shares(), components))
    }

    /// Returns the scores, and the objective: the lower bound F, which these memberships maximise.
    fn expect(&mut self, (shares, components): &Start<C::Parameters>) -> Result<(Scores, f64)> {
        let (family, samples) = (self.family, self.samples);
        let scores = self.expectation.step(shares, &|rows, lines| {
            family.log_densities(components, samples.slice(rows), lines);
        })?;
        let likelihood = if self.settings.hard { scores.classification } else { scores.mixture };
        Ok((scores, likelihood + family.log_prior(components)))
    }

    /// Returns the model and its objective.
    pub fn run(mut self, mut state: Start<C::Parameters>) -> Result<(MixtureModel<C>, f64)> {
        let Settings { trim, rule, tolerance, max_iterations, .. } = self.settings;
        let can_fall = trim > 0.0 && rule != Trimming::Weighted;
        let (mut scores, mut objective) = self.expect(&state)?;
        let (mut trace, mut history) = (Vec::new(), Vec::new());
        let (mut best, mut ending) = (None, Ending::OutOfIterations);
        while ending == Ending::OutOfIterations && trace.len() < max_iterations {
            self.monitor.step("iteration", trace.len(), None)?;
            let (before, bound_after_e) = (scores, objective);
            let entropy = objective - scores.expected - self.family.log_prior(&state.1);
            history.push((objective, scores.signature));
            state = self.maximize(&state.1)?;
            (scores, objective) = self.expect(&state)?;
            trace.push(Iteration {
                log_likelihood: before.mixture,
                own_log_likelihood: before.own,
                bound_after_e,
                bound_after_m: (scores.old_expected + entropy + self.family.log_prior(&state.1))
                    .max(f64::MIN),
            });
            if can_fall && best.as_ref().is_none_or(|&(_, highest)| objective > highest) {
                best = Some((state.clone(), objective));
            }

            let small = tolerance * self.expectation.totals.iter().sum::<f64>();
            let repeats = |&(earlier, signature): &(f64, f64)| {
                (objective - earlier).abs() <= small && (!can_fall || signature == scores.signature)
            };
            let recent = &history[history.len().saturating_sub(LONGEST_CYCLE)..];
            if recent.last().is_some_and(repeats) {
                ending = Ending::Settled;
                if let Some(found) =
                    self.family.search(self.samples, &self.expectation.memberships(), &state.1)?
                {
                    let settled = objective;
                    state.1 = found;
                    (scores, objective) = self.expect(&state)?;
                    if objective - settled > small {
                        ending = Ending::OutOfIterations;
                    }
                }
            } else if can_fall
                && let Some(lap) = recent.iter().position(repeats)
                && recent[lap..].iter().any(|earlier| earlier.1 != scores.signature)
            {
                ending = Ending::Cycled;
            }
        }
        if let Some((highest, _)) = best.filter(|_| ending != Ending::Settled) {
            state = highest;
            (scores, objective) = self.expect(&state)?;
        }
        self.family.finish(self.samples, &self.expectation.memberships(), &mut state.1);
        let training = Training {
            assignments: self.expectation.assignments()?,
            log_likelihood: scores.mixture,
            classification_likelihood: scores.classification,
            kept_weight: self.expectation.totals.iter().sum(),
            hard: self.settings.hard,
            trim,
            rule,
            cutoffs: self
                .expectation
                .cutoffs
                .iter()
                .map(|cutoff| cutoff.clamp(f64::MIN, f64::MAX))
                .collect(),
            report: self.report(&state, ending, trace.len()),
            trace,
        };
        Ok((MixtureModel::fitted(self.family.clone(), state, training), objective))
    }

    fn report(
        &self,
        (shares, components): &Start<C::Parameters>,
        ending: Ending,
        iterations: usize,
    ) -> Report {
        let mut report = Report::new(iterations, ending == Ending::Settled);
        if ending == Ending::Cycled {
            report = report
                .with_note("the trimming went round in a cycle, so the best iterate was kept");
        }
        for (index, (&share, parameters)) in shares.iter().zip(components).enumerate() {
            if share == 0.0 {
                report = report.with_note(format!(
                    "component {index} emptied, and has share 0; try a lower k"
                ));
            } else if self.family.is_collapsed(parameters) {
                let note =
                    "collapsed in some direction, where only regularisation gives it a spread";
                report = report.with_note(format!("component {index} {note}"));
            }
        }
        report
    }
}
