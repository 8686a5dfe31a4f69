//! The positive and the negative rows that a metric of scores compares.

use statlearn_core::Result;

use crate::checks::check_scores;
use crate::fast::ranked::Ranked;
use crate::fast::row_set::RowSet;
use crate::undefined::undefined;
use crate::weighted::Weighted;

/// Each class has a row, and all its rows have weight.
pub(super) struct TwoClasses<'a> {
    pub positives: RowSet,
    pub negatives: RowSet,
    pub weights: Weighted<'a>,
}

/// Of one class's values.
pub(super) struct ClassSummary {
    pub mean: f64,
    /// The standard deviation, with the weight as its divisor.
    pub deviation: f64,
    pub weight: f64,
}

impl<'a> TwoClasses<'a> {
    /// Checks the scores too. `what` names the metric in an error.
    pub fn new(
        what: &str,
        positives: RowSet,
        scores: &[f64],
        weights: Weighted<'a>,
    ) -> Result<Self> {
        check_scores(positives.n_rows(), scores, weights)?;
        let negatives = positives.complement().without_zero_weights(weights.0);
        let positives = positives.without_zero_weights(weights.0);
        for (class, rows) in [("positive", &positives), ("negative", &negatives)] {
            if rows.count() == 0 {
                let because =
                    format!("no row is {class}; it needs both classes (stratify any splits)");
                return Err(undefined(what, because));
            }
        }
        Ok(Self { positives, negatives, weights })
    }

    /// The positives and the negatives, ranked.
    pub fn rank(&self, scores: &[f64]) -> Result<(Ranked, Ranked)> {
        let positives = Ranked::new(&self.positives, scores, self.weights.0)?;
        let negatives = Ranked::new(&self.negatives, scores, self.weights.0)?;
        Ok((positives, negatives))
    }

    /// The summaries of the negatives' values and of the positives'.
    pub fn summarize(&self, values: &[f64]) -> [ClassSummary; 2] {
        [&self.negatives, &self.positives].map(|rows| {
            let select = |all: &[f64]| {
                let mut selected = Vec::with_capacity(rows.count());
                rows.for_each_in(0..all.len(), |row| selected.push(all[row]));
                selected
            };
            let weights = self.weights.0.map(select);
            let (mean, deviation) =
                Weighted(weights.as_deref()).mean_and_deviation(&select(values));
            let weight = weights.map_or(rows.count() as f64, |weights| weights.iter().sum());
            ClassSummary { mean, deviation, weight }
        })
    }
}
