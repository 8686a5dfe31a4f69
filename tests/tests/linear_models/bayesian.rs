use statlearn_compute::product;
use statlearn_data::samples;
use statlearn_linalg_utils::Cholesky;
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

use crate::all_coefficients;

#[test]
fn the_posterior_mode_is_a_penalised_fit() {
    let sample = samples::diabetes();
    let mode =
        |prior| all_coefficients(&MapRegression::new(prior, 50.0).fit_with(sample.data()).unwrap());
    let ridge = all_coefficients(&Ridge::new(625.0).fit_with(sample.data()).unwrap());
    assert_relative(&mode(Prior::Gaussian { deviation: 2.0 }), &ridge, 1e-12);
    let lasso = Lasso::new(2500.0 / (442.0 * 0.5)).fit_with(sample.data()).unwrap();
    assert_relative(&mode(Prior::Laplace { scale: 0.5 }), &all_coefficients(&lasso), 1e-12);
    let posterior = BayesianRidge::new().prior_precision(0.25).noise_precision(1.0 / 2500.0);
    assert_relative(
        &all_coefficients(posterior.fit_with(sample.data()).unwrap().mean()),
        &ridge,
        1e-9,
    );
}

#[test]
fn the_prior_remains_where_the_data_are_silent() {
    let estimator = BayesianRidge::new().intercept(false).prior_precision(1.0).noise_precision(1.0);
    let model = estimator.fit(&[[1.0, 0.0]], &[1.0]).unwrap();
    let covariance = model.covariance().unwrap();
    assert_all_close(
        &[covariance.col_as_slice(0), covariance.col_as_slice(1)].concat(),
        &[0.5, 0.0, 0.0, 1.0],
        1e-15,
    );
    assert_close(model.predictive_deviations(&[[2.0, 3.0]]).unwrap()[0], 12_f64.sqrt(), 1e-15);
}

#[test]
fn the_spread_is_least_at_the_center_of_the_data() {
    let model = BayesianRidge::new()
        .fit(&[[1000.0], [1001.0], [1002.0], [1003.0]], &[0.0, 1.1, 1.9, 3.0])
        .unwrap();
    let spread = model.predictive_deviations(&[[1001.4], [1001.5], [1001.6]]).unwrap();
    assert!(spread[1] < spread[0]);
    assert_close(spread[0], spread[2], 1e-12);
}

#[test]
fn a_constant_response_has_a_finite_spread() {
    for level in [3.0, 0.0] {
        let model = BayesianRidge::new().fit(&[[1.0], [2.0], [3.0], [4.0]], &[level; 4]).unwrap();
        assert_eq!((model.coefficients()[0], model.predict(&[[9.0]]).unwrap()[0]), (0.0, level));
        assert!(model.predictive_deviations(&[[9.0]]).unwrap()[0] < 1e-10);
    }
}

#[test]
fn the_chosen_precisions_maximise_the_density_of_y() {
    for (n, p) in [(30, 4), (20, 25)] {
        let x = normal_mat(1, n, p);
        let y: Vec<f64> = normal(2, n)
            .iter()
            .enumerate()
            .map(|(i, noise)| x[(i, 0)] - x[(i, 1)] + 2.0 * noise)
            .collect();
        // y is N(0, XXᵀ/α + I/β).
        let log_density = |prior: f64, noise: f64| {
            let gram = product(x.as_ref(), x.transpose());
            let covariance = Cholesky::new(
                Mat::from_fn(n, n, |i, j| gram[(i, j)] / prior + f64::from(i == j) / noise)
                    .as_ref(),
            )
            .unwrap();
            let mut solved = y.clone();
            covariance.solve(&mut solved);
            let squares: f64 = solved.iter().zip(&y).map(|(a, b)| a * b).sum();
            -0.5 * (squares + covariance.log_determinant() + n as f64 * std::f64::consts::TAU.ln())
        };
        let free = BayesianRidge::new().intercept(false);
        for (estimator, moves) in [
            (free, [1.0, 1.0]),
            (free.prior_precision(3.0), [0.0, 1.0]),
            (free.noise_precision(0.3), [1.0, 0.0]),
        ] {
            let model = estimator.fit(&x, &y).unwrap();
            let (prior, noise) = (model.prior_precision(), model.noise_precision());
            assert_close(model.log_evidence(), log_density(prior, noise), 1e-10);
            for step in [-1e-3, 1e-3] {
                let nearby = log_density(prior * (1.0 + moves[0] * step), noise)
                    .max(log_density(prior, noise * (1.0 + moves[1] * step)));
                assert!(nearby <= model.log_evidence() + 1e-10);
            }
        }
    }
}
