//! Pipelines that start from a table.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use statlearn::data::{Column, Value};
use statlearn::evaluation::cross_predict_with;
use statlearn::formula::TableModel;
use statlearn::linear_models::LogisticModel;
use statlearn::prelude::*;
use statlearn::{Class, ErrorKind, PipelineModel, Result, StandardizeModel, saved};
use statlearn_tests::{assert_all_close, assert_error, assert_relative, normal, numbers};

use crate::{folds_in_turn, islr, reference, table};

#[test]
fn gaps_are_filled_inside_each_fold() -> Result<()> {
    let hitters = islr("Hitters");
    let encoder =
        Encoder::new().columns(["Salary", "Years", "League"]).target("Hits").indicate_missing(true);
    let pipeline = encoder.then(Standardize::new()).then(Ridge::new(10.0));
    let scores =
        cross_validate(&pipeline, &hitters, &folds_in_turn(&hitters, 5), |model, test| {
            mse(test.numbers("Hits")?, &model.predict(test)?)
        })?;
    assert_relative(scores.values(), &numbers(&reference("pipelines.json")["filled"]), 1e-10);
    assert_eq!(
        pipeline.fit(&hitters)?.feature_names(),
        ["Salary", "Salary is missing", "Years", "League=N"]
    );
    Ok(())
}

#[test]
fn a_level_that_a_fold_lacks_is_the_average_but_a_new_one_is_refused() -> Result<()> {
    let data = table("y,g\n1,a\n1,a\n4,b\n4,b\n9,c\n");
    let pipeline = Ols::new().formula("y ~ g");
    let each_row = statlearn::LeaveOneOut::new().split(5)?;
    assert_all_close(
        &cross_predict(&pipeline, &data, &each_row)?,
        &[1.0, 1.0, 4.0, 4.0, 2.5],
        1e-14,
    );
    assert_error(pipeline.fit(&data)?.predict(&table("g\nd\n")), &["allow_unseen"]);
    Ok(())
}

#[test]
fn a_saved_pipeline_predicts_a_record_from_json() -> Result<()> {
    let seats = islr("Carseats");
    let model = Encoder::new()
        .target("US")
        .missing(Missing::Median)
        .then(Standardize::new())
        .then(Logistic::new().l2(1.0))
        .fit(&seats)?;
    let loaded: TableModel<PipelineModel<StandardizeModel, LogisticModel<Class>>> =
        saved::from_json(&saved::to_json(&model)?)?;
    let json = r#"{"Urban": "Yes", "Sales": 9.5, "CompPrice": "138", "Income": 73, "Advertising": 11, "Population": 276,
                   "Price": 120, "ShelveLoc": "Bad", "Age": 42, "Education": 17, "note": null}"#;
    let record = Table::record(serde_json::from_str::<BTreeMap<String, Value>>(json).unwrap())?;
    assert_all_close(
        &loaded.probability_of("Yes", &record)?,
        &model.probability_of("Yes", &seats)?[..1],
        1e-14,
    );
    assert_eq!(loaded.predict(&record)?, ["Yes"]);
    assert_error(loaded.probability_of("yes", &record), &["\"No\", \"Yes\""]);
    Ok(())
}

#[test]
fn a_record_gives_dates_and_percentages_as_text() -> Result<()> {
    let data = table("y,day,rate\n1,2024-01-01,5%\n3,2024-01-02,7%\n2,2024-01-05,1%\n");
    let fit = Ols::new().formula("y ~ day + rate").fit(&data)?;
    let record = |rate: Value| Table::record([("day", "2024-01-02".into()), ("rate", rate)]);
    assert_all_close(&fit.predict(&record("7%".into())?)?, &[3.0], 1e-9);
    assert_error(fit.predict(&record(0.07.into())?), &["unit"]);
    Ok(())
}

fn many_shops() -> Result<Table> {
    let shops = Vec::from_iter((0..3_000).map(|row| format!("shop {}", row % 100)));
    let size = Vec::from_iter(normal(1, 3_000).iter().map(|z| 500.0 + 3.0 * z));
    let noise = normal(2, 3_000);
    let sales =
        Vec::from_iter((0..3_000).map(|row| (row % 100 % 7) as f64 + size[row] + noise[row]));
    Table::new(vec![
        Column::textual("shop", shops.iter().map(String::as_str)),
        Column::numeric("size", size),
        Column::numeric("sales", sales),
    ])
}

#[test]
fn a_sparse_design_is_chosen_where_it_changes_no_prediction() -> Result<()> {
    let shops = many_shops()?;
    let scaled = Standardize::new().formula("sales ~ .");
    let chosen = scaled.clone().then(Ridge::new(50.0)).fit(&shops)?;
    let dense = scaled.then(Ridge::new(50.0)).sparse(false).fit(&shops)?;
    assert!(
        chosen.features(&shops)?.view().is_sparse() && !dense.features(&shops)?.view().is_sparse()
    );
    assert_all_close(&chosen.predict(&shops)?, &dense.predict(&shops)?, 1e-11);
    assert_all_close(chosen.last().coefficients(), dense.last().coefficients(), 1e-9);

    // Without an intercept, centering matters. A mixture takes only dense features.
    let through_origin =
        Standardize::new().formula("sales ~ 0 + .").then(Ridge::new(50.0)).fit(&shops)?;
    assert!(!through_origin.features(&shops)?.view().is_sparse());
    assert!(
        !RobustScale::new().formula("~ shop").fit(&shops)?.features(&shops)?.view().is_sparse()
    );
    Ok(())
}

#[test]
fn the_formula_and_the_estimator_agree_on_the_intercept() -> Result<()> {
    let data = table("y,g\n1,a\n3,a\n7,b\n");
    for fit in [
        Ols::new().formula("y ~ 0 + g").fit(&data)?,
        Ols::new().intercept(false).formula("y ~ g").fit(&data)?,
    ] {
        assert_all_close(fit.coefficients(), &[2.0, 7.0], 1e-14);
        assert_eq!(fit.intercept(), 0.0);
    }
    let mean = Ols::new().formula("y ~ 1").fit(&data)?;
    assert_all_close(&mean.predict(&table("other\n5\n"))?, &[11.0 / 3.0], 1e-14);
    assert_all_close(&mean.inference(&data)?.standard_errors(), &[(28.0_f64 / 9.0).sqrt()], 1e-14);
    Ok(())
}

#[test]
fn counts_offsets_and_weights_come_from_their_columns() -> Result<()> {
    let data = table("dead,alive,years,arm\n2,8,1,a\n4,6,3,a\n9,1,2,b\n");
    let binomial = Glm::new(Family::binomial()).formula("cbind(dead, alive) ~ arm").fit(&data)?;
    assert_all_close(&binomial.predict(&data)?, &[0.3, 0.3, 0.9], 1e-9);
    assert_eq!(binomial.response(&data)?, [0.2, 0.4, 0.9]);
    let rates =
        Glm::new(Family::poisson()).formula("dead ~ arm + offset(log(years))").fit(&data)?;
    assert_all_close(&rates.predict(&table("arm,years\na,10\n"))?, &[15.0], 1e-9);
    let weighted = Ols::new().formula("dead ~ . - alive").weights("years").fit(&data)?;
    assert_eq!(weighted.feature_names(), ["arm=b"]);
    assert_all_close(&[weighted.intercept()], &[3.5], 1e-14);
    Ok(())
}

#[test]
fn classes_keep_the_order_of_their_levels() -> Result<()> {
    let data = table("grade,x\n10,1\n9,1\n9,1\n9,2\n10,2\n10,2\n");
    let fit = Logistic::new().formula("grade ~ x").fit(&data)?;
    assert_eq!(fit.class_names()?, ["9", "10"]);
    assert_all_close(&[fit.coefficients()[(0, 0)]], &[4_f64.ln()], 1e-8);
    let reversed = Logistic::new().formula("relevel(grade, '10') ~ x").fit(&data)?;
    assert_eq!(
        (reversed.class_names()?, reversed.predict(&data)?),
        (vec!["10".into(), "9".into()], fit.predict(&data)?)
    );
    assert!(reversed.inference(&data)?.to_string().contains("\"9\" against \"10\""));
    Ok(())
}

#[test]
fn names_reach_the_summary_and_guard_the_order_of_columns() -> Result<()> {
    let boston = islr("Boston");
    let x = boston.features(&["rm", "age"])?;
    let y = boston.numbers("medv")?;
    let model = Pipeline::new(Standardize::new(), Ols::new()).fit(&x, y)?;
    let inference = model.last().inference(Data::new(&model.prepare(&x)?, y))?;
    assert_eq!(inference.terms()[2].name, "age");
    let swapped = boston.features(&["age", "rm"])?;
    assert_error(model.predict(&swapped), &["column 0 of x is \"age\"", "\"rm\""]);
    assert_eq!(model.predict(x.view().without_names())?, model.predict(&x)?);
    Ok(())
}

#[test]
fn an_unsupervised_pipeline_needs_no_response() -> Result<()> {
    let data = table("a,b\n0,0\n0,1\n9,100\n9,101\n");
    let clusters = Standardize::new()
        .formula("~ a + log1p(b)")
        .then(KMeans::new(2))
        .fit(&data)?
        .predict(&data)?;
    assert_eq!(
        statlearn::evaluation::compare_clusterings(&[0, 0, 1, 1], &clusters)?.adjusted_rand()?,
        1.0
    );
    let scores = Pipeline::new(Standardize::new(), Pca::new(1))
        .fit_unlabeled(&data.features(&["a", "b"])?)?;
    assert_eq!(scores.transform(&data.features(&["a", "b"])?)?.names().label(0), "PC1");
    Ok(())
}

#[test]
fn folds_of_a_table_name_its_lines_and_can_be_cancelled() -> Result<()> {
    let hitters = islr("Hitters");
    let folds = folds_in_turn(&hitters, 3);
    let with_gaps = Ols::new().formula("Hits ~ Salary");
    assert_error(
        cross_predict_with(&with_gaps, &hitters, &folds, |fit, rows| fit.predict(rows)),
        &["line 2,", "Salary"],
    );
    assert_eq!(Formula::new("Hits ~ log(Salary)").complete_rows(&hitters)?.n_rows(), 263);
    let stop = |_| ControlFlow::Break(());
    let cancelled =
        cross_predict(&Ols::new().formula("Hits ~ Years"), hitters.progress(&stop), &folds);
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
    Ok(())
}
