//! The regression labs of *An Introduction to Statistical Learning*, against R.

use serde_json::Value;
use statlearn::evaluation::map_folds;
use statlearn::formula::TableModel;
use statlearn::linear_models::{BestSubsets, Inference, LinearModel, Selection, SubsetSearch};
use statlearn::prelude::*;
use statlearn::{Bootstrap, LeaveOneOut, Result, Splits};
use statlearn_tests::{assert_all_close, assert_close, assert_relative, numbers};

use crate::{folds_in_turn, islr, reference, table};

#[track_caller]
fn assert_table(inference: &Inference, expected: &Value) {
    let estimates = Vec::from_iter(inference.terms().iter().map(|term| term.estimate));
    assert_relative(&estimates, &numbers(&expected["coef"]), 1e-8);
    assert_relative(&inference.standard_errors(), &numbers(&expected["se"]), 1e-7);
}

fn coefficients(model: &LinearModel) -> Vec<f64> {
    [&[model.intercept()], model.coefficients()].concat()
}

fn squared_error(fit: &TableModel<LinearModel>, test: &Table) -> Result<f64> {
    mse(&fit.response(test)?, &fit.predict(test)?)
}

#[test]
fn the_least_squares_fits_of_chapters_3_and_7() -> Result<()> {
    let r = reference("islr.json");
    for name in ["Boston", "Carseats", "Wage"] {
        let data = islr(name);
        for (formula, expected) in r[name].as_object().unwrap() {
            assert_table(&Ols::new().formula(formula).fit(&data)?.inference(&data)?, expected);
        }
    }
    Ok(())
}

#[test]
fn chapter_3_intervals_and_diagnostics() -> Result<()> {
    let r = reference("islr.json");
    let boston = islr("Boston");
    let summary = |formula| Ols::new().formula(formula).fit(&boston)?.inference(&boston);

    let fit = Ols::new().formula("medv ~ lstat").fit(&boston)?;
    let simple = fit.inference(&boston)?;
    let intervals =
        simple.prediction_intervals(&fit.features(&table("lstat\n5\n10\n15\n"))?, 0.95)?;
    let figures = Vec::from_iter(intervals.iter().flat_map(|at| [at.estimate, at.lower, at.upper]));
    assert_relative(&figures, &numbers(&r["prediction"]), 1e-10);
    assert_relative(
        &[simple.leverages().iter().fold(0.0, |a, &b| b.max(a))],
        &numbers(&r["leverage"]),
        1e-9,
    );

    let inflations =
        Vec::from_iter(summary("medv ~ .")?.variance_inflation().iter().flatten().copied());
    assert_relative(&inflations, &numbers(&r["vif"]), 1e-10);
    let test = summary("medv ~ lstat + I(lstat^2)")?.f_test(&simple)?;
    assert_relative(&[test.statistic], &numbers(&r["f"]), 1e-10);
    Ok(())
}

#[test]
fn chapter_5_resampling() -> Result<()> {
    let r = reference("islr.json");
    let auto = islr("Auto");
    let errors = |splits: &Splits| -> Result<Vec<f64>> {
        let model = |degree| Ols::new().formula(format!("mpg ~ poly(horsepower, {degree})"));
        (1..=5)
            .map(|degree| Ok(cross_validate(&model(degree), &auto, splits, squared_error)?.mean()))
            .collect()
    };
    let even_rows = Splits::from_list(392, vec![folds_in_turn(&auto, 2).get(1).unwrap()])?;
    assert_relative(&errors(&even_rows)?, &numbers(&r["validation"]), 1e-10);
    assert_relative(
        &errors(&LeaveOneOut::new().split(392)?)?,
        &numbers(&r["leave_one_out"]),
        1e-10,
    );
    assert_relative(&errors(&folds_in_turn(&auto, 10))?, &numbers(&r["ten_fold"]), 1e-10);

    let samples = Bootstrap::new(2_000).split(392)?;
    let fits = map_folds(&Ols::new().formula("mpg ~ horsepower"), &auto, &samples, |fit, _| {
        Ok(coefficients(fit))
    })?;
    let spreads = Standardize::new().fit(&statlearn::OwnedFeatures::from_rows(&fits)?)?;
    // Three standard errors of a deviation from 2,000 samples.
    assert_relative(spreads.scales(), &numbers(&r["bootstrap"]), 0.05);
    Ok(())
}

#[test]
fn chapter_6_subsets() -> Result<()> {
    use SubsetSearch::*;
    let hitters = islr("Hitters").drop_missing();
    for (search, name) in [(Exhaustive, "exhaustive"), (Forward, "forward"), (Backward, "backward")]
    {
        let r = &reference("islr.json")["subsets"][name];
        let subsets = BestSubsets::new().search(search).formula("Salary ~ .").fit(&hitters)?;
        assert_relative(&subsets.rss()[1..], &numbers(&r["rss"]), 1e-10);
        assert_relative(&subsets.cp().unwrap()[1..], &numbers(&r["cp"]), 1e-9);
        assert_relative(&subsets.adjusted_r_squared()[1..], &numbers(&r["adjusted"]), 1e-10);
        assert_eq!(Some(subsets.best()), subsets.model(numbers(&r["bic"])[0] as usize));
        let mut seven = coefficients(subsets.model(7).unwrap());
        seven.retain(|&coefficient| coefficient != 0.0);
        assert_relative(&seven, &numbers(&r["seven"]), 1e-9);
    }
    let dependent = BestSubsets::new().formula("Salary ~ Hits + I(2 * Hits)").fit(&hitters);
    statlearn_tests::assert_error(dependent, &["I(2 * Hits)", "search forward"]);
    Ok(())
}

#[test]
fn chapter_6_shrinkage_and_components() -> Result<()> {
    let r = reference("islr.json");
    let hitters = islr("Hitters").drop_missing();
    let ridge = ElasticNet::new(50.0 / numbers(&r["ridge_unit"])[0], 0.0).standardize(true);
    assert_relative(
        &coefficients(&*ridge.formula("Salary ~ .").fit(&hitters)?),
        &numbers(&r["ridge"]),
        1e-5,
    );
    let lasso = Lasso::new(10.0).standardize(true).formula("Salary ~ .").fit(&hitters)?;
    assert_relative(&coefficients(&lasso), &numbers(&r["lasso"]), 1e-6);

    let path = ElasticNetPath::lasso()
        .standardize(true)
        .lambdas(&Vec::from_iter((-1..=7).rev().map(|k| 2_f64.powi(k))));
    let tuned =
        path.cross_validate(lasso.data::<f64>(&hitters)?.view(), &folds_in_turn(&hitters, 10))?;
    assert_close(tuned.lambda(Selection::LeastError), numbers(&r["lasso_lambda"])[0], 1e-12);

    let pcr = Standardize::new()
        .formula("Salary ~ .")
        .then(Pca::new(5))
        .then(Ols::new())
        .fit(&hitters)?;
    assert_relative(&pcr.predict(&hitters)?[..6], &numbers(&r["pcr"]), 1e-9);

    let pls = Pls::new(2).standardize(true).formula("Salary ~ .").fit(&hitters)?;
    assert_relative(&pls.predict(&hitters)?[..6], &numbers(&reference("islr.json")["pls"]), 1e-9);
    Ok(())
}

#[test]
fn chapter_7_logistic_polynomial() -> Result<()> {
    let r = &reference("islr.json")["rich"];
    let wage = islr("Wage");
    let ages = table("age\n20\n45\n70\n");
    let formula = "I(wage > 250) ~ poly(age, 4)";
    let glm = Glm::new(Family::binomial()).formula(formula).fit(&wage)?;
    assert_table(&glm.inference(&wage)?, r);
    assert_all_close(&glm.predict(&ages)?, &numbers(&r["at"]), 1e-10);
    let logistic = Logistic::new().formula(formula).fit(&wage)?;
    assert_table(&logistic.inference(&wage)?, r);
    assert_all_close(&logistic.probability_of("true", &ages)?, &numbers(&r["at"]), 1e-10);
    Ok(())
}
