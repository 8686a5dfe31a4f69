//! Splits that test on the future and train on the past.

use super::{Split, Splits, require_enough};
use crate::{EncodedLabels, Label, Result, check};

/// Holds out each of the last few stretches of time, and trains on what came before it.
///
/// It matches scikit-learn's `TimeSeriesSplit`.
///
/// ```
/// let splits = statlearn_core::TimeSeriesSplit::new(2).gap(1).split(9)?;
/// let last = splits.get(1).unwrap();
/// assert_eq!((last.train, last.test), (vec![0, 1, 2, 3, 4], vec![6, 7, 8]));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TimeSeriesSplit {
    n_splits: usize,
    test_size: Option<usize>,
    gap: usize,
    max_train_size: usize,
}

impl TimeSeriesSplit {
    /// `n_splits` splits, whose training parts grow.
    pub fn new(n_splits: usize) -> Self {
        Self { n_splits, test_size: None, gap: 0, max_train_size: usize::MAX }
    }

    /// Sets the number of times in each test part. The default is all times over `n_splits` + 1.
    #[must_use]
    pub fn test_size(self, test_size: usize) -> Self {
        Self { test_size: Some(test_size), ..self }
    }

    /// Leaves out this many times between the two parts. The default is none.
    #[must_use]
    pub fn gap(self, gap: usize) -> Self {
        Self { gap, ..self }
    }

    /// Trains on at most this many of the latest times, so that the window slides.
    #[must_use]
    pub fn max_train_size(self, max_train_size: usize) -> Self {
        Self { max_train_size, ..self }
    }

    /// Splits of rows that are in order of time, one time to a row.
    pub fn split(&self, n_rows: usize) -> Result<Splits> {
        self.of_times(n_rows, n_rows, |row| row)
    }

    /// Splits of rows in any order, given the time of each. Rows of one time stay together.
    pub fn by_time<L: Label>(&self, times: &[L]) -> Result<Splits> {
        let EncodedLabels { classes, codes } = EncodedLabels::new(times);
        self.of_times(codes.len(), classes.len(), move |row| codes[row] as usize)
    }

    fn of_times(
        &self,
        n_rows: usize,
        n_times: usize,
        time_of: impl Fn(usize) -> usize + Send + Sync + 'static,
    ) -> Result<Splits> {
        let Self { n_splits, test_size, gap, max_train_size } = *self;
        check::at_least("the number of splits", n_splits, 1)?;
        check::at_least("max_train_size", max_train_size, 1)?;
        let test_size = test_size.unwrap_or((n_times / n_splits.saturating_add(1)).max(1));
        check::at_least("test_size", test_size, 1)?;
        let n_tested = test_size.saturating_mul(n_splits);
        require_enough("distinct times", n_times, n_tested.saturating_add(gap).saturating_add(1))?;
        Ok(Splits::lazy(n_rows, n_splits, move |index| {
            let test_start = n_times - n_tested + index * test_size;
            let train_end = test_start - gap;
            let rows_in = |times: std::ops::Range<usize>| {
                (0..n_rows).filter(|&row| times.contains(&time_of(row))).collect()
            };
            Split {
                train: rows_in(train_end.saturating_sub(max_train_size)..train_end),
                test: rows_in(test_start..test_start + test_size),
            }
        }))
    }
}
