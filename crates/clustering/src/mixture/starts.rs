//! Random starts that resist outliers.

use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{
    Assignments, Data, Error, ErrorKind, Features, Monitor, Result, random_stream,
};
use statlearn_linalg_utils::{Frame, try_huge_zeros};

use super::expectation::Expectation;
use super::{Samples, Settings};
use crate::KMeans;
use crate::components::column_scales;

/// Enough to tell the clusters apart, while starts stay different and cheap.
const LLOYD_ITERATIONS: usize = 10;

/// The different partitions that short runs of trimmed k-means give. Columns are brought to a
/// common robust scale, so that their units do not matter.
pub(super) fn partitions(
    settings: Settings,
    rows: Samples<'_, [f64]>,
    weights: Option<&[f64]>,
    monitor: Monitor<'_>,
) -> Result<Vec<Assignments>> {
    let (n, p) = (rows.len(), rows.n_features());
    let (shift, scale) = column_scales(rows, weights)
        .into_iter()
        .map(|(center, scale)| (center, 1.0 / scale))
        .unzip();
    let mut scaled: Vec<f64> = try_huge_zeros("a scaled copy of x", n, p)?;
    Frame { shift, scale }.pack_rows(rows.as_mat().into(), 0..n, &mut scaled, p);
    // Whatever lies farther out than this is as good as infinitely far.
    scaled.iter_mut().for_each(|value| *value = value.clamp(-1e100, 1e100));
    let data = Data::unlabeled(Features::row_major(&scaled, p)?).with_monitor(monitor);
    let data = weights.map_or(data, |weights| data.weights(weights));
    let kmeans =
        KMeans::new(settings.k).restarts(1).trim(settings.trim).max_iterations(LLOYD_ITERATIONS);
    let mut found: Vec<(f64, Assignments)> = Vec::new();
    for start in 0..settings.restarts {
        let seed = random_stream(settings.seed, start as u64).random();
        let model = kmeans.clone().seed(seed).fit_with(data)?;
        if found.iter().all(|(inertia, _)| (inertia - model.inertia()).abs() > 1e-12 * inertia) {
            // Predicting keeps all copies of a row at the edge of the trimming, as it does a heavy row.
            found.push((model.inertia(), model.predict(data.x())?));
        }
    }
    Ok(found.into_iter().map(|(_, partition)| partition).collect())
}

/// Gives each component one random sample, and as much weight again spread over all of them.
pub(super) fn scatter(
    settings: Settings,
    start: usize,
    expectation: &mut Expectation<'_>,
) -> Result<()> {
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
