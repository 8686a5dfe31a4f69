//! The fold of each row of a stream.

use serde::{Deserialize, Serialize};

use super::uniform;
use crate::Splits;

/// A partition of a stream's rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields' names say it all")]
pub enum Folds {
    /// By a list with an entry for each row.
    Listed { n_folds: usize, fold_of_row: Vec<u32> },
    /// In consecutive blocks, the longer ones first.
    Blocks { n_folds: usize, n_rows: u64 },
    /// Each row at random.
    Drawn { n_folds: usize, seed: u64 },
}

impl Folds {
    pub(crate) fn listed(partition: &Splits) -> Self {
        let mut fold_of_row = vec![0; partition.n_rows()];
        for (split, fold) in partition.iter().zip(0..) {
            split.test.iter().for_each(|&row| fold_of_row[row] = fold);
        }
        Self::Listed { n_folds: partition.len(), fold_of_row }
    }

    /// The number of folds.
    pub fn n_folds(&self) -> usize {
        let (Self::Listed { n_folds, .. }
        | Self::Blocks { n_folds, .. }
        | Self::Drawn { n_folds, .. }) = self;
        *n_folds
    }

    /// The fold of the row that has this number. Past the last row, it is the last fold.
    pub fn of(&self, row: u64) -> usize {
        let fold = match *self {
            Self::Listed { ref fold_of_row, .. } => {
                fold_of_row.get(row as usize).map_or(usize::MAX, |&fold| fold as usize)
            }
            Self::Blocks { n_folds, n_rows } => {
                let length = n_rows / n_folds as u64;
                let n_longer = n_rows % n_folds as u64;
                (row / (length + 1)).max(row.saturating_sub(n_longer) / length) as usize
            }
            Self::Drawn { n_folds, seed } => (uniform(seed, row) * n_folds as f64) as usize,
        };
        fold.min(self.n_folds() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KFold;

    #[test]
    fn blocks_are_the_folds_of_rows_that_are_not_shuffled() {
        let listed = Folds::listed(&KFold::new(4).shuffle(false).split(23).unwrap());
        let blocks = Folds::Blocks { n_folds: 4, n_rows: 23 };
        assert!((0..23).all(|row| blocks.of(row) == listed.of(row)));
    }
}
