//! Random starts that resist outliers.

use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{
    Assignments, Data, Error, ErrorKind, Features, Monitor, Result, check, random_stream,
};

use super::em::{Em, Problem};
use super::expectation::Expectation;
use super::model::normalized;
use super::{Component, MixtureModel, Settings};
use crate::KMeans;
use crate::restarts::best_of;

/// Enough to tell the clusters apart, while starts stay different and cheap.
const LLOYD_ITERATIONS: usize = 10;

/// The partition that a short run of trimmed k-means gives, on row-major `values` of `width` columns.
pub(super) fn partition(
    settings: Settings,
    start: usize,
    (values, width): (&[f64], usize),
    weights: Option<&[f64]>,
    monitor: Monitor<'_>,
) -> Result<Assignments> {
    let data = Data::unlabeled(Features::row_major(values, width)?).with_monitor(monitor);
    let data = weights.map_or(data, |weights| data.weights(weights));
    let model = KMeans::new(settings.k)
        .restarts(1)
        .trim(settings.trim)
        .max_iterations(LLOYD_ITERATIONS)
        .seed(random_stream(settings.seed, start as u64).random())
        .fit_with(data)?;
    if settings.trim == 0.0 {
        return Ok(model.assignments().clone());
    }
    // Predicting keeps all copies of a row at the edge of the trimming, as it does a heavy row.
    model.predict(data.x())
}

/// The best fit to samples that are not rows, from the family's own starts or from scattered ones.
pub(super) fn best_fit<C: Component>(problem: Problem<'_, C>) -> Result<MixtureModel<C>> {
    let Problem { family, samples, weights, settings, .. } = problem;
    let attempt = |start: usize| {
        let mut em = Em::new(problem)?;
        let random = &mut random_stream(settings.seed, start as u64);
        let state = if let Some(own) = family.start(samples, weights, settings.k, random) {
            let (shares, components) = own?;
            check::length("the family's start", components.len(), settings.k)?;
            (normalized(&shares, settings.k)?, components)
        } else {
            scatter(settings, start, &mut em.expectation)?;
            em.maximize(&[])?
        };
        let path = em.run(state)?;
        let objective = path.objective;
        Ok((em.into_model(path, None)?, objective))
    };
    // A start can end singular. That fails the fit only if all do.
    let tolerant = |start: usize| -> Result<Result<(MixtureModel<C>, f64)>> {
        match attempt(start) {
            Err(error) if Error::kind(&error) != ErrorKind::Degenerate => Err(error),
            outcome => Ok(outcome),
        }
    };
    let loss = |outcome: &Result<(MixtureModel<C>, f64)>| match outcome {
        Ok((model, objective)) => (model.n_degenerate(), -objective),
        Err(_) => (usize::MAX, 0.0),
    };
    best_of(settings.n_starts(), problem.size(), tolerant, loss)?.map(|(model, _)| model)
}

/// Gives each component one random sample, and as much weight again spread over all of them.
fn scatter(settings: Settings, start: usize, expectation: &mut Expectation<'_>) -> Result<()> {
    let weights = expectation.memberships().kept().to_vec();
    let chooser = WeightedIndex::new(&weights)
        .map_err(|cause| Error::new(ErrorKind::InvalidData, cause.to_string()))?;
    let chosen: Vec<usize> = (&chooser)
        .sample_iter(random_stream(settings.seed, start as u64))
        .take(settings.k)
        .collect();
    let (total, k) = (chooser.total_weight(), settings.k as f64);
    expectation.assign(|sample, component| {
        (0.5 + if sample == chosen[component] { 0.5 * total / weights[sample] } else { 0.0 }) / k
    })
}
