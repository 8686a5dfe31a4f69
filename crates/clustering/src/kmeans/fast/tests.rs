//! Each route is forced, whatever the thresholds say, and compared with the plain one.

use statlearn_compute::distance::Panels;
use statlearn_compute::simd::{Level, SCALAR};
use statlearn_core::faer::Mat;
use statlearn_core::{Axis, Compressed, Features, Monitor};

use super::sketch::SketchedRows;
use super::*;
use crate::kmeans::centers::Centers;
use crate::kmeans::cluster_sums::Geometry;
use crate::kmeans::points::{Points, Row, UNLABELED};
use crate::testing::{assert_close, uniform};

const N_ROWS: usize = 1100;
const K: usize = 70;

/// Whole numbers, so that many distances tie, with a far group that 16 bits cannot resolve.
fn rows() -> Mat<f64> {
    let values = uniform(1, N_ROWS, 9);
    let offset = |row: usize| if row.is_multiple_of(9) { 1e5 } else { 0.0 };
    Mat::from_fn(N_ROWS, 9, |i, j| (4.0 * values[(i, j)]).floor() + offset(i))
}

fn first_rows(x: &Mat<f64>, k: usize) -> Centers {
    Centers::from_features(x.subrows(0, k).into()).unwrap()
}

/// Calls `check` with the rows and each fast route, at every SIMD level.
fn for_each_route(check: impl Fn(&Points<'_>, &Route) + Sync) {
    let x = rows();
    let sparse = Compressed::new(&x, Axis::Rows).unwrap();
    let dense = Features::from(&x);
    let sketch = || Route::Sketch(SketchedRows::new(dense).unwrap().unwrap());
    for level in Level::available() {
        level.run(|| {
            let points = Points::new(dense, None).unwrap();
            check(&points, &Route::Panels(Panels::plain(dense).unwrap()));
            check(&points, &sketch());
            check(&points, &sketch().into_yinyang());
            check(&Points::new((&sparse).into(), None).unwrap(), &Route::Expansion);
        });
    }
}

#[test]
fn every_route_gives_the_labels_and_moves_of_the_direct_one() {
    for_each_route(|points, route| {
        let mut centers = first_rows(&rows(), K);
        let mut fast = NearestCenters::new(points, route);
        let mut plain = NearestCenters::new(points, &Route::Direct);
        let mut labels = vec![UNLABELED; N_ROWS];
        let mut expected = labels.clone();
        for _ in 0..6 {
            let relabel = |nearest: &mut NearestCenters<'_>, labels: &mut [u32]| {
                let moves = nearest.relabel(&centers, labels, Monitor::default()).unwrap();
                let mut moves: Vec<_> = moves.iter().map(|it| (it.row, it.from)).collect();
                moves.sort_unstable();
                moves
            };
            assert_eq!(relabel(&mut fast, &mut labels), relabel(&mut plain, &mut expected));
            assert_eq!(labels, expected);
            sum_rows(points, &centers, &labels).move_centers(&mut centers, Geometry::Flat);
        }
    });
}

#[test]
fn every_route_gives_the_potentials_of_the_direct_one() {
    for_each_route(|points, route| {
        let trials = first_rows(&rows(), 3);
        let potentials = |route: &Route| {
            let mut distances = SeedDistances::new(points, route, 3).unwrap();
            distances.potentials_with(&trials).for_each(drop);
            distances.accept(0);
            distances.potentials_with(&trials).collect::<Vec<f64>>()
        };
        // A sketch promises its distances to 5%.
        let tolerance = if matches!(route, Route::Sketch(_)) { 0.05 } else { 1e-9 };
        assert_close(&potentials(route), &potentials(&Route::Direct), tolerance);
    });
}

#[test]
fn draws_follow_the_weighted_squared_distances() {
    // From the center 0, w·D² is 0, 4, 0 and 16.
    let x = Features::column(&[0.0, 1.0, 2.0, 4.0]);
    let points = Points::new(x, Some(&[1.0, 4.0, 0.0, 1.0])).unwrap();
    let mut distances = SeedDistances::new(&points, &Route::Direct, 1).unwrap();
    assert_eq!([0.1, 0.8, 0.9].map(|uniform| distances.draw_by_weight(uniform)), [0, 1, 3]);
    assert!(distances.potentials_with(&Centers::zeros(1, 1).unwrap()).eq([20.0]));
    distances.accept(0);
    let draws = [0.0, 0.19, 0.21].map(|uniform| distances.draw_by_squared_distance(uniform));
    assert_eq!(draws, [1, 1, 3]);
    distances.ignore_farthest(0.1);
    assert_eq!(distances.draw_by_squared_distance(0.99), 1);
}

#[test]
fn predictions_are_those_of_exact_distances() {
    let x = rows();
    let sparse = Compressed::new(&x, Axis::Rows).unwrap();
    let centers = first_rows(&x, K);
    for features in [Features::from(&x), (&sparse).into()] {
        let points = Points::new(features, None).unwrap();
        let predictor = Predictor::default();
        let labels = predictor.nearest(&points, &centers).unwrap();
        let distances = predictor.all_distances::<f64>(&points, &centers).unwrap();
        for i in 0..N_ROWS {
            let values: Vec<f64> = x.row(i).iter().copied().collect();
            let row = Row::Dense(&values);
            assert_eq!(labels[i], row.nearest(SCALAR, &centers, 0..K));
            for j in 0..K {
                let expected = row.squared_distance(SCALAR, &centers, j).sqrt();
                assert_close(&[distances.get(i, j).unwrap()], &[expected], 1e-12);
            }
        }
    }
}

#[test]
fn updated_sums_equal_recounted_ones() {
    let x = uniform(2, 200, 5);
    let centers = first_rows(&x, 3);
    let mut weights = vec![2.0; 200];
    let mut labels: Vec<u32> = (0..200).map(|row| row % 3).collect();
    let mut running = RunningSums::default();
    let points = Points::new((&x).into(), Some(&weights)).unwrap();
    let mut updated = running.recount(&points, &centers, &labels);

    labels[4] = 0;
    running.move_rows(&mut updated, &points, &centers, &labels, &[Move { row: 4, from: 1 }]);
    let reweighting = Reweighting { row: 8, change: -1.5 };
    running.reweigh_rows(&mut updated, &points, &centers, &labels, &[reweighting]);
    weights[8] = 0.5;

    let points = Points::new((&x).into(), Some(&weights)).unwrap();
    let mut recounted = sum_rows(&points, &centers, &labels);
    assert_eq!(updated.weights, recounted.weights);
    assert_close(&[updated.inertia], &[recounted.inertia], 1e-14);
    for cluster in 0..3 {
        assert_close(updated.deviations_mut(cluster), recounted.deviations_mut(cluster), 1e-13);
    }
    assert!(!running.has_lost_digits(&updated));
    updated.weights[1] = 1e-9;
    assert!(running.has_lost_digits(&updated));
}
