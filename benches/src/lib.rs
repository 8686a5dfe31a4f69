//! Seeded inputs for the criterion benchmarks.

use rand::RngExt;
use rand_distr::StandardNormal;
use statlearn_core::{OwnedFeatures, random_stream};

/// Independent standard normal values.
pub fn normal(seed: u64, length: usize) -> Vec<f64> {
    random_stream(seed, 0).sample_iter(StandardNormal).take(length).collect()
}

/// `n` rows around `k` overlapping centers, with the center that each came from.
pub fn clusters(n: usize, p: usize, k: usize) -> (OwnedFeatures, Vec<usize>) {
    let (centers, mut values) = (normal(1, k * p), normal(2, n * p));
    let mut random = random_stream(3, 0);
    let labels: Vec<usize> = (0..n).map(|_| random.random_range(0..k)).collect();
    let spread = 4.0 / (p as f64).sqrt();
    for (row, label) in values.chunks_mut(p).zip(&labels) {
        row.iter_mut().zip(&centers[label * p..]).for_each(|(x, center)| *x += spread * center);
    }
    (OwnedFeatures::row_major(values, p).expect("the rows are whole"), labels)
}
