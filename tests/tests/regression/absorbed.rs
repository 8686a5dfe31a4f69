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

/// With two factors, a row on an edge orders its two levels' effects, and any other row ties them. So a
/// row is separated unless each of its levels can be reached from the other.
fn separated_by_two_factors(firms: &[u32], years: &[u32], y: &[f64], is_binary: bool) -> Vec<bool> {
    let ends = |row: usize| (firms[row] as usize, 20 + years[row] as usize);
    let mut reaches = [[false; 40]; 40];
    for (row, &y) in y.iter().enumerate() {
        let (firm, year) = ends(row);
        reaches[firm][year] |= y > 0.0;
        reaches[year][firm] |= y == 0.0 || !is_binary;
    }
    for via in 0..40 {
        for from in 0..40 {
            for to in 0..40 {
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
            }
        }
    }
    (0..y.len()).map(ends).map(|(a, b)| !(reaches[a][b] && reaches[b][a])).collect()
}

#[test]
fn rows_that_only_a_combination_of_levels_separates_are_left_out() -> Result<()> {
    // Five blocks of firms and years, which a few rows link.
    let n = 400;
    for seed in 0..40 {
        let is_binary = seed % 2 == 1;
        let draws = normal_mat(seed, n, 4);
        let pick = |row: usize, k: usize, count: u32| (1e4 * draws[(row, k)].abs()) as u32 % count;
        let is_link = |row: usize| row < 2 + seed as usize / 4;
        let block = |row: usize, k| if is_link(row) { pick(row, k, 5) } else { row as u32 % 5 };
        let codes = |k| Vec::from_iter((0..n).map(|row| 4 * block(row, k) + pick(row, k, 4)));
        let (firms, years) = (codes(0), codes(1));
        // A link's large x hides it, or makes it look separated.
        let x = Mat::from_fn(n, 1, |row, _| draws[(row, 2)] * if row == 0 { 30.0 } else { 1.0 });
        let count = |row: usize| (0.5 * draws[(row, 2)] + draws[(row, 3)]).exp().floor();
        let y = Vec::from_iter((0..n).map(|row| match (is_binary, is_link(row)) {
            (true, _) => count(row).min(1.0),
            (false, true) => 0.0,
            (false, false) => count(row),
        }));
        let expected = separated_by_two_factors(&firms, &years, &y, is_binary);

        let glm = Glm::new(if is_binary { Family::binomial() } else { Family::poisson() });
        let factors = Factors::new().with("firm", firms).with("year", years);
        let data = Data::new(Features::from(&x).absorb(&factors), &y);
        let model = glm.fit_with(data)?;
        let eta = model.linear_predictor(data.x())?;
        assert_eq!(Vec::from_iter(eta.iter().map(|eta| eta.is_infinite())), expected, "{seed}");

        let kept = Vec::from_iter((0..n).filter(|&row| !expected[row]));
        let all = with_indicators(&x, &factors);
        let x = Mat::from_fn(kept.len(), all.ncols(), |i, j| all[(kept[i], j)]);
        let y = Vec::from_iter(kept.iter().map(|&row| y[row]));
        let explicit = glm.fit(&x, &y)?.inference(Data::new(&x, &y))?;
        let absorbed = model.inference(data)?;
        assert_eq!(absorbed.residual_df(), explicit.residual_df());
        let slope = explicit.terms().last().unwrap().estimate;
        assert_all_close(model.coefficients(), &[slope], 1e-6);
        assert_eq!(saved::from_json::<LinearModel>(&saved::to_json(&model)?)?, model);
    }
    Ok(())
}

/// Haberman's 2 × 2 × 2 table with zeros in opposite corners, and all three two-way margins absorbed.
/// No margin is 0, and no two of them separate a row, yet the fit is the table itself.
#[test]
fn three_factors_can_separate_rows_that_no_two_do() -> Result<()> {
    let y = [0.0, 3.0, 5.0, 2.0, 7.0, 4.0, 6.0, 0.0];
    let margin = |mask: u32| Vec::from_iter((0..8).map(|cell| cell & mask));
    let factors = Factors::new().with("ab", margin(6)).with("ac", margin(5)).with("bc", margin(3));
    let none = Mat::<f64>::zeros(8, 0);
    let x = Features::from(&none).absorb(&factors);
    let model = Glm::new(Family::poisson()).fit(x, &y)?;
    let means = model.predict(x)?;
    assert_eq!([means[0], means[7]], [0.0; 2]);
    assert_all_close(&means, &y, 1e-7);
    assert_eq!(model.effects().unwrap().rank() + 1, 6);
    Ok(())
}

#[test]
fn leverages_are_found_for_very_many_levels() -> Result<()> {
    // Each of 3,100 blocks crosses two firms with two years, and so has a rank of 3.
    let n = 4 * 3100;
    let firms = Vec::from_iter((0..n).map(|row| row / 2));
    let years = Vec::from_iter((0..n).map(|row| row / 4 * 2 + row % 2));
    let factors = Factors::new().with("firm", firms).with("year", years);
    let none = Mat::<f64>::zeros(n as usize, 0);
    let y = normal(1, n as usize);
    let data = Data::new(Features::from(&none).absorb(&factors), &y);
    let inference = Ols::new().fit_with(data)?.inference(data)?;
    assert_all_close(inference.leverages(), &vec![0.75; y.len()], 1e-10);
    Ok(())
}
