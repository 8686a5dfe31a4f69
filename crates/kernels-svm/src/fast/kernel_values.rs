//! The last step of a kernel value: from a sum over the features to K(a, b), in SIMD.

use statlearn_compute::simd::{Element, Simd, Vector};

use crate::kernel::formula::{Form, Kernel};

/// Exponentials of less than these come out as 0. Their products with coefficients could otherwise be
/// subnormal, below e⁻⁸⁷ in single precision or e⁻⁷⁰⁸ in double, and such arithmetic is slow.
const LEAST_SINGLE_EXPONENT: f64 = -60.0;
const LEAST_DOUBLE_EXPONENT: f64 = -600.0;

/// What has been summed over the features of two points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Summed {
    /// a·b, or for the Laplacian kernel ‖a‖₁ + ‖b‖₁ − ‖a − b‖₁. Only shared features add to it. A
    /// radial kernel's exponent is this, less the two points' norms.
    Overlap,
    /// ‖a − b‖², or for the Laplacian kernel ‖a − b‖₁.
    Distance,
}

/// Replaces the sums between one point, whose norm is `own_norm`, and others with their kernel values.
#[inline(always)]
pub(super) fn finish<S: Simd, T: Element>(
    simd: S,
    kernel: &Kernel,
    summed: Summed,
    own_norm: f64,
    other_norms: &[T],
    sums: &mut [T],
) {
    let lanes = Vector::<S, T>::LANES;
    let gamma = Vector::splat(simd, T::from_f64(kernel.gamma.unwrap_or(1.0)));
    let offset = gamma.constant(kernel.offset);
    let own_norm = gamma.constant(own_norm);
    let one = gamma.constant(1.0);
    let two = gamma.constant(2.0);
    // A closure would be compiled without the caller's instruction set, unless it were inlined.
    macro_rules! map {
        (|$sum:ident| $value:expr) => {
            for sums in sums.chunks_exact_mut(lanes).take(other_norms.len() / lanes) {
                let $sum = Vector::load(simd, sums);
                $value.store(sums);
            }
        };
    }
    match kernel.form {
        Form::Rbf | Form::Laplacian if summed == Summed::Overlap => {
            exponentiate(
                simd,
                sums,
                other_norms,
                #[inline(always)]
                |overlap, norm| overlap - (own_norm + norm),
            );
        }
        Form::Rbf | Form::Laplacian => {
            let factor = gamma.constant(if kernel.form == Form::Rbf { -0.5 } else { -1.0 });
            exponentiate(
                simd,
                sums,
                other_norms,
                #[inline(always)]
                |distance, _| distance * factor,
            );
        }
        Form::Polynomial(degree) => map!(|dot| power(dot.mul_add(gamma, offset), degree)),
        // tanh z = 1 − 2/(exp 2z + 1).
        Form::Sigmoid => {
            map!(|dot| one - two / ((two * dot.mul_add(gamma, offset)).exp() + one))
        }
        Form::Linear | Form::Custom(_) | Form::Precomputed => {}
    }
}

/// Replaces each sum with the exponential of `exponent(sum, norm)`, which is at most about 0.
#[inline(always)]
fn exponentiate<S: Simd, T: Element>(
    simd: S,
    sums: &mut [T],
    norms: &[T],
    exponent: impl Fn(Vector<S, T>, Vector<S, T>) -> Vector<S, T>,
) {
    /// The values that pass through each half of the exponential together.
    const RUN: usize = 128;
    let lanes = Vector::<S, T>::LANES;
    let is_single = size_of::<T>() == size_of::<f32>();
    let zero = Vector::zero(simd);
    let least =
        zero.constant(if is_single { LEAST_SINGLE_EXPONENT } else { LEAST_DOUBLE_EXPONENT });
    let mut powers = [T::ZERO; RUN];
    for (sums, norms) in sums.chunks_mut(RUN).zip(norms.chunks(RUN)) {
        let powers = &mut powers[..norms.len()];
        let pairs = sums.chunks_exact_mut(lanes).zip(powers.chunks_exact_mut(lanes));
        for ((sums, powers), norms) in pairs.zip(norms.chunks_exact(lanes)) {
            let exponent = exponent(Vector::load(simd, sums), Vector::load(simd, norms));
            let (remainder, power) = least.max(exponent).reduce_exponent();
            remainder.store(sums);
            exponent.lt(least).select(zero, power).store(powers);
        }
        for (sums, powers) in sums.chunks_exact_mut(lanes).zip(powers.chunks_exact(lanes)) {
            Vector::load(simd, sums).exp_of_reduced(Vector::load(simd, powers)).store(sums);
        }
    }
}

/// By repeated squaring, from the degree's highest bit down.
#[inline(always)]
fn power<S: Simd, T: Element>(base: Vector<S, T>, degree: u32) -> Vector<S, T> {
    let mut value = base;
    for bit in (0..degree.ilog2()).rev() {
        let is_set = (degree >> bit) & 1 == 1;
        value = if is_set { value * value * base } else { value * value };
    }
    value
}
