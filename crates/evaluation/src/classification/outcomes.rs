//! The two-by-two table of one class against the rest.

use std::fmt;
use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::{Float, Label, Result, check};

use crate::checks::{check_threshold, positive_rows};
use crate::count_display::write_counts;
use crate::fast::row_set::RowSet;
use crate::fast::tasks::TASK_ROWS;
use crate::undefined::ratio;
use crate::weighted::{Weighted, unweighted};

unweighted! {
    /// The confusion matrix of calling a row `positive` where its score is at least `threshold`.
    ///
    /// ```
    /// let outcomes = statlearn_evaluation::confusion_at(&[0, 1, 1], &[0.2, 0.4, 0.5], 1, 0.5)?;
    /// assert_eq!((outcomes.sensitivity()?, outcomes.specificity()?), (0.5, 1.0));
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn confusion_at[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P, threshold: f64
    ) -> Outcomes;
}

impl Weighted<'_> {
    /// The weighted form of [`confusion_at`].
    pub fn confusion_at<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
        threshold: f64,
    ) -> Result<Outcomes> {
        self.count_outcomes(&positive_rows(truth, positive)?, &T::widen(scores), threshold)
    }

    fn count_outcomes(
        self,
        positives: &RowSet,
        scores: &[f64],
        threshold: f64,
    ) -> Result<Outcomes> {
        self.check(positives.n_rows(), "scores", scores.len())?;
        check::finite("scores", scores)?;
        check_threshold(threshold)?;
        let count = |rows: Range<usize>| {
            let mut sums = [0.0; 4];
            for row in rows {
                let is_positive = positives.contains(row);
                let is_called_positive = scores[row] >= threshold;
                sums[2 * usize::from(is_positive) + usize::from(is_called_positive)] +=
                    self.of(row);
            }
            sums
        };
        let add = |a: [f64; 4], b: [f64; 4]| std::array::from_fn(|cell| a[cell] + b[cell]);
        let [true_negatives, false_positives, false_negatives, true_positives] =
            parallel::reduce(scores.len(), TASK_ROWS, count, add);
        Ok(Outcomes { true_positives, false_positives, false_negatives, true_negatives })
    }
}

/// The confusion matrix of one class against the rest: counts, or sums of weights. It prints as a
/// table. A rate whose denominator is 0 is an error.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Outcomes {
    /// Positive rows that were called positive.
    pub true_positives: f64,
    /// Negative rows that were called positive.
    pub false_positives: f64,
    /// Positive rows that were called negative.
    pub false_negatives: f64,
    /// Negative rows that were called negative.
    pub true_negatives: f64,
}

const NO_POSITIVES: &str = "no row is positive";
const NO_NEGATIVES: &str = "no row is negative";

/// part/(part + rest).
fn share(what: &str, part: f64, rest: f64, because: &str) -> Result<f64> {
    check::each("the counts", &[part, rest], "finite and at least 0", |n| {
        n >= 0.0 && n.is_finite()
    })?;
    ratio(what, part, part + rest, because)
}

impl Outcomes {
    /// The share of all rows that were called rightly.
    pub fn accuracy(&self) -> Result<f64> {
        let right = self.true_positives + self.true_negatives;
        let wrong = self.false_positives + self.false_negatives;
        share("the accuracy", right, wrong, "there are no rows")
    }

    /// TP/(TP + FN): the true positive rate.
    pub fn sensitivity(&self) -> Result<f64> {
        share("the sensitivity (recall)", self.true_positives, self.false_negatives, NO_POSITIVES)
    }

    /// Another name for the [`sensitivity`](Self::sensitivity).
    pub fn recall(&self) -> Result<f64> {
        self.sensitivity()
    }

    /// TN/(TN + FP): the true negative rate.
    pub fn specificity(&self) -> Result<f64> {
        share("the specificity", self.true_negatives, self.false_positives, NO_NEGATIVES)
    }

    /// FP/(FP + TN).
    pub fn false_positive_rate(&self) -> Result<f64> {
        share("the false positive rate", self.false_positives, self.true_negatives, NO_NEGATIVES)
    }

    /// FN/(FN + TP).
    pub fn false_negative_rate(&self) -> Result<f64> {
        share("the false negative rate", self.false_negatives, self.true_positives, NO_POSITIVES)
    }

    /// TP/(TP + FP).
    pub fn positive_predictive_value(&self) -> Result<f64> {
        let what = "the precision (positive predictive value)";
        share(what, self.true_positives, self.false_positives, "no row is predicted positive")
    }

    /// Another name for the [`positive_predictive_value`](Self::positive_predictive_value).
    pub fn precision(&self) -> Result<f64> {
        self.positive_predictive_value()
    }

    /// TN/(TN + FN).
    pub fn negative_predictive_value(&self) -> Result<f64> {
        let what = "the negative predictive value";
        share(what, self.true_negatives, self.false_negatives, "no row is predicted negative")
    }

    /// 2TP/(2TP + FP + FN): the harmonic mean of precision and recall.
    pub fn f1(&self) -> Result<f64> {
        self.f_beta(1.0)
    }

    /// (1 + β²)TP/((1 + β²)TP + β²FN + FP), which counts recall β times as much as precision.
    pub fn f_beta(&self, beta: f64) -> Result<f64> {
        check::positive("beta", beta)?;
        let missed = self.false_negatives;
        let false_alarms = self.false_positives;
        if self.true_positives == 0.0 && missed + false_alarms > 0.0 {
            return Ok(0.0);
        }
        // Divided through by 1 + β², which could overflow.
        let errors = missed / (1.0 + beta.powi(-2)) + false_alarms / (1.0 + beta * beta);
        share("the F-score", self.true_positives, errors, "no row is positive or predicted to be")
    }

    /// The mean of the sensitivity and the specificity.
    pub fn balanced_accuracy(&self) -> Result<f64> {
        Ok(f64::midpoint(self.sensitivity()?, self.specificity()?))
    }
}

impl fmt::Display for Outcomes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            [self.true_negatives, self.false_positives],
            [self.false_negatives, self.true_positives],
        ];
        let name = |class: usize| ["negative", "positive"][class].to_owned();
        write_counts(f, "truth \\ predicted", (2, 2), name, |row, column| counts[row][column])
    }
}
