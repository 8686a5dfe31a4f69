//! Inference says what it assumes, keeps to it, and refuses to guess.

use statlearn_data::samples;
use statlearn_linear_models::*;
use statlearn_tests::{assert_close, assert_error, assert_relative, normal, numbers};

use crate::{cycling_weights, reference};

const X: [[f64; 1]; 4] = [[1.0], [2.0], [3.0], [4.0]];

#[test]
fn weights_must_be_given_a_meaning_which_the_table_prints() -> Result<()> {
    let (sample, weights) = (samples::diabetes(), cycling_weights(442));
    let data = sample.data().weights(&weights);
    for family in [Family::gaussian(), Family::poisson(), Family::gamma()] {
        let model = Glm::new(family).fit_with(data)?;
        assert_error(model.inference(data), &["Counts", "Precisions", "Sampling"]);
        assert_error(model.inference_with(data, StandardErrors::Hc3), &["what the weights mean"]);
        for (meaning, words) in [
            (WeightsAre::Counts, "883 observations; weights are counts"),
            (WeightsAre::Precisions, "442 observations; weights are precisions"),
            (WeightsAre::Sampling, "442 observations; weights are sampling weights; HC1"),
        ] {
            let table = model.inference_with(data, meaning)?.to_string();
            assert!(table.contains(words), "{table}");
        }
    }
    let selected = Data::new(&X, &[0.0, 2.0, 1.0, 9.0]).weights(&[1.0, 1.0, 1.0, 0.0]);
    assert_eq!(Ols::new().fit_with(selected)?.inference(selected)?.n_observations(), 3.0);
    Ok(())
}

#[test]
fn sampling_weights_give_sandwich_errors_whatever_their_scale() -> Result<()> {
    let sample = samples::diabetes();
    for (name, family) in [("lm", Family::gaussian()), ("poisson_log", Family::poisson())] {
        let hc1 = numbers(&reference()[name]["robust"][1]);
        for scale in [1e-4, 1e6] {
            let weights: Vec<f64> = cycling_weights(442).iter().map(|w| w * scale).collect();
            let data = sample.data().weights(&weights);
            let model = Glm::new(family).fit_with(data)?;
            let inference = model.inference_with(data, WeightsAre::Sampling)?;
            assert_relative(&inference.standard_errors(), &hc1, 1e-8);
            assert!(!inference.to_string().contains("AIC"));
            let classical =
                Assumptions::from(WeightsAre::Sampling).standard_errors(StandardErrors::Classical);
            assert_error(model.inference_with(data, classical), &["robust"]);
        }
    }
    Ok(())
}

#[test]
fn precisions_beside_trials_give_the_likelihood_of_r() -> Result<()> {
    let data =
        Data::new(&X, &[1.0, 3.0, 4.0, 8.0]).trials(&[10.0; 4]).weights(&[1.0, 2.0, 3.0, 2.0]);
    let model = Glm::new(Family::binomial()).fit_with(data)?;
    assert_close(
        model.inference_with(data, WeightsAre::Precisions)?.aic(),
        25.9489271936238,
        1e-10,
    );
    Ok(())
}

#[test]
fn the_test_of_one_slope_is_its_t_test_at_any_count() -> Result<()> {
    let y = [1.0, -1.0, -1.0, 1.0 + 1e-7];
    let data = Data::new(&X, &y).weights(&[1e14; 4]);
    let inference = Ols::new().fit_with(data)?.inference_with(data, WeightsAre::Counts)?;
    // t² is n·Sxy²/(Sxx·Syy) = 4e14·(1.5e-7)²/20, and the t distribution is the normal.
    let expected = statlearn_linalg_utils::distributions::chi_squared_tail(0.45, 1.0);
    assert_close(inference.terms()[1].p_value.unwrap(), expected, 1e-6);
    assert_close(inference.overall_test().unwrap().p_value, expected, 1e-6);
    Ok(())
}

#[test]
fn robust_errors_give_wald_tests() -> Result<()> {
    let (sample, weights, r) = (samples::diabetes(), cycling_weights(442), &reference()["wald"]);
    let counts = Glm::new(Family::poisson()).fit_with(sample.data())?;
    let robust = counts.inference_with(sample.data(), StandardErrors::Hc3)?;
    let tests = [robust.overall_test().unwrap(), robust.wald_test(&[4, 2])?];
    assert_relative(&tests.map(|test| test.statistic), &numbers(&r["poisson"]), 1e-8);
    assert!(robust.to_string().contains("All slopes: Wald χ²(10)"), "{robust}");
    assert_error(robust.likelihood_ratio_test(&robust), &["wald_test"]);
    assert_error(robust.wald_test(&[2, 2]), &["listed once"]);

    let data = sample.data().weights(&weights);
    let model = Ols::new().fit_with(data)?;
    let as_in_r = Assumptions::from(WeightsAre::Precisions);
    let test =
        model.inference_with(data, as_in_r.standard_errors(StandardErrors::Hc3))?.overall_test();
    assert_relative(&[10.0 * test.unwrap().statistic], &numbers(&r["lm"]), 1e-9);
    // Under classical errors, Wald's F is the deviance's.
    let all = model.inference_with(data, as_in_r)?.wald_test(&Vec::from_iter(0..10))?;
    assert_relative(&[all.statistic], &numbers(&reference()["lm"]["f"]), 1e-9);
    Ok(())
}

#[test]
fn only_nested_models_of_the_same_data_are_compared() -> Result<()> {
    let (t, noise, other) = (normal(1, 50), normal(2, 50), normal(3, 50));
    let y: Vec<f64> = (0..50).map(|i| (t[i] + 0.1 * noise[i]).exp()).collect();
    let log_y: Vec<f64> = y.iter().map(|y| y.ln()).collect();
    let quadratic: Vec<[f64; 2]> = t.iter().map(|&t| [t, t * t]).collect();
    let infer = |data: Data<'_, f64>| {
        Ols::new().fit_with(data)?.inference_with(data, WeightsAre::Precisions)
    };
    let line = Data::new(Features::column(&t), &y);

    let larger = infer(Data::new(&quadratic, &y))?;
    let t_test = larger.terms()[2].p_value.unwrap();
    assert_relative(&[larger.f_test(&infer(line)?)?.p_value], &[t_test], 1e-9);
    assert_error(
        infer(Data::new(&quadratic, &log_y))?.f_test(&infer(line)?),
        &["responses differ"],
    );
    assert_error(larger.f_test(&infer(line.weights(&[0.5; 50]))?), &["weights differ"]);
    assert_error(larger.f_test(&infer(line.with_x(Features::column(&other)))?), &["not nested"]);
    Ok(())
}

#[test]
fn a_logistic_table_names_its_class() -> Result<()> {
    let y = ["case", "control", "case", "control"];
    let model = Logistic::new().fit(&X, &y)?;
    let table = model.inference(Data::new(&X, &y))?.to_string();
    assert!(table.contains(r#"Log-odds of "control" against "case""#), "{table}");
    let misspelt = ["Case", "control", "case", "control"];
    assert_error(model.inference(Data::new(&X, &misspelt)), &["y[0]", "Case"]);
    Ok(())
}
