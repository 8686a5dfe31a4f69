//! Factors that come beside the features, as codes.

use super::copies::pick;
use crate::{Result, check};

/// For each of some factors, the code of each row's level. Codes count from 0, and a code means
/// the same level in training and in prediction.
///
/// A model [absorbs](crate::Features::absorb) them: it fits an effect for each level, with no
/// indicator columns.
///
/// ```
/// let factors = statlearn_core::Factors::new().with("firm", [0, 0, 1]).with("year", [0, 1, 1]);
/// assert_eq!(factors.codes()[1], [0, 1, 1]);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Factors {
    names: Vec<String>,
    codes: Vec<Vec<u32>>,
}

crate::brief_debug!(Factors { names, codes });

impl Factors {
    /// In new rows, the code of a level that training did not see, and that is to count as the
    /// average of those that it did.
    pub const UNSEEN: u32 = u32::MAX;

    /// No factors yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a factor. [`EncodedLabels`](crate::EncodedLabels) makes codes of labels.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, codes: impl Into<Vec<u32>>) -> Self {
        self.names.push(name.into());
        self.codes.push(codes.into());
        self
    }

    /// The name of each factor.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The codes of each factor.
    pub fn codes(&self) -> &[Vec<u32>] {
        &self.codes
    }

    /// Requires a code for each row in each factor.
    pub fn check_rows(&self, n_rows: usize) -> Result<()> {
        let mut factors = self.names.iter().zip(&self.codes);
        factors.try_for_each(|(name, codes)| check::length(name, codes.len(), n_rows))
    }

    pub(super) fn select(&self, n_rows: usize, rows: &[usize]) -> Result<Self> {
        let mut selected = Self::new();
        for (name, codes) in self.names.iter().zip(&self.codes) {
            selected =
                selected.with(name, pick(name, Some(codes), n_rows, rows)?.unwrap_or_default());
        }
        Ok(selected)
    }
}
