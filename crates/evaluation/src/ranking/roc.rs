//! The ROC, precision-recall and detection-error curves.

use statlearn_core::{Float, Label, Result};

use super::Members;
use super::ranked::TwoClasses;
use crate::classification::check_threshold;
use crate::weighted::unweighted;
use crate::{Outcomes, Weighted};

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
        Roc::new(Members::of(truth, positive)?, &T::widen(scores), self)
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
#[derive(Debug, Clone, PartialEq)]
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
#[derive(Debug, Clone, PartialEq)]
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
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Det {
    /// The lowest score that is called positive.
    pub thresholds: Vec<f64>,
    /// The false positive rate at each threshold.
    pub false_positive_rates: Vec<f64>,
    /// The false negative rate at each threshold.
    pub false_negative_rates: Vec<f64>,
}

impl Roc {
    fn new(positives: Members, scores: &[f64], weights: Weighted<'_>) -> Result<Self> {
        let (positives, negatives) =
            TwoClasses::new("the curve", positives, scores, weights)?.rank(scores)?;
        let (mut positives_left, mut negatives_left) = (positives.scores(), negatives.scores());
        let most_points = positives_left.len() + negatives_left.len() + 1;
        let zeros = || statlearn_compute::try_huge_zeros("the curve", most_points, 1);
        let (mut thresholds, mut true_positives, mut false_positives) =
            (zeros()?, zeros()?, zeros()?);
        thresholds[0] = f64::INFINITY;
        let (mut point, mut previous) = (0, f64::INFINITY);
        let top = |scores: &[f64]| scores.last().copied().unwrap_or(f64::NEG_INFINITY);
        // The merge has no branch on the data: a tie overwrites its point.
        for _ in 1..most_points {
            let (positive, negative) = (top(positives_left), top(negatives_left));
            let takes_positive = usize::from(positive > negative);
            positives_left = &positives_left[..positives_left.len() - takes_positive];
            negatives_left = &negatives_left[..negatives_left.len() + takes_positive - 1];
            let score = positive.max(negative);
            point += usize::from(score < previous);
            previous = score;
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
        let rates = shares(&self.false_positives).zip(shares(&self.true_positives));
        let trapezoid =
            |((x0, y0), (x1, y1)): ((f64, f64), (f64, f64))| (x1 - x0) * (y0 + y1) / 2.0;
        rates.clone().zip(rates.skip(1)).map(trapezoid).sum::<f64>().min(1.0)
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
        let rates = shares(&self.false_positives).zip(shares(&self.true_positives));
        let after = rates
            .clone()
            .take_while(|(false_rate, true_rate)| false_rate + true_rate < 1.0)
            .count();
        let [(x0, y0), (x1, y1)] = [after - 1, after].map(|index| {
            let share = |counts: &[f64]| counts[index] / total(counts);
            (share(&self.false_positives), share(&self.true_positives))
        });
        let along = (1.0 - (x0 + y0)) / ((x1 + y1) - (x0 + y0));
        let between = |from: f64, to: f64| from * (1.0 - along) + to * along;
        let threshold = between(self.thresholds[(after - 1).max(1)], self.thresholds[after]);
        EqualError { rate: between(x0, x1), threshold }
    }

    /// The score at which sensitivity + specificity is greatest; the highest, if several tie.
    pub fn youden(&self) -> OperatingPoint {
        let (positives, negatives) = (total(&self.true_positives), total(&self.false_positives));
        let (mut best, mut best_index) = (f64::NEG_INFINITY, 1);
        for index in 1..self.thresholds.len() {
            let gain =
                self.true_positives[index] / positives - self.false_positives[index] / negatives;
            // Rounding must not decide between equal gains.
            if gain > best + 4.0 * f64::EPSILON {
                (best, best_index) = (gain, index);
            }
        }
        self.point(best_index)
    }

    fn precisions(&self) -> impl Iterator<Item = f64> + '_ {
        let counts = self.true_positives.iter().zip(&self.false_positives).skip(1);
        counts.map(|(right, wrong)| right / (right + wrong))
    }

    fn point(&self, index: usize) -> OperatingPoint {
        let (true_positives, false_positives) =
            (self.true_positives[index], self.false_positives[index]);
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

fn shares(cumulative: &[f64]) -> impl Iterator<Item = f64> + Clone + '_ {
    let total = total(cumulative);
    cumulative.iter().map(move |count| count / total)
}
