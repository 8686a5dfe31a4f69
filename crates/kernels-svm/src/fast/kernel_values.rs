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
    let zero = gamma.constant(0.0);
    let one = gamma.constant(1.0);
    let two = gamma.constant(2.0);
    // A closure would be compiled without the caller's instruction set, unless it were inlined.
    macro_rules! map {
        (|$sum:ident, $norm:pat_param| $value:expr) => {
            for (sums, norms) in sums.chunks_exact_mut(lanes).zip(other_norms.chunks_exact(lanes)) {
                let $sum = Vector::load(simd, sums);
                let $norm = Vector::load(simd, norms);
                $value.store(sums);
            }
        };
    }
    match kernel.form {
        Form::Rbf | Form::Laplacian if summed == Summed::Overlap => {
            map!(|overlap, norm| exp_of_negative(overlap - (own_norm + norm)));
        }
        Form::Rbf => map!(|square, _| exp_of_negative(square * square.constant(-0.5))),
        Form::Laplacian => map!(|distance, _| exp_of_negative(zero - distance)),
        Form::Polynomial(degree) => map!(|dot, _| power(dot.mul_add(gamma, offset), degree)),
        // tanh z = 1 − 2/(exp 2z + 1).
        Form::Sigmoid => {
            map!(|dot, _| one - two / ((two * dot.mul_add(gamma, offset)).exp() + one))
        }
        Form::Linear | Form::Custom(_) | Form::Precomputed => {}
    }
}

#[inline(always)]
fn exp_of_negative<S: Simd, T: Element>(exponent: Vector<S, T>) -> Vector<S, T> {
    let is_single = size_of::<T>() == size_of::<f32>();
    let least = if is_single { LEAST_SINGLE_EXPONENT } else { LEAST_DOUBLE_EXPONENT };
    exponent.lt(exponent.constant(least)).select(exponent.constant(0.0), exponent.exp_in_range())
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
