//! Gaussian mixtures of a stream (feature `stream`): EM from the fit of a sample. One pass makes an
//! E-step, and sums the moments for the M-step after it.

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, FitStream, Merge, Pass, Registry, Stage, Stream, Thinning};
use statlearn_core::{Assignments, Error, Monitor, Names, Result, merge_fields};

use super::component::{Component, MixtureParameters};
use super::components::moments::ComponentMoments;
use super::components::sufficient::{Sufficient, moments_of_filled};
use super::e_step::EStepSums;
use super::em::Observations;
use super::estimator::Start;
use super::in_memory::InMemory;
use super::problem::Problem;
use super::settings::Settings;
use super::{Gaussian, GaussianParameters, Mixture, MixtureModel, SampleData};
use crate::kmeans::streamed::as_column;

pub(crate) fn register(registry: &mut Registry) {
    registry.pass::<EStep>().stage::<MixtureModel>();
}

#[derive(Serialize, Deserialize)]
struct EStep {
    family: Gaussian,
    hard: bool,
    /// The shares and the components, after any of the step before, whose Q the trace needs.
    steps: Vec<(Vec<f64>, Vec<GaussianParameters>)>,
}

#[derive(Serialize, Deserialize)]
struct Sums {
    e_step: EStepSums,
    /// `None` for a component without weight.
    moments: Vec<Option<ComponentMoments>>,
}

merge_fields!(Sums { e_step, moments });

impl Merge for EStepSums {
    fn merge(&mut self, later: Self) -> Result<()> {
        EStepSums::merge(self, &later);
        Ok(())
    }
}

impl Pass for EStep {
    type Sums = Sums;

    fn sum(&self, chunk: &Chunk) -> Result<Sums> {
        let data = SampleData::from_rows(&chunk.x)?;
        let components = self.steps.last().map_or(&[][..], |(_, components)| components);
        let settings = Settings { hard: self.hard, ..Settings::new(components.len()) };
        let mut samples =
            InMemory::new(data.view(), chunk.weights.as_deref(), settings, Monitor::default())?;
        let mut e_step = EStepSums::default();
        for (shares, components) in self.steps.iter().cloned() {
            e_step = samples.e_step(&self.family, &MixtureParameters { shares, components })?;
        }
        let mut filled =
            moments_of_filled(&self.family, data.view(), &samples.memberships(), components)?
                .into_iter();
        let moments = e_step
            .counts
            .iter()
            .map(|&count| if count > 0.0 { filled.next() } else { None })
            .collect();
        Ok(Sums { e_step, moments })
    }
}

struct Streamed<'a> {
    stream: &'a Stream<'a>,
    hard: bool,
    /// What the last E-step took, and what it found.
    last: Option<(Vec<f64>, Vec<GaussianParameters>)>,
    moments: Vec<Option<ComponentMoments>>,
}

impl Observations<Gaussian> for Streamed<'_> {
    fn e_step(
        &mut self,
        family: &Gaussian,
        parameters: &MixtureParameters<GaussianParameters>,
    ) -> Result<EStepSums> {
        let now = (parameters.shares.clone(), parameters.components.clone());
        let steps = self.last.replace(now.clone()).into_iter().chain([now]).collect();
        let Sums { mut e_step, moments } =
            self.stream.run(EStep { family: family.clone(), hard: self.hard, steps })?;
        e_step.drop_negligible_counts();
        let if_filled = |(moments, &count): (Option<_>, &f64)| moments.filter(|_| count > 0.0);
        self.moments = moments.into_iter().zip(&e_step.counts).map(if_filled).collect();
        Ok(e_step)
    }

    fn m_step(
        &self,
        family: &Gaussian,
        previous: &[GaussianParameters],
    ) -> Result<Vec<GaussianParameters>> {
        let mut fitted =
            family.maximize(self.moments.iter().flatten().cloned().collect())?.into_iter();
        let next = |(moments, previous): (&Option<_>, &GaussianParameters)| {
            moments.as_ref().and_then(|_| fitted.next()).unwrap_or_else(|| previous.clone())
        };
        Ok(self.moments.iter().zip(previous).map(next).collect())
    }

    fn search(
        &self,
        _family: &Gaussian,
        _found: &[GaussianParameters],
    ) -> Result<Option<Vec<GaussianParameters>>> {
        Ok(None)
    }
}

/// The model has no [`assignments`](MixtureModel::assignments): predict them.
impl FitStream for Mixture {
    type Model = MixtureModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<MixtureModel> {
        let settings = self.settings;
        stream.check_unsupervised("Mixture")?;
        stream.check_width(settings.k.isqrt())?;
        if settings.trim != 0.0 {
            return Err(Error::setting(
                "trim",
                settings.trim,
                "0 for a stream, since trimming ranks all rows at once",
            ));
        }
        let thinning = Thinning::of(stream, settings.seed)?;
        let sample = stream.run(thinning)?;
        let data = sample.data().without_y();
        let rows = SampleData::from_rows(data.x())?;
        let weights = data.sample_weights();
        settings.check(data.n_rows(), weights)?;
        let names = stream.outline().names.clone();
        let no_rows = Assignments::from_codes(Vec::new(), settings.k)?;
        let start = match &self.start {
            Start::Parameters(given) => {
                self.family.check(&given.components, Some(rows.view()))?;
                given.clone().normalized("start_from", settings.k)?
            }
            Start::Labels(_) => {
                return Err(Error::setting("start_from_labels", "set", "left out for a stream"));
            }
            Start::Random => {
                let mut model = self.fit_with(data)?;
                if thinning.chance == 1.0 {
                    model.training.assignments = no_rows;
                    return Ok(model.named(names));
                }
                MixtureParameters {
                    shares: model.shares().to_vec(),
                    components: model.components().to_vec(),
                }
            }
        };
        let family = &self.family.adapt(rows.view(), weights)?;
        let problem =
            Problem { family, samples: rows.view(), weights, settings, monitor: stream.monitor() };
        let mut all = Streamed { stream, hard: settings.hard, last: None, moments: Vec::new() };
        let path = problem.em().run(&mut all, start)?;
        Ok(problem.model_of(path, no_rows, &[]).named(names))
    }
}

/// The cluster.
impl Stage for MixtureModel {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        Ok(Chunk { x: as_column(&self.predict(&chunk.x)?)?, ..chunk })
    }

    fn names_after(&self, _before: &Names) -> Names {
        Names::new(["cluster"])
    }
}
