//! Order statistics and weighted quantiles, in linear time.
//!
//! Values must not be NaN. Weights, where given, are as many as the values and not negative.
//!
//! ```
//! use statlearn_compute::selection::{cut, median};
//!
//! assert_eq!(median(&[4.0, 1.0, 2.0, 9.0], None), Some(3.0));
//! assert_eq!(median(&[4.0, 1.0, 2.0, 9.0], Some(&[5.0, 1.0, 1.0, 1.0])), Some(4.0));
//! let third_smallest = cut(&[4.0, 1.0, 2.0, 9.0], None, 3.0).map(|cut| cut.value);
//! assert_eq!(third_smallest, Some(4.0));
//! ```

use crate::simd::{Simd, Vector};
use crate::{dispatch, parallel, slices};

/// Up to this many values, a bracket from a sample saves nothing.
const FEW: usize = 512;
/// The values in a task.
const BLOCK: usize = 1 << 15;

/// The place in the sorted values where their running weight reaches a target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cut {
    /// The least value whose weight, with that of all smaller values, reaches the target.
    pub value: f64,
    /// The weight of the smaller values.
    pub below: f64,
    /// The weight of the values that equal it.
    pub equal: f64,
}

/// Where the running weight reaches `target`: without weights, the `target`-th smallest value.
///
/// A target beyond the total gives the largest value. It is `None` if nothing has weight.
pub fn cut(values: &[f64], weights: Option<&[f64]>, target: f64) -> Option<Cut> {
    if values.len() > FEW {
        let (low, high) = bracket(values, weights, target);
        let (below, mut inside) = split(values, weights, low, high);
        if below < target
            && let Some(cut) = select(&mut inside, below, target)
            && cut.below + cut.equal >= target
        {
            return Some(cut);
        }
    }
    select(&mut split(values, weights, f64::NEG_INFINITY, f64::INFINITY).1, 0.0, target)
}

/// The least value at or below which lies the given share of the weight.
pub fn quantile(values: &[f64], weights: Option<&[f64]>, share: f64) -> Option<f64> {
    cut(values, weights, share * total(values, weights)).map(|cut| cut.value)
}

/// The median. Where the weight splits exactly in half, it is midway between the two sides.
pub fn median(values: &[f64], weights: Option<&[f64]>) -> Option<f64> {
    let half = total(values, weights) / 2.0;
    let Cut { value, below, equal } = cut(values, weights, half)?;
    if below + equal > half {
        return Some(value);
    }
    let above = (0..values.len()).filter(|&i| values[i] > value && weight(weights, i) > 0.0);
    Some(above.map(|i| values[i]).reduce(f64::min).map_or(value, |next| value.midpoint(next)))
}

#[inline(always)]
fn weight(weights: Option<&[f64]>, index: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[index])
}

fn total(values: &[f64], weights: Option<&[f64]>) -> f64 {
    weights.map_or(values.len() as f64, slices::sum)
}

/// Two values that very likely enclose the cut, from a sample (Floyd and Rivest, 1975).
fn bracket(values: &[f64], weights: Option<&[f64]>, target: f64) -> (f64, f64) {
    let stride = ((values.len() as f64).cbrt() as usize) | 1;
    let rows = (0..values.len()).step_by(stride);
    let mut sample: Vec<_> = rows.map(|i| (values[i], weight(weights, i))).collect();
    sample.retain(|pair| pair.1 > 0.0);
    let mass: f64 = sample.iter().map(|pair| pair.1).sum();
    let share = (target / total(values, weights)).clamp(0.0, 1.0);
    let squares: f64 = sample.iter().map(|pair| (pair.1 / mass).powi(2)).sum();
    // Three standard errors of the sample's quantile, and two of its steps.
    let margin = 3.0 * (squares * share * (1.0 - share)).sqrt() + 2.0 * squares;
    let mut end = |share: f64| {
        let found = (0.0..1.0).contains(&share).then(|| select(&mut sample, 0.0, share * mass));
        found.flatten().map(|cut| cut.value)
    };
    (end(share - margin).unwrap_or(f64::NEG_INFINITY), end(share + margin).unwrap_or(f64::INFINITY))
}

type Split = (f64, Vec<(f64, f64)>);

/// The weight below `low`, and the (value, weight) pairs from `low` to `high` that have weight.
fn split(values: &[f64], weights: Option<&[f64]>, low: f64, high: f64) -> Split {
    parallel::reduce(
        values.len(),
        BLOCK,
        |rows| {
            let weights = weights.map(|weights| &weights[rows.clone()]);
            dispatch!(|simd| split_block(simd, &values[rows], weights, low, high))
        },
        |mut left, right| {
            left.1.extend(right.1);
            (left.0 + right.0, left.1)
        },
    )
}

#[inline(always)]
fn split_block<S: Simd>(
    simd: S,
    values: &[f64],
    weights: Option<&[f64]>,
    low: f64,
    high: f64,
) -> Split {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::<S, f64>::zero(simd);
    let low = zero.constant(low);
    let high = zero.constant(high);
    let mut below = zero;
    let mut inside = Vec::new();
    for (run, chunk) in values.chunks(64).enumerate() {
        let mut bits = 0_u64;
        for (index, part) in chunk.chunks(lanes).enumerate() {
            let value = Vector::load_partial(simd, part);
            let weight = match weights {
                Some(weights) => Vector::load_partial(simd, &weights[64 * run + index * lanes..]),
                None => Vector::load_partial(simd, &[1.0; 16][..part.len()]),
            };
            below += value.lt(low).select(weight, zero);
            let wanted = low.le(value) & value.le(high) & zero.lt(weight);
            bits |= u64::from(wanted.bits()) << (index * lanes);
        }
        for offset in crate::simd::set_bits(bits) {
            inside.push((chunk[offset], weight(weights, 64 * run + offset)));
        }
    }
    (below.sum(), inside)
}

/// Quickselect on (value, weight) pairs, all larger than others that weigh `below` together.
fn select(pairs: &mut [(f64, f64)], mut below: f64, target: f64) -> Option<Cut> {
    let mut start = 0;
    let mut end = pairs.len();
    let outside = below;
    while end - start > 1 {
        let half = (end - start) / 2;
        let (left, ..) = pairs[start..end].select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let reached = below + left.iter().map(|pair| pair.1).sum::<f64>();
        if reached >= target {
            end = start + half;
        } else {
            start += half;
            below = reached;
        }
    }
    let mut cut = Cut { value: pairs.get(start)?.0, below: outside, equal: 0.0 };
    for &(value, weight) in &*pairs {
        cut.below += if value < cut.value { weight } else { 0.0 };
        cut.equal += if value == cut.value { weight } else { 0.0 };
    }
    Some(cut)
}
