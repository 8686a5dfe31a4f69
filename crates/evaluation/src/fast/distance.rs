//! The distance between two points.

use statlearn_compute::dispatch;
use statlearn_compute::distance::{SquaredDifference, pair};

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(|simd| pair(simd, SquaredDifference, a, b))
}
