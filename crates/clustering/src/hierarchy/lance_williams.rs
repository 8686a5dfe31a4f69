//! The update of Lance and Williams (1967): the cost from a merged pair A ∪ B to another cluster C,
//! from the costs of A and of B to C.

use statlearn_compute::dispatch;

use super::link::Pair;
use super::linkage::Linkage;

/// The update for one pair, whose earlier member is A.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub pair: Pair,
    formula: Formula,
}

#[derive(Clone, Copy)]
enum Formula {
    /// max(d(A, C), d(B, C)).
    Greatest,
    /// α·d(A, C) + (1 − α)·d(B, C) − offset.
    Mean { alpha: f64, offset: f64 },
    /// ((|A| + |C|)·d(A, C) + (|B| + |C|)·d(B, C) − |C|·d(A, B)) / (|A| + |B| + |C|).
    Ward { size_a: f64, size_b: f64 },
}

impl Update {
    #[inline]
    pub fn new(linkage: Linkage, pair: Pair, sizes: &[f64]) -> Self {
        let size_a = sizes[pair.earlier];
        let size_b = sizes[pair.later];
        let alpha = linkage.share(size_a, size_b);
        let formula = match linkage {
            Linkage::Complete => Formula::Greatest,
            Linkage::Average | Linkage::Weighted => Formula::Mean { alpha, offset: 0.0 },
            Linkage::Centroid | Linkage::Median => {
                Formula::Mean { alpha, offset: alpha * (1.0 - alpha) * pair.cost }
            }
            Linkage::Ward => Formula::Ward { size_a, size_b },
            Linkage::Single => unreachable!("single linkage comes from a spanning tree"),
        };
        Self { pair, formula }
    }

    #[inline(always)]
    pub fn apply(&self, a_to_c: f64, b_to_c: f64, size_c: f64) -> f64 {
        let cost = match self.formula {
            Formula::Greatest => return if a_to_c < b_to_c { b_to_c } else { a_to_c },
            Formula::Mean { alpha, offset } => b_to_c + alpha * (a_to_c - b_to_c) - offset,
            Formula::Ward { size_a, size_b } => {
                let sum = (size_a + size_c) * a_to_c + (size_b + size_c) * b_to_c;
                (sum - size_c * self.pair.cost) / (size_a + size_b + size_c)
            }
        };
        // Distances that no points could have may give a negative square.
        if cost > 0.0 { cost } else { 0.0 }
    }

    /// Turns B's costs to some clusters of these `sizes` into those of A ∪ B. Infinite ones stay so.
    pub fn apply_along(&self, from_a: &[f64], from_b: &mut [f64], sizes: &[f64]) {
        // A loop for each formula is one that the compiler can vectorise.
        dispatch!(|_simd| match self.formula {
            Formula::Greatest => self.apply_to_each(from_a, from_b, sizes),
            Formula::Mean { .. } => self.apply_to_each(from_a, from_b, sizes),
            Formula::Ward { .. } => self.apply_to_each(from_a, from_b, sizes),
        });
    }

    #[inline(always)]
    fn apply_to_each(self, from_a: &[f64], from_b: &mut [f64], sizes: &[f64]) {
        for ((b_to_c, &a_to_c), &size_c) in from_b.iter_mut().zip(from_a).zip(sizes) {
            let merged = self.apply(a_to_c, *b_to_c, size_c);
            *b_to_c = if *b_to_c < f64::INFINITY { merged } else { *b_to_c };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn updates_agree_with_the_definitions_on_a_line() {
        // A is three points at 0, B is one at 4, and C is two at 10.
        let merged = |linkage, [a_to_b, a_to_c, b_to_c]: [f64; 3]| {
            Update::new(linkage, Pair::new(0, 1, a_to_b), &[3.0, 1.0]).apply(a_to_c, b_to_c, 2.0)
        };
        let distances = [4.0, 10.0, 6.0];
        assert_eq!(merged(Linkage::Complete, distances), 10.0);
        assert_eq!(merged(Linkage::Average, distances), 9.0);
        assert_eq!(merged(Linkage::Weighted, distances), 8.0);
        let squares = distances.map(|distance| distance * distance);
        assert_eq!(merged(Linkage::Centroid, squares), 81.0);
        assert_eq!(merged(Linkage::Median, squares), 64.0);
        let ward = |gap: f64, m: f64, n: f64| 2.0 * gap * gap / (1.0 / m + 1.0 / n);
        let costs = [ward(4.0, 3.0, 1.0), ward(10.0, 3.0, 2.0), ward(6.0, 1.0, 2.0)];
        assert_close(&[merged(Linkage::Ward, costs)], &[ward(9.0, 4.0, 2.0)], 1e-14);
    }
}
