//! The ROC, precision-recall and detection-error curves.

use statlearn_compute::try_huge_zeros;
use statlearn_core::{Float, Label, Result, brief_debug};

use super::two_classes::TwoClasses;
use crate::checks::{check_threshold, positive_rows};
use crate::classification::Outcomes;
use crate::fast::row_set::RowSet;
use crate::weighted::{Weighted, unweighted};

/// Values of Youden's index that are this close count as tied, so that rounding does not choose.
const INDEX_ROUNDING: f64 = 4.0 * f64::EPSILON;

unweighted! {
    /// The outcomes at every threshold, from which all the curves follow.
    fn roc[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P
    ) -> Roc;
    /// See [`Roc::average_precision`].
    fn average_precision[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P
    ) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`roc`].
    pub fn roc<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
    ) -> Result<Roc> {
        Roc::new(positive_rows(truth, positive)?, &T::widen(scores), self)
    }

    /// The weighted form of [`average_precision`].
    pub fn average_precision<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
    ) -> Result<f64> {
        Ok(self.roc(truth, scores, positive)?.average_precision())
    }
}

/// The outcomes of calling a row positive where its score is at least a threshold, for every
/// threshold.
///
/// There is a point for +∞, and then one for each distinct score, descending: tied rows enter
/// together. It matches scikit-learn's `roc_curve(drop_intermediate=False)`.
///
/// ```
/// let roc = statlearn_evaluation::roc(&[0, 0, 1, 1], &[0.1, 0.4, 0.35, 0.8], 1)?;
/// assert_eq!(roc.false_positive_rates(), [0.0, 0.0, 0.5, 0.5, 1.0]);
/// assert_eq!(roc.true_positive_rates(), [0.0, 0.5, 0.5, 1.0, 1.0]);
/// assert_eq!((roc.auc(), roc.youden().threshold), (0.75, 0.8));
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Roc {
    thresholds: Vec<f64>,
    true_positives: Vec<f64>,
    false_positives: Vec<f64>,
}

/// A threshold, and what comes of calling the scores from there up positive.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The lowest score that is called positive.
    pub threshold: f64,
    /// The confusion matrix there.
    pub outcomes: Outcomes,
}

/// Where the false positive and false negative rates are equal.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct EqualError {
    /// Their common value.
    pub rate: f64,
    /// The threshold that gives it.
    pub threshold: f64,
}

/// Precision and recall at each distinct score, descending.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct PrecisionRecall {
    /// The lowest score that is called positive.
    pub thresholds: Vec<f64>,
    /// The precision at each threshold.
    pub precision: Vec<f64>,
    /// The recall at each threshold.
    pub recall: Vec<f64>,
}

/// The detection-error trade-off: both error rates at each of [`Roc::thresholds`].
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Det {
    /// The lowest score that is called positive.
    pub thresholds: Vec<f64>,
    /// The false positive rate at each threshold.
    pub false_positive_rates: Vec<f64>,
    /// The false negative rate at each threshold.
    pub false_negative_rates: Vec<f64>,
}

brief_debug!(Roc { thresholds, true_positives, false_positives });
brief_debug!(PrecisionRecall { thresholds, precision, recall });
brief_debug!(Det { thresholds, false_positive_rates, false_negative_rates });

impl Roc {
    /// Merges the two classes' sorted scores, from the highest down.
    fn new(positives: RowSet, scores: &[f64], weights: Weighted<'_>) -> Result<Self> {
        let classes = TwoClasses::new("the curve", positives, scores, weights)?;
        let (positives, negatives) = classes.rank(scores)?;
        let mut positives_left = positives.scores();
        let mut negatives_left = negatives.scores();
        let n_scores = positives_left.len() + negatives_left.len();
        let zeros = || try_huge_zeros("the curve", n_scores + 1, 1);
        let mut thresholds = zeros()?;
        let mut true_positives = zeros()?;
        let mut false_positives = zeros()?;

        thresholds[0] = f64::INFINITY;
        let mut point = 0;
        let mut previous_score = f64::INFINITY;
        let highest = |scores: &[f64]| scores.last().copied().unwrap_or(f64::NEG_INFINITY);
        // The order of the classes is unpredictable, so this has no branch: a tie overwrites its point.
        for _ in 0..n_scores {
            let positive = highest(positives_left);
            let negative = highest(negatives_left);
            let is_positive = positive > negative;
            positives_left = &positives_left[..positives_left.len() - usize::from(is_positive)];
            negatives_left = &negatives_left[..negatives_left.len() - usize::from(!is_positive)];

            let score = positive.max(negative);
            point += usize::from(score < previous_score);
            previous_score = score;
            thresholds[point] = score;
            true_positives[point] = positives.weight_from(positives_left.len());
            false_positives[point] = negatives.weight_from(negatives_left.len());
        }
        for values in [&mut thresholds, &mut true_positives, &mut false_positives] {
            values.truncate(point + 1);
            values.shrink_to_fit();
        }
        Ok(Self { thresholds, true_positives, false_positives })
    }

    /// +∞, and then the distinct scores, descending.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The false positive rate at each threshold, from 0 to 1.
    pub fn false_positive_rates(&self) -> Vec<f64> {
        shares(&self.false_positives).collect()
    }

    /// The true positive rate at each threshold, from 0 to 1.
    pub fn true_positive_rates(&self) -> Vec<f64> {
        shares(&self.true_positives).collect()
    }

    /// Each threshold with its confusion matrix.
    pub fn points(&self) -> impl ExactSizeIterator<Item = OperatingPoint> + '_ {
        (0..self.thresholds.len()).map(|index| self.point(index))
    }

    /// The confusion matrix at any threshold.
    pub fn at(&self, threshold: f64) -> Result<Outcomes> {
        check_threshold(threshold)?;
        Ok(self.point(self.thresholds.partition_point(|&score| score >= threshold) - 1).outcomes)
    }

    /// The area under the curve. Without the curve, [`auc`](crate::auc) is several times faster.
    pub fn auc(&self) -> f64 {
        let trapezoid = |index: usize| {
            let (x0, y0) = self.rates(index - 1);
            let (x1, y1) = self.rates(index);
            (x1 - x0) * (y0 + y1) / 2.0
        };
        (1..self.thresholds.len()).map(trapezoid).sum::<f64>().min(1.0)
    }

    /// The mean precision over the recall, by steps and without interpolation, as in
    /// scikit-learn's `average_precision_score`.
    pub fn average_precision(&self) -> f64 {
        let gains = self.true_positives.windows(2).map(|pair| pair[1] - pair[0]);
        let sum: f64 = gains.zip(self.precisions()).map(|(gain, precision)| gain * precision).sum();
        (sum / total(&self.true_positives)).min(1.0)
    }

    /// The precision-recall curve. It has no point for +∞, where precision is undefined.
    pub fn precision_recall(&self) -> PrecisionRecall {
        PrecisionRecall {
            thresholds: self.thresholds[1..].to_vec(),
            precision: self.precisions().collect(),
            recall: shares(&self.true_positives[1..]).collect(),
        }
    }

    /// The detection-error trade-off curve.
    pub fn det(&self) -> Det {
        let positives = total(&self.true_positives);
        let missed = self.true_positives.iter().map(|found| (positives - found) / positives);
        Det {
            thresholds: self.thresholds.clone(),
            false_positive_rates: self.false_positive_rates(),
            false_negative_rates: missed.collect(),
        }
    }

    /// Where the curve, drawn with straight lines, has equal error rates. Between two scores the
    /// threshold is interpolated too; above the highest, it is that score.
    pub fn equal_error(&self) -> EqualError {
        // The error rates are equal where the false and the true positive rate sum to 1.
        let is_before = |&index: &usize| {
            let (x, y) = self.rates(index);
            x + y < 1.0
        };
        let after = (0..self.thresholds.len()).take_while(is_before).count();
        let (x0, y0) = self.rates(after - 1);
        let (x1, y1) = self.rates(after);
        let fraction = (1.0 - (x0 + y0)) / ((x1 + y1) - (x0 + y0));
        let interpolate = |from: f64, to: f64| from * (1.0 - fraction) + to * fraction;
        let threshold = interpolate(self.thresholds[(after - 1).max(1)], self.thresholds[after]);
        EqualError { rate: interpolate(x0, x1), threshold }
    }

    /// The score at which sensitivity + specificity is greatest; the highest, if several tie.
    pub fn youden(&self) -> OperatingPoint {
        let mut best = 1;
        let mut greatest = f64::NEG_INFINITY;
        for index in 1..self.thresholds.len() {
            let (false_rate, true_rate) = self.rates(index);
            if true_rate - false_rate > greatest + INDEX_ROUNDING {
                best = index;
                greatest = true_rate - false_rate;
            }
        }
        self.point(best)
    }

    /// The false and the true positive rate at one threshold.
    fn rates(&self, index: usize) -> (f64, f64) {
        let share = |cumulative: &[f64]| cumulative[index] / total(cumulative);
        (share(&self.false_positives), share(&self.true_positives))
    }

    fn precisions(&self) -> impl Iterator<Item = f64> + '_ {
        let counts = self.true_positives.iter().zip(&self.false_positives).skip(1);
        counts.map(|(right, wrong)| right / (right + wrong))
    }

    fn point(&self, index: usize) -> OperatingPoint {
        let true_positives = self.true_positives[index];
        let false_positives = self.false_positives[index];
        let outcomes = Outcomes {
            true_positives,
            false_positives,
            false_negatives: total(&self.true_positives) - true_positives,
            true_negatives: total(&self.false_positives) - false_positives,
        };
        OperatingPoint { threshold: self.thresholds[index], outcomes }
    }
}

fn total(cumulative: &[f64]) -> f64 {
    cumulative[cumulative.len() - 1]
}

fn shares(cumulative: &[f64]) -> impl Iterator<Item = f64> + '_ {
    let total = total(cumulative);
    cumulative.iter().map(move |count| count / total)
}
