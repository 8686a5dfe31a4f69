//! The scores of several metrics on the same folds.

use std::fmt;

use statlearn_core::{Error, Result, Splits};

use super::scores::{Resampling, Scores};

/// The result of [`cross_validate_metrics`](crate::cross_validate_metrics). It prints a line for each metric.
#[derive(Debug, Clone, PartialEq)]
pub struct Metrics(Vec<(String, Scores)>);

impl Metrics {
    pub(super) fn new<const N: usize>(
        names: [&str; N],
        folds: &[[f64; N]],
        splits: &Splits,
    ) -> Result<Self> {
        let resampling = Resampling::of(splits);
        let metric = |index: usize| {
            let scores =
                Scores::with_resampling(folds.iter().map(|fold| fold[index]).collect(), resampling);
            Ok((names[index].to_owned(), scores.map_err(|error| error.within(names[index]))?))
        };
        (0..N).map(metric).collect::<Result<_>>().map(Self)
    }

    /// The scores of the metric of this name.
    pub fn get(&self, name: &str) -> Result<&Scores> {
        self.iter().find(|&(known, _)| known == name).map(|(_, scores)| scores).ok_or_else(|| {
            let known = Vec::from_iter(self.iter().map(|(name, _)| name));
            Error::setting("the metric", format_args!("{name:?}"), format_args!("one of {known:?}"))
        })
    }

    /// Each metric's name and scores.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Scores)> {
        self.0.iter().map(|(name, scores)| (name.as_str(), scores))
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (index, (name, scores)) in self.iter().enumerate() {
            write!(f, "{}{name:width$}  ", if index > 0 { "\n" } else { "" })?;
            scores.fmt(f)?;
        }
        Ok(())
    }
}
