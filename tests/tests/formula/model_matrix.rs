//! Designs against R's `model.matrix`.

use std::path::PathBuf;

use serde_json::Value;
use statlearn::formula::{Contrasts, Design};
use statlearn::prelude::*;
use statlearn::{OwnedFeatures, Result, saved};
use statlearn_tests::{assert_all_close, numbers};

use crate::{first_rows, reference_path, table};

fn agrees(x: &OwnedFeatures, expected: &Value) -> bool {
    let matrix = x.to_mat().unwrap();
    let rows = numbers(&expected["rows"]);
    let offsets = numbers(&expected["offsets"]);
    let width = x.n_columns();
    // R's figures have 13 digits, and the errors of a column go by its largest entry.
    let is_close =
        |a: f64, b: f64, j: usize| (a - b).abs() <= 1e-10 * matrix.col(j).norm_max().max(1e-3);
    let weighted_sum =
        |j: usize| matrix.col(j).iter().zip(1..).map(|(x, row)| x * f64::from(row).cos()).sum();
    let found_offsets = x.view().row_offsets().unwrap_or_default();
    first_rows(x, rows.len() / width)
        .iter()
        .zip(&rows)
        .enumerate()
        .all(|(at, (&a, &b))| is_close(a, b, at % width))
        && numbers(&expected["sums"])
            .iter()
            .enumerate()
            .all(|(j, &sum)| is_close(weighted_sum(j), sum, j))
        && offsets.is_empty() == found_offsets.is_empty()
        && offsets.iter().zip(found_offsets).all(|(a, b)| (a - b).abs() < 1e-10)
}

/// `STATLEARN_FORMULAS` names another folder that `formulas.R` has written.
#[test]
fn random_formulas_give_rs_model_matrix() -> Result<()> {
    let folder = std::env::var_os("STATLEARN_FORMULAS")
        .map_or_else(|| reference_path("formulas"), PathBuf::from);
    let train = Table::read(folder.join("train.csv"))?;
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let mut failures = Vec::new();
    for case in &cases {
        let text = case["formula"].as_str().unwrap();
        let check = || -> Result<bool> {
            let (design, x) = Formula::new(text).fit_transform(&train)?;
            let terms = design.names().terms().iter().zip(1..);
            let assign = Vec::from_iter(
                terms.flat_map(|(term, index)| term.columns.clone().map(move |_| f64::from(index))),
            );
            let loaded: Design = saved::from_bytes(&saved::to_bytes(&design)?)?;
            let new = loaded.reader().read(folder.join("new.csv"))?;
            Ok(assign == numbers(&case["assign"])
                && design.has_intercept() == (case["intercept"] == 1)
                && loaded == design
                && agrees(&x, &case["train"])
                && agrees(&loaded.transform(&new)?, &case["new"])
                && agrees(&loaded.transform_sparse(&new)?, &case["new"]))
        };
        let outcome = check();
        if outcome != Ok(true) {
            failures.push(format!("{text}: {outcome:?}"));
        }
    }
    assert!(
        cases.len() >= 50 && failures.is_empty(),
        "{} fail:\n{}",
        failures.len(),
        failures.join("\n")
    );
    Ok(())
}

fn trial() -> Table {
    table(
        "dose,arm,when\n1,a,2024-03-31 05:00\n2,b,2024-04-01 23:59\n4,c,2024-12-31 00:00\n8,a,2025-01-01 12:30\n",
    )
}

#[test]
fn columns_are_named_by_their_terms_and_levels() -> Result<()> {
    let names = |text: &str| Ok(Formula::new(text).fit(&trial())?.feature_names().join(" ; "));
    assert_eq!(
        names("log(dose)*arm")?,
        "log(dose) ; arm=b ; arm=c ; log(dose):arm=b ; log(dose):arm=c"
    );
    assert_eq!(names("~ 0+cut(dose,2)")?, "cut(dose, 2)=(0.993,4.5] ; cut(dose, 2)=(4.5,8.01]");
    assert_eq!(
        names("poly(dose,2) + I(dose>2)")?,
        "poly(dose, 2)[1] ; poly(dose, 2)[2] ; I(dose > 2)=true"
    );
    assert_eq!(names("ordered(arm)")?, "ordered(arm).L ; ordered(arm).Q");
    Ok(())
}

#[test]
fn contrasts_can_be_set_by_name() -> Result<()> {
    let (_, x) =
        Formula::new("~ arm").contrasts("arm", Contrasts::Helmert).fit_transform(&trial())?;
    assert_eq!(first_rows(&x, 3), [-1.0, -1.0, 1.0, -1.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn polynomial_contrasts_of_many_levels_stay_orthonormal() -> Result<()> {
    let levels = Table::new(vec![statlearn::data::Column::integers("level", 0..90)])?;
    let x = Formula::new("~ ordered(level)").fit_transform(&levels)?.1.to_mat()?;
    assert!(
        (x.transpose() * &x - statlearn::faer::Mat::<f64>::identity(89, 89)).norm_max() < 1e-13
    );
    Ok(())
}

#[test]
fn times_have_parts_and_compare_with_dates() -> Result<()> {
    let (_, x) = Formula::new("~ hour(when) + minute(when) + I(when >= '2024-04-01')")
        .fit_transform(&trial())?;
    assert_eq!(first_rows(&x, 4), [5.0, 0.0, 0.0, 23.0, 59.0, 1.0, 0.0, 0.0, 1.0, 12.0, 30.0, 1.0]);
    Ok(())
}

/// R would compute each of these afresh from the new rows.
#[test]
fn new_rows_get_the_training_figures() -> Result<()> {
    let design =
        Formula::new("~ I(dose - mean(dose)) + cut(dose, 2) + I(scale(dose)^2)").fit(&trial())?;
    let variance = 28.75 / 3.0;
    let expected = [96.25, 1.0, 96.25 * 96.25 / variance, -3.75, 0.0, 3.75 * 3.75 / variance];
    assert_all_close(
        &first_rows(&design.transform(&table("dose\n100\n0\n"))?, 2),
        &expected,
        1e-14,
    );
    Ok(())
}

#[test]
fn an_unseen_level_is_the_training_average_if_it_is_allowed() -> Result<()> {
    let design =
        Formula::new("~ C(arm, sum):dose + C(arm, sum) + dose").allow_unseen(true).fit(&trial())?;
    let x = design.transform(&table("arm,dose\nz,10\n"))?;
    assert_eq!(first_rows(&x, 1), [0.25, 0.0, 10.0, 2.5, 0.0]);
    Ok(())
}

#[test]
fn absorbed_factors_come_as_codes() -> Result<()> {
    let panel = table("y,x,firm,year\n1,1,b,2021\n2,5,a,2021\n3,2,b,2020\n4,7,b,2021\n");
    let (design, x) = Formula::new("y ~ . | firm + firm:year").fit_transform(&panel)?;
    assert_eq!(design.feature_names(), ["x"]);
    assert_eq!(x.view().absorbed().unwrap().codes(), [[1, 0, 1, 1], [2, 1, 0, 2]]);
    let new = table("x,firm,year\n1,a,2020\n");
    statlearn_tests::assert_error(design.transform(&new), &["line 2", "firm:year", "did not see"]);
    Ok(())
}
