use statlearn_clustering::{Agglomerative, KMeans, Linkage};
use statlearn_compute::product;
use statlearn_compute::simd::Level;
use statlearn_evaluation::ErrorKind::*;
use statlearn_evaluation::*;
use statlearn_tests::{assert_all_close, assert_close, normal};

use crate::assert_fails;

#[test]
fn the_silhouette_of_three_points_on_a_line() -> Result<()> {
    let clusters = Assignments::new([Some(0), Some(0), None, Some(2)], 3)?;
    let scores = silhouette(&[[0.0], [0.45], [-50.0], [2.05]], &clusters)?;
    assert_close(scores.per_point()[0].unwrap(), 0.7804878049, 1e-10);
    assert_eq!(scores.per_point()[2..], [None, Some(0.0)]);
    assert_eq!(scores.per_cluster()[1..], [None, Some(0.0)]);
    assert_fails(silhouette(&[[0.0], [1.0]], &[4, 4]), Degenerate, "two clusters");
    assert_fails(
        weighted(&[0.2, 0.3, 0.5]).silhouette(&[[0.0], [1.0], [2.0]], &[0, 0, 1]),
        Degenerate,
        "weight",
    );
    Ok(())
}

#[test]
fn tiles_agree_with_given_distances_at_every_level() -> Result<()> {
    // Large and small clusters, some tight and far away, with repeated rows.
    let labels: Vec<usize> =
        (0..1300).map(|row| if row % 3 == 0 { 3 + row % 131 } else { row % 7 / 3 }).collect();
    let weights: Vec<f64> = (0..1300).map(|row| (row % 5) as f64).collect();
    for n_columns in [2, 11] {
        let mut x = normal(1, 1300 * n_columns);
        x.copy_within(..700 * n_columns / 10, 1050 * n_columns);
        x.chunks_mut(n_columns)
            .zip(&labels)
            .for_each(|(row, &label)| row[0] += 1e9 + (label % 2) as f64 * 1e6);
        let data = Data::unlabeled(Features::row_major(&x, n_columns)?).weights(&weights);
        let flat = |scores: Silhouette| -> Vec<f64> {
            scores.per_point().iter().map(|value| value.unwrap_or(9.0)).collect()
        };
        for metric in [Metric::Euclidean, Metric::Manhattan] {
            let expected = flat(
                weighted(&weights)
                    .silhouette_of_distances(&Distances::new(data.x(), metric)?, &labels)?,
            );
            for level in Level::available() {
                assert_all_close(
                    &flat(level.run(|| silhouette_with(data, &labels, metric))?),
                    &expected,
                    1e-9,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn scores_survive_single_precision_and_extreme_units() -> Result<()> {
    assert_eq!(within_sum_of_squares(&[[20000_f32], [20001.0]], &[0, 0])?, 0.5);
    for unit in [1e-200, 1.0, 1e200] {
        let (x, labels) = ([0.0, 2.0, 10.0, 12.0].map(|value| [value * unit]), [0, 0, 1, 1]);
        let values = [
            calinski_harabasz(&x, &labels)?,
            davies_bouldin(&x, &labels)?,
            silhouette(&x, &labels)?.mean(),
        ];
        assert_all_close(&values, &[50.0, 0.2, (9.0 / 11.0 + 7.0 / 9.0) / 2.0], 1e-14);
    }
    Ok(())
}

#[test]
fn the_sweep_finds_three_blobs_with_k_means_and_with_a_hierarchy() -> Result<()> {
    let x: Vec<[f64; 2]> = (normal(2, 180).chunks(2).enumerate())
        .map(|(row, z)| [z[0] + 15.0 * (row % 3) as f64, z[1]])
        .collect();
    let (sweep, data) = (SilhouetteSweep::new(2..=6), Data::unlabeled(&x));
    let by_means = sweep.fit(data, KMeans::new)?;
    let tree = Agglomerative::new(Linkage::Average).fit(&x)?;
    let by_cuts = sweep.cuts(data, |k| tree.cut(k))?;
    assert_eq!((by_means.best_k(), by_cuts.best_k(), by_means.scores().len()), (3, 3, 5));
    assert!(compare_clusterings(by_means.assignments(), by_cuts.assignments())?.is_identical());
    assert_fails(SilhouetteSweep::new(1..3).fit(data, KMeans::new), InvalidSetting, "k must be");
    Ok(())
}

#[test]
fn two_clusterings_of_twelve_rows() -> Result<()> {
    let (first, second) =
        ([0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2], [0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 2]);
    let both = compare_clusterings(&first, &second)?;
    let table = faer::mat![[3.0, 2.0, 0.0, 0.0], [0.0, 2.0, 2.0, 0.0], [0.0, 0.0, 1.0, 2.0]];
    assert_eq!(both.confusion_matrix()?, table);
    assert_eq!(
        product(indicator_matrix(&first)?.transpose(), indicator_matrix(&second)?.as_ref()),
        table
    );
    assert_eq!(
        both.pair_counts()?,
        PairCounts { both: 7.0, first_only: 12.0, second_only: 6.0, neither: 41.0 }
    );
    assert_all_close(
        &[both.matching().distance, both.jaccard()?, both.adjusted_rand()?],
        &[5.0 / 12.0, 0.28, 0.2657601978],
        1e-10,
    );
    assert_eq!(both.matching().pairs.iter().map(|&(a, b)| both.count(a, b)).sum::<f64>(), 7.0);

    let (a, b) = (co_membership_matrix(&first)?, co_membership_matrix(&second)?);
    let shared: f64 = (0..144).map(|at| a[(at / 12, at % 12)] * b[(at / 12, at % 12)]).sum();
    assert_eq!((shared - 12.0) / (a.sum() + b.sum() - shared - 12.0), 0.28);
    let entropies = both.entropies();
    assert_close(
        both.variation_of_information(),
        entropies.0 + entropies.1 - 2.0 * both.mutual_information(),
        1e-14,
    );
    Ok(())
}

#[test]
fn many_rows_and_many_clusters() -> Result<()> {
    let of = |rule: fn(usize) -> usize| (0..400_000).map(rule).collect::<Vec<_>>();
    let chance = compare_clusterings(&of(|row| row / 200_000), &of(|row| row % 2))?;
    assert_close(chance.adjusted_rand()? * 399_998.0, -1.0, 1e-14);
    // Runs of four, against the same runs moved on by one row.
    let shifted = compare_clusterings(&of(|row| row / 4), &of(|row| (row + 1) % 400_000 / 4))?;
    assert_eq!((shifted.matching().distance, shifted.jaccard()?), (0.25, 1.0 / 3.0));
    assert!((0.4..1.0).contains(&shifted.adjusted_mutual_information(Normalization::Arithmetic)?));
    let renamed = compare_clusterings(&[0, 1, 2, 3], &[3, 2, 1, 0])?;
    assert_eq!(renamed.adjusted_mutual_information(Normalization::Arithmetic)?, 1.0);
    Ok(())
}

#[test]
fn a_pipeline_is_scored_on_what_it_clustered() -> Result<()> {
    let noise = normal(1, 400);
    let corner = |row: usize, j: usize| 10.0 * (row >> j & 1) as f64 + noise[2 * row + j];
    let x: Vec<[f64; 2]> = (0..200).map(|row| [1000.0 * corner(row, 0), corner(row, 1)]).collect();
    let (data, sweep) = (Data::unlabeled(&x), SilhouetteSweep::new(2..=6));
    let scaled = Standardize::new().fit(&x)?.transform(&x)?;
    let expected = sweep.fit(Data::unlabeled(&scaled), KMeans::new)?;
    let piped = sweep.fit(data, |k| Pipeline::new(Standardize::new(), KMeans::new(k)))?;
    assert_eq!((piped.best_k(), piped.scores()), (4, expected.scores()));

    let inner = |k| Pipeline::new(Standardize::new(), KMeans::new(k));
    let sparse = statlearn_core::Compressed::new(&x, statlearn_core::Axis::Rows)?;
    let nested = |k| Pipeline::new(statlearn_decomposition::Pca::new(2), inner(k));
    assert_eq!(sweep.fit(Data::unlabeled(&sparse), nested)?.best_k(), 4);
    Ok(())
}
