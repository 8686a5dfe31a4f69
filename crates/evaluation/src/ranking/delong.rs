//! The variance of an AUC, and of the difference of two (DeLong, DeLong and Clarke-Pearson, 1988).

use statlearn_compute::parallel;
use statlearn_core::{Float, Label, Result, check};
use statlearn_linalg_utils::distributions::{normal_cdf, normal_quantile};

use super::Members;
use super::ranked::{TwoClasses, check_scores};
use crate::Weighted;
use crate::weighted::{TASK_ROWS, undefined, unweighted};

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
        let reach = normal_reach(level)? * self.standard_error;
        Ok(((self.auc - reach).max(0.0), (self.auc + reach).min(1.0)))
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
        let reach = normal_reach(level)? * self.standard_error;
        Ok((self.difference - reach, self.difference + reach))
    }
}

fn normal_reach(level: f64) -> Result<f64> {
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
        let classes = TwoClasses::new("the AUC", Members::of(truth, positive)?, &scores, self)?;
        classes.estimate(&classes.placements(&scores)?)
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
        TwoClasses::new("the AUC", Members::of(truth, positive)?, &first, self)?
            .compare(&first, &T::widen(second))
    }
}

impl TwoClasses<'_> {
    /// For each row, the share of the other class with which it is in the right order.
    fn placements(&self, scores: &[f64]) -> Result<Vec<f64>> {
        let (positives, negatives) = self.rank(scores)?;
        let (n_positives, n_negatives) = (positives.total_weight(), negatives.total_weight());
        let mut shares = vec![0.0; scores.len()];
        parallel::for_each_chunk(&mut shares, TASK_ROWS, |start, shares| {
            let rows = start..start + shares.len();
            positives.place(&self.negatives, scores, rows.clone(), |row, above| {
                shares[row - start] = above / n_positives;
            });
            negatives.place(&self.positives, scores, rows, |row, above| {
                shares[row - start] = (n_negatives - above) / n_negatives;
            });
        });
        Ok(shares)
    }

    /// The mean of either class's placements, and the standard error from the variances of both.
    fn estimate(&self, placements: &[f64]) -> Result<AucEstimate> {
        let mut estimate = AucEstimate { auc: 0.0, standard_error: 0.0 };
        for members in [&self.negatives, &self.positives] {
            let (mean, spread, weight) = self.summarize(members, placements);
            if weight <= 1.0 {
                let because = format!("a class counts as {weight} rows, and needs more than 1");
                return Err(undefined("DeLong's variance", because));
            }
            estimate.auc = mean;
            estimate.standard_error = estimate.standard_error.hypot(spread / (weight - 1.0).sqrt());
        }
        Ok(estimate)
    }

    fn compare(&self, first: &[f64], second: &[f64]) -> Result<AucComparison> {
        check_scores(first.len(), second, self.weights).map_err(|error| error.within("second"))?;
        let (mut placements, others) = (self.placements(first)?, self.placements(second)?);
        let (first, second) = (self.estimate(&placements)?, self.estimate(&others)?);
        placements.iter_mut().zip(others).for_each(|(placement, other)| *placement -= other);
        let AucEstimate { auc: difference, standard_error } = self.estimate(&placements)?;
        // Placements are shares, so anything this small is rounding.
        let is_zero = |value: f64| value.abs() < 64.0 * f64::EPSILON;
        let z =
            if placements.iter().copied().all(is_zero) { 0.0 } else { difference / standard_error };
        if !z.is_finite() {
            return Err(undefined("DeLong's test", "the difference of the AUCs has no variance"));
        }
        Ok(AucComparison {
            first,
            second,
            difference,
            standard_error,
            z,
            p_value: 2.0 * normal_cdf(-z.abs()),
        })
    }

    /// The mean, the standard deviation with divisor Σw, and Σw of the values of one class.
    pub fn summarize(&self, members: &Members, values: &[f64]) -> (f64, f64, f64) {
        let (mut kept, mut weights) = (Vec::with_capacity(members.count()), Vec::new());
        members.for_each_in(0..values.len(), |row| {
            kept.push(values[row]);
            weights.extend(self.weights.0.map(|weights| weights[row]));
        });
        let (mean, spread) = Weighted(self.weights.0.and(Some(&weights))).mean_and_spread(&kept);
        (mean, spread, self.weights.0.map_or(kept.len() as f64, |_| weights.iter().sum()))
    }
}
