//! The shapes here lead to each route: both Gram matrices, Krylov iteration on either side, and the SVD.

use statlearn_compute::{flatten, product};
use statlearn_core::{Axis, Compressed};
use statlearn_decomposition::faer::Mat;
use statlearn_decomposition::*;
use statlearn_linalg_utils::PivotedQr;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

fn orthonormal(mut columns: Mat<f64>, centered: bool) -> Mat<f64> {
    let k = columns.ncols();
    if centered {
        columns = Standardize::new()
            .fit(&columns)
            .unwrap()
            .transform(&columns)
            .unwrap()
            .to_mat()
            .unwrap();
    }
    PivotedQr::new(columns.as_ref()).q_times(Mat::identity(k, k).as_ref())
}

/// Centered rows with exactly these variances, and the axis of each in a column.
fn with_variances(n: usize, p: usize, variances: &[f64]) -> (Mat<f64>, Mat<f64>) {
    let (left, axes) = (
        orthonormal(normal_mat(1, n, variances.len()), true),
        orthonormal(normal_mat(2, p, variances.len()), false),
    );
    let scores = Mat::from_fn(n, variances.len(), |i, k| {
        left[(i, k)] * (variances[k] * (n - 1) as f64).sqrt()
    });
    (product(scores.as_ref(), axes.transpose()), axes)
}

const SHAPES: [(usize, usize); 6] =
    [(400, 60), (60, 400), (900, 500), (1500, 1300), (1300, 2700), (500, 900)];

/// Fits `k` components at each shape. Each axis must lie among the true ones of the same variance.
fn check(variances: &[f64], k: usize, tolerance: f64) {
    for (n, p) in SHAPES {
        println!("{n} × {p}");
        let (x, axes) = with_variances(n, p, variances);
        let model = Pca::new(k).fit(&x).unwrap();
        let expected: Vec<f64> =
            (0..k).map(|index| variances.get(index).copied().unwrap_or(0.0)).collect();
        assert_relative(model.variances(), &expected, tolerance);
        let overlaps = product(model.axes(), axes.as_ref());
        for index in 0..k.min(variances.len()) {
            let others = (0..variances.len()).filter(|&other| variances[other] != variances[index]);
            assert_close(others.map(|other| overlaps[(index, other)].abs()).sum(), 0.0, 1e-6);
        }
        let identity = flatten(Mat::<f64>::identity(k, k).as_ref());
        assert_all_close(
            &flatten(product(model.axes(), model.axes().transpose()).as_ref()),
            &identity,
            1e-8,
        );
    }
}

#[test]
fn close_eigenvalues_are_resolved() {
    check(&(0..50).map(|k| 1.0 / f64::from(20 + k)).collect::<Vec<_>>(), 5, 1e-12);
}

#[test]
fn every_copy_of_a_repeated_eigenvalue_is_found() {
    let tail = (0..35).map(|k| 1.0 / f64::from(1 + k));
    check(&[5.0].into_iter().chain([3.0; 11]).chain(tail).collect::<Vec<_>>(), 13, 1e-12);
}

#[test]
fn small_components_are_accurate_beside_large_ones() {
    check(&[1.0, 1e-4, 1e-8, 1e-12, 1e-14, 1e-16], 5, 1e-7);
}

#[test]
fn components_past_the_rank_have_no_variance() {
    check(&[3.0, 2.0, 1.0], 5, 1e-12);
}

#[test]
fn a_fraction_of_the_variance_keeps_the_fewest_components() {
    let variances: Vec<f64> = (0..50).map(|k| 0.95_f64.powi(k)).collect();
    for (n, p) in SHAPES {
        let fraction = 0.999 * variances[..40].iter().sum::<f64>() / variances.iter().sum::<f64>();
        let model =
            Pca::keeping_variance(fraction).fit(&with_variances(n, p, &variances).0).unwrap();
        assert_relative(model.variances(), &variances[..40], 1e-11);
    }
}

#[test]
fn sparse_counts_give_the_components_of_their_dense_copy() {
    for (n, p) in [(3000, 1500), (1200, 3000), (2000, 50)] {
        let (z, weights) =
            (normal_mat(3, n, p), (0..n).map(|row| (row % 4) as f64).collect::<Vec<_>>());
        let x = Mat::from_fn(n, p, |i, j| {
            (z[(i, j)] - 1.0 + 0.4 * f64::from(i % 5 == j % 7)).max(0.0).floor()
        });
        let pca = Pca::new(4).standardize(true);
        let dense = pca.fit_with(Data::unlabeled(&x).weights(&weights)).unwrap();
        for axis in [Axis::Rows, Axis::Columns] {
            let sparse = Compressed::new(&x, axis).unwrap();
            let model = pca.fit_with(Data::unlabeled(&sparse).weights(&weights)).unwrap();
            assert_relative(model.variances(), dense.variances(), 1e-11);
            let scores = |model: &PcaModel, x: Features<'_>| {
                flatten(model.transform(x).unwrap().to_mat().unwrap().as_ref())
            };
            assert_all_close(&scores(&model, (&sparse).into()), &scores(&dense, (&x).into()), 1e-5);
        }
    }
}

#[test]
fn moments_give_the_fit_of_memory_or_refuse() {
    let moments_of = |x: &Mat<f64>| {
        let mut moments = Moments::new();
        (0..4).for_each(|chunk| {
            moments.add_unlabeled(Data::unlabeled(x.subrows(50 * chunk, 50))).unwrap()
        });
        moments
    };
    let shifts = normal(4, 6);
    let z = normal_mat(5, 200, 6);
    let graded =
        Mat::from_fn(200, 6, |i, j| (z[(i, j)] + z[(i, 0)] + shifts[j]) * 1e-3_f64.powi(j as i32));
    let streamed = Pca::all().fit_moments(&moments_of(&graded)).unwrap();
    assert_relative(streamed.variances(), Pca::all().fit(&graded).unwrap().variances(), 1e-10);

    let thin = moments_of(&with_variances(200, 6, &[1.0, 1e-2, 1e-14]).0);
    assert_relative(Pca::new(2).fit_moments(&thin).unwrap().variances(), &[1.0, 1e-2], 1e-12);
    assert_eq!(Pca::new(3).fit_moments(&thin).unwrap_err().kind(), ErrorKind::Numerical);
}
