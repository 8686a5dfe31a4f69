//! A set of rows, as one bit for each.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel};

use super::tasks::TASK_ROWS;

pub(super) const WORD_ROWS: usize = u64::BITS as usize;

/// Where a method takes a range of rows, it covers all the words that the range touches.
#[derive(Debug, Clone)]
pub(crate) struct RowSet {
    words: Vec<u64>,
    n_rows: usize,
}

impl RowSet {
    /// The rows whose value matches.
    pub fn matching<T: Sync>(values: &[T], matches: impl Fn(&T) -> bool + Sync) -> Self {
        let mut words = vec![0; values.len().div_ceil(WORD_ROWS)];
        parallel::for_each_chunk(&mut words, TASK_ROWS / WORD_ROWS, |first_word, words| {
            let runs = values[WORD_ROWS * first_word..].chunks(WORD_ROWS);
            dispatch!(|_simd| for (word, run) in words.iter_mut().zip(runs) {
                let mut bits = 0;
                for (bit, value) in run.iter().enumerate() {
                    bits |= u64::from(matches(value)) << bit;
                }
                *word = bits;
            });
        });
        Self { words, n_rows: values.len() }
    }

    pub fn complement(&self) -> Self {
        let mut words: Vec<u64> = self.words.iter().map(|word| !word).collect();
        let n_unused_bits = words.len() * WORD_ROWS - self.n_rows;
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> n_unused_bits;
        }
        Self { words, n_rows: self.n_rows }
    }

    pub fn without_zero_weights(mut self, weights: Option<&[f64]>) -> Self {
        if let Some(weights) = weights {
            let kept = Self::matching(weights, |&weight| weight > 0.0);
            for (word, kept) in self.words.iter_mut().zip(kept.words) {
                *word &= kept;
            }
        }
        self
    }

    /// The number of rows, in the set or not.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows in the set.
    pub fn count(&self) -> usize {
        self.count_in(0..self.n_rows)
    }

    pub fn count_in(&self, rows: Range<usize>) -> usize {
        let words = &self.words[words_of(rows)];
        dispatch!(|_simd| words.iter().map(|word| word.count_ones() as usize).sum())
    }

    #[inline(always)]
    pub fn contains(&self, row: usize) -> bool {
        (self.words[row / WORD_ROWS] >> (row % WORD_ROWS)) & 1 == 1
    }

    #[inline(always)]
    pub fn for_each_in(&self, rows: Range<usize>, mut visit: impl FnMut(usize)) {
        for index in words_of(rows) {
            let mut word = self.words[index];
            while word != 0 {
                visit(WORD_ROWS * index + word.trailing_zeros() as usize);
                // This clears the lowest bit that is set.
                word &= word - 1;
            }
        }
    }
}

#[inline(always)]
fn words_of(rows: Range<usize>) -> Range<usize> {
    rows.start / WORD_ROWS..rows.end.div_ceil(WORD_ROWS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complement_has_no_row_past_the_end() {
        for n_rows in [1, 63, 64, 65, 130] {
            let rows = Vec::from_iter(0..n_rows);
            let mut visited = Vec::new();
            let complement = RowSet::matching(&rows, |row| row % 3 == 1).complement();
            complement.for_each_in(0..n_rows, |row| visited.push(row));
            assert_eq!(visited, Vec::from_iter((0..n_rows).filter(|row| row % 3 != 1)));
            assert_eq!(complement.count(), visited.len());
        }
    }
}
