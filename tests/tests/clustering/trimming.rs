use statlearn_clustering::*;
use statlearn_data::generate::Clusters;
use statlearn_tests::{assert_all_close, assert_close};

use crate::{CENTERS, blobs, by_rows, squared_distance, three_clusters};

const RULES: [Trimming; 3] = [Trimming::Weighted, Trimming::BestComponent, Trimming::WithinCluster];

/// The largest distance between matched centers, under the best matching.
fn error(model: &MixtureModel) -> f64 {
    let distance = |truth: usize, fitted: usize| {
        squared_distance(&CENTERS[truth], model.components()[fitted].mean()).sqrt()
    };
    let matchings = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let worst = |matching: &[usize; 3]| {
        (0..3).map(|truth| distance(truth, matching[truth])).fold(0.0, f64::max)
    };
    matchings.iter().map(worst).fold(f64::INFINITY, f64::min)
}

fn from_truth(hard: bool) -> Mixture {
    let start = CENTERS.map(|center| GaussianParameters::spherical(&center, 1.0).unwrap());
    let soft = Mixture::new(3).start_from(&[1.0; 3], &start);
    if hard { soft.hard() } else { soft }
}

fn noisy(share: f64, reach: f64, seed: u64) -> OwnedFeatures {
    three_clusters().outliers(share, -reach..reach).generate(600, seed).unwrap().x
}

#[test]
fn trimming_at_least_the_outliers_keeps_the_centers() {
    let shares = [0.01, 0.05, 0.1];
    for (noise, trim) in
        [0.01, 0.02, 0.05, 0.1].into_iter().flat_map(|noise| shares.map(|trim| (noise, trim)))
    {
        for (seed, rule) in
            (0..5).flat_map(|seed| RULES.map(|rule| (seed, rule))).filter(|_| trim >= noise)
        {
            for hard in [false, true] {
                let model = from_truth(hard)
                    .trim(trim)
                    .trimming(rule)
                    .fit(&noisy(noise, 10.0, seed))
                    .unwrap();
                assert!(error(&model) < 0.5, "{noise} {trim} {rule:?} {hard} {seed}");
            }
        }
    }
}

#[test]
fn without_trimming_heavy_noise_moves_the_centers() {
    for (noise, hard) in
        [0.3, 0.4, 0.5].into_iter().flat_map(|noise| [(noise, false), (noise, true)])
    {
        let is_off =
            |&seed: &u64| error(&from_truth(hard).fit(&noisy(noise, 10.0, seed)).unwrap()) > 0.5;
        assert!((0..21).filter(is_off).count() > 10, "{noise} {hard}");
    }
}

#[test]
fn default_starts_find_the_centers_in_near_and_far_noise() {
    for reach in [10.0, 100.0] {
        for mixture in [Mixture::new(3).trim(0.25), Mixture::new(3).trim(0.25).hard()] {
            let found = (0..100)
                .filter(|&seed| error(&mixture.fit(&noisy(0.2, reach, seed)).unwrap()) < 0.5)
                .count();
            println!("{found} of 100, with noise out to {reach}");
            assert!(found >= 98);
        }
    }
}

#[test]
fn each_rule_trims_the_rows_that_it_names() {
    let x = noisy(0.1, 10.0, 3);
    let rows = by_rows(x.to_mat().unwrap().as_ref());
    for rule in RULES {
        let model = from_truth(false).trim(0.15).trimming(rule).fit(&x).unwrap();
        assert_eq!(&model.predict(&x).unwrap(), model.assignments());
        let untrimmed =
            MixtureModel::new(Gaussian::default(), model.shares(), model.components()).unwrap();
        let (labels, mixed) =
            (untrimmed.predict(&x).unwrap().labels().unwrap(), model.log_densities(&x).unwrap());
        let density = |i: usize, j: usize| {
            model.family().log_density(&model.components()[j], &rows[2 * i..][..2])
        };
        let place = |i: usize| match rule {
            Trimming::Weighted => (0, mixed[i]),
            Trimming::BestComponent => (0, density(i, 0).max(density(i, 1)).max(density(i, 2))),
            _ => (labels[i], density(i, labels[i])),
        };
        let places: Vec<_> = (0..600).map(place).collect();
        let is_trimmed = |&i: &usize| {
            let group = || places.iter().filter(|other| other.0 == places[i].0);
            group().filter(|other| other.1 < places[i].1).count()
                < (15 * group().count()).div_ceil(100)
        };
        assert_eq!(model.assignments().trimmed(), Vec::from_iter((0..600).filter(is_trimmed)));
    }
}

#[test]
fn a_cycle_is_reported_and_its_best_iterate_kept() {
    let mixture = Mixture::new(3).hard().trim(0.3).trimming(Trimming::WithinCluster).restarts(1);
    let mut models = (0..300).map(|seed| mixture.fit(&blobs(seed, 100, 2, 2)).unwrap());
    let model = models
        .find(|model| model.report().notes().iter().any(|note| note.contains("cycle")))
        .unwrap();
    assert!(!model.report().converged() && model.report().iterations() < 100);
    assert!(
        model.trace()[1..]
            .iter()
            .all(|step| step.bound_after_e <= model.classification_likelihood())
    );
}

#[test]
fn ellipses_and_flags_undo_the_shrinking() {
    let unit = Clusters::gaussian().cluster(1.0, &[0.0, 0.0], &[[1.0, 0.0], [0.0, 1.0]]);
    let clean = unit.generate(50_000, 1).unwrap().x;
    let mixture = Mixture::new(1).trim(0.1).restarts(1);
    let model = mixture.fit(&clean).unwrap();
    // Inside the circle that holds 90%, the variance is 1 − ln(10)/9.
    assert_all_close(&model.components()[0].variances(), &[1.0 - 10.0_f64.ln() / 9.0; 2], 0.02);
    // With real outliers to trim, the tails stay whole, and there is nothing to undo.
    let noisy =
        mixture.fit(&unit.outliers(0.1, 50.0..60.0).generate(50_000, 2).unwrap().x).unwrap();
    for model in [model, noisy] {
        assert_all_close(
            &by_rows(model.corrected_covariance(0).unwrap().as_ref()),
            &[1.0, 0.0, 0.0, 1.0],
            0.03,
        );
        assert_all_close(&model.ellipse(0, [0, 1], 0.95).unwrap().semi_axes, &[2.4477; 2], 0.02);
        let flagged = model.outliers(&clean, 0.95).unwrap().iter().filter(|&&flag| flag).count();
        assert_close(flagged as f64 / 50_000.0, 0.05, 0.005);
    }
}

#[test]
fn an_ellipse_follows_its_covariance() {
    let tilted = GaussianParameters::new(&[1.0, 2.0], &[[2.5, 1.5], [1.5, 2.5]]).unwrap();
    let model = MixtureModel::new(Gaussian::default(), &[1.0], &[tilted]).unwrap();
    let ellipse = model.ellipse(0, [0, 1], 1.0 - (-0.5_f64).exp()).unwrap();
    assert_all_close(
        &[ellipse.semi_axes[0], ellipse.semi_axes[1], ellipse.angle.to_degrees()],
        &[2.0, 1.0, 45.0],
        1e-12,
    );
    assert_all_close(
        &ellipse.outline(8).next().unwrap(),
        &[1.0 + 2.0_f64.sqrt(), 2.0 + 2.0_f64.sqrt()],
        1e-12,
    );
}
