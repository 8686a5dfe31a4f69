//! The least of many costs.

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector};

/// The first position of the least value, and that value; infinity if there is none.
pub(crate) fn first_least(values: &[f64]) -> (usize, f64) {
    dispatch!(|simd| first_least_in(simd, values))
}

#[inline(always)]
fn first_least_in<S: Simd>(simd: S, values: &[f64]) -> (usize, f64) {
    let lanes = Vector::<S, f64>::LANES;
    let infinity = Vector::splat(simd, f64::INFINITY);
    // Each lane keeps the least value that it has seen, and its position.
    let mut least = infinity;
    let mut found = Vector::zero(simd);
    let mut positions = Vector::lane_numbers(simd);
    let (whole, rest) = values.split_at(values.len() - values.len() % lanes);
    for chunk in whole.chunks_exact(lanes) {
        let vector = Vector::load(simd, chunk);
        found = vector.lt(least).select(positions, found);
        least = least.min(vector);
        positions += positions.constant(lanes as f64);
    }
    if !rest.is_empty() {
        let vector = Vector::load_partial(simd, rest);
        let is_less = vector.lt(least) & positions.lt(positions.constant(values.len() as f64));
        found = is_less.select(positions, found);
        least = is_less.select(vector, least);
    }
    let value = least.least();
    let position = least.equals(least.constant(value)).select(found, infinity).least();
    (position as u32 as usize, value)
}

#[cfg(test)]
mod tests {
    use statlearn_compute::arg_min;
    use statlearn_compute::simd::Level;

    use super::*;

    #[test]
    fn the_first_of_equals_is_found_at_any_length() {
        let values: Vec<f64> = (0..40).map(|i| f64::from(9 + (i * 5) % 7 - i / 9)).collect();
        for level in Level::available() {
            level.run(|| {
                for values in (1..=40).map(|length| &values[..length]) {
                    let position = arg_min(values.iter().copied());
                    assert_eq!(first_least(values), (position, values[position]));
                }
            });
        }
    }
}
