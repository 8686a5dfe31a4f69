use statlearn::formula::WithFormula;
use statlearn::linear_models::*;
use statlearn_tests::{assert_error, assert_relative};

use crate::{Case, bounds, p_values, values};

fn first_rows(figures: Vec<Option<f64>>) -> Vec<f64> {
    figures.into_iter().take(6).flatten().collect()
}

#[test]
fn tables_tests_and_diagnostics_match_r() -> Result<()> {
    for (case, sparse) in Case::all("tables").iter().flat_map(|case| [(case, false), (case, true)])
    {
        let table = case.table()?;
        let fit = case.glm().formula(case.text("formula")).sparse(sparse).fit(&table)?;
        let plain = fit.inference(&table)?;
        let robust = fit.inference_with(&table, StandardErrors::Hc3)?;
        case.assert("coef", &values(&plain), 1e-7);
        case.assert("errors", &plain.standard_errors(), 1e-7);
        case.assert("type_2", &p_values(&plain.anova()?), 1e-6);
        case.assert("sequential", &p_values(&plain.sequential_anova()?), 1e-6);
        case.assert("robust_type_2", &p_values(&robust.anova()?), 1e-6);

        let k = plain.rank();
        let mut hypothesis = vec![vec![0.0; k]; 2];
        hypothesis[0][..2].copy_from_slice(&[1.0, 2.0]);
        hypothesis[1][k - 1] = 1.0;
        let test = |inference: &Inference| {
            inference.linear_test(&hypothesis, &[1.0, 0.1]).unwrap().p_value
        };
        case.assert("hypothesis", &[test(&plain), test(&robust)], 1e-5);

        case.assert("studentized", &first_rows(plain.studentized_residuals()), 1e-6);
        case.assert("dffits", &first_rows(plain.dffits()), 1e-6);
        let dfbetas = plain.dfbetas()?;
        let first =
            Vec::from_iter((0..k).flat_map(|term| dfbetas.col_as_slice(term)[..6].to_vec()));
        case.assert_above("dfbetas", &first, 1e-6, 1e-3);
        if case.family() == Family::poisson() {
            case.assert("pearson", &[plain.overdispersion().unwrap().statistic], 1e-8);
        }
    }
    Ok(())
}

#[test]
fn profile_intervals_and_ratios_match_r() -> Result<()> {
    for case in Case::all("profiles") {
        let table = case.table()?;
        let fit = case.glm().formula(case.text("formula")).fit(&table)?;
        let inference = fit.inference(&table)?;
        case.assert("bounds", &bounds(&inference.profile_intervals(0.95)?), 1e-6);
        if !case.family().has_dispersion() {
            let ratios =
                Vec::from_iter(inference.ratios(0.95)?.rows().iter().map(|row| row.interval));
            case.assert("ratios", &bounds(&ratios), 1e-7);
        }
        assert_error(
            fit.inference_with(&table, StandardErrors::Hc1)?.profile_intervals(0.95),
            &["robust"],
        );
    }
    Ok(())
}

#[test]
fn nested_models_compare_as_in_r() -> Result<()> {
    for case in Case::all("nested") {
        let table = case.table()?;
        let infer = |formula: &str| case.glm().formula(formula).fit(&table)?.inference(&table);
        let smaller = case.texts("smaller");
        let [first, second, last] =
            [infer(smaller[0])?, infer(smaller[1])?, infer(case.text("formula"))?];
        case.assert("p_values", &p_values(&Inference::compare(&[&first, &second, &last])?), 1e-7);
        assert_error(Inference::compare(&[&second, &first]), &["model 2 against 1", "fewer terms"]);
    }
    Ok(())
}

#[test]
fn marginal_means_and_effects_match_r() -> Result<()> {
    for case in Case::all("marginal") {
        let table = case.table()?;
        let fit = case.glm().formula(case.text("formula")).fit(&table)?;
        let inference = fit.inference(&table)?;
        let column = |of: &Quantities, figure: fn(&Quantity) -> f64| {
            Vec::from_iter(of.rows().iter().map(figure))
        };
        let means = fit.marginal_means(&inference, &table, &[case.text("by")], 0.95)?;
        case.assert("means", &column(&means.means(), |row| row.interval.estimate), 1e-8);
        case.assert("mean_errors", &column(&means.means(), |row| row.standard_error), 1e-7);
        case.assert("mean_upper", &column(&means.means(), |row| row.interval.upper), 1e-7);
        for (name, adjustment) in [
            ("tukey", Adjustment::Tukey),
            ("holm", Adjustment::Holm),
            ("benjamini_hochberg", Adjustment::BenjaminiHochberg),
        ] {
            let pairs = means.pairwise(adjustment)?;
            // R finds Tukey's tail as 1 less an integral of 8 digits, and its quantile to 4.
            case.assert_above(
                &format!("{name}/p_values"),
                &column(&pairs, |row| row.p_value.unwrap()),
                1e-6,
                1e-2,
            );
            case.assert_above(
                &format!("{name}/upper"),
                &column(&pairs, |row| row.interval.upper),
                1e-5,
                1.0,
            );
        }
        let effects = fit.average_marginal_effects(&inference, &table, &[], 0.95)?;
        case.assert("effects", &column(&effects, |row| row.interval.estimate), 1e-6);
        case.assert("effect_errors", &column(&effects, |row| row.standard_error), 1e-5);
    }
    Ok(())
}

#[test]
fn the_effects_of_columns_are_those_of_their_variables() -> Result<()> {
    let table = Case::all("profiles")[2].table()?;
    let fit = Logistic::new().formula("low ~ age + lwt").fit(&table)?;
    let inference = fit.inference(&table)?;
    let figures = |effects: Quantities| {
        bounds(&Vec::from_iter(effects.rows().iter().map(|row| row.interval)))
    };
    let by_differences = figures(fit.average_marginal_effects(&inference, &table, &[], 0.95)?);
    assert_relative(&figures(inference.average_marginal_effects(0.95)?), &by_differences, 1e-6);

    let steps = Logistic::new().formula("low ~ I(age > 25) + lwt").fit(&table)?;
    assert_error(
        steps.average_marginal_effects(&steps.inference(&table)?, &table, &[], 0.95),
        &["steps in \"age\""],
    );
    Ok(())
}

#[test]
fn clustered_and_newey_west_errors_match_r() -> Result<()> {
    for sparse in [false, true] {
        for case in Case::all("clusters") {
            let table = case.table()?;
            let fit = case.glm().formula(case.text("formula")).sparse(sparse).fit(&table)?;
            for (key, by) in [("one_way", &case.texts("by")[..1]), ("two_way", &case.texts("by"))] {
                let clusters = fit.clusters(&table, by)?;
                let inference =
                    fit.inference_with(&table, Assumptions::new().clusters(&clusters))?;
                case.assert(key, &inference.standard_errors(), 1e-7);
            }
        }
        for case in Case::all("newey_west") {
            let table = case.table()?;
            let fit = case.glm().formula(case.text("formula")).sparse(sparse).fit(&table)?;
            case.assert(
                "errors",
                &fit.inference_with(&table, StandardErrors::NeweyWest { lags: 3 })?
                    .standard_errors(),
                1e-7,
            );
        }
    }
    Ok(())
}

#[test]
fn margins_take_a_column_of_percentages() -> Result<()> {
    // y is 2·share, and 10 more in group b, but for residuals that are orthogonal to both.
    let text = "y,share,g\n21,10%,a\n38,20%,a\n61,30%,a\n31,10%,b\n48,20%,b\n71,30%,b\n";
    let table = statlearn::data::TableReader::new().parse(text)?;
    let fit = Ols::new().formula("y ~ share + g").fit(&table)?;
    let inference = fit.inference(&table)?;
    let effects = fit.average_marginal_effects(&inference, &table, &["share"], 0.95)?;
    let means = fit.marginal_means(&inference, &table, &["g"], 0.95)?;
    let found = [effects.rows()[0].interval.estimate, means.means().rows()[1].interval.estimate];
    assert_relative(&found, &[2.0, 50.0], 1e-8);
    Ok(())
}
