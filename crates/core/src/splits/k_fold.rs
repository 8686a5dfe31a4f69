//! K-fold and leave-one-out cross-validation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::seq::SliceRandom;

use super::{Split, Splits, Strata, require_enough};
use crate::{DEFAULT_SEED, Label, Random, Result, check, random_stream, try_zeros};

/// Divides the rows into k folds at random, and holds out each in turn.
///
/// It matches scikit-learn's `KFold(shuffle=True)`, `StratifiedKFold`, `GroupKFold` and their
/// repeated forms, with other random draws. Memory is 4 bytes for each row and repeat.
///
/// ```
/// use statlearn_core::KFold;
///
/// let labels = ["a", "a", "a", "b", "b", "b"];
/// for split in KFold::new(3).seed(7).stratified(&labels)?.iter() {
///     assert_eq!((labels[split.test[0]], labels[split.test[1]]), ("a", "b"));
/// }
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KFold {
    n_folds: usize,
    repeats: usize,
    shuffle: bool,
    seed: u64,
}

impl KFold {
    /// `n_folds` folds, of which there must be at least 2.
    pub fn new(n_folds: usize) -> Self {
        Self { n_folds, repeats: 1, shuffle: true, seed: DEFAULT_SEED }
    }

    /// Sets the seed of the shuffle.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Divides the rows this many times, each time with a new shuffle. The default is once.
    #[must_use]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// With `false`, a fold is a run of consecutive rows (within each class, if stratified).
    #[must_use]
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Folds whose sizes differ by at most 1.
    pub fn split(&self, n_rows: usize) -> Result<Splits> {
        self.deal(Strata::single(n_rows)?)
    }

    /// Folds whose sizes, and whose counts of each class, differ by at most 1.
    pub fn stratified<L: Label>(&self, labels: &[L]) -> Result<Splits> {
        self.deal(Strata::new(labels))
    }

    /// Folds of about equal size that keep each group whole.
    pub fn grouped<L: Label>(&self, groups: &[L]) -> Result<Splits> {
        let Strata(mut members) = Strata::new(groups);
        require_enough("groups", members.len(), self.n_folds)?;
        self.partitions(groups.len(), |random, folds| {
            if let Some(random) = random {
                members.shuffle(random);
            }
            // Large groups go first, so that small ones can even the folds out. Sizes within a
            // factor of 2 stay shuffled, so that repeats differ.
            members.sort_by_key(|rows| Reverse(rows.len().ilog2()));
            let mut loads: BinaryHeap<_> =
                (0..self.n_folds as u32).map(|fold| Reverse((0, fold))).collect();
            for rows in &members {
                if let Some(mut lightest) = loads.peek_mut() {
                    let Reverse((load, fold)) = &mut *lightest;
                    *load += rows.len();
                    rows.iter().for_each(|&row| folds[row] = *fold);
                }
            }
        })
    }

    /// The folds of a stream's rows. Up to about a million numbered rows, they are those of
    /// [`split`](Self::split); a list of more would take memory, so each row then draws its own.
    #[cfg(feature = "stream")]
    #[doc(hidden)]
    pub fn for_stream(&self, stream: &crate::stream::Stream<'_>) -> Result<crate::stream::Folds> {
        use crate::Error;
        use crate::stream::Folds;
        const MOST_LISTED: u64 = 1 << 20;

        check::at_least("the number of folds", self.n_folds, 2)?;
        if self.repeats != 1 {
            return Err(Error::setting("repeats", self.repeats, "1 for a stream"));
        }
        let n_folds = self.n_folds;
        let n_rows = stream.chunks().n_rows()?;
        require_enough("rows", usize::try_from(n_rows).unwrap_or(usize::MAX), n_folds)?;
        match (stream.chunks().is_numbered(), self.shuffle) {
            (true, _) if n_rows <= MOST_LISTED => Ok(Folds::listed(&self.split(n_rows as usize)?)),
            (true, false) => Ok(Folds::Blocks { n_folds, n_rows }),
            (_, true) => Ok(Folds::Drawn { n_folds, seed: self.seed }),
            (false, false) => {
                Err(Error::setting("shuffle", false, "true where the rows have no order"))
            }
        }
    }

    fn deal(&self, mut strata: Strata) -> Result<Splits> {
        require_enough("rows", strata.n_rows(), self.n_folds)?;
        self.partitions(strata.n_rows(), |random, folds| {
            if let Some(random) = random {
                strata.shuffle_within(random);
            }
            // One round of dealing runs on through all classes, which keeps the totals even too.
            let mut turns = (0..self.n_folds as u32).cycle();
            for rows in &strata.0 {
                let mut dealt: Vec<u32> = turns.by_ref().take(rows.len()).collect();
                if !self.shuffle {
                    dealt.sort_unstable();
                }
                rows.iter().zip(dealt).for_each(|(&row, fold)| folds[row] = fold);
            }
        })
    }

    fn partitions(
        &self,
        n_rows: usize,
        mut assign: impl FnMut(Option<&mut Random>, &mut [u32]),
    ) -> Result<Splits> {
        check::at_least("the number of folds", self.n_folds, 2)?;
        check::at_least("repeats", self.repeats, 1)?;
        if self.repeats > 1 && !self.shuffle {
            return Err(crate::Error::setting("repeats", self.repeats, "1 without a shuffle"));
        }
        let mut folds = try_zeros("the folds of all repeats", self.repeats, n_rows)?;
        for (repeat, folds) in folds.chunks_exact_mut(n_rows).enumerate() {
            assign(self.shuffle.then_some(&mut random_stream(self.seed, repeat as u64)), folds);
        }
        Ok(Splits::from_partitions(n_rows, self.n_folds, folds))
    }
}

/// Holds out each row in turn, as scikit-learn's `LeaveOneOut` does.
///
/// ```
/// let splits = statlearn_core::LeaveOneOut::new().split(3)?;
/// assert_eq!(splits.get(1).unwrap().train, [0, 2]);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LeaveOneOut;

impl LeaveOneOut {
    /// It has no settings.
    pub fn new() -> Self {
        Self
    }

    /// One split for each row.
    pub fn split(&self, n_rows: usize) -> Result<Splits> {
        require_enough("rows", n_rows, 2)?;
        Ok(Splits::lazy(n_rows, n_rows, move |out| Split::holding_out(n_rows, |row| row == out)))
    }
}
