//! Samples in memory, which keep their responsibilities from the E-step for the M-step.

use statlearn_compute::parallel;
use statlearn_compute::slices::dot;
use statlearn_core::{Assignments, Error, ErrorKind, Monitor, Result, check};

use super::component::{Component, MixtureParameters};
use super::e_step::{EStepSums, N_SCORES, SampleScores, is_possible, no_density, shares_of};
use super::em::Observations;
use super::fast::lines::Lines;
use super::fast::posterior::{Posterior, fit_run_length, weigh_and_sum};
use super::memberships::Memberships;
use super::samples::Samples;
use super::settings::Settings;
use crate::trimming::Trimmer;

const RUNS_PER_REPORT: usize = 16;

pub(crate) struct InMemory<'a, C: Component> {
    samples: Samples<'a, C::Sample>,
    weights: Option<&'a [f64]>,
    settings: Settings,
    monitor: Monitor<'a>,
    /// Each component's w·q, in a line.
    memberships: Lines,
    /// The lines of [`SampleScores`].
    scores: Lines,
    /// The weight w of each sample after trimming.
    kept: Vec<f64>,
    /// The shares that the last E-step took, and the counts that it found.
    shares: Vec<f64>,
    counts: Vec<f64>,
    /// The highest misfit that stays in each cluster; empty without trimming.
    cutoffs: Vec<f64>,
}

impl<'a, C: Component> InMemory<'a, C> {
    pub fn new(
        samples: Samples<'a, C::Sample>,
        weights: Option<&'a [f64]>,
        settings: Settings,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let n = samples.len();
        let k = settings.k;
        Ok(Self {
            samples,
            weights,
            settings,
            monitor,
            memberships: Lines::try_zeros("the responsibilities", k, n)?,
            scores: Lines::try_zeros("the log-densities", N_SCORES, n)?,
            kept: weights.map_or_else(|| vec![1.0; n], <[f64]>::to_vec),
            shares: vec![1.0 / k as f64; k],
            counts: vec![0.0; k],
            cutoffs: Vec::new(),
        })
    }

    /// The first M-step, from a given `responsibility(sample, component)`.
    pub fn start_from(
        &mut self,
        family: &C,
        responsibility: impl Fn(usize, usize) -> f64,
    ) -> Result<MixtureParameters<C::Parameters>> {
        for (component, line) in self.memberships.iter_mut().enumerate() {
            for (sample, (to, weight)) in line.iter_mut().zip(&self.kept).enumerate() {
                *to = weight * responsibility(sample, component);
            }
            self.counts[component] = line.iter().sum();
            if self.counts[component] == 0.0 {
                let message = format!("the start gives no sample to component {component}");
                return Err(Error::new(ErrorKind::Degenerate, message));
            }
        }
        let components = self.m_step(family, &[])?;
        Ok(MixtureParameters { shares: shares_of(&self.counts), components })
    }

    /// Fits a component to each group.
    pub fn start_from_partition(
        &mut self,
        family: &C,
        groups: &Assignments,
    ) -> Result<MixtureParameters<C::Parameters>> {
        let codes = groups.codes();
        self.start_from(family, |sample, j| f64::from(codes[sample] as usize == j))
    }

    pub fn memberships(&self) -> Memberships<'_> {
        Memberships {
            lines: &self.memberships,
            kept: &self.kept,
            totals: &self.counts,
            shares: &self.shares,
            hard: self.settings.hard,
            monitor: self.monitor,
        }
    }

    pub fn cutoffs(&self) -> &[f64] {
        &self.cutoffs
    }

    /// The log-likelihood, divided between the components as the samples' weight is.
    pub fn log_likelihood_by_component(&self) -> Vec<f64> {
        let log_densities = self.sample_scores().log_density;
        self.memberships.iter().map(|line| dot(line, log_densities)).collect()
    }

    pub fn assignments(&self) -> Result<Assignments> {
        let trimmer = Trimmer::new(self.settings.trim, self.weights);
        let SampleScores { label, misfit, .. } = self.sample_scores();
        let code = |sample: usize| {
            let is_trimmed = self.cutoffs.get(label[sample] as usize).is_some_and(|&cutoff| {
                trimmer.is_trimmed(sample, self.kept[sample], misfit[sample] > cutoff)
            });
            if is_trimmed { Assignments::TRIMMED } else { label[sample] as u32 }
        };
        Assignments::from_codes((0..self.kept.len()).map(code).collect(), self.settings.k)
    }

    fn sample_scores(&self) -> SampleScores<&[f64]> {
        SampleScores::from_lines(self.scores.iter())
    }

    /// Replaces the memberships with responsibilities, and writes the scores. Returns Q for the
    /// memberships as they were.
    fn take_responsibilities(
        &mut self,
        family: &C,
        parameters: &MixtureParameters<C::Parameters>,
        run_length: usize,
    ) -> Result<f64> {
        let Self { samples, monitor, .. } = *self;
        let MixtureParameters { shares, components } = parameters;
        let losses: Vec<f64> = components.iter().map(|it| family.smoothing_loss(it)).collect();
        let log_densities = |range, lines: &mut [&mut [f64]]| {
            family.log_densities(components, samples.slice(range), lines);
            for (line, &loss) in lines.iter_mut().zip(&losses).filter(|(_, loss)| **loss > 0.0) {
                line.iter_mut().for_each(|log_density| *log_density -= loss);
            }
        };
        let posterior = Posterior::new(shares, self.settings.hard, self.settings.rule);
        let runs = self.memberships.runs(run_length).into_iter().zip(self.scores.runs(run_length));
        let parts = parallel::map(runs.enumerate(), |(index, (mut memberships, scores))| {
            let start = index * run_length;
            if (index + 1).is_multiple_of(RUNS_PER_REPORT) {
                monitor.step("sample", start, Some(samples.len()))?;
            }
            let range = start..samples.len().min(start + run_length);
            let scores = &mut SampleScores::from_lines(scores);
            Ok(posterior.update(&log_densities, range, &mut memberships, scores))
        });
        parts.into_iter().sum()
    }

    fn infinite_likelihood(&self) -> Error {
        let log_densities = self.sample_scores().log_density;
        let is_impossible = |&i: &usize| self.kept[i] > 0.0 && !is_possible(log_densities[i]);
        let message = "the log-likelihood overflows; rescale the data or the weights";
        match (0..self.kept.len()).find(is_impossible) {
            Some(sample) => no_density(sample),
            None => Error::new(ErrorKind::Numerical, message),
        }
    }
}

impl<C: Component> Observations<C> for InMemory<'_, C> {
    fn e_step(
        &mut self,
        family: &C,
        parameters: &MixtureParameters<C::Parameters>,
    ) -> Result<EStepSums> {
        let Settings { k, trim, rule, .. } = self.settings;
        let run_length = fit_run_length(k, self.samples.width());
        let previous_expected = self.take_responsibilities(family, parameters, run_length)?;
        let scores = SampleScores::from_lines(self.scores.iter());
        if trim > 0.0 {
            self.cutoffs = rule.apply(Trimmer::new(trim, self.weights), k, &scores, &mut self.kept);
        }
        let mut sums = weigh_and_sum(&mut self.memberships, &self.kept, &scores, run_length);
        sums.previous_expected_log_joint = previous_expected;
        sums.drop_negligible_counts();
        if !sums.is_finite() {
            return Err(self.infinite_likelihood());
        }
        self.shares.clone_from(&parameters.shares);
        self.counts.clone_from(&sums.counts);
        Ok(sums)
    }

    fn m_step(&self, family: &C, previous: &[C::Parameters]) -> Result<Vec<C::Parameters>> {
        let components = family.refit(self.samples, &self.memberships(), previous)?;
        check::length("the result of refit", components.len(), self.settings.k)?;
        Ok(components)
    }

    fn search(&self, family: &C, found: &[C::Parameters]) -> Result<Option<Vec<C::Parameters>>> {
        family.search(self.samples, &self.memberships(), found)
    }
}
