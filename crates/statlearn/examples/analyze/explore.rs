//! Principal components of the numeric columns, and whether their rows form clusters.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use statlearn::decomposition::PcaModel;
use statlearn::evaluation::{ClusterStability, describe_clusters};
use statlearn::prelude::*;
use statlearn::{OwnedFeatures, Result, plot};

use crate::report::Report;
use crate::study::Study;
use crate::triage::{has_labels, is_very_skewed, numbers};

/// The share of the variance that is kept.
const KEPT_VARIANCE: f64 = 0.9;
/// The components that are listed, those whose loadings are, and the loadings of each.
const N_LISTED: usize = 12;
const N_EXPLAINED: usize = 4;
const N_LOADINGS: usize = 5;
/// The silhouette compares every pair of rows, so k is chosen on no more than this many.
const MOST_COMPARED: usize = 2000;
const MOST_CLUSTERS: usize = 8;
/// With fewer columns than this, any of up to the next number of values lays the rows out in stripes.
const LEAST_COARSE_COLUMNS: usize = 5;
const MOST_COARSE_VALUES: usize = 10;
/// Clusters must beat this many draws of each kind of noise, which chance alone does once in 20 times.
const N_DRAWS: usize = 19;
/// Kaufman and Rousseeuw (1990) read a lower silhouette as no substantial structure.
const LEAST_SILHOUETTE: f64 = 0.25;
/// Hennig (2007) calls a cluster stable from this mean overlap with its copies in resamples.
const LEAST_OVERLAP: f64 = 0.75;
/// A cluster with a smaller share of the rows, or with fewer of them, is a few outliers.
const LEAST_SHARE: f64 = 0.02;
const LEAST_MEMBERS: usize = 3;

pub fn explore(study: &Study, report: &mut Report) -> Result<()> {
    report.heading("Principal components");
    let table = &study.table;
    let mut columns = Vec::new();
    let mut terms = Vec::new();
    for name in &study.predictors {
        let column = table.column(name)?;
        // Indicators would split the rows by themselves.
        if column.is_numeric() && column.n_distinct() > 2 && !has_labels(table, column) {
            columns.push(name);
            terms.push(term_for(name, numbers(table, column)));
        }
    }
    if columns.len() < 2 {
        report.say("Components and clusters need two numeric predictors or more.");
        return Ok(());
    }
    let x = Formula::new(terms.join(" + ")).missing(Missing::Median).fit_transform(table)?.1;
    let pca =
        Pca::new(N_LISTED.min(columns.len()).min(table.n_rows() - 1)).standardize(true).fit(&x)?;
    let kept = Pca::keeping_variance(KEPT_VARIANCE).standardize(true).fit(&x)?;
    report.say(format!(
        "The {} numeric predictors are standardised, any very skewed ones after a logarithm. Components that hold {}% of their variance: {}.",
        columns.len(),
        100.0 * KEPT_VARIANCE,
        kept.n_components()
    ));
    components(&pca, report);
    report.small_picture("scree", plot::scree(&pca)?)?;
    report.small_picture("biplot", plot::biplot(&pca, &x)?)?;

    report.heading("Clusters");
    let is_coarse =
        |name: &&String| table.column(name).is_ok_and(|it| it.n_distinct() <= MOST_COARSE_VALUES);
    if columns.len() < LEAST_COARSE_COLUMNS
        && let Some(name) = columns.iter().copied().find(is_coarse)
    {
        report.say(format!(
            "None are sought, since the few values of {name} would pass for clusters."
        ));
        return Ok(());
    }
    let Some(clusters) = clusters(&x, &kept, report)? else { return Ok(()) };
    let in_own_units =
        Encoder::new().columns(columns).missing(Missing::Median).fit(table)?.transform(table)?;
    report.say("These columns set each cluster apart. A difference is in standard deviations.");
    report.table(describe_clusters(&in_own_units, &clusters)?);
    report.small_picture("clusters", plot::clusters(&pca.transform(&x)?, &clusters)?)
}

fn term_for(name: &str, mut values: Vec<f64>) -> String {
    values.sort_by(f64::total_cmp);
    let name = Formula::quoted(name);
    match values[0] {
        _ if !is_very_skewed(&values) => name,
        0.0 => format!("log1p({name})"),
        _ => format!("log({name})"),
    }
}

fn components(pca: &PcaModel, report: &mut Report) {
    let mut text = String::from("component   share   total\n");
    for (index, (share, total)) in
        pca.variance_ratios().iter().zip(pca.cumulative_ratios()).enumerate()
    {
        text += &format!("{:>9} {:>6.1}% {:>6.1}%\n", index + 1, 100.0 * share, 100.0 * total);
    }
    report.table(text);
    report.say("The largest loadings, which are correlations with the component:");
    let loadings = pca.loading_table();
    let line = |component: usize| {
        let largest = loadings
            .largest(component, N_LOADINGS)
            .into_iter()
            .map(|(name, value)| format!("{name} {value:+.2}"));
        format!("PC{}: {}\n", component + 1, Vec::from_iter(largest).join(", "))
    };
    report.table(String::from_iter((0..pca.n_components().min(N_EXPLAINED)).map(line)));
}

/// The best k-means clustering of the scores, if it is better than noise.
fn clusters(x: &OwnedFeatures, pca: &PcaModel, report: &mut Report) -> Result<Option<Assignments>> {
    let scores = pca.transform(x)?;
    let n = scores.n_rows();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let mut rows = rand::seq::index::sample(&mut random, n, n.min(MOST_COMPARED)).into_vec();
    rows.sort_unstable();
    let sample = scores.view().select(&rows)?;
    let most = MOST_CLUSTERS.min(distinct_rows(&sample) / LEAST_MEMBERS).max(2);
    let sweep = SilhouetteSweep::new(2..=most).fit(Data::unlabeled(&sample), KMeans::new)?;
    let k = sweep.best_k();
    let silhouette = sweep.silhouette().mean();

    let original = x.view().select(&rows)?;
    let mut of_noise = f64::NEG_INFINITY;
    for _ in 0..N_DRAWS {
        let even = evenly_spread(rows.len(), pca, &mut random)?;
        for noise in [even, shuffled(&original, pca, &mut random)?] {
            let sweep = SilhouetteSweep::new(2..=most)
                .fit(Data::unlabeled(&noise), |k| KMeans::new(k).restarts(2))?;
            of_noise = of_noise.max(sweep.silhouette().mean());
        }
    }
    report.say(format!(
        "k-means on those components does best with k = {k}, at a silhouette of {silhouette:.3}. \
         Evenly spread rows, or these with each column shuffled, scored up to {of_noise:.3} in {N_DRAWS} draws of each."
    ));
    if silhouette <= of_noise {
        report.say("So the clusters are no better than noise, and are not shown.");
        return Ok(None);
    }
    if silhouette < LEAST_SILHOUETTE {
        report.say(format!("A silhouette under {LEAST_SILHOUETTE} is too weak to call clusters, and they are not shown."));
        return Ok(None);
    }
    let clusters =
        KMeans::new(k).start_from(sweep.model().centers()).fit(&scores)?.assignments().clone();
    let is_substantial =
        |&&size: &&usize| size >= LEAST_MEMBERS && size as f64 >= LEAST_SHARE * n as f64;
    let sizes = clusters.sizes();
    if sizes.iter().filter(is_substantial).count() < 2 {
        report.say(format!(
            "The sizes are {sizes:?}: these are outliers beside one group, and no clusters."
        ));
    } else {
        let stability = ClusterStability::new().fit(Data::unlabeled(&sample), &KMeans::new(k))?;
        let least = stability.jaccard().into_iter().flatten().fold(1.0, f64::min);
        let found = format!(
            "Under resampling, the least stable cluster comes back with a mean overlap of {least:.2}"
        );
        if least < LEAST_OVERLAP {
            report.say(format!(
                "{found}. That is too little to call them clusters, and they are not shown."
            ));
            return Ok(None);
        }
        report.say(format!(
            "{found}. So they are stable, though that does not show gaps between them."
        ));
    }
    report.small_picture("choosing-k", plot::silhouette_sweep(&sweep)?)?;
    Ok(Some(clusters))
}

/// Scores of the same variances that fill a box evenly, as years and days do.
fn evenly_spread(n_rows: usize, pca: &PcaModel, random: &mut impl RngExt) -> Result<OwnedFeatures> {
    // A uniform draw from ±a has the variance a²/3.
    let half_widths = pca.variances().iter().map(|variance| (3.0 * variance).sqrt());
    let draws = half_widths.cycle().take(n_rows * pca.n_components());
    let scores =
        Vec::from_iter(draws.map(|half_width| half_width * random.random_range(-1.0..1.0)));
    OwnedFeatures::row_major(scores, pca.n_components())
}

/// As many scores of columns that are just as skewed, but independent.
fn shuffled(x: &OwnedFeatures, pca: &PcaModel, random: &mut impl RngExt) -> Result<OwnedFeatures> {
    let mut x = x.to_mat()?;
    (0..x.ncols()).for_each(|j| x.col_as_slice_mut(j).shuffle(random));
    Pca::new(pca.n_components()).standardize(true).fit(&x)?.transform(&x)
}

fn distinct_rows(x: &OwnedFeatures) -> usize {
    let row = |i| Vec::from_iter((0..x.n_columns()).map(|j| x.get(i, j).map(f64::to_bits)));
    (0..x.n_rows()).map(row).collect::<std::collections::HashSet<_>>().len()
}
