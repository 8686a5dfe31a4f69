//! All that Lloyd's update step needs to know of the rows.

use statlearn_compute::simd::{Aligned, padded};
use statlearn_compute::slices::add_scaled;

use super::centers::Centers;

/// Where the centers may lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Geometry {
    Flat,
    /// On the unit sphere, as the rows do.
    Spherical,
}

/// A mean of unit vectors that is shorter than this has no direction but that of its rounding.
const SHORTEST_MEAN: f64 = 1e-12;

/// Sums over the rows x of each cluster, with weights w. Sums about the same centers c can be merged.
///
/// They are taken about the centers, and not about 0, so that a large mean costs no digits.
#[derive(Debug, Clone)]
pub(crate) struct ClusterSums {
    /// Σ w, for each cluster.
    pub weights: Vec<f64>,
    /// Σ w·(x − c), in a line for each cluster that is padded to whole cache lines.
    deviations: Aligned<f64>,
    stride: usize,
    /// Σ w·‖x − c‖², over all clusters.
    pub inertia: f64,
}

impl ClusterSums {
    /// The sums of no rows.
    pub fn zeros(centers: &Centers) -> Self {
        let stride = padded::<f64>(centers.n_features());
        let deviations = Aligned::zeros(centers.k() * stride);
        Self { weights: vec![0.0; centers.k()], deviations, stride, inertia: 0.0 }
    }

    /// One cluster's Σ w·(x − c), and then its padding.
    #[inline(always)]
    pub fn deviations_mut(&mut self, cluster: usize) -> &mut [f64] {
        &mut self.deviations[cluster * self.stride..][..self.stride]
    }

    pub fn merge(&mut self, other: &Self) {
        for (weight, more) in self.weights.iter_mut().zip(&other.weights) {
            *weight += more;
        }
        add_scaled(&mut self.deviations, 1.0, &other.deviations);
        self.inertia += other.inertia;
    }

    pub fn empty_clusters(&self) -> Vec<usize> {
        (0..self.weights.len()).filter(|&cluster| self.weights[cluster] == 0.0).collect()
    }

    /// Moves each center to the mean of its rows, or to the point of the sphere that is nearest to
    /// that. Returns the decrease in the inertia. The sums are then about the new centers.
    pub fn move_centers(&mut self, centers: &mut Centers, geometry: Geometry) -> f64 {
        let mut decrease = 0.0;
        for cluster in 0..centers.k() {
            let weight = self.weights[cluster];
            if weight <= 0.0 {
                continue;
            }
            let center = centers.get_mut(cluster);
            let deviations = self.deviations_mut(cluster);
            let length = match geometry {
                Geometry::Flat => 1.0,
                Geometry::Spherical => {
                    let means = center.iter().zip(&*deviations).map(|(c, sum)| c + sum / weight);
                    means.map(|mean| mean * mean).sum::<f64>().sqrt()
                }
            };
            if length < SHORTEST_MEAN {
                continue;
            }
            let factor = length.recip();
            for (position, deviation) in center.iter_mut().zip(deviations) {
                let mean = (*position + *deviation / weight) * factor;
                let step = mean - *position;
                // In flat space it would be 0, but for the rounding of the mean.
                let remainder = *deviation - weight * step;
                decrease += step * (*deviation + remainder);
                *position = mean;
                *deviation = remainder;
            }
        }
        self.inertia -= decrease;
        decrease
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Features;

    use super::*;

    #[test]
    fn moving_to_the_mean_leaves_the_sum_of_squares_about_it() {
        // The rows 1 and 5, with weights 3 and 1, about a center at 0. The other cluster is empty.
        let mut centers = Centers::from_features(Features::column(&[0.0, 9.0])).unwrap();
        let mut sums = ClusterSums::zeros(&centers);
        sums.weights[0] = 4.0;
        sums.deviations_mut(0)[0] = 8.0;
        sums.inertia = 28.0;
        assert_eq!(sums.move_centers(&mut centers, Geometry::Flat), 16.0);
        assert_eq!([centers.get(0), centers.get(1)], [[2.0], [9.0]]);
        assert_eq!(sums.inertia, 12.0);
        assert_eq!(sums.empty_clusters(), [1]);
    }
}
