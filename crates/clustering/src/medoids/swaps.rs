//! FasterPAM (Schubert and Rousseeuw, 2021): swap a medoid for another point while that lowers the
//! total deviation, TD = Σ w·(the distance to the nearest medoid).
//!
//! One pass over the points prices the swap of a candidate with each of the k medoids. A point at d
//! from the candidate, and at d₁ and d₂ from its two nearest medoids, changes TD by min(d − d₁, 0)
//! whichever medoid leaves, and by a further clamp(d, d₁, d₂) − d₁ if its nearest does.

use statlearn_compute::{arg_min, parallel};
use statlearn_core::{Monitor, Report, Result};

/// A swap must gain this share of TD, so that rounding cannot make the search cycle.
const LEAST_GAIN: f64 = 1e-12;
/// The candidates that are priced between one round of swaps and the next. Fewer would leave threads
/// idle, and more would be priced for medoids that are about to leave.
const BATCH: usize = 256;

/// The distances between the points, as the search needs them.
pub(super) trait Dissimilarities: Sync {
    fn n_points(&self) -> usize;

    fn between(&self, a: usize, b: usize) -> f64;

    /// Writes the distance of every point from one.
    fn measure_from(&self, point: usize, distances: &mut [f64]);

    /// The best swap of each of some consecutive candidates, whose first is a multiple of the batch.
    fn best_swaps(&self, candidates: std::ops::Range<usize>, state: &State<'_>) -> Vec<Swap>;
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Swap {
    pub candidate: usize,
    /// The place, among the medoids, of the one that leaves.
    pub leaving: usize,
    /// The change in TD.
    pub change: f64,
}

impl Swap {
    /// From the change whichever medoid leaves, and the further loss if each does.
    #[inline]
    pub fn best(candidate: usize, shared: f64, losses: impl Iterator<Item = f64> + Clone) -> Self {
        let leaving = arg_min(losses.clone());
        Self { candidate, leaving, change: shared + losses.fold(f64::INFINITY, f64::min) }
    }
}

/// A point's two nearest medoids, by their places.
#[derive(Debug, Clone, Copy)]
pub(super) struct Nearest {
    pub distances: [f64; 2],
    pub medoids: [u32; 2],
}

impl Nearest {
    pub const NONE: Self = Self { distances: [f64::INFINITY; 2], medoids: [0, u32::MAX] };

    #[inline]
    pub fn offer(&mut self, medoid: usize, distance: f64) {
        if distance < self.distances[0] {
            self.distances = [distance, self.distances[0]];
            self.medoids = [medoid as u32, self.medoids[0]];
        } else if distance < self.distances[1] {
            self.distances[1] = distance;
            self.medoids[1] = medoid as u32;
        }
    }
}

pub(super) struct State<'a> {
    pub medoids: Vec<usize>,
    pub nearest: Vec<Nearest>,
    pub weights: &'a [f64],
}

impl State<'_> {
    pub fn total_deviation(&self) -> f64 {
        self.nearest.iter().zip(self.weights).map(|(it, weight)| weight * it.distances[0]).sum()
    }

    /// The best swap of a candidate that is at these `distances` from the points.
    pub fn best_swap(&self, candidate: usize, distances: &[f64]) -> Swap {
        let mut shared = 0.0;
        let mut losses = vec![0.0; self.medoids.len()];
        for ((nearest, weight), &distance) in self.nearest.iter().zip(self.weights).zip(distances) {
            let [first, second] = nearest.distances;
            shared += weight * (distance - first).min(0.0);
            losses[nearest.medoids[0] as usize] += weight * (distance.min(second) - first).max(0.0);
        }
        Swap::best(candidate, shared, losses.into_iter())
    }

    fn apply(&mut self, swap: Swap, distances: &[f64], points: &dyn Dissimilarities) {
        self.medoids[swap.leaving] = swap.candidate;
        let medoids = &self.medoids;
        parallel::for_each_chunk(&mut self.nearest, UPDATED_POINTS, |start, all| {
            for (point, nearest) in (start..).zip(all) {
                if !nearest.medoids.contains(&(swap.leaving as u32)) {
                    nearest.offer(swap.leaving, distances[point]);
                    continue;
                }
                *nearest = Nearest::NONE;
                for (place, &medoid) in medoids.iter().enumerate() {
                    nearest.offer(place, points.between(point, medoid));
                }
            }
        });
    }
}

/// The points that one task brings up to date after a swap.
const UPDATED_POINTS: usize = 2048;

/// Swaps until no swap gains, or until it has made `max_passes` over the candidates.
pub(super) fn improve(
    state: &mut State<'_>,
    points: &dyn Dissimilarities,
    max_passes: usize,
    monitor: Monitor<'_>,
) -> Result<Report> {
    let n = points.n_points();
    let n_batches = n.div_ceil(BATCH);
    let mut distances = vec![0.0; n];
    let mut least_gain = LEAST_GAIN * state.total_deviation();
    let mut batches_without_swap = 0;
    for step in 0..max_passes.saturating_mul(n_batches) {
        monitor.step("candidate", step * BATCH, None)?;
        let first = step % n_batches * BATCH;
        let mut swaps = points.best_swaps(first..n.min(first + BATCH), state);
        swaps.retain(|swap| swap.change < -least_gain);
        swaps.sort_by(|a, b| (a.leaving.cmp(&b.leaving)).then(a.change.total_cmp(&b.change)));
        swaps.dedup_by_key(|swap| swap.leaving);
        swaps.sort_by(|a, b| a.change.total_cmp(&b.change));

        // The best swap of each medoid is priced again, as those before it change what it gains.
        batches_without_swap += 1;
        for Swap { candidate, .. } in swaps {
            points.measure_from(candidate, &mut distances);
            let swap = state.best_swap(candidate, &distances);
            if swap.change < -least_gain {
                state.apply(swap, &distances, points);
                least_gain = LEAST_GAIN * state.total_deviation();
                batches_without_swap = 0;
            }
        }
        if batches_without_swap == n_batches {
            return Ok(Report::new((step + 1).div_ceil(n_batches), true));
        }
    }
    Ok(Report::new(max_passes, false))
}
