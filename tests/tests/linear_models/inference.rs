use serde_json::Value;
use statlearn_data::samples;
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_relative, numbers};

use crate::{cycling_weights, reference};

fn as_in_r() -> Assumptions {
    Assumptions::new().weights_are(WeightsAre::Precisions)
}

fn defined(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().map(|value| value.unwrap()).collect()
}

fn bounds(interval: Interval) -> [f64; 3] {
    [interval.estimate, interval.lower, interval.upper]
}

/// Compares everything that `lm` and `glm` share.
fn check(model: &LinearModel, data: Data<'_, f64>, r: &Value, tolerance: f64) -> Inference {
    let inference = model.inference_with(data, as_in_r()).unwrap();
    let compare = |name: &str, actual: &[f64]| {
        println!("{}: {name}", model.family());
        assert_relative(
            actual,
            &numbers(&r[name]),
            if name == "p_values" { 1e3 } else { 1.0 } * tolerance,
        );
    };
    let terms = inference.terms();
    compare("estimates", &terms.iter().map(|term| term.estimate).collect::<Vec<_>>());
    compare("errors", &inference.standard_errors());
    compare("p_values", &terms.iter().map(|term| term.p_value.unwrap()).collect::<Vec<_>>());
    compare("deviance", &[inference.deviance()]);
    compare("dispersion", &[inference.dispersion()]);
    compare("log_likelihood", &[inference.log_likelihood()]);
    compare("aic", &[inference.aic()]);
    compare("bic", &[inference.bic()]);
    compare("leverages", &inference.leverages()[..5]);
    compare("cooks", &defined(&inference.cooks_distances()[..5]));
    compare("standardized", &defined(&inference.standardized_residuals()[..5]));
    compare("pearson", &inference.residuals(Residuals::Pearson)[..5]);
    let robust = |kind| {
        model.inference_with(data, as_in_r().standard_errors(kind)).unwrap().standard_errors()
    };
    let kinds =
        [StandardErrors::Hc0, StandardErrors::Hc1, StandardErrors::Hc2, StandardErrors::Hc3];
    compare("robust", &kinds.map(robust).concat());
    if !r["null_deviance"].is_null() {
        compare("null_deviance", &[inference.null_deviance()]);
    }
    inference
}

#[test]
fn weighted_least_squares_matches_lm() {
    let (sample, weights, r) = (samples::diabetes(), cycling_weights(442), &reference()["lm"]);
    let data = sample.data().weights(&weights);
    let inference = check(&Ols::new().fit_with(data).unwrap(), data, r, 1e-10);
    let compare = |name: &str, actual: &[f64]| assert_relative(actual, &numbers(&r[name]), 1e-9);
    compare("r_squared", &defined(&[inference.r_squared(), inference.adjusted_r_squared()]));
    compare("f", &[inference.overall_test().unwrap().statistic]);
    compare("intervals", &bounds(inference.confidence_intervals(0.9).unwrap()[3])[1..]);
    compare("mean_interval", &bounds(inference.mean_intervals(&sample.x, 0.9).unwrap()[0]));
    compare(
        "prediction_interval",
        &bounds(inference.prediction_intervals(&sample.x, 0.9).unwrap()[0]),
    );
    compare("inflation", &defined(inference.variance_inflation()));

    let fewer = data.with_x(sample.x.as_mat::<f64>().unwrap().subcols(0, 8).into());
    let smaller = Ols::new().fit_with(fewer).unwrap().inference_with(fewer, as_in_r()).unwrap();
    compare("nested_p", &[inference.f_test(&smaller).unwrap().p_value]);
    assert!(smaller.f_test(&inference).unwrap_err().to_string().contains("fewer terms"));
}

#[test]
fn a_fit_through_the_origin_matches_lm() {
    let (sample, r) = (samples::diabetes(), &reference()["lm_through_origin"]);
    let inference = check(
        &Ols::new().intercept(false).fit_with(sample.data()).unwrap(),
        sample.data(),
        r,
        1e-10,
    );
    assert_relative(&[inference.r_squared().unwrap()], &numbers(&r["r_squared"]), 1e-12);
}

#[test]
fn every_family_matches_glm() {
    let (sample, weights, r) = (samples::diabetes(), cycling_weights(442), reference());
    let data = sample.data().weights(&weights);
    for (name, family) in [
        ("gaussian_log", Family::gaussian().with_link(Link::Log)),
        ("gaussian_inverse", Family::gaussian().with_link(Link::Inverse)),
        ("poisson_log", Family::poisson()),
        ("poisson_identity", Family::poisson().with_link(Link::Identity)),
        ("gamma_inverse", Family::gamma()),
        ("gamma_log", Family::gamma().with_link(Link::Log)),
        ("gamma_identity", Family::gamma().with_link(Link::Identity)),
        ("inverse_gaussian_inverse_square", Family::inverse_gaussian()),
        ("inverse_gaussian_log", Family::inverse_gaussian().with_link(Link::Log)),
    ] {
        // Fisher scoring leaves R's estimates under other links right to about six digits.
        let tolerance = if family.is_canonical() { 1e-9 } else { 1e-5 };
        check(&Glm::new(family).fit_with(data).unwrap(), data, &r[name], tolerance);
    }
    let exposure: Vec<f64> = (0..442).map(|row| sample.x.get(row, 3).unwrap().ln()).collect();
    let data = Data::new(sample.x.view().offsets(&exposure), &sample.y);
    check(&Glm::new(Family::poisson()).fit_with(data).unwrap(), data, &r["poisson_offset"], 1e-9);
}

#[test]
fn an_estimated_shape_matches_glm_nb() {
    let (sample, r) = (samples::diabetes(), &reference()["negative_binomial"]);
    let model = Glm::negative_binomial().fit_with(sample.data()).unwrap();
    assert_relative(&[model.family().shape().unwrap()], &numbers(&r["shape"]), 1e-7);
    let inference = check(&model, sample.data(), r, 1e-5);
    let fewer = Data::new(sample.x.as_mat::<f64>().unwrap().subcols(0, 8), &sample.y);
    let smaller = Glm::negative_binomial().fit_with(fewer).unwrap().inference(fewer).unwrap();
    assert_relative(
        &[inference.likelihood_ratio_test(&smaller).unwrap().p_value],
        &numbers(&r["nested_p"]),
        1e-5,
    );
}

#[test]
fn binomial_counts_match_glm_under_each_link() {
    let digits = samples::digits().x.to_mat().unwrap();
    let x = Mat::from_fn(400, 4, |row, j| digits[(row, [19, 26, 28, 35][j])]);
    let data = Data::new(&x, &digits.col_as_slice(27)[..400]).trials(&[16.0; 400]);
    for (name, link) in
        [("logit", Link::Logit), ("probit", Link::Probit), ("cloglog", Link::ComplementaryLogLog)]
    {
        let (glm, r) = (
            Glm::new(Family::binomial().with_link(link)),
            &reference()[format!("binomial_{name}")],
        );
        let inference = check(&glm.fit_with(data).unwrap(), data, r, 1e-6);
        let fewer = data.with_x(x.subcols(0, 3).into());
        let test = inference
            .likelihood_ratio_test(&glm.fit_with(fewer).unwrap().inference(fewer).unwrap());
        assert_relative(&[test.unwrap().p_value], &numbers(&r["nested_p"]), 1e-6);
        assert_relative(
            &bounds(inference.mean_intervals(&x, 0.9).unwrap()[0]),
            &numbers(&r["mean_interval"]),
            1e-6,
        );
    }
}

#[test]
fn counts_give_the_errors_of_repeated_rows() {
    let (sample, weights) = (samples::diabetes(), cycling_weights(442));
    let rows: Vec<usize> = (0..442).flat_map(|row| vec![row; weights[row] as usize]).collect();
    let (weighted, repeated) =
        (sample.data().weights(&weights), sample.data().select(&rows).unwrap());
    for family in [Family::gaussian(), Family::gamma()] {
        let model = Glm::new(family).fit_with(weighted).unwrap();
        for kind in [StandardErrors::Classical, StandardErrors::Hc1, StandardErrors::Hc3] {
            let figures = |data| {
                let inference = model
                    .inference_with(
                        data,
                        Assumptions::from(WeightsAre::Counts).standard_errors(kind),
                    )
                    .unwrap();
                [
                    inference.standard_errors(),
                    vec![inference.bic(), inference.cooks_distances()[0].unwrap()],
                ]
                .concat()
            };
            assert_relative(&figures(weighted), &figures(repeated.view()), 1e-9);
        }
    }
}

#[test]
fn a_dependent_column_is_left_out_of_the_table() {
    let (x, y) = ([[0.0, 0.0], [1.0, 2.0], [2.0, 4.0], [3.0, 6.0]], [0.0, 2.0, 1.0, 3.0]);
    let inference = Ols::new().fit(&x, &y).unwrap().inference(Data::new(&x, &y)).unwrap();
    let inference = inference.names(["dose", "twice"]).unwrap();
    assert_all_close(
        &inference.terms().iter().map(|term| term.estimate).collect::<Vec<_>>(),
        &[0.3, 0.8],
        1e-12,
    );
    let summary = inference.to_string();
    assert!(summary.contains("dose          0.80000     0.42426   1.8856   0.2000"), "{summary}");
    assert!(summary.contains("combinations of the others: twice"), "{summary}");
}

#[test]
fn inference_refuses_what_it_cannot_justify() {
    let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    let kind =
        |model: Result<LinearModel>, data| model.unwrap().inference(data).unwrap_err().kind();
    assert_eq!(kind(Ridge::new(1.0).fit(&x, &y), Data::new(&x, &y)), ErrorKind::Unsupported);
    assert_eq!(
        kind(Ols::new().fit(&x, &y), Data::new(&x, &[3.0, 2.0, 1.0, 0.0])),
        ErrorKind::InvalidData
    );
    let light = Data::new(&x, &y).weights(&[0.25; 4]);
    let as_counts = Ols::new().fit(&x, &y).unwrap().inference_with(light, WeightsAre::Counts);
    assert_eq!(as_counts.unwrap_err().kind(), ErrorKind::Degenerate);
}

/// The highest power's variance is σ² over the squared norm of the monic discrete Chebyshev polynomial:
/// k!⁴/((2k)!·(2k + 1)!) times the product of n − k to n + k.
#[test]
fn standard_errors_of_a_polynomial_keep_their_digits() {
    let product = |from: usize, to: usize| (from..=to).map(|j| j as f64).product::<f64>();
    for (n, k) in [(21, 4), (21, 5), (40, 5), (300, 5)] {
        let x = Mat::from_fn(n, k, |i, j| (i as f64).powi(j as i32 + 1));
        let y = statlearn_tests::normal(1, n);
        let inference = Ols::new().fit(&x, &y).unwrap().inference(Data::new(&x, &y)).unwrap();
        let norm = product(1, k).powi(4) * product(n - k, n + k)
            / (product(1, 2 * k) * product(1, 2 * k + 1));
        let expected = (inference.dispersion() / norm).sqrt();
        assert_relative(&inference.standard_errors()[k..], &[expected], 1e-12);
    }
}
