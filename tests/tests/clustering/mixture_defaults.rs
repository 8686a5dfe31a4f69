//! Default mixtures find the clusters, and their spreads, on awkward data.

use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_data::samples::digits;
use statlearn_evaluation::compare_clusterings;
use statlearn_tests::{assert_close, assert_relative, normal_mat};

const TRIANGLE: [[f64; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 0.866]];
/// A standard normal value passes this with probability 0.02.
const RARE: f64 = 2.054;

fn adjusted_rand<C: Component<Sample = [f64]>>(
    mixture: Mixture<C>,
    x: &Mat<f64>,
    truth: &[usize],
) -> f64 {
    let model = mixture.fit(x).unwrap();
    compare_clusterings(truth, model.assignments()).unwrap().adjusted_rand().unwrap()
}

/// Requires that each family that has no preferred units finds the clusters i mod k.
#[track_caller]
fn assert_found_by_all(x: &Mat<f64>, k: usize, seed: u64, least: f64) {
    let truth: Vec<usize> = (0..x.nrows()).map(|row| row % k).collect();
    let gaussian = |kind| adjusted_rand(Mixture::of(Gaussian::new(kind), k).seed(seed), x, &truth);
    let scores = [
        gaussian(Covariance::Full),
        gaussian(Covariance::Tied),
        gaussian(Covariance::Diagonal),
        adjusted_rand(Mixture::new(k).hard().seed(seed), x, &truth),
        adjusted_rand(Mixture::of(Laplace::new(), k).seed(seed), x, &truth),
        adjusted_rand(Mixture::of(EllipticalLaplace::new(), k).seed(seed), x, &truth),
    ];
    assert!(scores.iter().all(|&score| score > least), "seed {seed}: {scores:?}");
}

/// Three blobs in two columns, beside three columns of `other(noise)`.
fn blobs_beside(seed: u64, n: usize, distance: f64, other: fn(f64) -> f64) -> Mat<f64> {
    let noise = normal_mat(seed, n, 5);
    Mat::from_fn(n, 5, |i, j| match TRIANGLE[i % 3].get(j) {
        Some(corner) => distance * corner + noise[(i, j)],
        None => other(noise[(i, j)]),
    })
}

#[test]
fn spreads_do_not_depend_on_the_distance_between_clusters() {
    let x = [[-1.0], [0.0], [1.0], [99_999.0], [100_000.0], [100_001.0]];
    for covariance in Covariance::ALL {
        for component in Mixture::of(Gaussian::new(covariance), 2).fit(&x).unwrap().components() {
            assert_close(component.variances()[0], 2.0 / 3.0, 1e-5);
        }
    }
    for component in Mixture::of(Laplace::new(), 2).fit(&x).unwrap().components() {
        assert_close(component.scales()[0], 2.0 / 3.0, 1e-12);
    }
    // In one dimension, S is the square of the mean deviation from the median.
    let elliptical = Mixture::of(EllipticalLaplace::new(), 2).tolerance(1e-12);
    for component in elliptical.fit(&x).unwrap().components() {
        assert_close(component.shape().unwrap()[(0, 0)], 4.0 / 9.0, 1e-4);
    }
}

#[test]
fn a_narrow_cluster_keeps_its_variance_beside_a_wide_one() {
    let wide = (0..101).map(|step| [1e4 + 10.0 * f64::from(step)]);
    let x: Vec<[f64; 1]> = [[-1e-4], [0.0], [1e-4]].into_iter().chain(wide).collect();
    let model = Mixture::new(2).fit(&x).unwrap();
    let variance = |row| model.components()[model.assignments().get(row).unwrap()].variances()[0];
    assert_relative(&[variance(0), variance(3)], &[2e-8 / 3.0, 85_000.0], 1e-5);
}

#[test]
fn clusters_in_one_column_are_found_beside_noise() {
    for seed in 0..10 {
        let noise = normal_mat(seed, 1000, 11);
        let x =
            Mat::from_fn(1000, 11, |i, j| noise[(i, j)] + 10.0 * f64::from(j == 0 && i % 2 == 1));
        assert_found_by_all(&x, 2, seed, 0.99);
    }
}

#[test]
fn clusters_are_found_beside_columns_of_tied_values() {
    let rare_ones = |z: f64| f64::from(z > RARE);
    let even_bits = |z: f64| f64::from(z > 0.0);
    let mostly_zero = |z: f64| 50.0 * (z - 1.0).max(0.0);
    for seed in 0..3 {
        assert_found_by_all(&blobs_beside(seed, 900, 12.0, rare_ones), 3, seed, 0.99);
        assert_found_by_all(&blobs_beside(seed, 150, 12.0, rare_ones), 3, seed, 0.97);
        assert_found_by_all(&blobs_beside(seed, 600, 12.0, even_bits), 3, seed, 0.99);
        assert_found_by_all(&blobs_beside(seed, 600, 12.0, mostly_zero), 3, seed, 0.99);
    }
}

#[test]
fn a_collapse_does_not_take_rows_from_their_clusters() {
    // Cluster 0 has no ones, so its likelihood is unbounded. The best possible score is about 0.96.
    let mut x = blobs_beside(1, 900, 5.0, |z| f64::from(z > RARE));
    (0..900).step_by(3).for_each(|row| x.row_mut(row).subcols_mut(2, 3).fill(0.0));
    let model = Mixture::new(3).fit(&x).unwrap();
    let truth: Vec<usize> = (0..900).map(|row| row % 3).collect();
    let comparison = compare_clusterings(&truth, model.assignments()).unwrap();
    assert!(comparison.adjusted_rand().unwrap() > 0.93);
    assert!(model.report().notes().iter().any(|note| note.contains("rounding")));
    assert_close(model.log_densities(&x).unwrap().iter().sum(), model.log_likelihood(), 1e-12);
}

#[test]
fn clusters_that_are_single_values_are_found() {
    let x: Vec<[f64; 1]> = [vec![[0.0]; 90], vec![[5.0]; 5], vec![[10.0]; 5]].concat();
    let model = Mixture::new(3).fit(&x).unwrap();
    let mut means: Vec<f64> = model.components().iter().map(|it| it.mean()[0]).collect();
    means.sort_by(f64::total_cmp);
    assert_eq!(means, [0.0, 5.0, 10.0]);
}

#[test]
fn the_digits_are_found_as_by_scikit_learn() {
    let digits = digits();
    for covariance in [Covariance::Full, Covariance::Tied] {
        let mixture = Mixture::of(Gaussian::new(covariance), 10);
        assert!(adjusted_rand(mixture, &digits.x.to_mat().unwrap(), &digits.y) > 0.58);
    }
}

#[test]
fn the_crabs_are_grouped_by_shape_and_not_by_size() {
    let lines = include_str!("../../reference/crabs.csv").lines().skip(1);
    let cells: Vec<Vec<&str>> = lines.map(|line| line.split(',').collect()).collect();
    let x = Mat::from_fn(200, 5, |i, j| cells[i][2 + j].parse::<f64>().unwrap());
    let truth: Vec<(&str, &str)> = cells.iter().map(|row| (row[0], row[1])).collect();
    for seed in 0..5 {
        let model = Mixture::new(4).seed(seed).fit(&x).unwrap();
        // mclust's `me`, started from the true groups, ends at this log-likelihood.
        assert_close(model.log_likelihood(), -1223.69, 1e-5);
        let comparison = compare_clusterings(&truth, model.assignments()).unwrap();
        assert_close(comparison.adjusted_rand().unwrap(), 0.82, 0.01);
    }
}

#[test]
fn long_clusters_side_by_side_are_found() {
    let noise = normal_mat(1, 600, 2);
    let x = Mat::from_fn(600, 2, |i, j| {
        let (along, across) = (10.0 * noise[(i, 0)], 0.5 * noise[(i, 1)] + 4.0 * (i % 3) as f64);
        [0.8 * along - 0.6 * across, 0.6 * along + 0.8 * across][j]
    });
    let truth: Vec<usize> = (0..600).map(|row| row % 3).collect();
    assert!(adjusted_rand(Mixture::new(3), &x, &truth) > 0.99);
}

#[test]
fn bic_does_not_count_tied_values_as_clusters() {
    let columns: [fn(f64) -> f64; 3] = [|z| f64::from(z > RARE), |z| f64::from(z > 0.0), |_| 1.0];
    for other in columns {
        let x = blobs_beside(0, 600, 12.0, other);
        let sweep = Mixture::new(1).bic_sweep(Data::unlabeled(&x), 1..=6, &Covariance::ALL);
        assert_eq!(sweep.unwrap().best_k(), 3);
    }
}

#[test]
fn copies_and_weights_reach_the_same_local_maximum() {
    // These counts have several local maxima, and a single start can end at any of them.
    let counts = [7.0, 23.0, 27.0, 3.0, 24.0, 2.0, 3.0, 1.0];
    let pattern = |number: usize| [4, 2, 1].map(|bit| f64::from(number & bit != 0));
    let patterns: Vec<[f64; 3]> = (0..8).map(pattern).collect();
    let in_turn = |turn| (0..8).filter(move |&number| f64::from(turn) < counts[number]);
    let copies: Vec<[f64; 3]> = (0..27).flat_map(in_turn).map(pattern).collect();
    for seed in 0..20 {
        let mixture = Mixture::of(Bernoulli, 3).restarts(1).seed(seed);
        let weighted = mixture.fit_with(Data::unlabeled(&patterns).weights(&counts)).unwrap();
        let copied = mixture.fit(&copies).unwrap();
        assert_close(copied.log_likelihood(), weighted.log_likelihood(), 1e-12);
        assert_eq!(copied.assignments(), &weighted.predict(&copies).unwrap());
    }
}

#[test]
fn an_impossible_row_is_named_by_its_number_among_the_copies() {
    #[derive(Clone)]
    struct Positive;

    impl Component for Positive {
        type Sample = [f64];
        type Parameters = ();

        fn log_density(&self, (): &(), row: &[f64]) -> f64 {
            if row[0] < 0.0 { f64::NEG_INFINITY } else { -row[0] }
        }

        fn fit(&self, _: Samples<'_, [f64]>, _: &[f64]) -> Result<()> {
            Ok(())
        }

        fn n_parameters(&self, _: &[()]) -> usize {
            0
        }
    }

    let error = Mixture::of(Positive, 1).fit(&[[1.0], [1.0], [1.0], [-1.0]]).err().unwrap();
    assert!(error.to_string().starts_with("sample 3 has no finite"), "{error}");
}
