//! Starts for samples that are not rows: the family's own, or ones that lean towards random samples.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{Error, ErrorKind, Random, Result, random_stream};

use crate::mixture::component::{Component, MixtureParameters};
use crate::mixture::in_memory::InMemory;
use crate::mixture::model::MixtureModel;
use crate::mixture::problem::Problem;
use crate::restarts::best_of;

struct Fitted<C: Component> {
    model: MixtureModel<C>,
    objective: f64,
}

pub(crate) fn best_fit_to_samples<C: Component>(
    problem: Problem<'_, C>,
) -> Result<MixtureModel<C>> {
    // A start can end singular. That fails the fit only if all do, so it is an inner error.
    let attempt = |start: usize| match fit_from_start(problem, start) {
        Err(error) if error.kind() != ErrorKind::Degenerate => Err(error),
        outcome => Ok(outcome),
    };
    let loss = |outcome: &Result<Fitted<C>>| match outcome {
        Ok(Fitted { model, objective }) => (model.n_degenerate(), -objective),
        Err(_) => (usize::MAX, 0.0),
    };
    let best = best_of(problem.settings.n_starts(), problem.start_cost(), attempt, loss)?;
    Ok(best?.model)
}

fn fit_from_start<C: Component>(problem: Problem<'_, C>, start: usize) -> Result<Fitted<C>> {
    let Problem { family, weights, settings, .. } = problem;
    let mut samples = problem.in_memory()?;
    let stream = || random_stream(settings.seed, start as u64);
    let parameters = match family.start(problem.samples, weights, settings.k, &mut stream()) {
        Some(own) => own?.normalized("the family's start", settings.k)?,
        None => scatter(problem, &mut samples, stream())?,
    };
    let path = problem.em().run(&mut samples, parameters)?;
    Ok(Fitted { objective: path.end.objective, model: problem.model(&samples, path)? })
}

/// Gives each component half its weight from one random sample, and half evenly from all of them.
fn scatter<C: Component>(
    problem: Problem<'_, C>,
    samples: &mut InMemory<'_, C>,
    random: Random,
) -> Result<MixtureParameters<C::Parameters>> {
    let k = problem.settings.k;
    let chooser = WeightedIndex::new((0..problem.samples.len()).map(|i| problem.weight(i)))
        .map_err(|cause| Error::new(ErrorKind::InvalidData, cause.to_string()))?;
    let chosen: Vec<usize> = (&chooser).sample_iter(random).take(k).collect();
    samples.start_from(problem.family, |sample, component| {
        let is_chosen = sample == chosen[component];
        let extra = if is_chosen { chooser.total_weight() / problem.weight(sample) } else { 0.0 };
        0.5 * (1.0 + extra) / k as f64
    })
}
