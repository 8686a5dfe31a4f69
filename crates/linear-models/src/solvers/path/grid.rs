//! The penalties of a path.

use statlearn_core::{Error, Result, check};

/// Far more than any use needs. The limit refuses a mistyped count before it takes the memory.
const MOST_LAMBDAS: usize = 1_000_000;
/// The last penalty over the first, as in glmnet. With more columns than rows, a smaller one interpolates.
const MIN_RATIO: f64 = 1e-4;
const WIDE_MIN_RATIO: f64 = 1e-2;

/// The penalties to solve at.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Grid {
    pub given: Option<Vec<f64>>,
    pub count: usize,
    pub min_ratio: Option<f64>,
}

impl Grid {
    pub(crate) fn of(lambdas: &[f64]) -> Self {
        Self { given: Some(lambdas.to_vec()), count: lambdas.len(), min_ratio: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.given.as_ref().map_or(self.count, Vec::len)
    }

    pub(crate) fn check(&self) -> Result<()> {
        check::at_least("n_lambdas", self.len(), 1)?;
        if self.len() > MOST_LAMBDAS {
            return Err(Error::setting(
                "n_lambdas",
                self.len(),
                format_args!("at most {MOST_LAMBDAS}"),
            ));
        }
        self.given
            .iter()
            .flatten()
            .try_for_each(|&lambda| check::positive("each of lambdas", lambda))?;
        self.min_ratio.map_or(Ok(()), |ratio| check::proper_fraction("min_ratio", ratio))
    }

    /// The penalties, the largest first, given the least that makes every penalised slope 0.
    pub(crate) fn descending(&self, largest: f64, is_wide: bool) -> Vec<f64> {
        let mut lambdas = self.given.clone().unwrap_or_else(|| {
            let top = if largest.is_normal() { largest } else { 1.0 };
            let ratio = self.min_ratio.unwrap_or(if is_wide { WIDE_MIN_RATIO } else { MIN_RATIO });
            (0..self.count)
                .map(|step| top * ratio.powf(step as f64 / (self.count - 1).max(1) as f64))
                .collect()
        });
        lambdas.sort_by(|a, b| b.total_cmp(a));
        lambdas
    }
}
