//! A Gram matrix that grows and shrinks with the working set.

use statlearn_compute::simd::{Aligned, odd_stride};
use statlearn_compute::{parallel, prefer_huge_pages};
use statlearn_core::Result;

/// New rows are written this many at a time, so that their mirror images fill a cache line.
const BAND: usize = 8;

/// A symmetric matrix with room to grow.
#[derive(Debug, Default)]
pub(crate) struct Gram {
    values: Aligned<f64>,
    stride: usize,
    size: usize,
}

impl Gram {
    pub(crate) fn len(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub(crate) fn row(&self, k: usize) -> &[f64] {
        &self.values[k * self.stride..][..self.size]
    }

    /// Grows to `size`, where `entry(i, j)` gives the entries of each new row i for j ≤ i.
    pub(crate) fn grow(&mut self, size: usize, entry: impl Fn(usize, usize) -> f64) -> Result<()> {
        if size > self.stride {
            let stride = odd_stride(size + self.size / 2);
            let mut values = Aligned::try_zeros("the working set's Gram matrix", stride, stride)?;
            prefer_huge_pages(&mut values);
            for k in 0..self.size {
                values[k * stride..][..self.size].copy_from_slice(self.row(k));
            }
            self.values = values;
            self.stride = stride;
        }
        let values = &mut *self.values;
        for rows in parallel::blocks(self.size..size, BAND) {
            for j in 0..rows.end {
                for i in rows.start.max(j)..rows.end {
                    let value = entry(i, j);
                    values[i * self.stride + j] = value;
                    values[j * self.stride + i] = value;
                }
            }
        }
        self.size = size;
        Ok(())
    }

    /// Keeps the given rows and columns, which must ascend.
    pub(crate) fn retain(&mut self, kept: &[usize]) {
        let values = &mut *self.values;
        for (i, &old_row) in kept.iter().enumerate() {
            for (j, &old_column) in kept.iter().enumerate() {
                values[i * self.stride + j] = values[old_row * self.stride + old_column];
            }
        }
        self.size = kept.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_outlast_growing_and_shrinking() {
        let entry = |i: usize, j: usize| (100 * i + j) as f64;
        let mut gram = Gram::default();
        gram.grow(3, entry).unwrap();
        gram.grow(40, entry).unwrap();
        gram.retain(&[1, 2, 39]);
        assert_eq!(gram.row(1), [201.0, 202.0, 3902.0]);
    }
}
