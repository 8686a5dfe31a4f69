//! What models and errors print.

use statlearn_clustering::*;

use crate::{assert_refused, blobs};

#[test]
fn each_model_describes_itself_in_a_line() {
    let x = [[0.0, 0.0], [0.0, 2.0], [9.0, 0.0], [9.0, 2.0]];
    let kmeans = KMeans::new(2).start_from(&[[0.0, 0.0], [9.0, 0.0]]).fit(&x).unwrap().to_string();
    assert!(
        kmeans.starts_with("k-means with 2 clusters in 2 features: inertia 4.0000e0; converged")
    );

    let tree = Agglomerative::new(Linkage::Single).fit(&x).unwrap();
    assert_eq!(tree.to_string(), "dendrogram of 4 leaves, joined at height 9.0000e0");

    // Eight fair coins have the log-likelihood −8·ln 2, and BIC adds 2·ln 4 to twice its size.
    let bits = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let mixture = Mixture::of(Bernoulli, 1).fit(&bits).unwrap();
    assert!(mixture.to_string().contains("log-likelihood -5.55, BIC 13.86; converged"));
    assert_eq!((mixture.n_clusters(), mixture.n_features()), (1, 2));
}

#[test]
fn a_curve_prints_a_line_for_each_k_and_marks_its_choice() {
    // Three clusters of three, each with a sum of squares of 2.
    let x = [0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 40.0, 41.0, 42.0].map(|value| [value]);
    let gap = KMeans::new(1).gap_statistic(Data::unlabeled(&x), 2..=4, 20).unwrap();
    assert_eq!(gap.curve().to_string().lines().nth(2), Some("   3      6.0000e0  elbow"));
    let marks: Vec<bool> = gap.to_string().lines().map(|line| line.ends_with("best")).collect();
    assert_eq!(marks, [false, false, true, false]);
}

#[test]
fn debug_output_does_not_grow_with_the_data() {
    let x = blobs(1, 600, 200, 3);
    let mixture = Mixture::of(Gaussian::new(Covariance::Tied), 3).restarts(1).fit(&x).unwrap();
    let mut stream = KMeans::new(30).start_from(x.subrows(0, 30)).stream();
    stream.update(&x).unwrap();
    let texts = [
        format!("{mixture:?}"),
        format!("{:?}", mixture.components()[0]),
        format!("{:?}", Mixture::new(3).start_from(mixture.shares(), mixture.components())),
        format!("{:?}", stream.model().unwrap()),
        format!("{stream:?}"),
        format!("{:?}", Agglomerative::new(Linkage::Ward).fit(&x).unwrap()),
    ];
    for text in texts {
        assert!(text.len() < 3000, "{text}");
    }
}

#[test]
fn a_value_that_is_no_bit_is_printed_briefly() {
    let fit = |value| Mixture::of(Bernoulli, 1).fit(&[[0.0, 1.0], [1.0, value]]);
    assert_refused(fit(1e300), ErrorKind::InvalidData, "x is 1e300 at row 1, column 1");
    assert_refused(fit(-2e-200), ErrorKind::InvalidData, "x is -2e-200 at");
}

#[test]
fn a_config_file_gives_what_the_builders_give() {
    let json = r#"{"k": 3, "covariance": "tied", "hard": true, "trimming": "within_cluster"}"#;
    let built = Mixture::of(Gaussian::new(Covariance::Tied), 3).hard();
    let read: Mixture = serde_json::from_str(json).unwrap();
    assert_eq!(format!("{read:?}"), format!("{:?}", built.trimming(Trimming::WithinCluster)));

    let built = Agglomerative::new(Linkage::Average).metric(Metric::Cosine);
    let read: Agglomerative =
        serde_json::from_str(r#"{"linkage": "average", "metric": "cosine"}"#).unwrap();
    assert_eq!(format!("{read:?}"), format!("{built:?}"));
}
