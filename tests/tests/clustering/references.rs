//! Real data against scikit-learn, SciPy and R.

use serde_json::Value;
use statlearn_clustering::*;
use statlearn_data::samples::{breast_cancer, iris, old_faithful, wine};
use statlearn_evaluation::compare_clusterings;
use statlearn_tests::{assert_all_close, assert_close, numbers};

use crate::by_rows;

const STARTS: [usize; 3] = [0, 60, 120];

fn python() -> Value {
    serde_json::from_str(include_str!("../../reference/clustering.json")).unwrap()
}

fn r() -> Value {
    serde_json::from_str(include_str!("../../reference/clustering_r.json")).unwrap()
}

fn whole(value: &Value) -> Vec<usize> {
    numbers(value).iter().map(|&number| number as usize).collect()
}

#[test]
fn weighted_kmeans_matches_scikit_learn() {
    let (x, expected) = (wine().x, &python()["kmeans"]);
    let weights: Vec<f64> = (0..x.n_rows()).map(|row| (1 + row % 3) as f64).collect();
    let kmeans = KMeans::new(3).start_from(&x.view().select(&STARTS).unwrap()).tolerance(0.0);
    let model = kmeans.fit_with(Data::unlabeled(&x).weights(&weights)).unwrap();
    assert_all_close(&by_rows(model.centers()), &numbers(&expected["centers"]), 1e-12);
    assert_close(model.inertia(), numbers(&expected["inertia"])[0], 1e-12);
}

#[test]
fn gaussian_mixtures_match_scikit_learn_from_the_same_start() {
    let x = iris().x;
    let rows = by_rows(x.to_mat().unwrap().as_ref());
    let start =
        STARTS.map(|row| GaussianParameters::spherical(&rows[4 * row..][..4], 1.0).unwrap());
    let some = x.view().select(&Vec::from_iter((0..150).step_by(15))).unwrap();
    for (covariance, name) in Covariance::ALL.into_iter().zip(["full", "tied", "diag", "spherical"])
    {
        let mixture = Mixture::of(Gaussian::new(covariance).regularization(1e-6), 3);
        let model =
            mixture.start_from(&[1.0; 3], &start).max_iterations(8).tolerance(0.0).fit(&x).unwrap();
        let check = |key: &str, actual: &[f64]| {
            assert_all_close(actual, &numbers(&python()["mixtures"][name][key]), 1e-9)
        };
        let components = || model.components().iter();
        check("shares", model.shares());
        check("means", &Vec::from_iter(components().flat_map(|c| c.mean().to_vec())));
        check(
            "covariances",
            &Vec::from_iter(components().flat_map(|c| by_rows(c.covariance().unwrap().as_ref()))),
        );
        check("criteria", &[model.aic(), model.bic()]);
        check("log_densities", &model.log_densities(&some).unwrap());
        check("probabilities", &by_rows(model.probabilities(&some).unwrap().transpose()));
    }
}

#[test]
fn old_faithful_matches_mclust() {
    for (covariance, name) in Covariance::ALL.into_iter().zip(["VVV", "EEE", "VVI", "VII"]) {
        let (mixture, expected) =
            (Mixture::of(Gaussian::new(covariance), 2), numbers(&r()["mixtures"][name]));
        let model = mixture.fit(&old_faithful().x).unwrap();
        assert_close(model.log_likelihood(), expected[0], 1e-6);
        let model = mixture.tolerance(1e-12).fit(&old_faithful().x).unwrap();
        assert_all_close(&[model.log_likelihood(), model.bic(), model.icl()], &expected, 1e-6);
    }
}

#[test]
fn trees_match_scipy() {
    let x = breast_cancer().x.view().select(&Vec::from_iter(0..40)).unwrap();
    for (name, linkage, metric) in [
        ("single euclidean", Linkage::Single, Metric::Euclidean),
        ("complete euclidean", Linkage::Complete, Metric::Euclidean),
        ("average euclidean", Linkage::Average, Metric::Euclidean),
        ("weighted euclidean", Linkage::Weighted, Metric::Euclidean),
        ("ward euclidean", Linkage::Ward, Metric::Euclidean),
        ("centroid euclidean", Linkage::Centroid, Metric::Euclidean),
        ("median euclidean", Linkage::Median, Metric::Euclidean),
        ("average cosine", Linkage::Average, Metric::Cosine),
        ("single correlation", Linkage::Single, Metric::Correlation),
        ("complete cityblock", Linkage::Complete, Metric::Manhattan),
    ] {
        let (expected, distances) = (&python()["trees"][name], Distances::new(&x, metric).unwrap());
        let method = Agglomerative::new(linkage).metric(metric);
        for tree in [method.fit(&x).unwrap(), method.fit_distances(&distances).unwrap()] {
            let rows = tree
                .merges()
                .iter()
                .flat_map(|m| [m.left as f64, m.right as f64, m.height, m.size as f64]);
            assert_all_close(&Vec::from_iter(rows), &numbers(&expected["merges"]), 1e-12);
            assert_eq!(tree.leaf_order(), whole(&expected["order"]));
            assert_close(
                tree.cophenetic_correlation(&distances).unwrap(),
                numbers(&expected["correlation"])[0],
                1e-10,
            );
            let cut = tree.cut_at_height(numbers(&expected["height"])[0]).unwrap();
            assert!(
                compare_clusterings(&cut, &whole(&expected["clusters"])).unwrap().is_identical()
            );
        }
    }
}

#[test]
fn trees_match_hclust_and_diana() {
    let x = wine().x;
    let fit = |linkage| Agglomerative::new(linkage).fit(&x);
    for (name, tree) in [
        ("single", fit(Linkage::Single)),
        ("complete", fit(Linkage::Complete)),
        ("average", fit(Linkage::Average)),
        ("mcquitty", fit(Linkage::Weighted)),
        ("ward.D2", fit(Linkage::Ward)),
        ("diana", Divisive::new().fit(&x)),
    ] {
        let (tree, expected) = (tree.unwrap(), &r()["trees"][name]);
        assert_all_close(&tree.heights(), &numbers(&expected["heights"]), 1e-12);
        assert_eq!(tree.cut(7).unwrap().labels().unwrap(), whole(&expected["clusters"]), "{name}");
    }
}
