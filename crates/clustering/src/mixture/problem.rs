//! What all starts of one fit share, and the model that one of them ends in.

use statlearn_core::{Assignments, Monitor, Report, Result};

use super::component::{Component, MixtureParameters};
use super::convergence::Ending;
use super::em::{Em, Path};
use super::fast::posterior::density_work;
use super::in_memory::InMemory;
use super::model::{MixtureModel, Training};
use super::samples::Samples;
use super::settings::Settings;
use crate::restarts::StartCost;

pub(crate) struct Problem<'a, C: Component> {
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

impl<'a, C: Component> Problem<'a, C> {
    pub fn start_cost(&self) -> StartCost {
        let n_densities = self.samples.len().saturating_mul(self.settings.k);
        let pass_work = n_densities.saturating_mul(density_work(self.samples.width()));
        StartCost::of_passes(self.samples.len(), pass_work)
    }

    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[sample])
    }

    pub fn em(&self) -> Em<'a, C> {
        Em { family: self.family, settings: self.settings, monitor: self.monitor }
    }

    pub fn in_memory(&self) -> Result<InMemory<'a, C>> {
        InMemory::new(self.samples, self.weights, self.settings, self.monitor)
    }

    pub fn fit_from(
        &self,
        mut samples: InMemory<'_, C>,
        start: MixtureParameters<C::Parameters>,
    ) -> Result<MixtureModel<C>> {
        let path = self.em().run(&mut samples, start)?;
        self.model(&samples, path)
    }

    /// The model at the end of a path, where the `samples` took their last E-step.
    pub fn model(
        &self,
        samples: &InMemory<'_, C>,
        mut path: Path<C::Parameters>,
    ) -> Result<MixtureModel<C>> {
        self.family.finish(
            self.samples,
            &samples.memberships(),
            &mut path.end.parameters.components,
        );
        Ok(self.model_of(path, samples.assignments()?, samples.cutoffs()))
    }

    pub fn model_of(
        &self,
        path: Path<C::Parameters>,
        assignments: Assignments,
        cutoffs: &[f64],
    ) -> MixtureModel<C> {
        let report = self.report(&path);
        let training = Training {
            assignments,
            log_likelihood: path.end.sums.log_likelihood,
            classification_likelihood: path.end.sums.classification_likelihood,
            kept_weight: path.end.sums.kept_weight(),
            hard: self.settings.hard,
            trim: self.settings.trim,
            rule: self.settings.rule,
            // JSON has no infinity.
            cutoffs: cutoffs.iter().map(|it| it.clamp(f64::MIN, f64::MAX)).collect(),
            trace: path.trace,
            report,
        };
        MixtureModel::fitted(self.family.clone(), path.end.parameters, training)
    }

    fn report(&self, path: &Path<C::Parameters>) -> Report {
        let mut notes = Vec::new();
        if path.ending == Some(Ending::Cycled) {
            notes.push("the trimming went round in a cycle, so the best iterate was kept".into());
        }
        let MixtureParameters { shares, components } = &path.end.parameters;
        for (index, (&share, component)) in shares.iter().zip(components).enumerate() {
            if share == 0.0 {
                notes.push(format!("component {index} emptied, and has share 0; try a lower k"));
            } else if self.family.is_collapsed(component) {
                notes.push(format!(
                    "component {index} collapsed in some direction, where only regularisation \
                     gives it a spread"
                ));
            }
        }
        let report = Report::new(path.trace.len(), path.ending == Some(Ending::Settled));
        notes.into_iter().fold(report, Report::with_note)
    }
}
