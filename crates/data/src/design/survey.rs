//! What learning asks about all the training rows.
//!
//! With one table, each question is answered from that table. With chunks, learning is tried on each
//! chunk, and stops at the first question that has no answer yet, where it leaves that chunk's
//! [`Tally`]. The merged tallies answer that question in the next try. So one piece of code learns
//! from both.

use std::collections::VecDeque;

use statlearn_compute::slices::sum;
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::{Histogram, interpolated_quantile, of_rank_key, rank_key};

use crate::Column;
use crate::column::{KeyedLabels, Levels};

/// Each pass narrows the search for a quantile to one of about this many bins.
const QUANTILE_BINS: usize = 4096;

/// Some rows' part in the answer to one question.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Tally {
    Sums(Vec<f64>),
    Mean {
        count: f64,
        mean: f64,
    },
    Range([f64; 2]),
    /// The rows that have each label, and the number of all rows.
    Labels(KeyedLabels, usize),
    Histograms(Vec<Histogram>),
}

/// Answers questions about all the training rows, given those that are at hand.
#[derive(Debug, Default)]
pub struct Survey {
    /// The answers so far, in order; `None` if all rows are at hand.
    pub(crate) answers: Option<VecDeque<Tally>>,
    /// These rows' part in the first question that had no answer.
    pub(crate) unanswered: Option<Tally>,
}

pub(crate) fn other_question() -> Error {
    Error::new(ErrorKind::InvalidData, "the chunks differ in what their columns hold")
}

impl Survey {
    /// Whether the table that is at hand is all there is.
    pub fn has_all_rows(&self) -> bool {
        self.answers.is_none()
    }

    fn ask(&mut self, tally: impl FnOnce() -> Tally) -> Result<Tally> {
        let Some(answers) = &mut self.answers else { return Ok(tally()) };
        answers.pop_front().ok_or_else(|| {
            self.unanswered = Some(tally());
            Error::new(ErrorKind::Cancelled, "the answer needs another pass")
        })
    }

    /// The totals of sums over the rows.
    pub fn totals(&mut self, sums: impl FnOnce() -> Vec<f64>) -> Result<Vec<f64>> {
        let Tally::Sums(totals) = self.ask(|| Tally::Sums(sums()))? else {
            return Err(other_question());
        };
        Ok(totals)
    }

    /// As [`totals`](Self::totals), where there are `N`.
    pub fn array<const N: usize>(&mut self, sums: impl FnOnce() -> [f64; N]) -> Result<[f64; N]> {
        self.totals(|| sums().into())?.try_into().map_err(|_| other_question())
    }

    /// The mean of the values, and their number.
    pub fn mean(&mut self, values: &[f64]) -> Result<(f64, f64)> {
        let count = values.len() as f64;
        let mean = || {
            // Each term is divided first, so that no sum overflows. The second round makes the
            // mean of a constant exact.
            let about = |origin: f64| {
                origin + sum(&Vec::from_iter(values.iter().map(|x| x / count - origin / count)))
            };
            about(about(0.0))
        };
        let Tally::Mean { count, mean } = self.ask(|| Tally::Mean { count, mean: mean() })? else {
            return Err(other_question());
        };
        Ok((mean, count))
    }

    /// The least value and the greatest.
    pub fn range(&mut self, values: &[f64]) -> Result<[f64; 2]> {
        let widen = |[least, most]: [f64; 2], &x: &f64| [least.min(x), most.max(x)];
        let range = || Tally::Range(values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen));
        let Tally::Range(range) = self.ask(range)? else { return Err(other_question()) };
        Ok(range)
    }

    /// The rows that have each label, in the order of the labels, and the number of all rows.
    pub(crate) fn labels(
        &mut self,
        n_rows: usize,
        counted: impl FnOnce() -> KeyedLabels,
    ) -> Result<(KeyedLabels, usize)> {
        let Tally::Labels(labels, n_rows) = self.ask(|| Tally::Labels(counted(), n_rows))? else {
            return Err(other_question());
        };
        Ok((labels, n_rows))
    }

    /// A column's levels in order, each with its number of rows, and the number of all rows.
    pub(crate) fn levels(&mut self, column: &Column) -> Result<(Vec<(String, usize)>, usize)> {
        if self.has_all_rows() {
            return Ok((Levels::counted(column), column.len()));
        }
        let (labels, n_rows) = self.labels(column.len(), || Levels::keyed(column))?;
        Ok((Levels::in_order(labels, column), n_rows))
    }

    /// Whether a column lacks any value.
    pub(crate) fn has_gaps(&mut self, column: &Column) -> Result<bool> {
        Ok(self.array(|| [column.n_missing() as f64])?[0] > 0.0)
    }

    /// The [`interpolated_quantile`] at each share; `None` without values.
    pub fn quantiles(&mut self, values: &[f64], shares: &[f64]) -> Result<Option<Vec<f64>>> {
        if self.has_all_rows() {
            let quantiles = shares.iter().map(|&share| interpolated_quantile(values, None, share));
            return (!values.is_empty()).then(|| quantiles.collect()).transpose();
        }
        let all = self.histograms(values, &[[0, u64::MAX]])?;
        let count: f64 = all.iter().flat_map(Histogram::bins).map(|(_, count)| count).sum();
        if count == 0.0 {
            return Ok(None);
        }
        let places = Vec::from_iter(shares.iter().map(|share| share * (count - 1.0)));
        let ranks = places.iter().flat_map(|place| [place.floor(), place.ceil()]).collect();
        let neighbours = self.order_statistics(values, ranks, &all[0])?;
        let between =
            |(pair, place): (&[f64], &f64)| interpolated_quantile(pair, None, place.fract());
        neighbours.chunks(2).zip(&places).map(between).collect::<Result<_>>().map(Some)
    }

    /// The values of these ranks, from 0. Each is sought in ever finer histograms of the bin that holds it.
    fn order_statistics(
        &mut self,
        values: &[f64],
        mut ranks: Vec<f64>,
        all: &Histogram,
    ) -> Result<Vec<f64>> {
        let mut bins: Vec<[u64; 2]> =
            ranks.iter_mut().map(|rank| bin_of(all, rank)).collect::<Result<_>>()?;
        while bins.iter().any(|[least, most]| least < most) {
            let finer = self.histograms(values, &bins)?;
            let narrowed = finer.iter().zip(&mut ranks).map(|(finer, rank)| bin_of(finer, rank));
            bins = narrowed.collect::<Result<_>>()?;
        }
        Ok(bins.iter().map(|bin| of_rank_key(bin[0])).collect())
    }

    /// A histogram of the values in each range of keys.
    fn histograms(&mut self, values: &[f64], ranges: &[[u64; 2]]) -> Result<Vec<Histogram>> {
        let within = |&[least, most]: &[u64; 2]| {
            let keys =
                values.iter().map(|&x| rank_key(x)).filter(|key| (least..=most).contains(key));
            Histogram::new(keys.map(|key| (key, 1.0)).collect(), QUANTILE_BINS)
        };
        match self.ask(|| Tally::Histograms(ranges.iter().map(within).collect()))? {
            Tally::Histograms(histograms) if histograms.len() == ranges.len() => Ok(histograms),
            _ => Err(other_question()),
        }
    }
}

/// The bin that holds the value of this rank, which becomes its rank within the bin.
fn bin_of(histogram: &Histogram, rank: &mut f64) -> Result<[u64; 2]> {
    for (keys, count) in histogram.bins() {
        if *rank < count {
            return Ok(keys);
        }
        *rank -= count;
    }
    Err(Error::new(ErrorKind::InvalidData, "the rows have changed since the last pass"))
}
