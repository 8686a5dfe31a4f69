//! Vectorised loops over slices of `f64`.

use std::ops::Range;

use crate::simd::{Element, Simd, Vector};
use crate::{dispatch, parallel};

/// So many values fill a common second-level cache.
const RUN: usize = 1 << 16;

/// The threads share a slice in runs of this length, and a slice of under two runs is not shared.
#[inline]
fn run_length(length: usize) -> usize {
    if length < 2 * RUN { length } else { RUN }
}

/// Σ aᵢbᵢ inside a kernel. `b` must be at least as long as `a`.
#[inline(always)]
pub fn dot_in<S: Simd, T: Element>(simd: S, a: &[T], b: &[T]) -> T {
    let lanes = Vector::<S, T>::LANES;
    let mut sums = [Vector::zero(simd); 4];
    let a_runs = a.chunks_exact(4 * lanes);
    let b_runs = b[..a.len()].chunks_exact(4 * lanes);
    let a_rest = a_runs.remainder();
    let b_rest = b_runs.remainder();
    for (a, b) in a_runs.zip(b_runs) {
        for (v, sum) in sums.iter_mut().enumerate() {
            let a = Vector::load(simd, &a[v * lanes..]);
            let b = Vector::load(simd, &b[v * lanes..]);
            *sum = a.mul_add(b, *sum);
        }
    }
    for (a, b) in a_rest.chunks(lanes).zip(b_rest.chunks(lanes)) {
        sums[0] = Vector::load_partial(simd, a).mul_add(Vector::load_partial(simd, b), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
}

/// `target += factor * source` inside a kernel. `source` must be at least as long as `target`.
#[inline(always)]
pub fn add_scaled_in<S: Simd, T: Element>(simd: S, target: &mut [T], factor: T, source: &[T]) {
    let lanes = Vector::<S, T>::LANES;
    let factor = Vector::splat(simd, factor);
    let whole = target.len() - target.len() % lanes;
    let (source, source_rest) = source[..target.len()].split_at(whole);
    let (target, target_rest) = target.split_at_mut(whole);
    for (to, from) in target.chunks_exact_mut(lanes).zip(source.chunks_exact(lanes)) {
        Vector::load(simd, from).mul_add(factor, Vector::load(simd, to)).store(to);
    }
    if !target_rest.is_empty() {
        let rest = Vector::load_partial(simd, target_rest);
        Vector::load_partial(simd, source_rest).mul_add(factor, rest).store_partial(target_rest);
    }
}

/// Σ aᵢbᵢ. `b` must be at least as long as `a`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() == run_length(a.len()) {
        return dispatch!(|simd| dot_in(simd, a, b));
    }
    let of_run = |run: Range<usize>| dot(&a[run.clone()], &b[run]);
    parallel::reduce(a.len(), RUN, of_run, |left, right| left + right)
}

/// Whether no value is NaN or infinite.
pub fn all_finite<T: Element>(values: &[T]) -> bool {
    let of_run = |run: Range<usize>| {
        let run = &values[run];
        dispatch!(|_simd| {
            let mut all = true;
            for &value in run {
                all &= value * T::ZERO == T::ZERO;
            }
            all
        })
    };
    parallel::reduce(values.len(), run_length(values.len()), of_run, |left, right| left & right)
}

/// Σ aᵢ.
pub fn sum(a: &[f64]) -> f64 {
    const ONES: [f64; 256] = [1.0; 256];
    a.chunks(ONES.len()).map(|chunk| dot(chunk, &ONES)).sum()
}

/// `target += factor * source`. `source` must be at least as long as `target`.
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    if target.len() == run_length(target.len()) {
        return dispatch!(|simd| add_scaled_in(simd, target, factor, source));
    }
    parallel::for_each_chunk(target, RUN, |start, run| add_scaled(run, factor, &source[start..]));
}

/// `target *= factor`.
pub fn scale(target: &mut [f64], factor: f64) {
    parallel::for_each_chunk(target, run_length(target.len()), |_, run| {
        run.iter_mut().for_each(|value| *value *= factor)
    });
}

/// `a + factor * b`. `b` must be at least as long as `a`.
pub fn plus_scaled(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; a.len()];
    parallel::for_each_chunk(&mut sum, run_length(a.len()), |start, run| {
        run.copy_from_slice(&a[start..][..run.len()]);
        add_scaled(run, factor, &b[start..]);
    });
    sum
}

macro_rules! in_place {
    ($($(#[$doc:meta])* $name:ident = $method:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(values: &mut [f64]) {
            #[inline(always)]
            fn kernel<S: Simd>(simd: S, values: &mut [f64]) {
                for chunk in values.chunks_mut(Vector::<S, f64>::LANES) {
                    Vector::load_partial(simd, chunk).$method().store_partial(chunk);
                }
            }
            dispatch!(|simd| kernel(simd, values));
        }
    )*};
}

in_place! {
    /// Replaces each value with its exponential, as [`Vector::exp`] does.
    exp_in_place = exp;
    /// Replaces each value with its logarithm, as [`Vector::ln`] does.
    ln_in_place = ln;
}
