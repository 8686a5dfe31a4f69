//! The scores of all folds.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Result, Splits, brief_debug, check};

use crate::undefined::undefined;
use crate::weighted::Weighted;

/// A score for each split. It prints as mean ± [standard error](Self::standard_error).
///
/// ```
/// use statlearn_evaluation::{KFold, Scores};
///
/// let scores = Scores::of_splits(vec![0.8, 1.0], &KFold::new(2).split(10)?)?;
/// assert_eq!(format!("{scores:.2}"), "0.90 ± 0.10");
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Scores {
    values: Vec<f64>,
    resampling: Resampling,
}

brief_debug!(Scores { values, resampling });

/// How the splits share rows, which decides what the scores' spread says about their mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Resampling {
    Unknown,
    /// Training rows are drawn with replacement.
    Bootstrap,
    /// Rows are held out: `test_size` on average, of `effective_size` in all. That is (Σm)²/Σm², where
    /// each row is held out m times.
    HeldOut {
        test_size: f64,
        effective_size: f64,
    },
}

impl Resampling {
    pub fn of(splits: &Splits) -> Self {
        let mut times_held_out = vec![0.0; splits.n_rows()];
        for mut split in splits.iter() {
            split.train.sort_unstable();
            if split.train.windows(2).any(|pair| pair[0] == pair[1]) {
                return Self::Bootstrap;
            }
            split.test.iter().for_each(|&row| times_held_out[row] += 1.0);
        }
        let total: f64 = times_held_out.iter().sum();
        let squares: f64 = times_held_out.iter().map(|times| times * times).sum();
        Self::HeldOut {
            test_size: total / splits.len() as f64,
            effective_size: total * total / squares,
        }
    }
}

impl Scores {
    /// From one finite score for each of these splits, such as one of the metrics that
    /// [`map_folds`](crate::map_folds) gave.
    pub fn of_splits(values: Vec<f64>, splits: &Splits) -> Result<Self> {
        check::length("the list of scores", values.len(), splits.len())?;
        Self::with_resampling(values, Resampling::of(splits))
    }

    /// From finite scores of unknown splits. They have no standard error, and print with their
    /// standard deviation.
    pub fn new(values: Vec<f64>) -> Result<Self> {
        Self::with_resampling(values, Resampling::Unknown)
    }

    pub(super) fn with_resampling(values: Vec<f64>, resampling: Resampling) -> Result<Self> {
        check::at_least("the number of scores", values.len(), 1)?;
        if let Some(fold) = values.iter().position(|score| !score.is_finite()) {
            let message = format!("fold {fold}: the score is {}, but must be finite", values[fold]);
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        Ok(Self { values, resampling })
    }

    /// The score of each fold.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The plain mean over the folds.
    pub fn mean(&self) -> f64 {
        Weighted::default().mean(&self.values)
    }

    /// The standard deviation of the folds' scores, with divisor k − 1.
    pub fn standard_deviation(&self) -> Result<f64> {
        let n_folds = self.values.len() as f64;
        if n_folds < 2.0 {
            return Err(undefined("the spread of the scores", "there is only one split"));
        }
        let (_, deviation) = Weighted::default().mean_and_deviation(&self.values);
        Ok(deviation * (n_folds / (n_folds - 1.0)).sqrt())
    }

    /// The standard error of the mean, from the sampling of the rows. More repeats do not shrink it.
    ///
    /// For k folds it is the standard deviation s over √k, and for bootstrap samples s itself. For J
    /// splits that each hold out t of n rows it is s·√((1 − 1/J)·t/(n − t)), which tends to Nadeau and
    /// Bengio's (2003) correction. Splits also share training rows, so it is somewhat too small for an
    /// unstable model.
    pub fn standard_error(&self) -> Result<f64> {
        let deviation = self.standard_deviation()?;
        match self.resampling {
            Resampling::Bootstrap => Ok(deviation),
            Resampling::HeldOut { test_size, effective_size } if effective_size > test_size => {
                let factor = 1.0 - 1.0 / self.values.len() as f64;
                Ok(deviation * (factor * test_size / (effective_size - test_size)).sqrt())
            }
            Resampling::HeldOut { .. } => {
                Err(undefined("the standard error", "all splits hold out the same rows"))
            }
            Resampling::Unknown => Err(undefined(
                "the standard error",
                "it depends on how the splits share rows; build the scores with Scores::of_splits",
            )),
        }
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(4);
        write!(f, "{:.digits$}", self.mean())?;
        match (self.standard_error(), self.standard_deviation()) {
            (Ok(error), _) => write!(f, " ± {error:.digits$}"),
            (_, Ok(deviation)) => write!(f, " (standard deviation {deviation:.digits$})"),
            _ => Ok(()),
        }
    }
}
