//! One column of the working set, dense or sparse.

use statlearn_compute::simd::{Simd, Vector, lanes, prefetch};
use statlearn_compute::slices::{add_scaled_in, dot_in};

/// Four cache lines.
const RUN: usize = 32;

/// One column: all its values, or its nonzero ones with their rows.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub rows: Option<&'a [u32]>,
    pub values: &'a [f64],
}

impl Column<'_> {
    #[inline(always)]
    pub(crate) fn dot<S: Simd>(self, simd: S, other: &[f64]) -> f64 {
        let Some(rows) = self.rows else { return dot_in(simd, self.values, other) };
        // Four sums, so that no addition waits for the last.
        let mut sums = [0.0; 4];
        let (quads, rest) = rows.as_chunks::<4>();
        for (rows, values) in quads.iter().zip(self.values.as_chunks::<4>().0) {
            for k in 0..4 {
                sums[k] += values[k] * other[rows[k] as usize];
            }
        }
        for (&row, value) in rest.iter().zip(&self.values[4 * quads.len()..]) {
            sums[0] += value * other[row as usize];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// The weighted sums of the values and of their squares.
    #[inline(always)]
    pub(crate) fn moments<S: Simd>(self, simd: S, weights: Option<&[f64]>) -> [f64; 2] {
        let (Some(weights), None) = (weights, self.rows) else {
            let mut sums = [0.0; 2];
            self.for_each(|row, value| {
                let weighted = value * weights.map_or(1.0, |weights| weights[row]);
                sums = [sums[0] + weighted, sums[1] + weighted * value];
            });
            return sums;
        };
        let mut sums = [Vector::zero(simd); 2];
        for (values, weights) in self.values.chunks(lanes(simd)).zip(weights.chunks(lanes(simd))) {
            let values = Vector::load_partial(simd, values);
            let weighted = values * Vector::load_partial(simd, weights);
            sums = [sums[0] + weighted, weighted.mul_add(values, sums[1])];
        }
        [sums[0].sum(), sums[1].sum()]
    }

    /// `target += factor·column`, each entry times its weight if there are any.
    #[inline(always)]
    pub(crate) fn add_to<S: Simd>(
        self,
        simd: S,
        target: &mut [f64],
        factor: f64,
        weights: Option<&[f64]>,
    ) {
        match (self.rows, weights) {
            (None, None) => add_scaled_in(simd, target, factor, self.values),
            (_, None) => self.for_each(
                #[inline(always)]
                |row, value| target[row] += factor * value,
            ),
            (_, Some(weights)) => self.for_each(
                #[inline(always)]
                |row, value| target[row] += factor * value * weights[row],
            ),
        }
    }

    /// [`add_to`](Self::add_to) without weights for a dense column, while the `next` comes from memory.
    #[inline(always)]
    pub(crate) fn add_before<S: Simd>(self, simd: S, target: &mut [f64], factor: f64, next: Self) {
        let (runs, rest) = target.as_chunks_mut::<RUN>();
        let own = self.values.as_chunks::<RUN>();
        for ((target, values), next) in
            runs.iter_mut().zip(own.0).zip(next.values.as_chunks::<RUN>().0)
        {
            prefetch(next);
            add_scaled_in(simd, target, factor, values);
        }
        add_scaled_in(simd, rest, factor, own.1);
    }

    #[inline(always)]
    pub(crate) fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self.rows {
            Some(rows) => {
                for (&row, &value) in rows.iter().zip(self.values) {
                    visit(row as usize, value);
                }
            }
            None => {
                for (row, &value) in self.values.iter().enumerate() {
                    visit(row, value);
                }
            }
        }
    }
}
