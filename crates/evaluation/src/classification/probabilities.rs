//! Proper scores of predicted probabilities.

use std::ops::Range;

use statlearn_compute::{Frame, parallel};
use statlearn_core::{Error, ErrorKind, Features, Float, Label, Result};

use crate::checks::{check_probabilities, positive_rows, true_columns};
use crate::fast::binary_losses::{ScoringRule, binary_losses};
use crate::fast::blocked_mean::blocked_mean;
use crate::fast::row_set::RowSet;
use crate::fast::tasks::rows_per_tile;
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

/// A row of probabilities may miss a sum of 1 by this much: room for single precision.
const SUM_WITHIN: f64 = 1e-5;

unweighted! {
    /// The mean of −ln p(truth), from each row's probability of being `positive`.
    ///
    /// Nothing is clipped: a probability of 0 for what happened is an error that names the row.
    ///
    /// ```
    /// let loss = statlearn_evaluation::log_loss(&["no", "yes"], &[0.5, 0.5], "yes")?;
    /// assert!((loss - 2_f64.ln()).abs() < 1e-15);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn log_loss[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], probabilities: &[T], positive: P
    ) -> f64;
    /// The mean squared error of each row's probability of being `positive`, from 0 to 1.
    fn brier[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], probabilities: &[T], positive: P
    ) -> f64;
    /// [`log_loss`] from a matrix with a column for each of `classes`, such as a model's
    /// `probabilities` and `classes`. Each row must sum to 1.
    fn multiclass_log_loss['x, L: Label](
        truth: &[L], probabilities: impl Into<Features<'x>>, classes: &[L]
    ) -> f64;
    /// The squared error summed over the columns, from 0 to 2: twice [`brier`] for two classes.
    fn multiclass_brier['x, L: Label](
        truth: &[L], probabilities: impl Into<Features<'x>>, classes: &[L]
    ) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`log_loss`].
    pub fn log_loss<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        probabilities: &[T],
        positive: P,
    ) -> Result<f64> {
        let positives = positive_rows(truth, positive)?;
        self.score_binary(&positives, &T::widen(probabilities), ScoringRule::Logarithmic)
    }

    /// The weighted form of [`brier`].
    pub fn brier<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        probabilities: &[T],
        positive: P,
    ) -> Result<f64> {
        let positives = positive_rows(truth, positive)?;
        self.score_binary(&positives, &T::widen(probabilities), ScoringRule::Quadratic)
    }

    /// The weighted form of [`multiclass_log_loss`].
    pub fn multiclass_log_loss<'x, L: Label>(
        self,
        truth: &[L],
        probabilities: impl Into<Features<'x>>,
        classes: &[L],
    ) -> Result<f64> {
        let probabilities = probabilities.into();
        let columns = true_columns(truth, probabilities, classes, self)?;
        self.score_matrix(&columns, probabilities, ScoringRule::Logarithmic)
    }

    /// The weighted form of [`multiclass_brier`].
    pub fn multiclass_brier<'x, L: Label>(
        self,
        truth: &[L],
        probabilities: impl Into<Features<'x>>,
        classes: &[L],
    ) -> Result<f64> {
        let probabilities = probabilities.into();
        let columns = true_columns(truth, probabilities, classes, self)?;
        self.score_matrix(&columns, probabilities, ScoringRule::Quadratic)
    }

    fn score_binary(
        self,
        positives: &RowSet,
        probabilities: &[f64],
        rule: ScoringRule,
    ) -> Result<f64> {
        self.check(positives.n_rows(), "probabilities", probabilities.len())?;
        check_probabilities(probabilities)?;
        let score = blocked_mean(probabilities.len(), self.0, &|rows, terms| {
            for (term, row) in terms.iter_mut().zip(rows.clone()) {
                *term = f64::from(positives.contains(row));
            }
            binary_losses(terms, &probabilities[rows], rule);
        });
        let is_impossible = |row: usize| probabilities[row] == f64::from(!positives.contains(row));
        self.require_finite(score, probabilities.len(), is_impossible)
    }

    fn score_matrix(
        self,
        columns: &[u32],
        probabilities: Features<'_>,
        rule: ScoringRule,
    ) -> Result<f64> {
        let (n_rows, n_classes) = probabilities.shape();
        let frame = Frame::identity(n_classes);
        let fill = |(rows, losses): (Range<usize>, &mut [f64])| {
            let mut tile = vec![0.0; rows.len() * n_classes];
            frame.pack_rows(probabilities, rows.clone(), &mut tile, n_classes);
            for ((row, loss), values) in rows.zip(losses).zip(tile.chunks(n_classes)) {
                check_distribution(values)
                    .map_err(|error| error.within(format_args!("row {row}")))?;
                *loss = row_loss(values, columns[row] as usize, rule);
            }
            Ok(())
        };
        let mut losses = vec![0.0; n_rows];
        let length = rows_per_tile(n_classes);
        let tasks = parallel::blocks(0..n_rows, length).zip(losses.chunks_mut(length));
        parallel::map(tasks, fill).into_iter().collect::<Result<()>>()?;
        self.require_finite(self.mean(&losses), n_rows, |row| losses[row].is_infinite())
    }

    /// An infinite loss is an error that names the first row whose truth was called impossible.
    fn require_finite(
        self,
        loss: f64,
        n_rows: usize,
        is_impossible: impl Fn(usize) -> bool,
    ) -> Result<f64> {
        if loss.is_finite() {
            // −ln 1 is −0.
            return Ok(loss.abs());
        }
        let row = (0..n_rows).find(|&row| self.of(row) > 0.0 && is_impossible(row)).unwrap_or(0);
        let because = format!(
            "row {row} gives its true class a probability of 0; clip the probabilities, or use brier"
        );
        Err(undefined("the log loss", because))
    }
}

fn row_loss(probabilities: &[f64], true_class: usize, rule: ScoringRule) -> f64 {
    let squared_error = |(class, p): (usize, &f64)| (p - f64::from(class == true_class)).powi(2);
    match rule {
        ScoringRule::Logarithmic => -probabilities[true_class].ln(),
        ScoringRule::Quadratic => probabilities.iter().enumerate().map(squared_error).sum(),
    }
}

fn check_distribution(probabilities: &[f64]) -> Result<()> {
    check_probabilities(probabilities)?;
    let total: f64 = probabilities.iter().sum();
    if (total - 1.0).abs() > SUM_WITHIN {
        let message = format!("the probabilities sum to {total}; divide each row by its sum");
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    Ok(())
}
