//! The update of Lance and Williams (1967).

use statlearn_compute::simd::{SCALAR, Simd, Vector};

use super::Linkage;
use super::rounds::Pair;

/// How a merged pair's cost to another cluster follows from the costs of its two parts.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub pair: Pair,
    formula: Formula,
}

#[derive(Clone, Copy)]
enum Formula {
    Farthest,
    Mean { share: f64, less: f64 },
    Ward { sizes: [f64; 2] },
}

impl Update {
    #[inline]
    pub fn new(linkage: Linkage, pair: Pair, sizes: &[f64]) -> Self {
        let sizes = [sizes[pair.earlier], sizes[pair.later]];
        let share = linkage.share(sizes[0], sizes[1]);
        let formula = match linkage {
            Linkage::Complete => Formula::Farthest,
            Linkage::Ward => Formula::Ward { sizes },
            Linkage::Centroid | Linkage::Median => {
                Formula::Mean { share, less: share * (1.0 - share) * pair.cost }
            }
            _ => Formula::Mean { share, less: 0.0 },
        };
        Self { pair, formula }
    }

    #[inline(always)]
    fn merged<S: Simd>(&self, [earlier, later, other_size]: [Vector<S, f64>; 3]) -> Vector<S, f64> {
        let zero = later.constant(0.0);
        let cost = match self.formula {
            Formula::Farthest => return earlier.lt(later).select(later, earlier),
            Formula::Mean { share, less } => {
                later + zero.constant(share) * (earlier - later) - zero.constant(less)
            }
            Formula::Ward { sizes: [a, b] } => {
                let (a, b) = (zero.constant(a), zero.constant(b));
                let sum = (a + other_size) * earlier + (b + other_size) * later;
                (sum - other_size * zero.constant(self.pair.cost)) / (a + b + other_size)
            }
        };
        // Distances that no points could have may give a negative square.
        zero.lt(cost).select(cost, zero)
    }

    /// The merged pair's cost to a cluster of `other_size`.
    #[inline(always)]
    pub fn apply(&self, earlier: f64, later: f64, other_size: f64) -> f64 {
        self.merged([earlier, later, other_size].map(|value| Vector::splat(SCALAR, value))).sum()
    }

    /// Turns the `later` member's costs to some clusters of these `sizes` into the merged pair's.
    /// Infinite ones stay so.
    #[inline(always)]
    pub fn apply_along<S: Simd>(&self, simd: S, earlier: &[f64], later: &mut [f64], sizes: &[f64]) {
        let (lanes, infinity) = (Vector::<S, f64>::LANES, Vector::splat(simd, f64::INFINITY));
        let whole = later.len() - later.len() % lanes;
        let others = earlier.chunks_exact(lanes).zip(sizes.chunks_exact(lanes));
        for (costs, (earlier, sizes)) in later.chunks_exact_mut(lanes).zip(others) {
            let cost = Vector::load(simd, costs);
            let merged =
                self.merged([Vector::load(simd, earlier), cost, Vector::load(simd, sizes)]);
            cost.lt(infinity).select(merged, cost).store(costs);
        }
        for at in whole..later.len() {
            if later[at] < f64::INFINITY {
                later[at] = self.apply(earlier[at], later[at], sizes[at]);
            }
        }
    }
}
