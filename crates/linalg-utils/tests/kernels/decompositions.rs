use statlearn_compute::{product, substitute_backward, substitute_forward};
use statlearn_core::faer::{Mat, MatRef, mat};
use statlearn_linalg_utils::{Cholesky, PivotedQr, Svd, SymmetricEigen};

use crate::{assert_close, at_every_level, uniform};

fn random(seed: u64, m: usize, n: usize) -> Mat<f64> {
    MatRef::from_row_major_slice(&uniform(seed, m * n), m, n).to_owned()
}

/// U·diag(values)·Vᵀ for random orthonormal U and V, which are equal if the shape is square.
fn with_spectrum(m: usize, n: usize, values: &[f64]) -> Mat<f64> {
    let k = values.len();
    let basis =
        |rows| PivotedQr::new(random(1, rows, k).as_ref()).q_times(Mat::identity(k, k).as_ref());
    let left = basis(m);
    product(Mat::from_fn(m, k, |i, j| left[(i, j)] * values[j]).as_ref(), basis(n).transpose())
}

#[test]
fn eigenvalues_are_accurate_at_any_scale() {
    for scale in [1e-15, 1.0, 1e9] {
        let values: Vec<f64> = (0..200).map(|j| scale * f64::from(150 - j)).collect();
        let eigen = SymmetricEigen::new(with_spectrum(200, 200, &values).as_ref()).unwrap();
        (0..200).for_each(|j| assert_close(eigen.values[j], values[j], 1e-11 * scale));
    }
}

#[test]
fn leading_eigenpairs_are_accurate_for_any_spectrum() {
    let spectra: [&(dyn Fn(f64) -> f64 + Sync); 6] = [
        &|j| 1e9 * (5.0 - j),
        &|j| 0.1_f64.powf(j),
        &|j| 1.0 - 1e-15 * j,
        &|j| -(j / 4.0).floor(),
        &|j| f64::from(j < 3.0),
        &|j| -1.0 - (j / 2.0).floor() - 1e-13 * j,
    ];
    at_every_level(|| {
        for (spectrum, (n, count)) in
            spectra.iter().flat_map(|s| [(12, 1), (31, 9), (150, 75)].map(|size| (s, size)))
        {
            let values: Vec<f64> = (0..n).map(|j| spectrum(j as f64)).collect();
            let shuffled = Mat::from_fn(n, n, |i, j| f64::from(i == j) * values[7 * i % n]);
            for matrix in [with_spectrum(n, n, &values), shuffled] {
                let eigen = SymmetricEigen::leading(matrix.as_ref(), count).unwrap();
                let (vectors, tolerance) =
                    (eigen.vectors.as_ref(), 5e-14 * values[0].abs().max(-values[n - 1]));
                let (images, cosines) =
                    (product(matrix.as_ref(), vectors), product(vectors.transpose(), vectors));
                assert_eq!((eigen.values.len(), vectors.ncols()), (count, count));
                for k in 0..count {
                    assert_close(eigen.values[k], values[k], tolerance);
                    (0..n).for_each(|i| {
                        assert_close(images[(i, k)], values[k] * vectors[(i, k)], tolerance)
                    });
                    (0..count)
                        .for_each(|l| assert_close(cosines[(k, l)], f64::from(k == l), 5e-14));
                }
            }
        }
    });
}

#[test]
fn small_singular_values_survive_in_long_matrices() {
    let values = [1.0, 1e-4, 1e-11];
    for (m, n) in [(100_000, 3), (3, 100_000), (3, 3)] {
        let matrix = with_spectrum(m, n, &values);
        for svd in [Svd::new(matrix.as_ref()).unwrap(), Svd::graded(matrix.as_ref()).unwrap()] {
            let images = product(matrix.as_ref(), svd.right.as_ref());
            for j in 0..3 {
                assert_close(svd.values[j], values[j], 1e-14);
                assert_close(images.col(j).norm_l2(), values[j], 1e-13);
            }
        }
    }
}

#[test]
fn graded_columns_keep_their_relative_accuracy() {
    // The product of the singular values is the determinant.
    let svd = Svd::graded(mat![[1e-20, 1e20], [2e-20, 1e20]].as_ref()).unwrap();
    assert_close(svd.values[0] * svd.values[1], 1.0, 1e-14);
}

#[test]
fn zero_and_non_finite_matrices_are_handled() {
    let zero = Mat::zeros(3, 3);
    assert_eq!(SymmetricEigen::new(zero.as_ref()).unwrap().values, [0.0; 3]);
    assert_eq!(Svd::new(zero.as_ref()).unwrap().values, [0.0; 3]);
    assert!(Cholesky::new(zero.as_ref()).is_none());
    let bad = mat![[1.0, f64::NAN], [f64::NAN, 1.0]];
    assert!(SymmetricEigen::new(bad.as_ref()).is_err() && Svd::new(bad.as_ref()).is_err());
    assert!(Cholesky::new(bad.as_ref()).is_none());
    let rank_one = Svd::new(mat![[1.0, 0.0], [0.0, 0.0], [0.0, 0.0]].as_ref()).unwrap();
    assert_eq!(rank_one.values, [1.0, 0.0]);
}

#[test]
fn cholesky_solves_and_inverts() {
    let cholesky = Cholesky::new(mat![[4.0, 2.0], [2.0, 3.0]].as_ref()).unwrap();
    let mut b = [8.0, 8.0];
    cholesky.solve(&mut b);
    assert_close(b[0], 1.0, 1e-15);
    assert_close(b[1], 2.0, 1e-15);
    assert_close(cholesky.inverse()[(0, 1)], -0.25, 1e-15);
    assert_close(cholesky.log_determinant(), 8_f64.ln(), 1e-15);
}

#[test]
fn substitution_undoes_a_product_and_ignores_the_upper_triangle() {
    for (n, count) in [(1, 1), (128, 2), (129, 1), (300, 3), (1100, 7)] {
        let (noise, solution) = (random(1, n, n), random(2, n, count));
        let lower = |above: f64| {
            let entry = |i, j| if i == j { 2.0 } else { noise[(i, j)] / n as f64 };
            Mat::from_fn(n, n, |i, j| if i < j { above } else { entry(i, j) })
        };
        let mut forward = product(lower(0.0).as_ref(), solution.as_ref());
        let mut backward = product(lower(0.0).transpose(), solution.as_ref());
        substitute_forward(lower(f64::NAN).as_ref(), forward.as_mut());
        substitute_backward(lower(f64::NAN).as_ref(), backward.col_as_slice_mut(0));
        for i in 0..n {
            (0..count).for_each(|c| assert_close(forward[(i, c)], solution[(i, c)], 1e-13));
            assert_close(backward[(i, 0)], solution[(i, 0)], 1e-13);
        }
    }
}

#[test]
fn cholesky_holds_at_every_small_size() {
    for n in 1..20 {
        let values: Vec<f64> = (1..=n).map(|j| j as f64).collect();
        let (matrix, solution) = (with_spectrum(n, n, &values), random(2, n, 1));
        let cholesky = Cholesky::new(matrix.as_ref()).unwrap();
        let (lower, mut b) = (cholesky.lower(), product(matrix.as_ref(), solution.as_ref()));
        cholesky.solve(b.col_as_slice_mut(0));
        let (square, identity) =
            (product(lower, lower.transpose()), product(cholesky.inverse_lower().as_ref(), lower));
        for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            assert_close(b[(i, 0)], solution[(i, 0)], 1e-13);
            assert_close(square[(i, j)], matrix[(i, j)], 1e-13);
            assert_close(identity[(i, j)], f64::from(i == j), 1e-14);
            assert!(i >= j || lower[(i, j)] == 0.0);
        }
        let (inverse, diagonal) = (cholesky.inverse(), cholesky.inverse_diagonal());
        (0..n).for_each(|j| assert_close(diagonal[j], inverse[(j, j)], 1e-15));
        let indefinite = Mat::from_fn(n, n, |i, j| matrix[(i, j)] - 1.5 * f64::from(i == j));
        assert!(Cholesky::new(indefinite.as_ref()).is_none());
    }
}
