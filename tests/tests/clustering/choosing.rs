use statlearn_clustering::*;
use statlearn_data::generate::{Clusters, Expression};
use statlearn_decomposition::Pca;
use statlearn_evaluation::SilhouetteSweep;
use statlearn_tests::assert_close;

use crate::assert_refused;

#[test]
fn every_criterion_finds_three_populations_of_cells() {
    let cells = Expression::new(3, 1000).markers(50, 13.0).generate(500, 1).unwrap().x;
    let pca = Pca::new(3).fit(&cells).unwrap();
    assert_close(pca.variance_ratios().iter().sum(), 0.85, 0.01);
    let scores = pca.transform(&cells).unwrap();
    let (data, kmeans) = (Data::unlabeled(&scores), KMeans::new(1));
    assert_eq!(kmeans.inertia_curve(data, 1..=8).unwrap().elbow(), Some(3));
    assert_eq!(SilhouetteSweep::new(2..=8).fit(data, KMeans::new).unwrap().best_k(), 3);
    assert_eq!(kmeans.gap_statistic(data, 1..=8, 20).unwrap().best_k(), 3);
    let sweep = Mixture::new(1).restarts(2).bic_sweep(data, 1..=5, &Covariance::ALL).unwrap();
    assert_eq!((sweep.best_k(), sweep.entries().len()), (3, 20));
    assert_eq!(sweep.to_string().matches("best").count(), 1);
}

#[test]
fn the_gap_statistic_finds_no_clusters_in_one_long_cloud() {
    let x = Clusters::gaussian()
        .cluster(1.0, &[0.0, 0.0], &[[1.0, 0.99], [0.99, 1.0]])
        .generate(300, 1)
        .unwrap()
        .x;
    assert_eq!(KMeans::new(1).gap_statistic(Data::unlabeled(&x), 1..=5, 20).unwrap().best_k(), 1);
    assert_refused(
        KMeans::new(1).inertia_curve(Data::unlabeled(&x), 1..),
        ErrorKind::InvalidSetting,
        "ks",
    );
}
