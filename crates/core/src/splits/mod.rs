//! Ways to divide rows into a training part and a held-out part.

mod bootstrap;
mod hold_out;
mod k_fold;
mod time_series;

use std::sync::Arc;

use rand::seq::SliceRandom;

pub use bootstrap::Bootstrap;
pub use hold_out::HoldOut;
pub use k_fold::{KFold, LeaveOneOut};
pub use time_series::TimeSeriesSplit;

use crate::{EncodedLabels, Error, ErrorKind, Label, Random, Result, try_zeros};

/// The rows to fit on and the rows to test on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    /// The rows to fit on. In a bootstrap sample they repeat.
    pub train: Vec<usize>,
    /// The rows that are held out.
    pub test: Vec<usize>,
}

impl Split {
    fn holding_out(n_rows: usize, is_held_out: impl Fn(usize) -> bool) -> Self {
        let n_held_out = (0..n_rows).filter(|&row| is_held_out(row)).count();
        let mut train = vec![0; n_rows - n_held_out + 1];
        let mut test = vec![0; n_held_out + 1];
        // Each row is written to both, as a branch would be mispredicted.
        let mut count = 0;
        for row in 0..n_rows {
            (train[row - count], test[count]) = (row, row);
            count += usize::from(is_held_out(row));
        }
        train.pop();
        test.pop();
        Self { train, test }
    }
}

/// A sequence of [`Split`]s of the same rows, from [`KFold`], [`HoldOut`], [`LeaveOneOut`],
/// [`Bootstrap`], [`TimeSeriesSplit`] or a list of your own.
///
/// Each split is listed only when it is asked for, and neither of its parts is ever empty.
///
/// ```
/// use statlearn_core::Splits;
///
/// let splits = Splits::from_folds(&[0, 1, 0, 1, 1])?;
/// assert_eq!((splits.len(), splits.n_rows()), (2, 5));
/// let split = splits.get(0).unwrap();
/// assert_eq!((split.train, split.test), (vec![1, 3, 4], vec![0, 2]));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Splits {
    n_rows: usize,
    n_splits: usize,
    list: Arc<dyn Fn(usize) -> Split + Send + Sync>,
}

impl Splits {
    fn lazy(
        n_rows: usize,
        n_splits: usize,
        list: impl Fn(usize) -> Split + Send + Sync + 'static,
    ) -> Self {
        Self { n_rows, n_splits, list: Arc::new(list) }
    }

    /// Holds out each fold in turn, in the sorted order of the folds' labels. With a group's name
    /// for each row, this is leave-one-group-out.
    pub fn from_folds<L: Label>(fold_of_each_row: &[L]) -> Result<Self> {
        let EncodedLabels { classes, codes } = EncodedLabels::new(fold_of_each_row);
        require_enough("distinct folds", classes.len(), 2)?;
        Ok(Self::from_partitions(codes.len(), classes.len(), codes))
    }

    /// `folds` holds the fold of each row, for one repeat after another.
    fn from_partitions(n_rows: usize, n_folds: usize, folds: Vec<u32>) -> Self {
        Self::lazy(n_rows, folds.len() / n_rows * n_folds, move |index| {
            let folds = &folds[index / n_folds * n_rows..];
            Split::holding_out(n_rows, |row| folds[row] as usize == index % n_folds)
        })
    }

    /// Any splits of `n_rows` rows.
    pub fn from_list(n_rows: usize, splits: Vec<Split>) -> Result<Self> {
        require_enough("splits", splits.len(), 1)?;
        for (index, Split { train, test }) in splits.iter().enumerate() {
            let within = |error: Error| error.within(format_args!("split {index}"));
            require_enough("training rows", train.len(), 1).map_err(within)?;
            require_enough("held-out rows", test.len(), 1).map_err(within)?;
            if let Some(row) = train.iter().chain(test).find(|&&row| row >= n_rows) {
                let message = format!("it names row {row}, but there are only {n_rows} rows");
                return Err(within(Error::new(ErrorKind::Shape, message)));
            }
        }
        Ok(Self::lazy(n_rows, splits.len(), move |index| splits[index].clone()))
    }

    /// The number of splits, which is at least 1.
    #[expect(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.n_splits
    }

    /// The number of rows that are divided.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// One split, listed in O(n).
    pub fn get(&self, index: usize) -> Option<Split> {
        (index < self.n_splits).then(|| (self.list)(index))
    }

    /// Each split in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Split> + '_ {
        (0..self.n_splits).map(|index| (self.list)(index))
    }

    /// Requires that these are splits of `n_rows` rows.
    pub fn check_rows(&self, n_rows: usize) -> Result<()> {
        if self.n_rows != n_rows {
            let message = format!("the splits are of {} rows, but x has {n_rows}", self.n_rows);
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(())
    }
}

impl std::fmt::Debug for Splits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Splits").field("len", &self.n_splits).field("n_rows", &self.n_rows).finish()
    }
}

fn require_enough(what: &str, count: usize, least: usize) -> Result<()> {
    if count < least {
        let message = format!("there are {count} {what}, but splitting needs at least {least}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(())
}

/// The rows of each class or group, ordered by their first rows so that names do not matter.
#[derive(Clone)]
struct Strata(Vec<Vec<usize>>);

impl Strata {
    fn single(n_rows: usize) -> Result<Self> {
        let mut rows: Vec<usize> = try_zeros("a list of the rows", n_rows, 1)?;
        rows.iter_mut().enumerate().for_each(|(index, row)| *row = index);
        Ok(Self(vec![rows]))
    }

    fn new<L: Label>(labels: &[L]) -> Self {
        let EncodedLabels { classes, codes } = EncodedLabels::new(labels);
        let mut strata = vec![Vec::new(); classes.len()];
        codes.iter().enumerate().for_each(|(row, &code)| strata[code as usize].push(row));
        strata.sort_unstable_by_key(|rows| rows[0]);
        Self(strata)
    }

    fn n_rows(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    fn shuffle_within(&mut self, random: &mut Random) {
        self.0.iter_mut().for_each(|rows| rows.shuffle(random));
    }
}
