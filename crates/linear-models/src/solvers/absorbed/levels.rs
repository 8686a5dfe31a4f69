//! The levels of all the factors under one numbering, and the rows grouped by the largest factor.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Factors, Result};

/// Codes may leave gaps, as a fold's do. But beyond this many levels for each row, and this many more,
/// they are identifiers and not codes.
const MOST_LEVELS_PER_ROW: usize = 8;
const SPARE_LEVELS: usize = 1 << 22;

/// A task that adds into a table of its own has this many rows for each entry, so that merging the
/// tables costs little, and this many rows in all.
const ROWS_PER_ENTRY: usize = 8;
const LEAST_TASK_ROWS: usize = 1 << 14;
const MOST_TASKS: usize = 16;

/// The number of tasks for a pass that adds into a table with `n_entries`.
pub(super) fn n_tasks(n_rows: usize, n_entries: usize) -> usize {
    let most = n_rows / (ROWS_PER_ENTRY * n_entries).max(LEAST_TASK_ROWS);
    1 << most.clamp(1, MOST_TASKS).ilog2()
}

#[derive(Clone)]
pub(crate) struct Factor<'a> {
    /// Its place among the user's factors.
    pub place: usize,
    pub codes: &'a [u32],
    /// The numbers of its levels.
    pub levels: Range<usize>,
}

/// The factors, from the fewest levels to the most.
#[derive(Clone)]
pub(crate) struct Levels<'a> {
    pub factors: Vec<Factor<'a>>,
}

impl<'a> Levels<'a> {
    pub(crate) fn new(factors: &'a Factors) -> Result<Self> {
        statlearn_core::check::at_least(
            "the number of absorbed factors",
            factors.codes().len(),
            1,
        )?;
        let mut sized = Vec::new();
        for (place, codes) in factors.codes().iter().enumerate() {
            let largest = codes.iter().copied().fold(0, u32::max) as usize;
            let most = (MOST_LEVELS_PER_ROW * codes.len() + SPARE_LEVELS)
                .min(u32::MAX as usize / factors.codes().len());
            if largest.max(codes.len()) >= most {
                let message = format!(
                    "the factor {:?} has the code {largest} among {} rows; number its levels from 0, \
                     as EncodedLabels does",
                    factors.names()[place],
                    codes.len()
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            sized.push(Factor { place, codes, levels: 0..largest + 1 });
        }
        sized.sort_by_key(|factor| factor.levels.len());
        Ok(Self::numbered(sized))
    }

    /// Numbers the factors' levels one after another.
    pub(crate) fn numbered(mut factors: Vec<Factor<'a>>) -> Self {
        let mut end = 0;
        for factor in &mut factors {
            factor.levels = end..end + factor.levels.len();
            end = factor.levels.end;
        }
        Self { factors }
    }

    pub(crate) fn largest(&self) -> &Factor<'a> {
        &self.factors[self.factors.len() - 1]
    }

    pub(crate) fn n_levels(&self) -> usize {
        self.largest().levels.end
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.largest().codes.len()
    }

    /// A row's level in each factor.
    #[inline(always)]
    pub(crate) fn of_row(&self, row: usize) -> impl Iterator<Item = usize> {
        self.factors.iter().map(move |factor| factor.levels.start + factor.codes[row] as usize)
    }

    /// Dᵀv: each level's sum of the rows' values.
    pub(crate) fn totals(&self, value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        let of_factor = |factor: &Factor<'_>| {
            let mut totals = vec![0.0; factor.levels.len()];
            for (row, &code) in factor.codes.iter().enumerate() {
                totals[code as usize] += value(row);
            }
            totals
        };
        parallel::map_sized(&self.factors, ROWS_PER_ENTRY * self.n_rows(), of_factor).concat()
    }

    /// Adds some rows of D·effects to `eta`.
    pub(crate) fn add_effects(&self, effects: &[f64], rows: Range<usize>, eta: &mut [f64]) {
        for factor in &self.factors {
            let effects = &effects[factor.levels.clone()];
            for (eta, &code) in eta.iter_mut().zip(&factor.codes[rows.clone()]) {
                *eta += effects[code as usize];
            }
        }
    }
}

/// The rows, sorted by their level in the largest factor. Each such level is a *group*.
pub(crate) struct Groups<'a> {
    pub levels: Levels<'a>,
    /// Where each group starts, and where the last ends.
    pub starts: Vec<u32>,
    /// Each sorted row's levels in the other factors.
    others: Vec<u32>,
}

impl<'a> Groups<'a> {
    pub(crate) fn new(levels: Levels<'a>) -> Self {
        let largest = levels.largest();
        let mut starts = vec![0; largest.levels.len() + 1];
        largest.codes.iter().for_each(|&code| starts[code as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);

        let width = levels.factors.len() - 1;
        let mut others = vec![0; width * levels.n_rows()];
        let mut groups = Self { levels, starts, others: Vec::new() };
        for (k, factor) in groups.levels.factors[..width].iter().enumerate() {
            for (place, code) in groups.places().zip(factor.codes) {
                others[place * width + k] = factor.levels.start as u32 + code;
            }
        }
        groups.others = others;
        groups
    }

    /// Each row's place among the sorted ones.
    fn places(&self) -> impl Iterator<Item = usize> {
        let mut next = self.starts.clone();
        self.levels.largest().codes.iter().map(move |&code| {
            next[code as usize] += 1;
            next[code as usize] as usize - 1
        })
    }

    /// The rows' values, in the sorted order.
    pub(crate) fn sorted(&self, values: &[f64]) -> Vec<f64> {
        let mut sorted = vec![0.0; values.len()];
        self.places().zip(values).for_each(|(place, &value)| sorted[place] = value);
        sorted
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of levels of the other factors, which come first in the numbering.
    pub(crate) fn n_others(&self) -> usize {
        self.levels.largest().levels.start
    }

    /// The places of a group's rows.
    #[inline(always)]
    pub(crate) fn rows(&self, group: usize) -> Range<usize> {
        self.starts[group] as usize..self.starts[group + 1] as usize
    }

    /// The other factors' levels of some sorted rows, one row after another.
    #[inline(always)]
    pub(crate) fn others(&self, places: Range<usize>) -> &[u32] {
        let width = self.levels.factors.len() - 1;
        &self.others[places.start * width..places.end * width]
    }
}
