//! A cross-validated classifier, beside the baseline that it must beat.

use statlearn::evaluation::{AucAverage, Binning, calibration, cross_predict_with, multiclass_auc};
use statlearn::linear_models::{Inference, LogisticModel, StandardErrors};
use statlearn::prelude::*;
use statlearn::{Class, Error, ErrorKind, Names, OwnedFeatures, Result, plot};

use crate::dependence::N_FOLDS;
use crate::regress::coefficient_table;
use crate::report::Report;
use crate::serve::Saved;
use crate::study::Study;

/// The most classes that a confusion matrix can show.
const MOST_CLASSES: usize = 60;
/// The coefficients that are listed for each linear predictor.
const N_LISTED: usize = 8;
/// A calibration curve has up to this many bins, each of at least the next number of rows.
const MOST_BINS: usize = 10;
const LEAST_BIN_ROWS: usize = 20;
/// With fewer, separation comes by chance, and no penalty makes the tests worth reading.
const ROWS_PER_PREDICTOR: usize = 10;

pub fn classify(study: &Study, report: &mut Report) -> Result<Saved> {
    let table = &study.table;
    let n_classes = study.response.as_ref().map_or(0, |response| response.n_distinct());
    if n_classes > MOST_CLASSES.min(table.n_rows() / 2) {
        let message = format!(
            "the target has {n_classes} classes in {} rows, which is too many to learn",
            table.n_rows()
        );
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    // The penalty gives a finite fit even where the classes are separable.
    let pipeline = study.then(Standardize::new()).then(Logistic::new().l2(1.0));
    let model = pipeline.fit(table)?;
    let truth = model.labels(table)?;
    let classes = model.class_names()?;

    let splits = study.dependence.folds(table, Some(&truth))?;
    let chances = cross_predict_with(&pipeline, table, &splits, |model, test| {
        let known = model.class_names()?;
        let probabilities = model.probabilities(test)?;
        // A class that the fold never saw has no chance.
        let columns = Vec::from_iter(
            classes.iter().map(|class| known.iter().position(|other| other == class)),
        );
        let row = |row: usize| {
            Vec::from_iter(
                columns.iter().map(|column| column.map_or(0.0, |j| probabilities[(row, j)])),
            )
        };
        Ok((0..test.n_rows()).map(row).collect())
    })?;
    let likeliest = |row: &Vec<f64>| {
        (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).map(|j| classes[j].clone())
    };
    let matrix = confusion_matrix(&truth, &Vec::from_iter(chances.iter().filter_map(likeliest)))?;

    report.heading(format!("Predicting {}", model.response_name()?));
    let size = |class: &&String| truth.iter().filter(|label| label == class).count();
    let commonest = classes.iter().rev().max_by_key(size).unwrap_or(&classes[0]);
    let baseline = size(&commonest) as f64 / truth.len() as f64;
    let margin = 2.0 * (baseline * (1.0 - baseline) / truth.len() as f64).sqrt();
    let verdict =
        if matrix.accuracy() > baseline + margin { "beats" } else { "does not clearly beat" };
    report.say(format!(
        "Logistic regression with a light ridge penalty, judged by {N_FOLDS}-fold cross-validation. Its accuracy of {:.3} \
         {verdict} the baseline of {baseline:.3}, which always answers {commonest}.",
        matrix.accuracy()
    ));
    report.table(&matrix);
    report.table(matrix.report());
    if let [_, positive] = &classes[..] {
        let risks = Vec::from_iter(chances.iter().map(|row| row[1]));
        let curve = roc(&truth, &risks, positive.clone())?;
        let outcomes = matrix.outcomes(positive.clone())?;
        report.table(format!(
            "sensitivity  {:.3}  (for {positive})\nspecificity  {:.3}\nF1           {:.3}\nAUC          {:.3}",
            outcomes.sensitivity()?,
            outcomes.specificity()?,
            outcomes.f1()?,
            curve.auc()
        ));
        let bins = Binning::Quantile((truth.len() / LEAST_BIN_ROWS).clamp(2, MOST_BINS));
        let curves = [
            plot::roc(&[(positive, &curve)])?,
            plot::calibration(&[(
                positive,
                &calibration(&truth, &risks, positive.clone(), bins)?,
            )])?,
        ];
        for (name, picture) in ["roc", "calibration"].into_iter().zip(curves) {
            report.picture(name, picture)?;
        }
    } else {
        let auc = multiclass_auc(
            &truth,
            &OwnedFeatures::from_rows(&chances)?,
            &classes,
            AucAverage::OneVsRest,
        )?;
        report.table(format!("macro AUC  {auc:.3}"));
    }
    report.picture("confusion", plot::confusion_matrix(&matrix)?)?;

    report.heading("Coefficients");
    let rival = if classes.len() == 2 { "the other class" } else { "the average class" };
    report.say(format!("The largest penalised coefficients: the change in log-odds against {rival} for one standard deviation of a feature, with the others held fixed."));
    report.table(largest_coefficients(model.last(), model.names()));
    if classes.len() == 2 {
        coefficient_table(inference(study), study, report)?;
    }
    Ok(Saved::Classes(model))
}

/// Where the classes are separated, only Firth's penalty gives finite coefficients to test.
fn inference(study: &Study) -> Result<Inference> {
    let complete = study.table.drop_missing_in(&study.predictors)?;
    let fit = study.then(Logistic::new()).fit(&complete).or_else(|error| match error.kind() {
        ErrorKind::Separation
            if complete.n_rows() >= ROWS_PER_PREDICTOR * study.predictors.len() =>
        {
            study.then(Logistic::new().firth(true)).fit(&complete)
        }
        _ => Err(error),
    })?;
    study.dependence.infer(
        &complete,
        StandardErrors::Classical,
        |name| fit.clusters(&complete, &[name]),
        |errors| fit.inference_with(&complete, errors),
    )
}

fn largest_coefficients(model: &LogisticModel<Class>, names: &Names) -> String {
    let mut text = String::new();
    // Two classes have one linear predictor, for the second.
    for (slopes, class) in model
        .coefficients()
        .row_iter()
        .zip(&model.classes()[model.classes().len() - model.coefficients().nrows()..])
    {
        let mut order = Vec::from_iter(0..slopes.ncols());
        order.sort_by(|&a, &b| slopes[b].abs().total_cmp(&slopes[a].abs()));
        text += &format!("towards {class}\n");
        text.extend(
            order
                .iter()
                .take(N_LISTED)
                .map(|&j| format!("{:>+9.3}  {}\n", slopes[j], names.label(j))),
        );
    }
    text
}
