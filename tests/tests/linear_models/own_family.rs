//! A family that the library does not know, defined in this file alone.

use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::{
    Data, ErrorKind, ExponentialFamily, Family, Glm, Lasso, LinearModel, Link, saved,
};
use statlearn_tests::{assert_all_close, assert_close, assert_error, normal, normal_mat};

use crate::all_coefficients;

/// V(μ) = μ^power, for a power between 1 and 2.
struct Tweedie {
    power: f64,
}

impl ExponentialFamily for Tweedie {
    fn name(&self) -> String {
        format!("Tweedie (power {})", self.power)
    }

    fn admits(&self, y: f64) -> bool {
        y >= 0.0
    }

    fn variance(&self, mean: f64) -> f64 {
        mean.powf(self.power)
    }

    fn variance_slope(&self, mean: f64) -> f64 {
        self.power * mean.powf(self.power - 1.0)
    }

    fn deviance(&self, y: f64, mean: f64) -> f64 {
        let a = 1.0 - self.power;
        let b = 2.0 - self.power;
        2.0 * (y.powf(b) / (a * b) - y * mean.powf(a) / a + mean.powf(b) / b)
    }
}

const POWER: f64 = 1.4;
const TWEEDIE: Family = Family::custom(&Tweedie { power: POWER }, Link::Log);
const N: usize = 200;

/// Amounts, a third of them 0.
fn claims() -> (Mat<f64>, Vec<f64>) {
    let x = normal_mat(1, N, 4);
    let noise = normal(2, N);
    let amount = |i: usize| (0.5 * x[(i, 0)] - 0.3 * x[(i, 1)]).exp() * (noise[i] + 0.5).max(0.0);
    let y = (0..N).map(amount).collect();
    (x, y)
}

/// The mean quasi-score of each slope: Σ x·(y − μ)·μ/V(μ) over n.
fn scores(model: &LinearModel, x: &Mat<f64>, y: &[f64]) -> Vec<f64> {
    let means = model.predict(x).unwrap();
    let of_row = |i: usize| (y[i] - means[i]) * means[i].powf(1.0 - POWER) / N as f64;
    assert_close((0..N).map(of_row).sum(), 0.0, 1e-8);
    (0..x.ncols()).map(|j| (0..N).map(|i| x[(i, j)] * of_row(i)).sum()).collect()
}

#[test]
fn the_fit_solves_the_score_equations() {
    let (x, y) = claims();
    let model = Glm::new(TWEEDIE).fit(&x, &y).unwrap();
    assert_all_close(&scores(&model, &x, &y), &[0.0; 4], 1e-12);
    assert!(model.report().iterations() < 12);
}

#[test]
fn the_lasso_meets_its_kkt_conditions() {
    let (x, y) = claims();
    let model = Lasso::new(0.15).family(TWEEDIE).fit(&x, &y).unwrap();
    assert_eq!(model.coefficients().iter().filter(|&&slope| slope != 0.0).count(), 2);
    for (score, &slope) in scores(&model, &x, &y).into_iter().zip(model.coefficients()) {
        if slope == 0.0 {
            assert!(score.abs() <= 0.15);
        } else {
            assert_close(score, 0.15_f64.copysign(slope), 1e-7);
        }
    }
}

#[test]
fn inference_has_the_closed_form_of_two_groups() {
    let x = [[0.0], [0.0], [0.0], [1.0], [1.0], [1.0]];
    let y = [0.0, 1.0, 5.0, 2.0, 7.0, 9.0];
    let model = Glm::new(TWEEDIE).fit(&x, &y).unwrap();
    assert_all_close(&all_coefficients(&model), &[2_f64.ln(), 3_f64.ln()], 1e-12);

    let inference = model.inference(Data::new(&x, &y)).unwrap();
    let dispersion = (14.0 / 2_f64.powf(POWER) + 26.0 / 6_f64.powf(POWER)) / 4.0;
    let variance = dispersion * (2_f64.powf(POWER - 2.0) + 6_f64.powf(POWER - 2.0)) / 3.0;
    assert_close(inference.terms()[1].standard_error, variance.sqrt(), 1e-12);
    assert!(inference.aic().is_nan());
    assert!(inference.to_string().contains("Tweedie (power 1.4) family, log link"));
}

#[test]
fn bad_data_get_the_errors_that_a_known_family_gives() {
    let x = [[0.0], [0.0], [1.0], [1.0]];
    let glm = Glm::new(TWEEDIE);
    assert_error(glm.fit(&x, &[1.0, -2.0, 3.0, 4.0]), &["y[1]", "admits"]);
    assert_eq!(glm.fit(&x, &[0.0, 0.0, 3.0, 4.0]).unwrap_err().kind(), ErrorKind::Separation);
}

#[test]
fn saving_is_refused_with_the_way_round() {
    let model = LinearModel::of_family(TWEEDIE, 0.5, vec![2.0]).unwrap();
    assert_error(saved::to_json(&model), &["Tweedie", "of_family"]);
    assert_error(saved::to_bytes(&model), &["Tweedie", "of_family"]);

    let plain =
        LinearModel::of_family(Family::gaussian().with_link(Link::Log), 0.5, vec![2.0]).unwrap();
    let loaded: LinearModel = saved::from_json(&saved::to_json(&plain).unwrap()).unwrap();
    assert_eq!(loaded.predict(&[[1.0]]).unwrap(), model.predict(&[[1.0]]).unwrap());
}
