//! A cross-validated regression of numbers or of counts, beside the mean that it must beat.

use statlearn::formula::TableModel;
use statlearn::linear_models::{Inference, LinearModel, StandardErrors};
use statlearn::prelude::*;
use statlearn::{Result, Splits, plot};

use crate::dependence::{Dependence, N_FOLDS};
use crate::report::Report;
use crate::serve::Saved;
use crate::study::Study;

/// A longer table of coefficients would bury the rest.
const MOST_LISTED: usize = 60;
/// With fewer rows, sandwich errors are too small more often than classical ones are wrong.
const LEAST_ROWS_OF_SANDWICH: usize = 100;
/// A positive target whose mean is this many times its median is better modelled by its logarithm.
const SKEWED: f64 = 1.25;
/// Without a row of this Cook's distance, the fit moves to about the edge of its 50% confidence region.
const RULING_DISTANCE: f64 = 1.0;
const MOST_NAMED: usize = 10;

/// Each row's prediction by the mean of the other folds.
fn baseline(y: &[f64], splits: &Splits) -> Vec<f64> {
    let mut means = vec![0.0; y.len()];
    for split in splits.iter() {
        let mean = split.train.iter().map(|&row| y[row]).sum::<f64>() / split.train.len() as f64;
        split.test.iter().for_each(|&row| means[row] = mean);
    }
    means
}

fn errors(y: &[f64], predicted: &[f64], baseline: &[f64], report: &mut Report) -> Result<()> {
    let mut text = format!("{:8}{:>12}{:>12}{:>8}\n", "", "RMSE", "MAE", "R²");
    for (name, values) in [("model", predicted), ("mean", baseline)] {
        let [rmse, mae] = [rmse(y, values)?, mae(y, values)?]
            .map(|error| format!("{error:.3e}").parse().unwrap_or(error));
        text += &format!("{name:8}{rmse:>12}{mae:>12}{:>8.3}\n", r_squared(y, values)?);
    }
    report.table(text);
    if mse(y, predicted)? >= mse(y, baseline)? {
        report.say("By squared error, the model predicts no better than the mean.");
    }
    report.picture("residuals", plot::residuals(y, predicted)?.title("Cross-validated residuals"))
}

pub fn regress(study: &Study, report: &mut Report) -> Result<Saved> {
    let table = &study.table;
    let pipeline = study.then(Standardize::new()).then(RidgePath::new());
    let model = pipeline.fit(table)?;
    let y = model.response(table)?;
    let splits = study.dependence.folds(table, None)?;
    report.heading(format!("Predicting {}", model.response_name()?));
    report.say(format!("Ridge regression, judged by {N_FOLDS}-fold cross-validation. It picks its penalty inside each fold."));
    errors(&y, &cross_predict(&pipeline, table, &splits)?, &baseline(&y, &splits), report)?;
    let mut sorted = y.clone();
    sorted.sort_by(f64::total_cmp);
    if sorted[0] > 0.0 && y.iter().sum::<f64>() / y.len() as f64 > SKEWED * sorted[y.len() / 2] {
        report.say("The target is positive and skewed, so its logarithm may suit a linear model better: see --formula.");
    }

    report.heading("Coefficients");
    let complete = table.drop_missing_in(&study.predictors)?;
    let kind = if complete.n_rows() >= LEAST_ROWS_OF_SANDWICH {
        StandardErrors::Hc1
    } else {
        StandardErrors::Classical
    };
    let inference = inference(study, study.then(Ols::new()).fit(&complete), &complete, kind);
    coefficient_table(inference, study, report)?;
    Ok(Saved::Numbers(model))
}

pub fn regress_counts(study: &Study, report: &mut Report) -> Result<Saved> {
    let table = &study.table;
    let pipeline = study.then(Standardize::new()).then(Glm::new(Family::poisson()).l2(1.0));
    let model = pipeline.fit(table)?;
    let y = model.response(table)?;
    let splits = study.dependence.folds(table, None)?;
    let predicted = cross_predict(&pipeline, table, &splits)?;
    let means = baseline(&y, &splits);
    let deviance = |means: &[f64]| {
        y.iter().zip(means).map(|(&y, &mean)| Family::poisson().deviance(y, mean)).sum::<f64>()
    };
    report.heading(format!("Predicting {}", model.response_name()?));
    report.say(format!(
        "Poisson regression with a light ridge penalty, judged by {N_FOLDS}-fold cross-validation. It explains {:.1}% of the deviance that the mean leaves.",
        100.0 * (1.0 - deviance(&predicted) / deviance(&means))
    ));
    errors(&y, &predicted, &means, report)?;

    report.heading("Coefficients");
    report.say("Each is the logarithm of a ratio of rates. Real counts seldom have Poisson's variance, so their dispersion is estimated.");
    let complete = table.drop_missing_in(&study.predictors)?;
    let fit = study.then(Glm::new(Family::quasi_poisson())).fit(&complete);
    coefficient_table(inference(study, fit, &complete, StandardErrors::Classical), study, report)?;
    Ok(Saved::Counts(model))
}

fn inference(
    study: &Study,
    fit: Result<TableModel<LinearModel>>,
    table: &Table,
    usual: StandardErrors,
) -> Result<Inference> {
    let fit = fit?;
    let clusters = |name: &str| fit.clusters(table, &[name]);
    study.dependence.infer(table, usual, clusters, |errors| fit.inference_with(table, errors))
}

/// The unpenalised fit with its tests and diagnostics, or why there is none.
pub fn coefficient_table(
    inference: Result<Inference>,
    study: &Study,
    report: &mut Report,
) -> Result<()> {
    let inference = match inference {
        Ok(inference) => inference,
        Err(error) => {
            let reason = match error.kind() {
                statlearn::ErrorKind::Separation => {
                    "some rows can be told apart perfectly".to_owned()
                }
                _ => error.to_string(),
            };
            report.say(format!(
                "There are no tests, since the fit without a penalty fails: {reason}."
            ));
            return Ok(());
        }
    };
    report.say(match study.dependence {
        Dependence::None => "The fit in the columns' own units. Its tests take the rows to be independent, and show association, not cause.",
        _ => "The fit in the columns' own units. Its tests show association, not cause.",
    });
    if inference.rank() <= MOST_LISTED {
        report.table(&inference);
    } else {
        report.say(format!("Its {} coefficients are too many to list.", inference.rank()));
    }
    // Where each term is one column, its test is already in the table.
    if let Ok(anova) = inference.anova()
        && anova.rows().len() + 1 < inference.rank()
        && anova.rows().len() <= MOST_LISTED
    {
        report.table(anova);
    }
    let complete = study.table.drop_missing_in(&study.predictors)?;
    let ruling = inference
        .cooks_distances()
        .into_iter()
        .enumerate()
        .filter(|&(_, d)| d > Some(RULING_DISTANCE));
    let places = Vec::from_iter(ruling.take(MOST_NAMED).map(|(row, _)| match complete.lines() {
        Some(lines) => format!("line {}", lines[row]),
        None => format!("row {row} of the complete ones"),
    }));
    if !places.is_empty() {
        report.say(format!(
            "Check these rows, each of which moves the fit by a Cook's distance above {RULING_DISTANCE}: {}.",
            places.join(", ")
        ));
    }
    plot::diagnostics(&inference).map_or(Ok(()), |picture| report.picture("diagnostics", picture))
}
