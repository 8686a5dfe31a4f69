//! The variance of an AUC, and of the difference of two (DeLong, DeLong and Clarke-Pearson, 1988).

use statlearn_compute::parallel;
use statlearn_core::{Float, Label, Result, check};
use statlearn_linalg_utils::distributions::{normal_cdf, normal_quantile};

use super::two_classes::{ClassSummary, TwoClasses};
use crate::checks::{check_scores, positive_rows};
use crate::fast::tasks::TASK_ROWS;
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

/// Placements are at most 1, so two that are this close differ only by rounding.
const PLACEMENT_ROUNDING: f64 = 64.0 * f64::EPSILON;

unweighted! {
    /// The AUC with DeLong's standard error, as pROC's `var` and `ci.auc` give it for
    /// `roc(direction = "<")`. Each class needs more than one row.
    ///
    /// ```
    /// let truth = [0, 0, 0, 1, 1, 1];
    /// let estimate = statlearn_evaluation::delong(&truth, &[1.0, 2.0, 4.0, 3.0, 5.0, 6.0], 1)?;
    /// let (low, high) = estimate.interval(0.95)?;
    /// assert!(low < estimate.auc && high == 1.0);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn delong[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P
    ) -> AucEstimate;
    /// DeLong's test that two classifiers, scored on the same rows, have the same AUC: pROC's
    /// `roc.test(paired = TRUE)`, on curves with `direction = "<"`.
    fn delong_test[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], first: &[T], second: &[T], positive: P
    ) -> AucComparison;
}

/// An AUC with its standard error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct AucEstimate {
    /// The area under the ROC curve.
    pub auc: f64,
    /// DeLong's estimate, which is 0 where the classes do not overlap.
    pub standard_error: f64,
}

impl AucEstimate {
    /// The normal confidence interval at a level such as 0.95, cut off at 0 and 1.
    pub fn interval(&self, level: f64) -> Result<(f64, f64)> {
        let half_width = critical_value(level)? * self.standard_error;
        Ok(((self.auc - half_width).max(0.0), (self.auc + half_width).min(1.0)))
    }
}

/// The result of [`delong_test`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct AucComparison {
    /// The first classifier's AUC.
    pub first: AucEstimate,
    /// The second classifier's AUC.
    pub second: AucEstimate,
    /// The first AUC minus the second.
    pub difference: f64,
    /// The standard error of the difference.
    pub standard_error: f64,
    /// The difference over its standard error; 0 if the two rank all pairs of rows alike.
    pub z: f64,
    /// The two-sided p-value.
    pub p_value: f64,
}

impl AucComparison {
    /// The normal confidence interval of the difference, at a level such as 0.95.
    pub fn interval(&self, level: f64) -> Result<(f64, f64)> {
        let half_width = critical_value(level)? * self.standard_error;
        Ok((self.difference - half_width, self.difference + half_width))
    }
}

fn critical_value(level: f64) -> Result<f64> {
    check::proper_fraction("the confidence level", level)?;
    Ok(-normal_quantile((1.0 - level) / 2.0))
}

impl Weighted<'_> {
    /// The weighted form of [`delong`]. Weights are counts, so each class's must sum to over 1.
    pub fn delong<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
    ) -> Result<AucEstimate> {
        let scores = T::widen(scores);
        let classes = TwoClasses::new("the AUC", positive_rows(truth, positive)?, &scores, self)?;
        estimate(&classes, &placements(&classes, &scores)?)
    }

    /// The weighted form of [`delong_test`].
    pub fn delong_test<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        first: &[T],
        second: &[T],
        positive: P,
    ) -> Result<AucComparison> {
        let first = T::widen(first);
        let classes = TwoClasses::new("the AUC", positive_rows(truth, positive)?, &first, self)?;
        compare(&classes, &first, &T::widen(second))
    }
}

/// The paper's structural components V₁₀ and V₀₁: for each row, the share of the other class with which
/// it is in the right order.
fn placements(classes: &TwoClasses<'_>, scores: &[f64]) -> Result<Vec<f64>> {
    let (positives, negatives) = classes.rank(scores)?;
    let n_positives = positives.total_weight();
    let n_negatives = negatives.total_weight();
    let mut placements = vec![0.0; scores.len()];
    parallel::for_each_chunk(&mut placements, TASK_ROWS, |start, placements| {
        let rows = start..start + placements.len();
        positives.for_each_weight_above(&classes.negatives, scores, rows.clone(), |row, above| {
            placements[row - start] = above / n_positives;
        });
        negatives.for_each_weight_above(&classes.positives, scores, rows, |row, above| {
            placements[row - start] = (n_negatives - above) / n_negatives;
        });
    });
    Ok(placements)
}

/// The AUC is the mean of either class's placements, and its variance is S₁₀/m + S₀₁/n.
fn estimate(classes: &TwoClasses<'_>, placements: &[f64]) -> Result<AucEstimate> {
    let error_of_mean = |&ClassSummary { deviation, weight, .. }: &ClassSummary| {
        if weight <= 1.0 {
            let because = format!("a class counts as {weight} rows, and needs more than 1");
            return Err(undefined("DeLong's variance", because));
        }
        Ok(deviation / (weight - 1.0).sqrt())
    };
    let [negative, positive] = classes.summarize(placements);
    let standard_error = error_of_mean(&negative)?.hypot(error_of_mean(&positive)?);
    Ok(AucEstimate { auc: positive.mean, standard_error })
}

/// The difference of two AUCs is estimated in the same way, from the differences of their placements.
fn compare(classes: &TwoClasses<'_>, first: &[f64], second: &[f64]) -> Result<AucComparison> {
    check_scores(first.len(), second, classes.weights).map_err(|error| error.within("second"))?;
    let first_placements = placements(classes, first)?;
    let second_placements = placements(classes, second)?;
    let first = estimate(classes, &first_placements)?;
    let second = estimate(classes, &second_placements)?;

    let pairs = first_placements.into_iter().zip(second_placements);
    let differences: Vec<f64> = pairs.map(|(first, second)| first - second).collect();
    let AucEstimate { auc: difference, standard_error } = estimate(classes, &differences)?;
    let rank_alike = differences.iter().all(|difference| difference.abs() < PLACEMENT_ROUNDING);
    let z = if rank_alike { 0.0 } else { difference / standard_error };
    if !z.is_finite() {
        return Err(undefined("DeLong's test", "the difference of the AUCs has no variance"));
    }
    let p_value = 2.0 * normal_cdf(-z.abs());
    Ok(AucComparison { first, second, difference, standard_error, z, p_value })
}
