//! Sums over the features of sparse points.

/// A point's nonzero features, in ascending order, and its values there.
pub(super) type SparsePoint<'a> = (&'a [u32], &'a [f64]);

/// The product with a dense vector, in four sums that do not wait for each other.
#[inline]
pub(super) fn sparse_dot(point: SparsePoint<'_>, vector: &[f64]) -> f64 {
    let (features, values) = point;
    let (feature_runs, last_features) = features.as_chunks::<4>();
    let (value_runs, last_values) = values.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (&feature, value) in last_features.iter().zip(last_values) {
        sums[0] += value * vector[feature as usize];
    }
    for (features, values) in feature_runs.iter().zip(value_runs) {
        for lane in 0..4 {
            sums[lane] += values[lane] * vector[features[lane] as usize];
        }
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Σ term(aⱼ − bⱼ) over the features that either point has.
pub(super) fn sum_over_differences(
    a: SparsePoint<'_>,
    b: SparsePoint<'_>,
    term: impl Fn(f64) -> f64,
) -> f64 {
    let mut a = a.0.iter().zip(a.1).peekable();
    let mut b = b.0.iter().zip(b.1).peekable();
    let mut sum = 0.0;
    while let Some(feature) = a.peek().into_iter().chain(b.peek()).map(|entry| entry.0).min() {
        let a_value = a.next_if(|entry| entry.0 == feature).map_or(0.0, |entry| *entry.1);
        let b_value = b.next_if(|entry| entry.0 == feature).map_or(0.0, |entry| *entry.1);
        sum += term(a_value - b_value);
    }
    sum
}
