//! k-medoids against every swap, and against R.

use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_data::samples::{breast_cancer, wine};
use statlearn_data::{Gower, TableReader};
use statlearn_tests::{assert_close, numbers, shapes_and_parts};

use crate::{METRICS, assert_refused, blobs};

fn total_deviation(d: &Mat<f64>, medoids: &[usize], weights: &[f64]) -> f64 {
    let nearest = |row: usize| medoids.iter().map(|&it| d[(row, it)]).fold(f64::INFINITY, f64::min);
    weights.iter().enumerate().map(|(row, weight)| weight * nearest(row)).sum()
}

#[test]
fn no_swap_lowers_the_total_deviation() -> Result<()> {
    // The last shape has its distances stored.
    for (n, p, k) in [(40, 3, 1), (300, 3, 7), (280, 30, 4)] {
        let x = blobs(2, n, p, 5);
        let weights: Vec<f64> = (0..n).map(|row| (row % 4) as f64).collect();
        for metric in METRICS {
            let d = Distances::new(&x, metric)?.to_square()?;
            let estimator = KMedoids::new(k).metric(metric).restarts(1);
            let model = estimator.fit_with(Data::unlabeled(&x).weights(&weights))?;
            let least = total_deviation(&d, model.medoid_rows(), &weights);
            assert_close(model.total_deviation(), least, 1e-12);
            assert_eq!(&model.predict(&x)?, model.assignments());
            for (row, cluster) in model.assignments().labels()?.into_iter().enumerate() {
                let own = d[(row, model.medoid_rows()[cluster])];
                assert!(model.medoid_rows().iter().all(|&other| own <= d[(row, other)]));
            }
            for (place, candidate) in (0..k).flat_map(|place| (0..n).map(move |row| (place, row))) {
                let mut swapped = model.medoid_rows().to_vec();
                swapped[place] = candidate;
                let is_better = total_deviation(&d, &swapped, &weights) < least * (1.0 - 1e-11);
                assert!(!is_better || weights[candidate] == 0.0);
            }
        }
    }
    Ok(())
}

#[test]
fn the_medoids_are_those_of_pam_or_better() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let hitters = TableReader::new().parse(include_str!("../../reference/islr/Hitters.csv"))?;
    let gower = Gower::new().distances(&hitters.select_rows(&Vec::from_iter(0..120))?)?;
    for (name, model) in [
        ("wine", KMedoids::new(3).fit(&wine().x)?),
        ("cancer", KMedoids::new(6).metric(Metric::Manhattan).fit(&breast_cancer().x)?),
        ("hitters", KMedoids::new(4).fit_distances(&gower)?),
    ] {
        let mean = model.total_deviation() / model.assignments().len() as f64;
        let expected = numbers(&r["pam"][name]["mean"])[0];
        if model.medoid_rows().iter().map(|&row| row as f64).eq(numbers(&r["pam"][name]["rows"])) {
            assert_close(mean, expected, 1e-12);
        } else {
            assert!(mean < expected, "{name}: {mean} against {expected}");
        }
    }
    Ok(())
}

#[test]
fn samples_come_near_the_full_search_and_say_so() -> Result<()> {
    let x = blobs(4, 2500, 2, 5);
    let full = KMedoids::new(5).fit(&x)?;
    let sampled = KMedoids::new(5).sample_size(400).fit(&x)?;
    assert!(sampled.total_deviation() < 1.02 * full.total_deviation());
    assert_close(sampled.total_deviation(), sampled.distances(&x)?.iter().sum(), 1e-12);
    assert!(
        sampled.to_string().contains("5 samples of 400 rows") && full.report().notes().is_empty()
    );
    Ok(())
}

#[test]
fn too_few_distinct_rows_are_refused() {
    let outcome = KMedoids::new(3).fit(&[[1.0], [2.0], [1.0], [2.0]]);
    assert_refused(outcome, ErrorKind::Degenerate, "only 2");
}
