//! Each route is forced, whatever the thresholds say, and compared with the plain one.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::simd::Level;
use statlearn_core::faer::Mat;
use statlearn_core::{Metric, Monitor};
use statlearn_linalg_utils::Distances;

use super::routes::{DistancesRoute, PointsRoute};
use crate::hierarchy::dendrogram::Dendrogram;
use crate::hierarchy::link::Link;
use crate::hierarchy::linkage::Linkage::{self, *};
use crate::testing::{assert_close, uniform};

const BOTH_SUMS: [Metric; 2] = [Metric::Euclidean, Metric::Manhattan];

/// Points without ties, but for a few copies, in groups that lie far apart. There are enough for the
/// threads to share a single merge.
fn points(p: usize) -> Mat<f64> {
    let values = uniform(p as u64, 800, p);
    Mat::from_fn(810, p, |i, j| values[(i % 800, j)] + [0.0, 0.0, 3.0, 1e3][i % 4])
}

/// Requires that a route gives the plain route's tree, at every SIMD level.
#[track_caller]
fn assert_plain(
    linkages: &[Linkage],
    metrics: &[Metric],
    p: usize,
    route: impl Fn(Linkage, MetricPoints, &Distances) -> Vec<Link> + Sync,
) {
    let x = points(p);
    let cophenetic = |links: &[Link]| Dendrogram::from_links(links).unwrap().cophenetic().unwrap();
    for &metric in metrics {
        let distances = Distances::new(&x, metric).unwrap();
        for &linkage in linkages {
            let plain =
                if linkage == Single { DistancesRoute::Prim } else { DistancesRoute::StoredMatrix };
            let expected = cophenetic(&plain.link(linkage, &distances).unwrap());
            for level in Level::available() {
                let points = MetricPoints::new((&x).into(), metric).unwrap();
                let found = cophenetic(&level.run(|| route(linkage, points, &distances)));
                assert_close(found.condensed(), expected.condensed(), 1e-9);
            }
        }
    }
}

fn of_points(route: PointsRoute) -> impl Fn(Linkage, MetricPoints, &Distances) -> Vec<Link> + Sync {
    move |linkage, points, _| route.link(linkage, points, Monitor::default()).unwrap()
}

fn of_distances(
    route: DistancesRoute,
) -> impl Fn(Linkage, MetricPoints, &Distances) -> Vec<Link> + Sync {
    move |linkage, _, distances| route.link(linkage, distances).unwrap()
}

#[test]
fn boruvka_with_each_search_gives_the_tree_of_prim() {
    for p in [2, 3, 5] {
        assert_plain(&[Single], &BOTH_SUMS, p, of_points(PointsRoute::KdTree));
    }
    assert_plain(&[Single], &BOTH_SUMS, 7, of_points(PointsRoute::AllPairs));
    assert_plain(&[Single], &BOTH_SUMS, 2, of_distances(DistancesRoute::Boruvka));
}

#[test]
fn rounds_on_centers_give_the_tree_of_the_stored_matrix() {
    assert_plain(
        &[Ward, Centroid, Median],
        &[Metric::Euclidean],
        4,
        of_points(PointsRoute::Centroids),
    );
}

#[test]
fn rounds_on_the_condensed_matrix_give_the_tree_of_the_stored_matrix() {
    let linkages = [Complete, Average, Weighted, Ward, Centroid, Median];
    assert_plain(&linkages, &[Metric::Euclidean], 4, of_distances(DistancesRoute::Condensed));
    assert_plain(&linkages[..3], &BOTH_SUMS, 4, of_points(PointsRoute::Condensed));
}

#[test]
fn early_merges_give_the_tree_of_the_stored_matrix() {
    assert_plain(
        &[Complete, Average, Weighted],
        &BOTH_SUMS,
        3,
        of_points(PointsRoute::EarlyMerges),
    );
}
