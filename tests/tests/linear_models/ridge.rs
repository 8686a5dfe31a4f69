use statlearn_core::{Axis, Compressed};
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

use crate::{all_coefficients, cycling_weights};

const X: [[f64; 3]; 6] = [
    [2.0, 1.0, 3.0],
    [5.0, 3.0, 6.0],
    [4.0, 2.0, 5.0],
    [3.0, 5.0, 2.0],
    [1.0, 7.0, 2.0],
    [6.0, 1.0, 4.0],
];
const Y: [f64; 6] = [0.0, 0.0, 0.0, -3.0, -3.0, 3.0];
const SLOPES: [f64; 3] = [0.5417765306, -0.5953846550, -0.0975417982];

#[test]
fn ridge_has_the_known_coefficients() {
    let model = Ridge::new(0.1).fit(&X, &Y).unwrap();
    assert_all_close(model.coefficients(), &SLOPES, 1e-10);
    assert_close(model.intercept(), -0.1531798558, 1e-10);
}

#[test]
fn centering_changes_only_the_intercept() {
    let centered =
        Pipeline::new(Standardize::new().scale(false), Ridge::new(0.1)).fit(&X, &Y).unwrap();
    assert_all_close(centered.last().coefficients(), &SLOPES, 1e-10);
    assert_close(centered.last().intercept(), -0.5, 1e-14);
    let at_means =
        Ridge::new(0.1).fit(&X, &Y).unwrap().predict(Features::row(centered.first().means()));
    assert_close(at_means.unwrap()[0], -0.5, 1e-14);
}

#[test]
fn leave_one_out_errors_equal_refits() {
    for (n, p, scale) in [(25, 4, 1.0), (25, 4, 1e8), (9, 30, 1.0), (9, 30, 1e5), (8, 7, 1.0)] {
        let (mut x, y, weights) = (normal_mat(1, n, p), normal(2, n), cycling_weights(n));
        x.col_as_slice_mut(1).iter_mut().for_each(|value| *value *= scale);
        let (data, lambdas) = (Data::new(&x, &y).weights(&weights), [1e-6, 0.5, 40.0]);
        let path = RidgePath::new().lambdas(&lambdas).fit_with(data).unwrap();
        for (index, ridge) in lambdas.map(Ridge::new).into_iter().enumerate() {
            let error_without = |row: usize| {
                let mut fewer = weights.clone();
                fewer[row] -= 1.0;
                weights[row]
                    * (y[row]
                        - ridge.fit_with(data.weights(&fewer)).unwrap().predict(&x).unwrap()[row])
                        .powi(2)
            };
            let (total, model) = (data.total_weight(), ridge.fit_with(data).unwrap());
            assert_relative(
                &[path.leave_one_out_errors()[index]],
                &[(0..n).map(error_without).sum::<f64>() / total],
                1e-7,
            );
            assert_relative(
                &all_coefficients(&path.models()[index]),
                &all_coefficients(&model),
                1e-7,
            );
        }
    }
}

#[test]
fn gcv_of_one_column_has_its_closed_form() {
    // The slope is 4/(2 + λ) = 1, so RSS is 2 + 6 and the hat matrix has trace 1 + 1/2.
    let path =
        RidgePath::new().lambdas(&[2.0]).fit(&[[-1.0], [0.0], [1.0]], &[-2.0, 3.0, 2.0]).unwrap();
    assert_close(path.degrees_of_freedom()[0], 1.5, 1e-14);
    assert_close(path.gcv_scores()[0].unwrap(), (8.0 / 3.0) / 0.25, 1e-14);
}

#[test]
fn a_constant_response_completes() {
    let x = [[1.0], [2.0], [3.0], [4.0]];
    let path = RidgePath::new().fit(&x, &[3.0; 4]).unwrap();
    assert_eq!(all_coefficients(path.best()), [3.0, 0.0]);
    // Without the last row the others are constant, and predict it with an error of 6.
    let path = RidgePath::new().lambdas(&[1e12]).fit(&x, &[3.0, 3.0, 3.0, 9.0]).unwrap();
    assert_close(path.leave_one_out_errors()[0], (3.0 * 4.0 + 36.0) / 4.0, 1e-9);
}

#[test]
fn large_sparse_ridge_meets_its_normal_equations() {
    let (n, p, values) = (2500, 2200, normal(3, 5 * 2500));
    let mut x = Compressed::empty(Axis::Rows, p).unwrap();
    (0..n).for_each(|row| {
        x.push_line((0..5).map(|k| ((row * row + 431 * k * (row + 1)) % p, values[5 * row + k])))
            .unwrap()
    });
    let y = normal(4, n);
    let model = Ridge::new(0.5).fit(&x, &y).unwrap();
    let (fitted, mut gradient) =
        (model.predict(&x).unwrap(), Mat::from_fn(p, 1, |j, _| 0.5 * model.coefficients()[j]));
    Features::from(&x)
        .for_each_stored(|row, j, value| gradient[(j, 0)] += value * (fitted[row] - y[row]));
    assert!(gradient.norm_max() < 1e-7, "{}", gradient.norm_max());
}
