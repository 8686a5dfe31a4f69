//! The area under the ROC curve.

use std::ops::Range;

use statlearn_compute::{Frame, parallel};
use statlearn_core::{Features, Float, Label, Result};

use super::two_classes::TwoClasses;
use crate::checks::{positive_rows, true_columns};
use crate::fast::ranked::{Ranked, check_rankable};
use crate::fast::row_set::RowSet;
use crate::fast::tasks::{TASK_ROWS, add_all};
use crate::scaling::reciprocal_power_of_two;
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

unweighted! {
    /// The chance that a row of the class `positive` outscores a row of any other, a tie counting
    /// half: the area under the ROC curve.
    ///
    /// It equals scikit-learn's `roc_auc_score`, and pROC's `auc` with `direction = "<"`. Only the
    /// smaller class is sorted; time is linear on average and O(n log n) at worst.
    ///
    /// ```
    /// let auc = statlearn_evaluation::auc(&[0, 0, 1, 1], &[0.1, 0.4, 0.35, 0.8], 1)?;
    /// assert_eq!(auc, 0.75);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn auc[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P
    ) -> f64;
    /// The AUC of many classes, from a matrix with a column of scores for each of `classes`, all of
    /// which must occur. Any average costs O(nk).
    ///
    /// ```
    /// use statlearn_evaluation::{AucAverage, multiclass_auc};
    ///
    /// let scores = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]];
    /// assert_eq!(multiclass_auc(&[0, 1, 2], &scores, &[0, 1, 2], AucAverage::OneVsOne)?, 1.0);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn multiclass_auc['x, L: Label](
        truth: &[L], scores: impl Into<Features<'x>>, classes: &[L], average: AucAverage
    ) -> f64;
}

/// How [`multiclass_auc`] combines the classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AucAverage {
    /// The mean AUC of each class against the rest.
    OneVsRest,
    /// The same, with each class weighted by its prevalence.
    OneVsRestWeighted,
    /// The mean AUC of each class against each other class (Hand and Till), which prevalence does
    /// not affect.
    OneVsOne,
    /// The same, with each pair weighted by its prevalence.
    OneVsOneWeighted,
}

impl Weighted<'_> {
    /// The weighted form of [`auc`].
    pub fn auc<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
    ) -> Result<f64> {
        self.binary_auc(positive_rows(truth, positive)?, &T::widen(scores))
    }

    /// The weighted form of [`multiclass_auc`].
    pub fn multiclass_auc<'x, L: Label>(
        self,
        truth: &[L],
        scores: impl Into<Features<'x>>,
        classes: &[L],
        average: AucAverage,
    ) -> Result<f64> {
        let scores = scores.into();
        self.average_auc(&true_columns(truth, scores, classes, self)?, scores, average)
    }

    /// The Mann-Whitney statistic U, over the weight of all pairs. Only the smaller class is ranked.
    fn binary_auc(self, positives: RowSet, scores: &[f64]) -> Result<f64> {
        let TwoClasses { positives, negatives, .. } =
            TwoClasses::new("the AUC", positives, scores, self)?;
        let ranks_negatives = negatives.count() < positives.count();
        let (smaller, larger) =
            if ranks_negatives { (negatives, positives) } else { (positives, negatives) };
        let ranked = Ranked::new(&smaller, scores, self.0)?;
        // The ranked class's weight is scaled, exactly, to under 1, so that no product overflows.
        let scale = 0.5 * reciprocal_power_of_two(ranked.total_weight());
        let smaller_weight = ranked.total_weight() * scale;
        // Without weights, these sums are exact up to 10⁸ rows.
        let sum_rows = |rows: Range<usize>| {
            let mut u = 0.0;
            let mut larger_weight = 0.0;
            ranked.for_each_weight_above(
                &larger,
                scores,
                rows,
                #[inline(always)]
                |row, above| {
                    let above = above * scale;
                    let in_order = if ranks_negatives { smaller_weight - above } else { above };
                    u += in_order * self.of(row);
                    larger_weight += self.of(row);
                },
            );
            (u, larger_weight)
        };
        let (u, larger_weight) =
            parallel::reduce(scores.len(), TASK_ROWS, sum_rows, |a, b| (a.0 + b.0, a.1 + b.1));
        Ok((u / (smaller_weight * larger_weight)).clamp(0.0, 1.0))
    }

    /// Every average is a weighted mean of the AUCs of one class against one other.
    fn average_auc(self, codes: &[u32], matrix: Features<'_>, average: AucAverage) -> Result<f64> {
        let (n_rows, n_classes) = matrix.shape();
        matrix.check_finite()?;
        let mut sizes = vec![0.0; n_classes];
        for (row, &code) in codes.iter().enumerate() {
            sizes[code as usize] += self.of(row);
        }
        if let Some(class) = sizes.iter().position(|&size| size == 0.0) {
            return Err(undefined("the AUC", format_args!("classes[{class}] is not in the truth")));
        }
        if n_classes < 2 {
            return Err(undefined("the AUC", "there is only one class"));
        }

        let total: f64 = sizes.iter().sum();
        let frame = Frame::identity(n_rows);
        let mut scores = vec![0.0; n_rows];
        let mut sum = 0.0;
        let mut summed_weight = 0.0;
        for class in 0..n_classes {
            frame.pack_rows(matrix.transpose(), class..class + 1, &mut scores, n_rows);
            let wins = self.wins_by_class(codes, &scores, class, n_classes)?;
            let others = (0..n_classes).filter(|&other| other != class);
            let rest: f64 = others.clone().map(|other| sizes[other]).sum();
            for other in others {
                let weight = match average {
                    AucAverage::OneVsRest => sizes[other] / rest,
                    AucAverage::OneVsRestWeighted => sizes[other] / rest * (sizes[class] / total),
                    AucAverage::OneVsOne => 1.0,
                    AucAverage::OneVsOneWeighted => (sizes[class] + sizes[other]) / total,
                };
                sum += weight * (wins[other] / sizes[other]);
                summed_weight += weight;
            }
        }
        Ok((sum / summed_weight).min(1.0))
    }

    /// For each other class, its weight times the chance that `class` outscores it.
    fn wins_by_class(
        self,
        codes: &[u32],
        scores: &[f64],
        class: usize,
        n_classes: usize,
    ) -> Result<Vec<f64>> {
        check_rankable(scores)?;
        let members = RowSet::matching(codes, |&code| code as usize == class);
        let others = members.complement();
        let ranked = Ranked::new(&members.without_zero_weights(self.0), scores, self.0)?;
        let class_weight = ranked.total_weight();
        let sum_rows = |rows: Range<usize>| {
            let mut wins = vec![0.0; n_classes];
            ranked.for_each_weight_above(
                &others,
                scores,
                rows,
                #[inline(always)]
                |row, above| wins[codes[row] as usize] += above / class_weight * self.of(row),
            );
            wins
        };
        Ok(parallel::reduce(scores.len(), TASK_ROWS, sum_rows, add_all))
    }
}
