//! Proper scores of predicted probabilities.

use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::{Frame, dispatch, parallel};
use statlearn_core::{
    Accepts, EncodedLabels, Error, ErrorKind, Features, Float, Label, Result, check,
};

use crate::Weighted;
use crate::ranking::Members;
use crate::weighted::{TASK_ROWS, undefined, unweighted};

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

#[derive(Clone, Copy)]
enum Rule {
    Logarithmic,
    Quadratic,
}

impl Weighted<'_> {
    /// The weighted form of [`log_loss`].
    pub fn log_loss<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        probabilities: &[T],
        positive: P,
    ) -> Result<f64> {
        self.score_binary(
            &Members::of(truth, positive)?,
            &T::widen(probabilities),
            Rule::Logarithmic,
        )
    }

    /// The weighted form of [`brier`].
    pub fn brier<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        probabilities: &[T],
        positive: P,
    ) -> Result<f64> {
        self.score_binary(&Members::of(truth, positive)?, &T::widen(probabilities), Rule::Quadratic)
    }

    /// The weighted form of [`multiclass_log_loss`].
    pub fn multiclass_log_loss<'x, L: Label>(
        self,
        truth: &[L],
        probabilities: impl Into<Features<'x>>,
        classes: &[L],
    ) -> Result<f64> {
        let probabilities = probabilities.into();
        let codes = class_codes(truth, probabilities, classes, self)?;
        self.score_matrix(&codes, probabilities, Rule::Logarithmic)
    }

    /// The weighted form of [`multiclass_brier`].
    pub fn multiclass_brier<'x, L: Label>(
        self,
        truth: &[L],
        probabilities: impl Into<Features<'x>>,
        classes: &[L],
    ) -> Result<f64> {
        let probabilities = probabilities.into();
        let codes = class_codes(truth, probabilities, classes, self)?;
        self.score_matrix(&codes, probabilities, Rule::Quadratic)
    }

    fn score_binary(self, positives: &Members, probabilities: &[f64], rule: Rule) -> Result<f64> {
        self.check(positives.n_rows(), "probabilities", probabilities.len())?;
        check_probabilities(probabilities)?;
        let score = self.mean(probabilities.len(), &|rows, terms| {
            for (term, row) in terms.iter_mut().zip(rows.clone()) {
                *term = f64::from(positives.contains(row));
            }
            dispatch!(|simd| binary_losses(simd, terms, &probabilities[rows], rule));
        });
        self.finite_loss(score, probabilities.len(), |row| {
            probabilities[row] == f64::from(!positives.contains(row))
        })
    }

    fn score_matrix(self, codes: &[u32], probabilities: Features<'_>, rule: Rule) -> Result<f64> {
        let n_classes = probabilities.n_columns();
        let frame = Frame::identity(n_classes);
        let mut losses = vec![0.0; codes.len()];
        let length = TASK_ROWS.div_ceil(4 * n_classes);
        let tasks = losses.chunks_mut(length).zip(parallel::blocks(0..codes.len(), length));
        let outcomes = parallel::map(tasks, |(losses, rows)| {
            let mut tile = vec![0.0; rows.len() * n_classes];
            frame.pack_rows(probabilities, rows.clone(), &mut tile, n_classes);
            for ((loss, row), values) in losses.iter_mut().zip(rows).zip(tile.chunks_mut(n_classes))
            {
                check_distribution(values)
                    .map_err(|error| error.within(format_args!("row {row}")))?;
                let of_truth = values[codes[row] as usize];
                values[codes[row] as usize] -= 1.0;
                *loss = match rule {
                    Rule::Logarithmic => -of_truth.ln(),
                    Rule::Quadratic => values.iter().map(|error| error * error).sum(),
                };
            }
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        let score = self.mean(codes.len(), &|rows, terms| terms.copy_from_slice(&losses[rows]));
        self.finite_loss(score, codes.len(), |row| losses[row].is_infinite())
    }

    fn finite_loss(
        self,
        loss: f64,
        n_rows: usize,
        is_impossible: impl Fn(usize) -> bool,
    ) -> Result<f64> {
        if loss.is_finite() {
            return Ok(loss.abs());
        }
        let row = (0..n_rows).take_while(|&row| self.of(row) == 0.0 || !is_impossible(row)).count();
        let because = format!(
            "row {row} gives its true class a probability of 0; clip the probabilities, or use brier"
        );
        Err(undefined("the log loss", because))
    }
}

/// Replaces each 0 or 1 of the truth with its loss.
#[inline(always)]
fn binary_losses<S: Simd>(simd: S, truth: &mut [f64], probabilities: &[f64], rule: Rule) {
    let lanes = Vector::<S, f64>::LANES;
    for (terms, probabilities) in truth.chunks_mut(lanes).zip(probabilities.chunks(lanes)) {
        let (y, p) = (Vector::load_partial(simd, terms), Vector::load_partial(simd, probabilities));
        let loss = match rule {
            Rule::Quadratic => (y - p) * (y - p),
            Rule::Logarithmic => {
                let (zero, one) = (y.constant(0.0), y.constant(1.0));
                let (is_positive, complement) = (zero.lt(y), one - p);
                // What rounding dropped from 1 − p, which matters when p is tiny.
                let dropped = is_positive.select(zero, (one - complement) - p);
                -(is_positive.select(p, complement).ln()
                    + dropped / complement.max(y.constant(0.5)))
            }
        };
        loss.store_partial(terms);
    }
}

pub(crate) fn check_probabilities(probabilities: &[f64]) -> Result<()> {
    check::each("probabilities", probabilities, "from 0 to 1", |p| (0.0..=1.0).contains(&p))
}

fn check_distribution(probabilities: &[f64]) -> Result<()> {
    /// Room for probabilities that were stored in single precision.
    const SLACK: f64 = 1e-5;
    check_probabilities(probabilities)?;
    let total: f64 = probabilities.iter().sum();
    if (total - 1.0).abs() > SLACK {
        let message = format!("the probabilities sum to {total}; divide each row by its sum");
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    Ok(())
}

/// Checks a matrix with a column for each of `classes`, and gives the column of each row's truth.
pub(crate) fn class_codes<L: Label>(
    truth: &[L],
    scores: Features<'_>,
    classes: &[L],
    weights: Weighted<'_>,
) -> Result<Vec<u32>> {
    weights.check(truth.len(), "each column of scores", scores.n_rows())?;
    check::length("classes", classes.len(), scores.n_columns())?;
    Accepts::dense("a metric").prediction(scores, classes.len())?;
    let mut columns: Vec<(&L, u32)> = classes.iter().zip(0..).collect();
    columns.sort_unstable();
    if let Some(pair) = columns.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let message = format!("classes[{}] repeats classes[{}]", pair[1].1, pair[0].1);
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    let EncodedLabels { classes: present, mut codes } = EncodedLabels::weighted(truth, weights.0);
    let column_of = |class: &L| {
        let found = columns.binary_search_by(|column| column.0.cmp(class)).map_err(|_| {
            let row = truth.iter().take_while(|&label| label != class).count();
            Error::new(ErrorKind::InvalidData, format!("truth[{row}] is not among the classes"))
        });
        Ok(columns[found?].1)
    };
    let column_of: Vec<u32> = present.iter().map(column_of).collect::<Result<_>>()?;
    codes.iter_mut().for_each(|code| *code = column_of[*code as usize]);
    Ok(codes)
}
