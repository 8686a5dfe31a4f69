//! Vector exp and log, by range reduction and a series, within 2 ulp.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

use super::{Element, Vector};

/// The head of ln 2, short enough that its product with any exponent is exact in `f32` too.
const LN_2_HEAD: f64 = 0.693_145_751_953_125;
const LN_2_TAIL: f64 = 1.428_606_820_309_417_3e-6;

/// The series of 2·exp(r) to the degree 13, economised to the degree 11 on |r| ≤ ln 2/2 (Lanczos, 1956):
/// each of the last two terms is cancelled by a multiple of its Chebyshev polynomial, which is under 1e-17.
const EXP_SERIES: [f64; 12] = {
    let mut series = [2.0; 14];
    let mut k = 1;
    while k < series.len() {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    let mut degree = 12;
    while degree < series.len() {
        let mut term = series[degree];
        let mut power = degree;
        while power >= 2 {
            // The ratio of two successive coefficients of that polynomial.
            let ratio =
                (power * (power - 1)) as f64 / (degree * degree - (power - 2).pow(2)) as f64;
            term *= -ratio * (LN_2 / 2.0) * (LN_2 / 2.0);
            power -= 2;
            series[power] -= term;
        }
        degree += 1;
    }
    *series.first_chunk().expect("the series is longer")
};

/// 2/(2k + 3): the series of (2·atanh(s) − 2s)/s³ in s².
const LOG_SERIES: [f64; 10] = {
    let mut series = [0.0; 10];
    let mut k = 0;
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    series
};

impl<S: Simd, T: Element> Vector<S, T> {
    const IS_SINGLE: bool = size_of::<T>() == 4;
    /// From this power of two up, the last bit of the mantissa is worth 1.
    const WHOLE: f64 = (1_u64 << T::MANTISSA_BITS) as f64;
    const BIAS: f64 = T::EXPONENT_BIAS as f64;

    /// eˣ. Results under 4 times the smallest normal number may be 0. NaN gives any value.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let lowest = self.constant((1.0 - Self::BIAS) * LN_2);
        let x = self.constant((Self::BIAS + 1.25) * LN_2).min(lowest.max(self));
        let (remainder, power) = x.reduce_exponent();
        remainder.exp_of_reduced(power)
    }

    /// The first half of [`exp`](Self::exp), for an x whose exponential is in range: r and 2^(k − 1), where
    /// x = k·ln 2 + r. Many values take less time in a loop for each half, whose steps overlap better.
    #[inline(always)]
    pub fn reduce_exponent(self) -> (Self, Self) {
        // Adding `rounder` leaves k − 1 + bias in the low bits, for k = round(x / ln 2). Scaling by
        // 2^(k − 1), not 2^k, reaches both the largest numbers and zero without a branch.
        let rounder = self.constant(Self::WHOLE + Self::BIAS - 1.0);
        let rounded = self.mul_add(self.constant(LOG2_E), rounder);
        let k = rounded - rounder;
        let r = k.mul_add(self.constant(-LN_2_TAIL), k.mul_add(self.constant(-LN_2_HEAD), self));
        (r, rounded.map_bits(|bits| bits << T::MANTISSA_BITS))
    }

    /// The second half: 2·exp(r)·`power`.
    #[inline(always)]
    pub fn exp_of_reduced(self, power: Self) -> Self {
        let terms = if Self::IS_SINGLE { 8 } else { EXP_SERIES.len() };
        self.polynomial(&EXP_SERIES[..terms]) * power
    }

    /// The natural logarithm. 0 gives −∞ and ∞ gives ∞; NaN or a negative number gives NaN.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let zero = self.constant(0.0);
        let one = self.constant(1.0);
        let subnormal = self.lt(one.map_bits(|_| 1 << T::MANTISSA_BITS));
        let x = subnormal.select(self * self.constant(Self::WHOLE), self);
        let bias = self.constant(Self::WHOLE + Self::BIAS);
        let bias = subnormal.select(bias + self.constant(f64::from(T::MANTISSA_BITS)), bias);

        // x = 2^k·m, with m in [√½, √2).
        let root_half = Self::bits_of(FRAC_1_SQRT_2);
        let whole = Self::bits_of(Self::WHOLE);
        let moved = x.map_bits(|bits| bits.wrapping_add(Self::bits_of(1.0) - root_half));
        let k = moved.map_bits(|bits| (bits >> T::MANTISSA_BITS) | whole) - bias;
        let f = moved.map_bits(|bits| (bits & ((1 << T::MANTISSA_BITS) - 1)) + root_half) - one;

        // ln(1 + f) = 2·atanh(s) for s = f/(2 + f), and 2s = f − s·f keeps the leading term exact.
        let s = f / (self.constant(2.0) + f);
        let terms = if Self::IS_SINGLE { 4 } else { LOG_SERIES.len() };
        let correction = (s * s).mul_add((s * s).polynomial(&LOG_SERIES[..terms]), -f);
        let small = s.mul_add(correction, k * self.constant(LN_2_TAIL)) + f;
        let log = k.mul_add(self.constant(LN_2_HEAD), small);

        let infinity = self.constant(f64::INFINITY);
        let edge = self.equals(zero).select(-infinity, self.constant(f64::NAN));
        zero.lt(self).select(self.lt(infinity).select(log, self), edge)
    }

    /// ln(1 + x) for finite x > −1, accurate for small x.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let one = self.constant(1.0);
        let sum = one + self;
        sum.ln() + (self - (sum - one)) / sum
    }

    /// For an even number of coefficients. All but the two that decide the rounding are taken in two
    /// chains, which halves the wait for the result.
    #[inline(always)]
    fn polynomial(self, coefficients: &[f64]) -> Self {
        let pairs = coefficients.as_chunks::<2>().0;
        let square = self * self;
        let last = pairs[pairs.len() - 1];
        let mut even = self.constant(last[0]);
        let mut odd = self.constant(last[1]);
        for pair in pairs[1..pairs.len() - 1].iter().rev() {
            even = even.mul_add(square, self.constant(pair[0]));
            odd = odd.mul_add(square, self.constant(pair[1]));
        }
        let rest = odd.mul_add(self, even).mul_add(self, self.constant(pairs[0][1]));
        rest.mul_add(self, self.constant(pairs[0][0]))
    }

    #[inline(always)]
    fn bits_of(value: f64) -> u64 {
        bytemuck::cast::<T, T::Bits>(T::from_f64(value)).into()
    }

    /// pulp has no 64-bit shifts; the compiler turns this loop into the same instructions.
    #[inline(always)]
    fn map_bits(mut self, change: impl Fn(u64) -> u64) -> Self {
        for lane in self.lanes_mut() {
            let bits = bytemuck::cast::<T, T::Bits>(*lane).into();
            *lane = bytemuck::cast(T::narrow_bits(change(bits)));
        }
        self
    }
}
