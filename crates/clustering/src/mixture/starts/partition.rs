//! The partitions of rows that EM starts from.

use std::hash::{DefaultHasher, Hash, Hasher};

use rand::RngExt;
use statlearn_core::{Assignments, Data, Features, Result, random_stream};

use super::scaling::{Scaler, Scaling};
use crate::kmeans::KMeans;
use crate::mixture::component::Component;
use crate::mixture::problem::Problem;

/// Enough to tell the clusters apart, while starts stay different and cheap.
const LLOYD_ITERATIONS: usize = 10;

/// The partition that a short run of k-means gives, trimmed as the mixture is.
pub(super) fn partition<C: Component>(
    problem: &Problem<'_, C>,
    scaler: &Scaler<'_>,
    start: usize,
) -> Result<Assignments> {
    let Problem { family, settings, weights, monitor, .. } = *problem;
    let scaled = scaler.apply(Scaling::of_start(start, family.invariance()))?;
    let x = Features::row_major(&scaled, scaler.columns.len())?;
    let data = Data::unlabeled(x).with_monitor(monitor);
    let model = KMeans::new(settings.k)
        .restarts(1)
        .trim(settings.trim)
        .max_iterations(LLOYD_ITERATIONS)
        .seed(random_stream(settings.seed, start as u64).random())
        .fit_with(weights.map_or(data, |weights| data.weights(weights)))?;
    if settings.trim == 0.0 {
        return Ok(model.assignments().clone());
    }
    // Predicting keeps all copies of a row at the edge of the trimming, as it does a heavy row.
    model.predict(x)
}

/// A hash of the groups of the rows that have weight, whatever the groups' numbers.
pub(super) fn fingerprint(partition: &Assignments, weights: Option<&[f64]>) -> u64 {
    // Each group is named by its first row.
    let mut first_rows = vec![None; partition.n_clusters()];
    let name = |row: usize| match partition.get(row) {
        Some(group) => *first_rows[group].get_or_insert(row as u32),
        None => Assignments::TRIMMED,
    };
    let has_weight = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let names: Vec<u32> = (0..partition.len()).filter(has_weight).map(name).collect();
    let mut hasher = DefaultHasher::new();
    names.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_ignores_the_numbers_of_groups_and_rows_without_weight() {
        let of = |codes: [u32; 4]| {
            let partition = Assignments::from_codes(codes.to_vec(), 2).unwrap();
            fingerprint(&partition, Some(&[1.0, 1.0, 1.0, 0.0]))
        };
        assert_eq!(of([0, 0, 1, 1]), of([1, 1, 0, 1]));
        assert_ne!(of([0, 0, 1, 1]), of([0, 1, 1, 1]));
    }
}
