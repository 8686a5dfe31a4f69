//! EM from one start.

use statlearn_core::{Assignments, Monitor, Report, Result};

use super::expectation::{Expectation, Scores};
use super::model::Training;
use super::{Component, Iteration, MixtureModel, Samples, Settings, Start, Trimming};

/// How far back a repeated state is looked for.
const LONGEST_CYCLE: usize = 64;

/// What all starts of one fit share.
pub(super) struct Problem<'a, C: Component> {
    pub family: &'a C,
    pub samples: Samples<'a, C::Sample>,
    pub weights: Option<&'a [f64]>,
    pub settings: Settings,
    pub monitor: Monitor<'a>,
}

impl<C: Component> Clone for Problem<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Component> Copy for Problem<'_, C> {}

impl<C: Component> Problem<'_, C> {
    /// The multiply-adds of one sample's density under one component.
    fn density_work(&self) -> usize {
        (self.samples.width() + 8).pow(2) / 2 + 32
    }

    /// The number of samples, and the multiply-adds of a start of ten iterations.
    pub fn size(&self) -> (usize, usize) {
        let n = self.samples.len();
        (n, n.saturating_mul(self.settings.k).saturating_mul(10 * self.density_work()))
    }
}

pub(super) struct Em<'a, C: Component> {
    family: &'a C,
    samples: Samples<'a, C::Sample>,
    settings: Settings,
    monitor: Monitor<'a>,
    pub expectation: Expectation<'a>,
}

/// Where the iterations have led, and how.
pub(super) struct Path<P> {
    pub state: Start<P>,
    pub trace: Vec<Iteration>,
    pub scores: Scores,
    pub objective: f64,
    pub kept_weight: f64,
    ending: Ending,
}

/// Where one iteration has led.
pub(super) struct Step<'a, C: Component> {
    pub em: &'a Em<'a, C>,
    pub state: &'a Start<C::Parameters>,
    pub objective: f64,
    pub gain: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Settled,
    Cycled,
    OutOfIterations,
}

impl<'a, C: Component> Em<'a, C> {
    pub fn new(problem: Problem<'a, C>) -> Result<Self> {
        let Problem { family, samples, weights, settings, monitor } = problem;
        let size = (samples.len(), problem.density_work());
        let expectation = Expectation::new(settings, size, weights, monitor)?;
        Ok(Self { family, samples, settings, monitor, expectation })
    }

    /// Fits a component to each group.
    pub fn start_from_partition(&mut self, groups: &Assignments) -> Result<Start<C::Parameters>> {
        let codes = groups.codes();
        self.expectation.assign(|sample, j| f64::from(codes[sample] as usize == j))?;
        self.maximize(&[])
    }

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
        let losses: Vec<f64> = components.iter().map(|it| family.smoothing_loss(it)).collect();
        let scores = self.expectation.step(shares, &|rows, lines| {
            family.log_densities(components, samples.slice(rows), lines);
            for (line, &loss) in lines.iter_mut().zip(&losses).filter(|(_, loss)| **loss > 0.0) {
                line.iter_mut().for_each(|density| *density -= loss);
            }
        })?;
        let likelihood = if self.settings.hard { scores.classification } else { scores.mixture };
        Ok((scores, likelihood + family.log_prior(components)))
    }

    /// Iterates from `state` to the end.
    pub fn run(&mut self, state: Start<C::Parameters>) -> Result<Path<C::Parameters>> {
        self.iterate(state, Vec::new(), &|_| false)
    }

    /// Iterates from `state`, after the iterations in `trace`, to the end or until it `gives_up`.
    pub fn iterate(
        &mut self,
        mut state: Start<C::Parameters>,
        mut trace: Vec<Iteration>,
        gives_up: &dyn Fn(Step<'_, C>) -> bool,
    ) -> Result<Path<C::Parameters>> {
        let Settings { trim, rule, tolerance, max_iterations, .. } = self.settings;
        let can_fall = trim > 0.0 && rule != Trimming::Weighted;
        let (mut scores, mut objective) = self.expect(&state)?;
        let mut history = Vec::new();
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

            let small = tolerance * self.kept_weight();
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
            if gives_up(Step {
                em: self,
                state: &state,
                objective,
                gain: objective - bound_after_e,
            }) {
                break;
            }
        }
        if let Some((highest, _)) = best.filter(|_| ending != Ending::Settled) {
            state = highest;
            (scores, objective) = self.expect(&state)?;
        }
        Ok(Path { state, trace, scores, objective, kept_weight: self.kept_weight(), ending })
    }

    fn kept_weight(&self) -> f64 {
        self.expectation.totals.iter().sum()
    }

    pub fn assignments(&self) -> Result<Assignments> {
        self.expectation.assignments()
    }

    /// Takes the E-step at the end of a path, under this family.
    pub fn evaluate_as(&mut self, family: &'a C, path: &mut Path<C::Parameters>) -> Result<()> {
        self.family = family;
        (path.scores, path.objective) = self.expect(&path.state)?;
        Ok(())
    }

    pub fn n_degenerate(&self, (shares, components): &Start<C::Parameters>) -> usize {
        super::model::n_degenerate(self.family, shares, components)
    }

    /// What components gain only from being small. A component with d parameters fits about 2d/p rows
    /// almost perfectly, whatever they are, so those are credited with no more than the mean
    /// log-density of all rows. The correction fades out at twice that size.
    pub fn optimism(&self, components: &[C::Parameters]) -> f64 {
        let n_values = components.len() * self.samples.width();
        let free_rows = 2.0 * self.family.n_parameters(components) as f64 / n_values as f64;
        let free_weight = free_rows * self.expectation.weight_of_a_row();
        let sums = self.expectation.log_likelihood_by_component();
        let mean = sums.iter().sum::<f64>() / self.kept_weight();
        let filled = sums.iter().zip(&self.expectation.totals).filter(|(_, total)| **total > 0.0);
        let gain = |(sum, &total): (&f64, &f64)| {
            (2.0 * free_weight - total).clamp(0.0, total) * (sum / total - mean).max(0.0)
        };
        filled.map(gain).sum()
    }

    /// The model at the end of the path that was last iterated.
    pub fn into_model(
        self,
        path: Path<C::Parameters>,
        note: Option<&str>,
    ) -> Result<MixtureModel<C>> {
        let Path { mut state, trace, scores, ending, .. } = path;
        let Settings { trim, rule, .. } = self.settings;
        let report = self.report(&state, ending, trace.len());
        self.family.finish(self.samples, &self.expectation.memberships(), &mut state.1);
        let training = Training {
            assignments: self.expectation.assignments()?,
            log_likelihood: scores.mixture,
            classification_likelihood: scores.classification,
            kept_weight: self.kept_weight(),
            hard: self.settings.hard,
            trim,
            rule,
            cutoffs: self
                .expectation
                .cutoffs
                .iter()
                .map(|cutoff| cutoff.clamp(f64::MIN, f64::MAX))
                .collect(),
            report: note.into_iter().fold(report, Report::with_note),
            trace,
        };
        Ok(MixtureModel::fitted(self.family.clone(), state, training))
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
