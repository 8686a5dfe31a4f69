//! Random splits of a fixed share.

use rand::seq::SliceRandom;

use super::{Split, Splits, Strata, require_enough};
use crate::{DEFAULT_SEED, Label, Random, Result, check, random_stream};

/// Holds out a share of the rows at random, rounded to the nearest count that leaves neither part
/// empty.
///
/// It matches scikit-learn's `train_test_split`, `ShuffleSplit`, `StratifiedShuffleSplit` and
/// `GroupShuffleSplit`, with other random draws; those round the count up.
///
/// ```
/// let split = statlearn_core::HoldOut::new(0.25).seed(1).split(100)?.get(0).unwrap();
/// assert_eq!((split.train.len(), split.test.len()), (75, 25));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct HoldOut {
    test_share: f64,
    repeats: usize,
    seed: u64,
}

impl HoldOut {
    /// Holds out `test_share`, which is strictly between 0 and 1.
    pub fn new(test_share: f64) -> Self {
        Self { test_share, repeats: 1, seed: DEFAULT_SEED }
    }

    /// Sets the seed of the draws.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws this many independent splits. The default is one.
    #[must_use]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Holds out that share of the rows.
    pub fn split(&self, n_rows: usize) -> Result<Splits> {
        self.within(Strata::single(n_rows)?)
    }

    /// Holds out that share of each class, to within one row.
    pub fn stratified<L: Label>(&self, labels: &[L]) -> Result<Splits> {
        self.within(Strata::new(labels))
    }

    /// Holds out that share of the groups, each of them whole.
    pub fn grouped<L: Label>(&self, groups: &[L]) -> Result<Splits> {
        let Strata(members) = Strata::new(groups);
        let n_held_out = self.count("groups", members.len())?;
        Ok(self.draw(groups.len(), move |random| {
            let mut order: Vec<&Vec<usize>> = members.iter().collect();
            order.shuffle(random);
            order.into_iter().take(n_held_out).flatten().copied().collect()
        }))
    }

    fn count(&self, what: &str, total: usize) -> Result<usize> {
        check::proper_fraction("the test share", self.test_share)?;
        check::at_least("repeats", self.repeats, 1)?;
        require_enough(what, total, 2)?;
        Ok(((self.test_share * total as f64).round() as usize).clamp(1, total - 1))
    }

    fn within(&self, strata: Strata) -> Result<Splits> {
        let n_rows = strata.n_rows();
        let n_held_out = self.count("rows", n_rows)?;
        Ok(self.draw(n_rows, move |random| {
            let mut strata = strata.clone();
            strata.shuffle_within(random);
            strata.0.shuffle(random);
            // Evenly spaced picks along the classes give each its share, and the exact total.
            let rows = strata.0.concat();
            let position = |pick: u128| (2 * pick + 1) * n_rows as u128 / (2 * n_held_out as u128);
            (0..n_held_out as u128).map(|pick| rows[position(pick) as usize]).collect()
        }))
    }

    fn draw(
        &self,
        n_rows: usize,
        pick: impl Fn(&mut Random) -> Vec<usize> + Send + Sync + 'static,
    ) -> Splits {
        let seed = self.seed;
        Splits::lazy(n_rows, self.repeats, move |repeat| {
            let mut held_out = vec![false; n_rows];
            for row in pick(&mut random_stream(seed, repeat as u64)) {
                held_out[row] = true;
            }
            Split::holding_out(n_rows, |row| held_out[row])
        })
    }
}
