use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_compute::simd::Level;
use statlearn_core::{Axis, Compressed, saved};
use statlearn_tests::{assert_all_close, assert_close};

use crate::{CENTERS, assert_refused, blobs, by_rows, squared_distance, three_clusters};

fn nearest(row: &[f64], centers: &[f64]) -> (usize, f64) {
    let distances = centers.chunks(row.len()).map(|center| squared_distance(row, center));
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

/// Labels and inertia must be those of the returned centers.
#[track_caller]
fn assert_consistent(model: &KMeansModel, x: Features<'_>) {
    let (rows, centers) = (by_rows(x.to_mat().unwrap().as_ref()), by_rows(model.centers()));
    let (labels, distances): (Vec<_>, Vec<_>) =
        rows.chunks(x.n_columns()).map(|row| nearest(row, &centers)).unzip();
    assert_eq!(model.assignments().labels().unwrap(), labels);
    assert_eq!(&model.predict(x).unwrap(), model.assignments());
    assert_close(model.inertia(), distances.iter().sum(), 1e-10);
    assert!(!model.assignments().sizes().contains(&0));
}

fn plain_lloyd(rows: &[f64], p: usize, mut centers: Vec<f64>, iterations: usize) -> Vec<f64> {
    for _ in 0..iterations {
        let (mut sums, mut counts) = (vec![0.0; centers.len()], vec![0.0; centers.len() / p]);
        for row in rows.chunks(p) {
            let cluster = nearest(row, &centers).0;
            sums[cluster * p..].iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
            counts[cluster] += 1.0;
        }
        centers = sums.iter().enumerate().map(|(at, sum)| sum / counts[at / p]).collect();
    }
    centers
}

#[test]
fn points_go_to_their_nearest_centers() {
    let model = KMeansModel::from_centers(&[[1.2, -0.5, 0.3], [3.5, 1.1, -0.8], [-0.9, -2.0, 1.5]])
        .unwrap();
    let x = [[1.0, -0.6, 0.2], [3.2, 1.4, -0.6], [-1.0, -1.8, 1.3]];
    assert_eq!(model.predict(&x).unwrap().labels().unwrap(), [0, 1, 2]);
    assert_all_close(&model.squared_distances(&x).unwrap(), &[0.06, 0.22, 0.09], 1e-12);
    assert_close(model.transform(&x).unwrap().get(0, 1).unwrap(), 10.14_f64.sqrt(), 1e-12);
}

#[test]
fn filters_and_bounds_change_no_iteration() {
    for (seed, (n, p, k)) in (0..).zip([
        (700, 1, 4),
        (1500, 7, 13),
        (1300, 65, 150),
        (2500, 2, 600),
        (130, 301, 40),
        (50, 3, 3),
        (7000, 1, 4),
        (33, 11, 7),
    ]) {
        let mut x = blobs(seed, n, p, k);
        // A far group, whose inner distances 16 bits cannot resolve.
        (0..n).step_by(9).for_each(|row| x[(row, 0)] += (seed % 2) as f64 * 1e5);
        let rows = by_rows(x.as_ref());
        let expected = plain_lloyd(&rows, p, rows[..k * p].to_vec(), 8);
        let kmeans = KMeans::new(k).start_from(x.subrows(0, k)).max_iterations(8).tolerance(0.0);
        let sparse = Compressed::new(&x, Axis::Columns).unwrap();
        for level in Level::available() {
            for x in [Features::from(&x), Features::row_major(&rows, p).unwrap(), (&sparse).into()]
            {
                let model = level.run(|| kmeans.fit(x)).unwrap();
                assert_all_close(&by_rows(model.centers()), &expected, 1e-9);
                assert_consistent(&model, x);
            }
        }
    }
}

#[test]
fn ties_go_to_the_first_center() {
    let x = Mat::from_fn(900, 2, |i, j| if j == 0 { i % 30 } else { i / 30 } as f64);
    let centers = [[4.0, 4.0], [20.0, 4.0], [4.0, 20.0], [20.0, 20.0]];
    let labels =
        KMeansModel::from_centers(&centers).unwrap().predict(&x).unwrap().labels().unwrap();
    assert!((0..900).all(|i| labels[i] == usize::from(i % 30 > 12) + 2 * usize::from(i / 30 > 12)));
}

#[test]
fn ties_go_to_the_first_center_while_fitting() {
    // The middle rows are as far from one center as from the other, and have no weight to move either.
    for n in [30, 30_000] {
        let x = Mat::from_fn(n, 6, |i, _| (i % 3) as f64);
        let weights: Vec<f64> = (0..n).map(|row| f64::from(row % 3 != 1)).collect();
        let kmeans = KMeans::new(2).start_from(&[[2.0; 6], [0.0; 6]]);
        let model = kmeans.fit_with(Data::unlabeled(&x).weights(&weights)).unwrap();
        assert!(
            model
                .assignments()
                .iter()
                .enumerate()
                .all(|(row, cluster)| cluster == Some(usize::from(row % 3 == 0)))
        );
    }
}

#[test]
fn sparse_rows_near_their_centers_keep_their_distances() {
    let x =
        Mat::from_fn(
            200,
            40,
            |i, j| if j % 8 == i % 8 { 1e6 + 1e-3 * (i * j % 7) as f64 } else { 0.0 },
        );
    let sparse = Compressed::new(&x, Axis::Rows).unwrap();
    let model = KMeans::new(35).fit(&sparse).unwrap();
    let (distances, centers) = (model.transform(&sparse).unwrap(), by_rows(model.centers()));
    for (i, row) in by_rows(x.as_ref()).chunks(40).enumerate() {
        for (j, center) in centers.chunks(40).enumerate() {
            assert_close(distances.get(i, j).unwrap(), squared_distance(row, center).sqrt(), 1e-12);
        }
    }
}

#[test]
fn too_few_distinct_points_are_an_error() {
    let x = Features::column(&[1.0, 1.0, 1.0, 8.0, 8.0]);
    for k in [3, 6, usize::MAX] {
        assert_refused(KMeans::new(k).fit(x), ErrorKind::Degenerate, "only 2 are distinct");
    }
}

#[test]
fn labels_belong_to_the_final_centers() {
    let x = Features::column(&[0.0, 0.0, 10.0, 10.0, 11.0]);
    for limit in [1, 2, 100] {
        let model = KMeans::new(3)
            .start_from(&[[0.0], [0.0], [100.0]])
            .max_iterations(limit)
            .fit(x)
            .unwrap();
        assert_consistent(&model, x);
        assert!(model.report().notes()[0].contains("empty"));
    }
}

#[test]
fn the_best_restart_is_returned_whole() {
    let x = Features::column(&[0.0, 1.0, 2.0, 10.0, 11.0, 12.0, 20.0, 21.0, 22.0, 40.0]);
    for seed in 0..10 {
        let model = KMeans::new(3).restarts(10).seed(seed).fit(x).unwrap();
        assert_consistent(&model, x);
        assert_close(model.inertia(), 156.0, 1e-12);
    }
}

#[test]
fn large_single_precision_values_keep_their_distance() {
    let x = [[20_000.0_f32], [20_001.0]];
    assert_eq!(KMeans::new(1).fit(&x).unwrap().inertia(), 0.5);
    let distances = KMeans::new(2).start_from(&x).fit(&x).unwrap().transform(&x).unwrap();
    assert_eq!(distances.get(0, 1), Some(1.0));
    let family = Gaussian::default().regularization(0.0);
    assert_close(
        Mixture::of(family, 1).fit(&x).unwrap().components()[0].variances()[0],
        0.25,
        1e-14,
    );
    assert_eq!(Agglomerative::new(Linkage::Ward).fit(&x).unwrap().heights(), [1.0]);
}

#[test]
fn a_distant_outlier_leaves_no_error_in_the_sums() {
    let mut x = blobs(3, 400, 2, 3);
    x[(399, 0)] = 1e15;
    let model = KMeans::new(4).start_from(x.subrows(0, 4)).tolerance(0.0).fit(&x).unwrap();
    assert_consistent(&model, (&x).into());
    let centers = by_rows(model.centers());
    assert_all_close(&centers, &plain_lloyd(&by_rows(x.as_ref()), 2, centers.clone(), 1), 1e-12);
}

#[test]
fn trimmed_kmeans_ignores_distant_noise() {
    for seed in 0..10 {
        let data = three_clusters().outliers(0.2, -100.0..100.0).generate(600, seed).unwrap();
        let model = KMeans::new(3).trim(0.25).fit(&data.x).unwrap();
        assert!(CENTERS.iter().all(|center| nearest(center, &by_rows(model.centers())).1 < 0.25));
        assert_eq!(model.assignments().trimmed().len(), 150);
        let loaded: KMeansModel = saved::from_json(&saved::to_json(&model).unwrap()).unwrap();
        assert_eq!(&loaded.predict(&data.x).unwrap(), model.assignments());
        let distances = model.squared_distances(&data.x).unwrap();
        let kept =
            model.assignments().iter().zip(distances).filter_map(|(cluster, d)| cluster.map(|_| d));
        assert_close(model.inertia(), kept.sum(), 1e-10);
    }
}

#[test]
fn starts_avoid_an_outlier_that_only_rounding_up_trims() {
    let x = Features::column(&[0.0, 1.0, 2.0, 10.0, 11.0, 12.0, 500.0]);
    for seed in 0..10 {
        assert_eq!(
            KMeans::new(2).trim(0.1).seed(seed).fit(x).unwrap().assignments().trimmed(),
            [6]
        );
    }
}

#[test]
fn weights_are_copies_even_under_trimming() {
    let x = blobs(5, 200, 3, 4);
    let weights: Vec<f64> = (0..200).map(|row| f64::from(row % 4)).collect();
    let rows: Vec<usize> = (0..200).flat_map(|row| vec![row; row % 4]).collect();
    let copies = Features::from(&x).select(&rows).unwrap();
    for trim in [0.0, 0.13] {
        let kmeans = KMeans::new(4).trim(trim).restarts(1);
        let weighted = kmeans.fit_with(Data::unlabeled(&x).weights(&weights)).unwrap();
        assert_all_close(
            &by_rows(weighted.centers()),
            &by_rows(kmeans.fit(&copies).unwrap().centers()),
            1e-12,
        );
    }
}

#[test]
fn a_stream_comes_close_to_the_full_fit() {
    let x = three_clusters().generate(6000, 1).unwrap().x.to_mat().unwrap();
    let mut stream = KMeans::new(3).stream();
    assert_refused(stream.model(), ErrorKind::Shape, "no rows");
    (0..60).for_each(|batch| stream.update(x.subrows(100 * batch, 100)).unwrap());
    assert_refused(stream.update(&[[f64::NAN, 0.0]]), ErrorKind::InvalidData, "row 0");
    let inertia: f64 = stream.model().unwrap().squared_distances(&x).unwrap().iter().sum();
    assert_close(inertia, KMeans::new(3).fit(&x).unwrap().inertia(), 1e-5);
}

#[test]
fn values_near_the_float_limits_are_refused() {
    for scale in [1e-200, 1e200] {
        let x = [0.0, 1.0, 5.0, 6.0].map(|value| [value * scale]);
        assert_refused(KMeans::new(2).fit(&x), ErrorKind::Numerical, "rescale");
        assert_refused(Mixture::new(2).fit(&x), ErrorKind::Numerical, "rescale");
    }
}

#[test]
fn a_cluster_that_empties_in_a_small_step_does_not_end_the_fit() {
    // The first step gains under a millionth of the inertia, and leaves the second cluster no row.
    let x = [[2.0], [3.0], [7.0], [8.0], [9e4], [11e4]];
    let model = KMeans::new(4).start_from(&[[0.0], [5.0], [10.0], [1e5]]).fit(&x).unwrap();
    assert!(model.report().converged());
    assert_close(model.inertia(), 1.0, 1e-6);
}
