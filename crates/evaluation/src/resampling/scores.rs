//! The scores of all folds.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Result, check};

use crate::Weighted;
use crate::weighted::undefined;

/// A score for each fold. It prints as mean ± standard error.
///
/// ```
/// let scores = statlearn_evaluation::Scores::new(vec![0.8, 1.0])?;
/// assert_eq!(format!("{scores:.2}"), "0.90 ± 0.10");
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Scores {
    values: Vec<f64>,
}

impl Scores {
    /// From one finite score for each fold, such as one of the metrics that
    /// [`map_folds`](crate::map_folds) gave.
    pub fn new(values: Vec<f64>) -> Result<Self> {
        check::at_least("the number of scores", values.len(), 1)?;
        if let Some(fold) = values.iter().position(|score| !score.is_finite()) {
            let message = format!("fold {fold}: the score is {}, but must be finite", values[fold]);
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        Ok(Self { values })
    }

    /// The score of each fold.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The plain mean over the folds.
    pub fn mean(&self) -> f64 {
        let fill = |folds, terms: &mut [f64]| terms.copy_from_slice(&self.values[folds]);
        Weighted::default().mean(self.values.len(), &fill)
    }

    /// The standard deviation of the folds' scores, with divisor k − 1. Over bootstrap samples,
    /// this is the spread to quote.
    pub fn standard_deviation(&self) -> Result<f64> {
        let n_folds = self.values.len() as f64;
        if n_folds < 2.0 {
            return Err(undefined("the spread of the scores", "there is only one split"));
        }
        Ok(Weighted::default().mean_and_spread(&self.values).1 * (n_folds / (n_folds - 1.0)).sqrt())
    }

    /// The standard deviation over √k. Folds share training rows, and repeats share test rows too,
    /// so it understates the true uncertainty.
    pub fn standard_error(&self) -> Result<f64> {
        Ok(self.standard_deviation()? / (self.values.len() as f64).sqrt())
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(4);
        write!(f, "{:.digits$}", self.mean())?;
        self.standard_error().map_or(Ok(()), |error| write!(f, " ± {error:.digits$}"))
    }
}
