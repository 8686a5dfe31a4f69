//! The rows, grouped by the largest factor.

use std::ops::Range;

use crate::solvers::absorbed::levels::Levels;

/// A task that adds into a table of its own has this many rows for each entry, so that merging the
/// tables costs little, and this many rows in all.
const ROWS_PER_ENTRY: usize = 4;
const LEAST_TASK_ROWS: usize = 1 << 14;
const MOST_TASKS: usize = 16;

/// The number of tasks for a pass that adds into a table with `n_entries`.
pub(super) fn n_tasks(n_rows: usize, n_entries: usize) -> usize {
    let most = n_rows / (ROWS_PER_ENTRY * n_entries).max(LEAST_TASK_ROWS);
    1 << most.clamp(1, MOST_TASKS).ilog2()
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
