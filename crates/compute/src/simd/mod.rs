//! Safe SIMD, written once for `f32` and `f64` and for every vector width.
//!
//! A kernel is an `#[inline(always)]` function, generic over [`Simd`], entered through
//! [`dispatch!`](crate::dispatch). Whatever it calls must be `#[inline(always)]` too, closures
//! included: code that is not inlined is compiled without the wider instructions.
//!
//! ```
//! use statlearn_compute::dispatch;
//! use statlearn_compute::simd::{Element, Simd, Vector};
//!
//! #[inline(always)]
//! fn sum_of_squares<S: Simd, T: Element>(simd: S, values: &[T]) -> T {
//!     let mut total = Vector::zero(simd);
//!     for chunk in values.chunks(Vector::<S, T>::LANES) {
//!         let value = Vector::load_partial(simd, chunk);
//!         total = value.mul_add(value, total);
//!     }
//!     total.sum()
//! }
//!
//! assert_eq!(dispatch!(|simd| sum_of_squares(simd, &[3.0, 4.0])), 25.0);
//! ```

mod aligned;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bits;
mod element;
mod level;

mod math;
mod memory;
mod shuffle;
mod vector;

pub use aligned::{Aligned, odd_stride, padded};
pub use bits::set_bits;
pub use element::Element;
pub use level::Level;
pub use memory::prefetch;
#[doc(hidden)]
pub use pulp::Arch;
pub use pulp::{Scalar, Simd};
pub use vector::{Mask, Vector, lanes};

/// The instruction set with one lane, through which a kernel's formula serves a single number.
pub const SCALAR: Scalar = Scalar;

/// Runs `dispatch!(|simd| kernel(simd, ...))` with the widest instructions that this machine has.
///
/// It costs a nanosecond or two, so put it around loops, and inside parallel tasks.
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        match $crate::simd::Level::current().arch() {
            #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
            $crate::simd::Arch::V4($simd) => $crate::dispatch!(@enter $simd, $body),
            #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
            $crate::simd::Arch::V3($simd) => $crate::dispatch!(@enter $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Arch::Neon($simd) => $crate::dispatch!(@enter $simd, $body),
            _ => {
                let $simd = $crate::simd::SCALAR;
                $crate::dispatch!(@enter $simd, $body)
            }
        }
    };
    (@enter $simd:ident, $body:expr) => {
        $crate::simd::Simd::vectorize($simd, $crate::simd::as_once(#[inline(always)] || $body))
    };
}

/// Makes a closure `FnOnce` and nothing more. Any other is called through a shim that may stay out
/// of line, where every intrinsic becomes a call and the kernel is 50 times slower.
#[doc(hidden)]
#[inline(always)]
pub fn as_once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}
