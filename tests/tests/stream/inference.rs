//! Standard errors: classical, robust and clustered.

use statlearn::linear_models::{Assumptions, Estimates, StandardErrors, StreamedInference};
use statlearn::prelude::*;
use statlearn_tests::{assert_all_close, assert_close, assert_error, assert_relative};

use crate::{TOLERANCE, chunks, sources, table};

#[track_caller]
fn assert_same(streamed: &StreamedInference, expected: &Estimates) {
    assert_eq!(streamed.to_string().lines().next(), expected.to_string().lines().next());
    assert_relative(&streamed.standard_errors(), &expected.standard_errors(), TOLERANCE);
    let figures = |it: &Estimates| [it.n_observations(), it.test_df().min(f64::MAX), it.aic()];
    assert_all_close(&figures(streamed), &figures(expected), TOLERANCE);
}

const KINDS: [(StandardErrors, &[&str]); 6] = [
    (StandardErrors::Classical, &[]),
    (StandardErrors::Hc1, &[]),
    (StandardErrors::Hc0, &["firm"]),
    (StandardErrors::Hc1, &["firm", "time"]),
    (StandardErrors::Hc2, &[]),
    (StandardErrors::Hc3, &[]),
];

#[test]
fn a_glm_has_the_errors_that_it_has_in_memory() {
    let models = [
        (Family::gaussian(), "y ~ a + b + group + I(a - b)"),
        (Family::poisson(), "count ~ a + b + offset(log(time))"),
        (Family::gamma().with_link(Link::Log), "amount ~ a + factor(firm)"),
        (Family::binomial(), "cbind(hits, 5 - hits) ~ a"),
    ];
    for (table, source) in sources().into_iter().skip(1).step_by(2) {
        for (family, formula) in models {
            let fit = Glm::new(family).formula(formula).weights("w").fit_stream(&source).unwrap();
            for ((errors, by), meaning) in KINDS.into_iter().zip(
                [WeightsAre::Precisions, WeightsAre::Sampling, WeightsAre::Counts]
                    .into_iter()
                    .cycle(),
            ) {
                println!("{formula}: {errors:?} by {by:?}");
                let assumptions = Assumptions::new().standard_errors(errors).weights_are(meaning);
                let clusters = fit.clusters(&table, by).unwrap();
                let expected = fit
                    .inference_with(
                        &table,
                        if by.is_empty() {
                            assumptions.into()
                        } else {
                            assumptions.clusters(&clusters)
                        },
                    )
                    .unwrap();
                let streamed = fit.inference_stream_with(&source, assumptions, by).unwrap();
                assert_same(&streamed, &expected);
                assert_close(streamed.deviance(), expected.deviance(), TOLERANCE);
                assert_close(streamed.null_deviance(), expected.null_deviance(), TOLERANCE);
            }
        }
    }
}

#[test]
fn a_classifier_has_the_errors_that_it_has_in_memory() {
    for (table, source) in sources().into_iter().skip(1).step_by(2) {
        for formula in ["answer ~ a + b + group", "choice ~ a + b + group"] {
            let fit = Logistic::new().formula(formula).fit_stream(&source).unwrap();
            for (errors, by) in &KINDS[..4] {
                let assumptions = Assumptions::new().standard_errors(*errors);
                let clusters = fit.clusters(&table, by).unwrap();
                let expected = fit.multinomial_inference_with(
                    &table,
                    if by.is_empty() {
                        assumptions.into()
                    } else {
                        assumptions.clusters(&clusters)
                    },
                );
                assert_same(
                    &fit.inference_stream_with(&source, assumptions, by).unwrap(),
                    &expected.unwrap(),
                );
            }
        }
    }
}

#[test]
fn what_cannot_be_inferred_is_refused() {
    let source = chunks(&table(300), 50);
    let fit = Ols::new().formula("y ~ a + group").fit_stream(&source).unwrap();
    assert_error(fit.inference_stream(&chunks(&table(200), 50)), &["not the fit of these data"]);
    assert_error(
        fit.inference_stream_with(&source, StandardErrors::NeweyWest { lags: 2 }, &[]),
        &["Newey-West"],
    );
    assert_error(
        fit.inference_stream_with(&source, Assumptions::new(), &["frim"]),
        &["did you mean \"firm\""],
    );
    assert_eq!(fit.inference_stream(&source).unwrap().anova().unwrap().rows()[1].df, 3);
    let weighted =
        Glm::new(Family::poisson()).formula("count ~ a").weights("w").fit_stream(&source).unwrap();
    assert_error(weighted.inference_stream(&source), &["what the weights mean"]);
    assert_error(
        weighted.inference_stream_with(&source, WeightsAre::Counts, &[]).unwrap().anova(),
        &["wald_test"],
    );
}
