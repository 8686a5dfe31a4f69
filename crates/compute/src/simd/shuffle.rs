//! Operations across lanes, all built on one shuffle.

use super::{Element, Simd, Vector};

impl<S: Simd, T: Element> Vector<S, T> {
    /// The even lanes of `self` and then of `next`; and likewise the odd ones.
    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        #[cfg(target_arch = "x86_64")]
        if let Some([even, odd]) =
            super::avx512::unzip::<S, T, _>(self.simd, self.register, next.register)
        {
            return [self.with(even), self.with(odd)];
        }
        let mut halves = [self; 2];
        for at in 0..2 * Self::LANES {
            let source = if at < Self::LANES { &self } else { &next };
            halves[at % 2].lanes_mut()[at / 2] = source.lanes()[at % Self::LANES];
        }
        halves
    }

    /// Transposes the square of the first [`LANES`](Self::LANES) vectors.
    #[inline(always)]
    pub fn transpose<const N: usize>(mut square: [Self; N]) -> [Self; N] {
        for _ in 0..Self::LANES.ilog2() {
            let before = square;
            let half = Self::LANES / 2;
            for i in 0..half {
                [square[i], square[half + i]] = before[2 * i].unzip(before[2 * i + 1]);
            }
        }
        square
    }

    /// The sum of each vector's lanes, in far fewer steps than one at a time. `N` is a power of two,
    /// and does not change how a sum is rounded.
    #[inline(always)]
    pub fn sum_each<const N: usize>(mut vectors: [Self; N]) -> [T; N] {
        for round in 0..Self::LANES.ilog2() {
            for i in 0..(N >> round).div_ceil(2).max(1) {
                let [even, odd] = vectors[2 * i].unzip(vectors[(2 * i + 1).min(N - 1)]);
                vectors[i] = even + odd;
            }
        }
        let mut sums = [T::ZERO; N];
        for i in 0..N {
            sums[i] = vectors[i / Self::LANES].lanes()[i % Self::LANES];
        }
        sums
    }
}
