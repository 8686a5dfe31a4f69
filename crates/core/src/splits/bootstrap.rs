//! Resampling with replacement.

use rand::RngExt;

use super::{Split, Splits, Strata, require_enough};
use crate::{DEFAULT_SEED, Label, Result, check, random_stream};

/// Trains on n rows drawn with replacement, and holds out those that were never drawn: about 37%.
///
/// A sample that leaves no row out is drawn again, which matters only for a handful of rows.
///
/// ```
/// for split in statlearn_core::Bootstrap::new(200).seed(3).split(50)?.iter() {
///     assert_eq!(split.train.len(), 50);
///     assert!(split.test.iter().all(|row| !split.train.contains(row)));
/// }
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bootstrap {
    n_samples: usize,
    seed: u64,
}

impl Bootstrap {
    /// Draws `n_samples` bootstrap samples.
    pub fn new(n_samples: usize) -> Self {
        Self { n_samples, seed: DEFAULT_SEED }
    }

    /// Sets the seed of the draws.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws from all rows.
    pub fn split(&self, n_rows: usize) -> Result<Splits> {
        self.within("rows", Strata::single(n_rows)?)
    }

    /// Draws within each class, so that every sample has the same class counts.
    pub fn stratified<L: Label>(&self, labels: &[L]) -> Result<Splits> {
        self.within("rows in the largest class", Strata::new(labels))
    }

    fn within(&self, what: &str, strata: Strata) -> Result<Splits> {
        check::at_least("the number of bootstrap samples", self.n_samples, 1)?;
        require_enough(what, strata.0.iter().map(Vec::len).max().unwrap_or(0), 2)?;
        let n_rows = strata.n_rows();
        let seed = self.seed;
        Ok(Splits::lazy(n_rows, self.n_samples, move |sample| {
            let mut random = random_stream(seed, sample as u64);
            loop {
                let mut copies = vec![0; n_rows];
                for rows in &strata.0 {
                    for _ in rows {
                        copies[rows[random.random_range(0..rows.len())]] += 1;
                    }
                }
                let test: Vec<usize> = (0..n_rows).filter(|&row| copies[row] == 0).collect();
                if !test.is_empty() {
                    let train = (0..n_rows).flat_map(|row| std::iter::repeat_n(row, copies[row]));
                    return Split { train: train.collect(), test };
                }
            }
        }))
    }
}
