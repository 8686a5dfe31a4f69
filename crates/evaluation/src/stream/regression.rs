//! The errors of predicted numbers.

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, Pass, Stream};
use statlearn_core::{Error, ErrorKind, Features, Result};
use statlearn_linalg_utils::{Data, Moments};

use crate::weighted;

/// How far a regression's predictions are from its response. Rows count by their weights, and by
/// their binomial trials, of which the share of successes is predicted.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RegressionScores {
    /// The mean squared error.
    pub mse: f64,
    /// Its root.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// `None` if the response is constant.
    pub r_squared: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Errors;

impl Pass for Errors {
    /// The response's moments, and the sums of the squared and the absolute errors.
    type Sums = (Moments, (f64, f64));

    fn sum(&self, chunk: &Chunk) -> Result<Self::Sums> {
        let rows = 0..chunk.n_rows();
        let trials = |row: usize| chunk.trials.as_ref().map_or(1.0, |trials| trials[row]);
        let share = |row: usize| if trials(row) > 0.0 { chunk.y[row] / trials(row) } else { 0.0 };
        let truth = Vec::from_iter(rows.clone().map(share));
        let weights = Vec::from_iter(rows.clone().map(|row| chunk.weight(row) * trials(row)));
        let predicted = Vec::from_iter(rows.filter_map(|row| chunk.x.get(row, 0)));
        let mut moments = Moments::new();
        moments.add_unlabeled(Data::unlabeled(Features::column(&truth)).weights(&weights))?;
        let total = moments.total_weight();
        let scores = weighted(&weights);
        Ok((
            moments,
            (total * scores.mse(&truth, &predicted)?, total * scores.mae(&truth, &predicted)?),
        ))
    }
}

impl RegressionScores {
    /// The scores of a regression's `predictions`, as its table model gives them.
    pub fn of(predictions: &Stream<'_>) -> Result<Self> {
        let outline = predictions.outline();
        if outline.names.position("prediction").is_none() || !outline.classes.is_empty() {
            let message =
                "these are not the predictions of a regression; a classifier's take ClassScores";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let (truth, (squared, absolute)) = predictions.run(Errors)?;
        let mse = squared / truth.total_weight();
        let deviation = truth.summary()?.deviations[0];
        let r_squared = (deviation > 0.0).then(|| 1.0 - mse / (deviation * deviation));
        Ok(Self { mse, rmse: mse.sqrt(), mae: absolute / truth.total_weight(), r_squared })
    }
}
