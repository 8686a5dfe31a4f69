//! Penalties that the library does not know, defined in this file alone.

use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::{ErrorKind, Family, LinearModel, PenalizedGlm, Penalty};
use statlearn_tests::{assert_close, assert_error, normal, normal_mat};

/// λ·Σ ‖β_g‖ over groups of one size (Yuan and Lin, 2006).
struct GroupLasso {
    lambda: f64,
    size: usize,
}

fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

impl Penalty for GroupLasso {
    fn group_size(&self, _first: usize) -> usize {
        self.size
    }

    fn value(&self, _first: usize, slopes: &[f64]) -> f64 {
        self.lambda * norm(slopes)
    }

    fn prox(&self, _first: usize, slopes: &mut [f64], step: f64) {
        let kept = (1.0 - step * self.lambda / norm(slopes)).max(0.0);
        slopes.iter_mut().for_each(|slope| *slope *= kept);
    }
}

struct Bounds {
    lower: f64,
    upper: f64,
}

impl Penalty for Bounds {
    fn value(&self, _first: usize, slopes: &[f64]) -> f64 {
        if (self.lower..=self.upper).contains(&slopes[0]) { 0.0 } else { f64::INFINITY }
    }

    fn prox(&self, _first: usize, slopes: &mut [f64], _step: f64) {
        slopes[0] = slopes[0].clamp(self.lower, self.upper);
    }
}

const N: usize = 300;

/// Nine correlated columns, of which the first three matter, and a response for each canonical family.
fn problems() -> [(Family, Mat<f64>, Vec<f64>); 3] {
    let z = normal_mat(3, N, 11);
    let x = Mat::from_fn(N, 9, |i, j| 5.0 + z[(i, j)] + 0.5 * z[(i, 9)]);
    let noise = normal(4, N);
    let signal = |i: usize| x[(i, 0)] - 1.3 * x[(i, 1)] + 0.3 * x[(i, 2)] + noise[i];
    [
        (Family::gaussian(), x.clone(), (0..N).map(signal).collect()),
        (Family::binomial(), x.clone(), (0..N).map(|i| f64::from(signal(i) > 0.0)).collect()),
        (Family::poisson(), x.clone(), (0..N).map(|i| (0.4 * signal(i)).exp().floor()).collect()),
    ]
}

/// The mean score of each slope, under a canonical link.
fn scores(model: &LinearModel, x: &Mat<f64>, y: &[f64]) -> Vec<f64> {
    let means = model.predict(x).unwrap();
    let of_row = |i: usize| (y[i] - means[i]) / N as f64;
    assert_close((0..N).map(of_row).sum(), 0.0, 1e-8);
    (0..x.ncols()).map(|j| (0..N).map(|i| x[(i, j)] * of_row(i)).sum()).collect()
}

#[test]
fn the_group_lasso_meets_its_kkt_conditions() {
    let lambda = 0.2;
    for (family, x, y) in problems() {
        let model = PenalizedGlm::new(family, GroupLasso { lambda, size: 3 }).fit(&x, &y).unwrap();
        let scores = scores(&model, &x, &y);
        let (active, others) = model.coefficients().split_at(3);
        for (score, slope) in scores.iter().zip(active) {
            assert_close(*score, lambda * slope / norm(active), 1e-7);
        }
        assert_eq!(others, [0.0; 6]);
        assert!(scores[3..].chunks(3).all(|group| norm(group) <= lambda));
    }
}

#[test]
fn bounds_that_leave_out_zero_are_met_exactly() {
    let lower = 0.01;
    let upper = 0.1;
    for (family, x, y) in problems() {
        let model = PenalizedGlm::new(family, Bounds { lower, upper }).fit(&x, &y).unwrap();
        assert_eq!(model.coefficients()[..2], [upper, lower]);
        for (score, &slope) in scores(&model, &x, &y).into_iter().zip(model.coefficients()) {
            assert!(score < 1e-7 || slope == upper);
            assert!(score > -1e-7 || slope == lower);
        }
    }
}

#[test]
fn separation_that_the_penalty_allows_is_an_error() {
    let x = [[0.0], [1.0], [1.0], [2.0]];
    let y = [0.0, 0.0, 1.0, 1.0];
    let fit =
        |upper| PenalizedGlm::new(Family::binomial(), Bounds { lower: 0.0, upper }).fit(&x, &y);
    assert_eq!(fit(f64::INFINITY).unwrap_err().kind(), ErrorKind::Separation);
    assert_eq!(fit(3.0).unwrap().coefficients(), [3.0]);
}

#[test]
fn groups_must_cover_the_columns() {
    let [(family, x, y), ..] = problems();
    for (size, column) in [(0, "column 0"), (4, "column 8")] {
        assert_error(
            PenalizedGlm::new(family, GroupLasso { lambda: 1.0, size }).fit(&x, &y),
            &["group_size", column],
        );
    }
}

#[test]
fn a_large_mean_costs_no_convergence() {
    let free = Bounds { lower: f64::MIN, upper: f64::MAX };
    let y = [1e9, 1e9, 1e9 + 1.0];
    let model =
        PenalizedGlm::new(Family::gaussian(), free).fit(&[[-1.0], [0.0], [1.0]], &y).unwrap();
    assert_close(model.coefficients()[0], 0.5, 1e-6);
}

/// (β − 1)²/200.
struct NearOne;

impl Penalty for NearOne {
    fn value(&self, _first: usize, slopes: &[f64]) -> f64 {
        (slopes[0] - 1.0).powi(2) / 200.0
    }

    fn prox(&self, _first: usize, slopes: &mut [f64], step: f64) {
        slopes[0] = (100.0 * slopes[0] + step) / (100.0 + step);
    }
}

#[test]
fn a_constant_column_gets_the_slope_of_least_penalty() {
    let model = PenalizedGlm::new(Family::gaussian(), NearOne)
        .fit(&[[3.0]; 4], &[1.0, 2.0, 3.0, 6.0])
        .unwrap();
    assert_close(model.coefficients()[0], 1.0, 1e-14);
    assert_close(model.intercept(), 0.0, 1e-14);
}
