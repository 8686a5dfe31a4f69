//! The rows of one class, as bits.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Error, ErrorKind, Label, Result};

use crate::weighted::TASK_ROWS;

#[derive(Debug, Clone)]
pub(crate) struct Members {
    words: Vec<u64>,
    n_rows: usize,
}

impl Members {
    /// The rows labelled `positive`. If there are none among several classes, it is a misspelling.
    pub fn of<L: Label + PartialEq<P>, P: Sync>(truth: &[L], positive: P) -> Result<Self> {
        let members = Self::matching(truth, |label| *label == positive);
        if members.count() == 0 && truth.windows(2).any(|pair| pair[0].cmp(&pair[1]).is_ne()) {
            let message = "the positive class is not among the labels of the truth";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        Ok(members)
    }

    pub fn matching<L: Sync>(values: &[L], matches: impl Fn(&L) -> bool + Sync) -> Self {
        let mut words = vec![0; values.len().div_ceil(64)];
        parallel::for_each_chunk(&mut words, TASK_ROWS / 64, |start, words| {
            dispatch!(|_simd| for (word, run) in
                words.iter_mut().zip(values[64 * start..].chunks(64))
            {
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
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (self.n_rows.wrapping_neg() % 64);
        }
        Self { words, n_rows: self.n_rows }
    }

    /// Without the rows of weight 0.
    pub fn weighing(mut self, weights: Option<&[f64]>) -> Self {
        if let Some(weights) = weights {
            let kept = Self::matching(weights, |&weight| weight > 0.0);
            self.words.iter_mut().zip(kept.words).for_each(|(word, kept)| *word &= kept);
        }
        self
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn count(&self) -> usize {
        self.count_in(0..self.n_rows)
    }

    /// The number of members among `rows`, which start and end at multiples of 64 or at the end.
    pub fn count_in(&self, rows: Range<usize>) -> usize {
        let words = &self.words[rows.start / 64..rows.end.div_ceil(64)];
        dispatch!(|_simd| words.iter().map(|word| word.count_ones() as usize).sum())
    }

    #[inline(always)]
    pub fn contains(&self, row: usize) -> bool {
        self.words[row / 64] >> (row % 64) & 1 == 1
    }

    /// Visits the members among `rows`, which start and end as for [`count_in`](Self::count_in).
    #[inline(always)]
    pub fn for_each_in(&self, rows: Range<usize>, mut visit: impl FnMut(usize)) {
        for index in rows.start / 64..rows.end.div_ceil(64) {
            let mut word = self.words[index];
            while word != 0 {
                visit(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}
