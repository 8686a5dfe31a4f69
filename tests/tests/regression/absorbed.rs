use statlearn::formula::WithFormula;
use statlearn::linear_models::faer::Mat;
use statlearn::linear_models::*;
use statlearn_tests::{assert_all_close, assert_error, normal, normal_mat, numbers};

use crate::{Case, values};

#[test]
fn absorbed_factors_give_the_fit_of_their_indicators_in_r() -> Result<()> {
    for (case, sparse) in
        Case::all("absorbed").iter().flat_map(|case| [(case, false), (case, true)])
    {
        let table = case.table()?;
        let fit = case.glm().formula(case.text("formula")).sparse(sparse).fit(&table)?;
        let inference = fit.inference(&table)?;
        case.assert("coef", &values(&inference), 1e-7);
        case.assert("errors", &inference.standard_errors(), 1e-7);
        case.assert("residual_df", &[inference.residual_df()], 0.0);
        case.assert("deviance", &[inference.deviance()], 1e-10);
        let at_rows = |all: &[f64]| {
            Vec::from_iter(numbers(&case.0["rows"]).iter().map(|&row| all[row as usize]))
        };
        case.assert("fitted", &at_rows(&fit.predict(&table)?), 1e-8);
        case.assert("leverages", &at_rows(inference.leverages()), 1e-7);
        if case.text("data") == "chicks" {
            assert_error(fit.inference_with(&table, StandardErrors::Hc3), &["leverage 1"]);
        } else {
            case.assert(
                "hc3",
                &fit.inference_with(&table, StandardErrors::Hc3)?.standard_errors(),
                1e-7,
            );
        }
    }
    Ok(())
}

/// These have singletons, levels that separate, and factors that are nested in the clusters.
#[test]
fn robust_errors_match_fixest() -> Result<()> {
    for case in Case::all("fixest") {
        let table = case.table()?;
        let fit = case.glm().formula(case.text("formula")).fit(&table)?;
        let clusters = fit.clusters(&table, &[case.text("cluster")])?;
        let clustered = fit.inference_with(&table, Assumptions::new().clusters(&clusters))?;
        case.assert("coef", &values(&clustered), 1e-7);
        case.assert("clustered", &clustered.standard_errors(), 1e-5);
        case.assert(
            "hc1",
            &fit.inference_with(&table, StandardErrors::Hc1)?.standard_errors(),
            1e-5,
        );
    }
    Ok(())
}

#[test]
fn a_level_of_zeros_has_an_infinite_effect_and_a_mean_of_0() -> Result<()> {
    let case = &Case::all("absorbed")[1];
    let table = case.table()?;
    let fit = case.glm().formula(case.text("formula")).fit(&table)?;
    assert_eq!(fit.effects_of(&table, "subject")?[57], ("58".to_owned(), f64::NEG_INFINITY));
    assert_eq!(fit.predict(&table)?[57 * 4], 0.0);
    assert!(fit.inference(&table)?.to_string().contains("4 rows are left out"));
    let loaded: LinearModel = saved::from_json(&saved::to_json(fit.inner())?)?;
    assert_eq!(&loaded, fit.inner());
    Ok(())
}

/// The same model, with an indicator for each level before the columns of x.
fn with_indicators(x: &Mat<f64>, factors: &Factors) -> Mat<f64> {
    let mut indicators = Vec::new();
    for codes in factors.codes() {
        indicators.extend((0..=*codes.iter().max().unwrap()).map(|level| (codes, level)));
    }
    Mat::from_fn(x.nrows(), indicators.len() + x.ncols(), |i, j| match indicators.get(j) {
        Some((codes, level)) => f64::from(codes[i] == *level),
        None => x[(i, j - indicators.len())],
    })
}

#[test]
fn the_degrees_of_freedom_are_the_rank_of_the_indicators() -> Result<()> {
    type Code = fn(u32) -> u32;
    let designs: [&[Code]; 5] = [
        // Two parts that share no level; a chain; one factor inside another.
        &[|i| i / 4, |i| i % 3 + 3 * (i / 60)],
        &[|i| i / 4, |i| (i + 2) / 4],
        &[|i| i / 4, |i| i / 12, |i| i % 4],
        // Age, period and cohort; exporters, importers and their pairs, by year.
        &[|i| i % 5, |i| i / 5 % 6, |i| 4 + i / 5 % 6 - i % 5],
        &[|i| i % 20, |i| i % 4 + 4 * (i / 20), |i| i % 20 / 4 + 5 * (i / 20)],
    ];
    let x = normal_mat(1, 120, 10);
    let y = Vec::from_iter(normal(2, 120).iter().map(|z| z.exp()));
    let weights = Vec::from_iter((0..120).map(|i| f64::from(i % 17)));
    for (design, family) in designs
        .iter()
        .flat_map(|design| [(design, Family::gaussian()), (design, Family::poisson())])
    {
        let factors = design
            .iter()
            .fold(Factors::new(), |all, code| all.with("f", Vec::from_iter((0..120).map(code))));
        let wide = with_indicators(&x, &factors);
        let infer = |x: Features<'_>| {
            let data = Data::new(x, &y).weights(&weights);
            Glm::new(family).fit_with(data)?.inference_with(data, WeightsAre::Precisions)
        };
        let [absorbed, explicit] =
            [infer(Features::from(&x).absorb(&factors))?, infer((&wide).into())?];
        assert_eq!(absorbed.rank(), explicit.rank());
        let last = |figures: Vec<f64>| figures[figures.len() - 10..].to_vec();
        assert_all_close(&values(&absorbed), &last(values(&explicit)), 1e-8);
        assert_all_close(&absorbed.standard_errors(), &last(explicit.standard_errors()), 1e-8);
        assert_all_close(absorbed.leverages(), explicit.leverages(), 1e-7);
    }
    Ok(())
}

#[test]
fn columns_that_the_factors_explain_are_left_out() -> Result<()> {
    let noise = normal_mat(3, 60, 2);
    let factors = Factors::new()
        .with("firm", Vec::from_iter((0..60).map(|i| i / 5)))
        .with("year", Vec::from_iter((0..60).map(|i| i % 5)));
    let age = |i: usize| (i % 5) as f64 + ((i / 5) as f64).sqrt();
    let x = Mat::from_fn(60, 3, |i, j| [age(i), noise[(i, 0)], 3.0 * noise[(i, 0)] + age(i)][j]);
    let x = Features::from(&x).absorb(&factors);
    let y = noise.col_as_slice(1);
    let model = Ols::new().fit(x, y)?;
    assert_eq!(model.dependent_columns(), [0, 2]);
    assert_eq!(model.inference(Data::new(x, y))?.residual_df(), 60.0 - 17.0);
    assert_error(
        model.inference(Data::new(x, noise.col_as_slice(0))),
        &["not the fit of these data"],
    );
    Ok(())
}

#[test]
fn new_rows_need_known_levels() -> Result<()> {
    let none = OwnedFeatures::without_columns(4);
    let firms = Factors::new().with("firm", [0, 0, 2, 2]);
    let model = Ols::new().fit(none.view().absorb(&firms), &[1.0, 3.0, 7.0, 9.0])?;
    let predict = |name: &str, codes: [u32; 4]| {
        model.predict(none.view().absorb(&Factors::new().with(name, codes)))
    };
    assert_all_close(&predict("firm", [2, 0, Factors::UNSEEN, 0])?, &[8.0, 2.0, 5.0, 2.0], 1e-14);
    assert_error(predict("firm", [0, 1, 0, 0]), &["row 1", "code 1", "UNSEEN"]);
    assert_error(predict("year", [0; 4]), &["\"firm\""]);
    assert_error(model.predict(&none), &["Features::absorb"]);
    let identifiers = Factors::new().with("firm", [0, 0, 4_000_000_000, 1]);
    assert_error(
        Ols::new().fit(none.view().absorb(&identifiers), &[0.0; 4]),
        &["number its levels from 0"],
    );
    Ok(())
}

#[test]
fn a_column_that_separates_within_levels_is_an_error() {
    let firms = Factors::new().with("firm", [0, 0, 0, 1, 1, 1]);
    let x = [[1.0, 0.3], [0.0, 0.1], [0.0, 0.9], [1.0, 0.2], [0.0, 0.4], [0.0, 0.5]];
    let x = Features::from(&x).absorb(&firms);
    assert_error(
        Glm::new(Family::poisson()).fit(x, &[0.0, 2.0, 3.0, 0.0, 5.0, 4.0]),
        &["no finite fit", "column 0 can"],
    );
    assert_error(Logistic::new().fit(x, &[1, 0, 0, 1, 0, 0]), &["no finite fit"]);
}
