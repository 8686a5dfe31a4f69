//! Each kernel against a naive version, at every SIMD level, with ragged edges.

mod decompositions;
mod design;
mod distance_tile;
mod distances;
mod distributions;
mod gram;
mod packing;
mod selection;
mod vector_math;

use rand::RngExt;
use statlearn_compute::simd::Level;
use statlearn_core::random_stream;

fn at_every_level(test: impl Fn() + Sync) {
    for level in Level::available() {
        println!("at level {}", level.name());
        level.run(&test);
    }
}

fn uniform(seed: u64, length: usize) -> Vec<f64> {
    let mut random = random_stream(seed, 0);
    (0..length).map(|_| random.random_range(-1.0..1.0)).collect()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual:e} is not {expected:e}");
}
