use statlearn_core::faer::{Mat, MatRef, mat};
use statlearn_linalg_utils::dense::{Cholesky, PivotedQr, Svd, SymmetricEigen, product};

use crate::{assert_close, uniform};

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
