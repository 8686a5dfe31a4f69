//! EM (Dempster, Laird and Rubin, 1977), and its hard form CEM (Celeux and Govaert, 1992).
//!
//! Both raise the lower bound F(q, Θ) = Σ q·log(πp/q) in turn over the responsibilities q and over the
//! parameters Θ (Neal and Hinton, 1998).

use statlearn_core::{Monitor, Result};

use super::component::{Component, MixtureParameters};
use super::convergence::{Ending, History};
use super::e_step::{EStepSums, shares_of};
use super::settings::Settings;

/// The samples as EM sees them: parameters go in, and sums come out.
pub(crate) trait Observations<C: Component> {
    /// Takes the responsibilities under these parameters, and trims the samples.
    fn e_step(
        &mut self,
        family: &C,
        parameters: &MixtureParameters<C::Parameters>,
    ) -> Result<EStepSums>;

    /// Fits the components to the responsibilities of the last E-step: see [`Component::refit`].
    fn m_step(&self, family: &C, previous: &[C::Parameters]) -> Result<Vec<C::Parameters>>;

    /// Lets the family look beyond a local maximum: see [`Component::search`].
    fn search(&self, family: &C, found: &[C::Parameters]) -> Result<Option<Vec<C::Parameters>>>;
}

/// Parameters, with the result of their E-step.
#[derive(Clone)]
pub(crate) struct Iterate<P> {
    pub parameters: MixtureParameters<P>,
    pub sums: EStepSums,
    log_prior: f64,
    /// F after the E-step, plus the log-prior.
    pub objective: f64,
}

/// Where the iterations have led, and how.
pub(crate) struct Path<P> {
    pub end: Iterate<P>,
    pub trace: Vec<Iteration>,
    /// `None` if they were cut short.
    pub ending: Option<Ending>,
}

/// Told of the samples, the present iterate and its gain, it says whether to stop early.
pub(crate) type GivesUp<'a, O, P> = &'a dyn Fn(&O, &Iterate<P>, f64) -> bool;

pub(crate) struct Em<'a, C> {
    pub family: &'a C,
    pub settings: Settings,
    pub monitor: Monitor<'a>,
}

impl<C: Component> Em<'_, C> {
    /// Iterates from `start`, which the iterations in `trace` have led to.
    pub fn iterate<O: Observations<C>>(
        &self,
        samples: &mut O,
        start: MixtureParameters<C::Parameters>,
        mut trace: Vec<Iteration>,
        gives_up: GivesUp<'_, O, C::Parameters>,
    ) -> Result<Path<C::Parameters>> {
        let mut now = self.e_step(samples, start)?;
        let mut history = History::new(&self.settings);
        let mut ending = None;
        while ending.is_none() && trace.len() < self.settings.max_iterations {
            self.monitor.step("iteration", trace.len(), None)?;
            let before = now;
            // The M-step, for the mixing proportions π and for Θ, and then the E-step.
            let shares = shares_of(&before.sums.counts);
            let components = samples.m_step(self.family, &before.parameters.components)?;
            now = self.e_step(samples, MixtureParameters { shares, components })?;
            trace.push(Iteration::between(&before, &now));

            history.record(before.objective, &before.sums);
            history.offer(now.objective, &now.parameters);
            ending = history.ending(now.objective, &now.sums);
            // At a local maximum, the family may know of a higher one.
            if ending == Some(Ending::Settled)
                && let Some(components) = samples.search(self.family, &now.parameters.components)?
            {
                let settled = now.objective;
                now = self.e_step(samples, MixtureParameters { components, ..now.parameters })?;
                if now.objective - settled > history.negligible_gain(&now.sums) {
                    ending = None;
                }
            }
            if gives_up(samples, &now, now.objective - before.objective) {
                break;
            }
        }
        // Where trimming can lower the objective, an earlier iterate may be the best.
        if ending != Some(Ending::Settled)
            && let Some(best) = history.into_best()
        {
            now = self.e_step(samples, best)?;
        }
        Ok(Path { end: now, trace, ending })
    }

    /// Iterates from `start` to the end.
    pub fn run(
        &self,
        samples: &mut impl Observations<C>,
        start: MixtureParameters<C::Parameters>,
    ) -> Result<Path<C::Parameters>> {
        self.iterate(samples, start, Vec::new(), &|_, _, _| false)
    }

    pub fn e_step(
        &self,
        samples: &mut impl Observations<C>,
        parameters: MixtureParameters<C::Parameters>,
    ) -> Result<Iterate<C::Parameters>> {
        let sums = samples.e_step(self.family, &parameters)?;
        let log_prior = self.family.log_prior(&parameters.components);
        let bound =
            if self.settings.hard { sums.classification_likelihood } else { sums.log_likelihood };
        Ok(Iterate { parameters, sums, log_prior, objective: bound + log_prior })
    }
}

/// One iteration of EM. The sums run over the weight that its E-step kept.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Iteration {
    /// Σ log Σⱼ πⱼp(x | Θⱼ), at the E-step.
    pub log_likelihood: f64,
    /// Σ log p(x | Θⱼ) for each sample's likeliest component alone, without the shares.
    pub own_log_likelihood: f64,
    /// The lower bound F(q, Θ) = Σ q·log(πp/q), plus any log-prior, after the E-step. For soft EM
    /// it touches the log-likelihood; for hard EM it is the classification likelihood.
    pub bound_after_e: f64,
    /// F for the same q and the new parameters.
    pub bound_after_m: f64,
}

impl Iteration {
    fn between<P>(before: &Iterate<P>, after: &Iterate<P>) -> Self {
        // F = Q + the entropy of q, which the M-step leaves as it is.
        let entropy = before.objective - before.sums.expected_log_joint - before.log_prior;
        let bound_after_m = after.sums.previous_expected_log_joint + entropy + after.log_prior;
        Self {
            log_likelihood: before.sums.log_likelihood,
            own_log_likelihood: before.sums.own_log_likelihood,
            bound_after_e: before.objective,
            bound_after_m: bound_after_m.max(f64::MIN),
        }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Features;

    use super::*;
    use crate::mixture::in_memory::InMemory;
    use crate::testing::assert_close;
    use crate::{Gaussian, GaussianParameters, SampleData};

    #[test]
    fn one_iteration_gives_the_textbook_estimates() {
        let x: [f64; 4] = [-1.0, 0.0, 0.5, 3.0];
        // Between N(0, 1) and N(2, 1) with equal shares, the log-odds of the second are 2x − 2.
        let q = x.map(|x| 1.0 / (1.0 + (2.0 - 2.0 * x).exp()));
        let count: f64 = q.iter().sum();
        let average =
            |term: &dyn Fn(f64) -> f64| (0..4).map(|i| q[i] * term(x[i])).sum::<f64>() / count;
        let mean = average(&|x| x);
        let variance = average(&|x| (x - mean).powi(2));

        let settings = Settings { max_iterations: 1, ..Settings::new(2) };
        let monitor = Monitor::default();
        let data = SampleData::from_rows(Features::column(&x)).unwrap();
        let mut samples = InMemory::new(data.view(), None, settings, monitor).unwrap();
        let components =
            [0.0, 2.0].map(|mean| GaussianParameters::spherical(&[mean], 1.0).unwrap());
        let start = MixtureParameters { shares: vec![0.5, 0.5], components: components.to_vec() };
        let em = Em { family: &Gaussian::default().regularization(0.0), settings, monitor };
        let Path { end, trace, ending } = em.run(&mut samples, start).unwrap();

        let second = &end.parameters.components[1];
        let found = [end.parameters.shares[1], second.mean()[0], second.variances()[0]];
        assert_close(&found, &[count / 4.0, mean, variance], 1e-13);
        assert!([trace[0].bound_after_e, trace[0].bound_after_m, end.objective].is_sorted());
        assert_eq!(ending, None);
    }
}
