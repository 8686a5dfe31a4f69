//! Several values for each sample, laid out so that a vector holds one value of several samples.

use statlearn_compute::prefer_huge_pages;
use statlearn_compute::simd::{Aligned, padded};
use statlearn_core::Result;

/// Lines of equal length, each padded to whole vectors.
pub(crate) struct Lines {
    values: Aligned<f64>,
    length: usize,
    stride: usize,
}

impl Lines {
    /// The error names `what` could not be allocated.
    pub fn try_zeros(what: &str, n_lines: usize, length: usize) -> Result<Self> {
        let stride = padded::<f64>(length);
        let mut values = Aligned::try_zeros(what, n_lines, stride)?;
        prefer_huge_pages(&mut values);
        Ok(Self { values, length, stride })
    }

    /// The lines without their padding.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.stride).map(|line| &line[..self.length])
    }

    /// The lines with their padding.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_exact_mut(self.stride)
    }

    /// For each run of `length` samples, its piece of each padded line.
    pub fn runs(&mut self, length: usize) -> Vec<Vec<&mut [f64]>> {
        let n_runs = self.stride.div_ceil(length);
        cut_into_runs(self.iter_mut(), n_runs, length)
    }
}

/// For each run of `length` samples, its piece of each line.
pub(crate) fn cut_into_runs<'a>(
    lines: impl Iterator<Item = &'a mut [f64]>,
    n_runs: usize,
    length: usize,
) -> Vec<Vec<&'a mut [f64]>> {
    let mut runs: Vec<_> = (0..n_runs).map(|_| Vec::new()).collect();
    for line in lines {
        for (run, piece) in runs.iter_mut().zip(line.chunks_mut(length)) {
            run.push(piece);
        }
    }
    runs
}
