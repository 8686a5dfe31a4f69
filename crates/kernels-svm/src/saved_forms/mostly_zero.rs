//! The saved form of a list of numbers that may be mostly 0.

use serde::{Deserialize, Serialize};
use statlearn_core::{Result, try_zeros};

use super::expansion::require;

/// Longer lists are written in full, so that a short file cannot ask for more than 1 GiB.
const MAX_UNWRITTEN_LENGTH: usize = 1 << 27;

#[derive(Serialize, Deserialize)]
pub(super) enum MostlyZero {
    All(Vec<f64>),
    Nonzero { length: usize, entries: Vec<(usize, f64)> },
}

impl MostlyZero {
    pub fn new(values: &[f64]) -> Self {
        let length = values.len();
        let entries = values.iter().copied().enumerate().filter(|&(_, value)| value != 0.0);
        if 2 * entries.clone().count() < length && length <= MAX_UNWRITTEN_LENGTH {
            Self::Nonzero { length, entries: entries.collect() }
        } else {
            Self::All(values.to_vec())
        }
    }

    pub fn into_all(self) -> Result<Vec<f64>> {
        let (length, entries) = match self {
            Self::All(values) => return Ok(values),
            Self::Nonzero { length, entries } => (length, entries),
        };
        let fit = length <= MAX_UNWRITTEN_LENGTH && entries.iter().all(|&(at, _)| at < length);
        require(fit, "the coefficients and their number")?;
        let mut values = try_zeros("the coefficients", length, 1)?;
        entries.into_iter().for_each(|(at, value)| values[at] = value);
        Ok(values)
    }
}
