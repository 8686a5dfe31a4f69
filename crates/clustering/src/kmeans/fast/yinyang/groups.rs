//! The groups of centers.

use statlearn_compute::distance::{SquaredDifference, pair};
use statlearn_compute::simd::Aligned;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{arg_max, dispatch};

use crate::kmeans::centers::Centers;
use crate::kmeans::fast::sketch::SketchedCenters;

/// The centers that a row is compared with at once: the lanes of the widest vector.
pub(super) const STRIP: usize = 16;
/// A few steps of 2-means find a good split, and a bad one costs only time.
const SPLITTING_STEPS: usize = 4;

pub(super) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(|simd| pair(simd, SquaredDifference, a, b))
}

/// Orders the centers so that each `size` of them in a row lie close together, by halving them again
/// and again.
pub(super) fn sort_into_groups(centers: &Centers, order: &mut [usize], size: usize) {
    if order.len() <= size {
        return;
    }
    let farthest_from = |center: &[f64]| {
        let distances = order.iter().map(|&other| squared_distance(center, centers.get(other)));
        centers.get(order[arg_max(distances)])
    };
    let one_end = farthest_from(centers.get(order[0]));
    let other_end = farthest_from(one_end);
    let mut direction: Vec<f64> = one_end.iter().zip(other_end).map(|(a, b)| a - b).collect();
    let n_lower = order.len().div_ceil(size) / 2 * size;
    let n_upper = order.len() - n_lower;
    for _ in 0..SPLITTING_STEPS {
        let project = |&cluster: &usize| (dot(&direction, centers.get(cluster)), cluster);
        let mut projections: Vec<_> = order.iter().map(project).collect();
        projections.select_nth_unstable_by(n_lower, |a, b| a.0.total_cmp(&b.0));
        // The next direction leads from the mean of the lower half to that of the upper.
        direction.fill(0.0);
        for (place, (_, cluster)) in projections.into_iter().enumerate() {
            let factor = if place < n_lower { -1.0 / n_lower as f64 } else { 1.0 / n_upper as f64 };
            add_scaled(&mut direction, factor, centers.get(cluster));
            order[place] = cluster;
        }
    }
    let (lower, upper) = order.split_at_mut(n_lower);
    sort_into_groups(centers, lower, size);
    sort_into_groups(centers, upper, size);
}

/// Some sketched centers, with one in each lane. Spare lanes have infinite scores.
pub(super) struct Strip {
    pub words: Aligned<f32>,
    /// −2 times each center's step.
    pub factors: [f32; STRIP],
    pub squared_norms: [f32; STRIP],
    pub clusters: [f32; STRIP],
}

impl Strip {
    pub fn new(centers: &SketchedCenters, clusters: &[usize]) -> Self {
        let mut strip = Self {
            words: Aligned::zeros(centers.sketch.n_words() * STRIP),
            factors: [0.0; STRIP],
            squared_norms: [f32::INFINITY; STRIP],
            clusters: [-1.0; STRIP],
        };
        for (lane, &cluster) in clusters.iter().enumerate() {
            let lines = strip.words.as_chunks_mut::<STRIP>().0;
            for (line, &word) in lines.iter_mut().zip(centers.words(cluster)) {
                line[lane] = word;
            }
            strip.factors[lane] = -2.0 * centers.sketch.steps[cluster];
            strip.squared_norms[lane] = centers.sketch.squared_norms[cluster];
            strip.clusters[lane] = cluster as f32;
        }
        strip
    }
}

/// One group, as an assignment step sees it.
pub(super) struct Group {
    pub strips: Vec<Strip>,
    /// The farthest that any of its centers has moved since the last step.
    pub drift: f32,
}
