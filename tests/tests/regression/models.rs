use statlearn::data::Table;
use statlearn::formula::{TablePipeline, WithFormula};
use statlearn::linear_models::faer::Mat;
use statlearn::linear_models::*;
use statlearn_tests::{assert_all_close, assert_error, normal, normal_mat, numbers};

use crate::{Case, bounds, p_values, values};

fn others(model: &str) -> Vec<Case> {
    let cases = Vec::from_iter(
        Case::all("others").into_iter().filter(|case| case.text("model").starts_with(model)),
    );
    assert!(cases.len() >= 3);
    cases
}

/// The housing survey has a row for each kind of answer.
fn counted<E>(pipeline: TablePipeline<E>, table: &Table) -> TablePipeline<E> {
    if table.column("Freq").is_ok() { pipeline.weights("Freq") } else { pipeline }
}

fn first_rows(matrix: &Mat<f64>, count: usize) -> Vec<f64> {
    (0..matrix.ncols()).flat_map(|k| matrix.col_as_slice(k)[..count].to_vec()).collect()
}

#[test]
fn firths_regression_matches_brglm2() -> Result<()> {
    for case in others("firth") {
        let table = case.table()?;
        let inference = Logistic::new()
            .firth(true)
            .formula(case.text("formula"))
            .fit(&table)?
            .inference(&table)?;
        case.assert("coef", &values(&inference), 1e-7);
        case.assert("errors", &inference.standard_errors(), 1e-7);
        case.assert("type_2", &p_values(&inference.anova()?), 1e-6);
        case.assert("bounds", &bounds(&inference.profile_intervals(0.95)?), 1e-5);
    }
    let case = &others("firth")[0];
    assert_error(
        Logistic::new().formula(case.text("formula")).fit(&case.table()?),
        &["\"NV\"", "firth(true)"],
    );
    Ok(())
}

#[test]
fn ordinal_regression_matches_polr() -> Result<()> {
    for case in others("ordinal") {
        let table = case.table()?;
        let link = if case.text("model").ends_with("probit") { Link::Probit } else { Link::Logit };
        let fit =
            counted(Ordinal::new().link(link).formula(case.text("formula")), &table).fit(&table)?;
        let estimates = fit.inference_with(&table, WeightsAre::Counts)?;
        // polr stops short of the optimum, takes its Hessian by differences, and interpolates its profiles.
        case.assert_above("coef", &values(&estimates), 1e-5, 0.1);
        case.assert("errors", &estimates.standard_errors(), 1e-5);
        case.assert("aic", &[estimates.aic()], 1e-10);
        case.assert("probabilities", &first_rows(&fit.probabilities(&table)?, 1), 1e-5);
        case.assert("type_2", &p_values(&estimates.anova()?), 1e-6);
        case.assert_above(
            "slope_bounds",
            &bounds(&estimates.profile_intervals(0.95)?[..fit.n_features()]),
            1e-3,
            0.1,
        );
        let clusters = fit.clusters(&table, &[case.text("cluster")])?;
        let clustered =
            fit.inference_with(&table, Assumptions::from(WeightsAre::Counts).clusters(&clusters))?;
        case.assert("clustered", &clustered.standard_errors(), 1e-4);
    }
    let x = [[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]];
    for link in [Link::Logit, Link::Probit] {
        assert_error(
            Ordinal::new().link(link).fit(&x, &[0, 0, 1, 1, 2, 2]),
            &["no finite fit", "column 0"],
        );
    }
    Ok(())
}

#[test]
fn multinomial_inference_matches_nnet() -> Result<()> {
    for case in others("multinomial") {
        let table = case.table()?;
        let infer = |formula: &str| {
            let fit = counted(Logistic::new().formula(formula), &table).fit(&table)?;
            fit.multinomial_inference_with(&table, WeightsAre::Counts)
        };
        let estimates = infer(case.text("formula"))?;
        case.assert_above("coef", &values(&estimates), 1e-5, 0.1);
        case.assert("errors", &estimates.standard_errors(), 1e-5);
        case.assert("aic", &[estimates.aic()], 1e-10);
        let type_2 = p_values(&estimates.anova()?);
        case.assert("type_2", &type_2, 1e-5);
        let without_last = infer(case.text("formula").rsplit_once(" + ").unwrap().0)?;
        assert_all_close(
            &[estimates.likelihood_ratio_test(&without_last)?.p_value],
            &type_2[type_2.len() - 1..],
            1e-9,
        );
    }
    Ok(())
}

#[test]
fn quantile_regression_matches_quantreg() -> Result<()> {
    for case in others("quantile") {
        let table = case.table()?;
        let fit = QuantileRegression::new(case.number("tau"))
            .formula(case.text("formula"))
            .fit(&table)?;
        let estimates = fit.inference(&table)?;
        case.assert("coef", &values(&estimates), 1e-9);
        case.assert("errors", &estimates.standard_errors(), 1e-6);
    }
    Ok(())
}

/// At the optimum the fit passes through a row for each coefficient, and has a share τ of the rows below it.
#[test]
fn a_quantile_of_many_rows_is_a_vertex() -> Result<()> {
    let n = 30_000;
    let x = normal_mat(1, n, 3);
    let noise = normal(2, n);
    let y =
        Vec::from_iter((0..n).map(|i| x[(i, 0)] + (noise[i] * (1.0 + x[(i, 1)].abs())).powi(3)));
    for tau in [0.01, 0.5, 0.9] {
        let fitted = QuantileRegression::new(tau).fit(&x, &y)?.predict(&x)?;
        let count = |test: fn(f64) -> bool| (0..n).filter(|&i| test(y[i] - fitted[i])).count();
        assert_eq!(count(|residual| residual.abs() < 1e-8), 4);
        assert!(
            (0.0..=4.0).contains(&(tau * n as f64 - count(|residual| residual <= -1e-8) as f64))
        );
    }
    Ok(())
}

#[test]
fn hubers_regression_matches_mass() -> Result<()> {
    for case in others("huber") {
        let table = case.table()?;
        let fit = Huber::new().formula(case.text("formula")).fit(&table)?;
        let estimates = fit.inference(&table)?;
        case.assert("coef", &values(&estimates), 1e-8);
        case.assert("errors", &estimates.standard_errors(), 1e-8);
        case.assert("type_2", &p_values(&estimates.anova()?), 1e-6);
        case.assert(
            "sandwich",
            &fit.inference_with(&table, StandardErrors::Hc0)?.standard_errors(),
            1e-7,
        );
    }
    let x = Vec::from_iter((0..9).map(|i| [f64::from(i)]));
    let mostly_exact = Huber::new().fit(&x, &[0.0, 1.0, 2.0, 3.0, 40.0, 5.0, 6.0, 7.0, 8.0])?;
    assert_all_close(&[mostly_exact.coefficients()[0], mostly_exact.scale()], &[1.0, 0.0], 1e-9);
    Ok(())
}

#[test]
fn stepwise_selection_matches_mass() -> Result<()> {
    for case in Case::all("stepwise") {
        let table = case.table()?;
        let stepwise = case
            .glm()
            .stepwise()
            .criterion(serde_json::from_value(case.0["criterion"].clone()).unwrap())
            .direction(serde_json::from_value(case.0["direction"].clone()).unwrap());
        let fit = stepwise.formula(case.text("formula")).fit(&table)?;
        case.assert("value", &[fit.steps().last().unwrap().1], 1e-9);
        case.assert("rank", &[fit.inference(&table)?.rank() as f64], 0.0);
    }
    Ok(())
}

#[test]
fn bounded_slopes_match_glmnet() -> Result<()> {
    for case in Case::all("bounds") {
        let bounded = BoundedGlm::new(case.family())
            .lower(&[-0.3])
            .upper(&[0.6])
            .lasso(case.number("lambda"));
        let fit = bounded.formula(case.text("formula")).fit(&case.table()?)?;
        case.assert("coef", &[&[fit.intercept()], fit.coefficients()].concat(), 1e-6);
    }
    let case = &Case::all("bounds")[2];
    let by_name =
        BoundedGlm::new(case.family()).between("Age", 0.1, 0.1).formula(case.text("formula"));
    assert_eq!(by_name.fit(&case.table()?)?.coefficients()[1..4], [0.1; 3]);
    assert_error(
        BoundedGlm::new(case.family()).lower(&[2.0]).upper(&[1.0]).fit(&[[1.0]], &[1.0]),
        &["column 0", "2 to 1"],
    );
    Ok(())
}

#[test]
fn the_group_lasso_matches_adelie() -> Result<()> {
    for case in Case::all("adelie") {
        let sizes = numbers(&case.0["sizes"]).iter().map(|&size| size as usize).collect();
        let path = GroupLassoPath::new()
            .family(case.family())
            .group_sizes(sizes)
            .lambdas(&numbers(&case.0["lambdas"]));
        let fit = path.tolerance(1e-9).formula(case.text("formula")).fit(&case.table()?)?;
        let all = |model: LinearModel| [&[model.intercept()], model.coefficients()].concat();
        case.assert_above("coef", &Vec::from_iter(fit.models().flat_map(all)), 1e-5, 1e-3);
    }
    Ok(())
}

#[test]
fn a_factor_enters_the_group_lasso_whole() -> Result<()> {
    let table = Case::all("profiles")[0].table()?;
    let path =
        GroupLassoPath::new().family(Family::poisson()).formula("Days ~ Age + Eth").fit(&table)?;
    let mut counts = Vec::from_iter(
        path.models().map(|model| model.coefficients()[..3].iter().filter(|&&b| b != 0.0).count()),
    );
    counts.dedup();
    assert_eq!(counts, [0, 3]);
    Ok(())
}

/// With more columns than rows, only some groups are ever in the working set.
#[test]
fn a_wide_group_lasso_meets_its_optimality_conditions() -> Result<()> {
    let (n, p) = (60, 600);
    let x = normal_mat(3, n, p);
    let y = Vec::from_iter(
        normal(4, n).iter().enumerate().map(|(i, noise)| x[(i, 0)] - x[(i, 4)] + noise),
    );
    let path = GroupLassoPath::new()
        .group_sizes(vec![3; p / 3])
        .n_lambdas(30)
        .tolerance(1e-8)
        .fit(&x, &y)?;
    for (model, lambda) in path.models().zip(path.lambdas()) {
        let fitted = model.predict(&x)?;
        let score =
            |j: usize| (0..n).map(|i| x[(i, j)] * (y[i] - fitted[i])).sum::<f64>() / n as f64;
        for (group, slopes) in model.coefficients().chunks(3).enumerate() {
            let length = (3 * group..3 * group + 3).map(|j| score(j).powi(2)).sum::<f64>().sqrt()
                / (lambda * 3_f64.sqrt());
            assert!(length < 1.0 + 1e-5 && (slopes == [0.0; 3] || length > 1.0 - 1e-5), "{length}");
        }
    }
    Ok(())
}

#[test]
fn discriminant_analysis_matches_mass() -> Result<()> {
    for case in Case::all("discriminant") {
        let table = case.table()?;
        for (key, analysis) in [
            ("linear", Discriminant::linear()),
            ("quadratic", Discriminant::quadratic()),
            ("shrunk_linear", Discriminant::linear().shrinkage(0.3)),
            ("shrunk_quadratic", Discriminant::quadratic().shrinkage(0.3)),
        ] {
            let fit = analysis.formula(case.text("formula")).fit(&table)?;
            case.assert(key, &first_rows(&fit.probabilities(&table)?, 6), 1e-9);
            if key == "linear" {
                let coordinates = first_rows(&fit.transform(&table)?.to_mat()?, 6);
                case.assert(
                    "coordinates",
                    &Vec::from_iter(coordinates.iter().map(|z| z.abs())),
                    1e-9,
                );
            }
        }
    }
    let x = [[0.0, 1.0], [1.0, 1.0], [2.0, 1.0], [3.0, 4.0], [5.0, 2.0], [4.0, 4.0]];
    let y = ["a", "a", "a", "b", "b", "b"];
    assert_error(Discriminant::quadratic().fit(&x, &y), &["class \"a\"", "column 1", "shrinkage"]);
    assert_eq!(Discriminant::quadratic().shrinkage(0.1).fit(&x, &y)?.predict(&x)?, y);
    Ok(())
}
