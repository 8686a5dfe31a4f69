//! The scores of predicted classes and their probabilities.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statlearn_core::faer::Mat;
use statlearn_core::stream::{Chunk, Merge, Pass, Stream};
use statlearn_core::{Error, ErrorKind, Result, merge_fields};
use statlearn_linalg_utils::{Histogram, of_rank_key, rank_key};

use crate::{ConfusionMatrix, weighted};

/// The scores of each class are pooled into at most this many bins.
const MOST_BINS: usize = 1 << 16;
/// A power of two beyond any finite log-odds. Shifted by three times this, they all share an exponent,
/// so their bins are equally wide, and stay fine where probabilities crowd near 0 or 1.
const MOST_LOG_ODDS: f64 = 1024.0;

/// How well a classifier predicts its response. Rows count by their weights.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClassScores {
    /// From which accuracy, F1 and the like follow.
    pub confusion: ConfusionMatrix<String>,
    /// As [`multiclass_log_loss`](crate::multiclass_log_loss) gives it.
    pub log_loss: f64,
    /// The area under the ROC curve, if there are two classes and both occur. It is exact for up to
    /// 65,536 distinct scores in each class; beyond that, the nearest scores are pooled, which moves it
    /// by about 1e-7 or less.
    pub auc: Option<f64>,
}

/// For each class, the column of its probability, if it has one.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcomes(Vec<Option<usize>>);

#[derive(Serialize, Deserialize)]
pub(super) struct OutcomeSums {
    /// The weight of each true class with each predicted one.
    pairs: BTreeMap<[usize; 2], f64>,
    log_loss: f64,
    /// For two classes, the log-odds of the second in the rows of each.
    scores: Vec<Scores>,
}

#[derive(Serialize, Deserialize)]
struct Scores(Histogram);

merge_fields!(OutcomeSums { pairs, log_loss, scores });

impl Merge for Scores {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0.add(later.0);
        Ok(())
    }
}

impl Pass for Outcomes {
    type Sums = OutcomeSums;

    fn sum(&self, chunk: &Chunk) -> Result<OutcomeSums> {
        let n_classes = self.0.len();
        let rows = 0..chunk.n_rows();
        let probability = |row: usize, class: usize| {
            self.0[class].and_then(|j| chunk.x.get(row, j)).unwrap_or(0.0)
        };
        let truth = Vec::from_iter(chunk.y.iter().map(|&class| class as usize));
        let mut pairs = BTreeMap::new();
        for row in rows.clone().filter(|&row| chunk.weight(row) > 0.0) {
            let predicted = chunk.x.get(row, 0).unwrap_or(0.0) as usize;
            *pairs.entry([truth[row], predicted]).or_default() += chunk.weight(row);
        }
        let probabilities = Mat::from_fn(rows.len(), n_classes, probability);
        let classes = Vec::from_iter(0..n_classes);
        let mean_loss = weighted(chunk.weights.as_deref()).multiclass_log_loss(
            &truth,
            &probabilities,
            &classes,
        )?;

        let log_odds = |row: usize| (probability(row, 1) / probability(row, 0)).ln();
        let key = |row: usize| {
            rank_key(log_odds(row).clamp(-MOST_LOG_ODDS, MOST_LOG_ODDS) + 3.0 * MOST_LOG_ODDS)
        };
        let of_class = |class: usize| {
            let own = rows.clone().filter(|&row| truth[row] == class && chunk.weight(row) > 0.0);
            Scores(Histogram::new(
                own.map(|row| (key(row), chunk.weight(row))).collect(),
                MOST_BINS,
            ))
        };
        let scores = if n_classes == 2 { [0, 1].map(of_class).into() } else { Vec::new() };
        Ok(OutcomeSums { pairs, log_loss: mean_loss * chunk.data().total_weight(), scores })
    }
}

impl ClassScores {
    /// The scores of a classifier's `predictions`, as its table model gives them.
    pub fn of(predictions: &Stream<'_>) -> Result<Self> {
        let outline = predictions.outline();
        let columns = Vec::from_iter(
            outline.classes.iter().map(|class| outline.names.position(&class.probability_name())),
        );
        if columns.iter().all(Option::is_none) {
            let message = "these are not the predictions of a classifier; a regression's take RegressionScores";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let OutcomeSums { pairs, log_loss, scores } = predictions.run(Outcomes(columns))?;
        let labels = |side: usize| {
            Vec::from_iter(pairs.keys().map(|pair| outline.classes[pair[side]].to_string()))
        };
        let weights = Vec::from_iter(pairs.values().copied());
        let confusion = weighted(&weights).confusion_matrix(&labels(0), &labels(1))?;
        Ok(Self { log_loss: log_loss / confusion.total(), confusion, auc: auc(&scores) })
    }
}

/// The AUC of rows that stand for the bins, each at its middle.
fn auc(by_class: &[Scores]) -> Option<f64> {
    let mut truth = Vec::new();
    let mut scores = Vec::new();
    let mut weights = Vec::new();
    for (class, Scores(histogram)) in by_class.iter().enumerate() {
        for ([least, most], weight) in histogram.bins() {
            truth.push(class);
            scores.push(of_rank_key(least.midpoint(most)));
            weights.push(weight);
        }
    }
    weighted(&weights).auc(&truth, &scores, 1).ok()
}
