//! The bridge from one generic float to pulp's separate `f32` and `f64` operations.

use bytemuck::{NoUninit, Pod};
use pulp::Simd;
use statlearn_core::Float;

/// A float that fills the lanes of a [`Vector`](super::Vector): `f32` or `f64`.
pub trait Element: Float + Lanes {}

impl Element for f32 {}
impl Element for f64 {}

macro_rules! operations {
    ($($name:ident($($arg:ident: $kind:ident),*) -> $out:ident = $single:ident | $double:ident;)*) => {
        /// The raw operations. The module is private, so only `Vector` calls them.
        pub trait Lanes: Sized {
            type Register<S: Simd>: Pod + Send + Sync;
            type Flags<S: Simd>: NoUninit;
            type Scalar<S: Simd>: From<Self> + Into<Self>;
            /// The unsigned integer of the same size.
            type Bits: Pod + Into<u64>;
            const MANTISSA_BITS: u32;
            const EXPONENT_BIAS: u32;
            fn narrow_bits(bits: u64) -> Self::Bits;
            fn load_partial<S: Simd>(simd: S, values: &[Self]) -> Self::Register<S>;
            fn store_partial<S: Simd>(simd: S, values: &mut [Self], register: Self::Register<S>);
            $(fn $name<S: Simd>(simd: S, $($arg: Self::$kind<S>),*) -> Self::$out<S>;)*
        }

        operations!(@implement f32, f32s, m32s, u32, partial_load_f32s, partial_store_f32s;
            $($name($($arg: $kind),*) -> $out = $single;)*);
        operations!(@implement f64, f64s, m64s, u64, partial_load_f64s, partial_store_f64s;
            $($name($($arg: $kind),*) -> $out = $double;)*);
    };
    (@implement $float:ident, $register:ident, $flags:ident, $bits:ident, $load:ident, $store:ident;
     $($name:ident($($arg:ident: $kind:ident),*) -> $out:ident = $pulp:ident;)*) => {
        impl Lanes for $float {
            type Register<S: Simd> = S::$register;
            type Flags<S: Simd> = S::$flags;
            type Scalar<S: Simd> = $float;
            type Bits = $bits;
            const MANTISSA_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: u32 = $float::MAX_EXP as u32 - 1;

            #[inline(always)]
            fn narrow_bits(bits: u64) -> $bits {
                bits as $bits
            }

            #[inline(always)]
            fn load_partial<S: Simd>(simd: S, values: &[Self]) -> S::$register {
                simd.$load(values)
            }

            #[inline(always)]
            fn store_partial<S: Simd>(simd: S, values: &mut [Self], register: S::$register) {
                simd.$store(values, register)
            }

            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, $($arg: Self::$kind<S>),*) -> Self::$out<S> {
                    simd.$pulp($($arg),*)
                }
            )*
        }
    };
}

operations! {
    splat(a: Scalar) -> Register = splat_f32s | splat_f64s;
    plus(a: Register, b: Register) -> Register = add_f32s | add_f64s;
    minus(a: Register, b: Register) -> Register = sub_f32s | sub_f64s;
    times(a: Register, b: Register) -> Register = mul_f32s | mul_f64s;
    over(a: Register, b: Register) -> Register = div_f32s | div_f64s;
    lesser(a: Register, b: Register) -> Register = min_f32s | min_f64s;
    greater(a: Register, b: Register) -> Register = max_f32s | max_f64s;
    magnitude(a: Register) -> Register = abs_f32s | abs_f64s;
    root(a: Register) -> Register = sqrt_f32s | sqrt_f64s;
    multiply_add(a: Register, b: Register, c: Register) -> Register = mul_add_e_f32s | mul_add_e_f64s;
    fused_multiply_add(a: Register, b: Register, c: Register) -> Register = mul_add_f32s | mul_add_f64s;
    is_less(a: Register, b: Register) -> Flags = less_than_f32s | less_than_f64s;
    is_at_most(a: Register, b: Register) -> Flags = less_than_or_equal_f32s | less_than_or_equal_f64s;
    is_equal(a: Register, b: Register) -> Flags = equal_f32s | equal_f64s;
    both(a: Flags, b: Flags) -> Flags = and_m32s | and_m64s;
    either(a: Flags, b: Flags) -> Flags = or_m32s | or_m64s;
    invert(a: Flags) -> Flags = not_m32s | not_m64s;
    select(flags: Flags, a: Register, b: Register) -> Register = select_f32s | select_f64s;
    total(a: Register) -> Scalar = reduce_sum_f32s | reduce_sum_f64s;
    least(a: Register) -> Scalar = reduce_min_f32s | reduce_min_f64s;
    greatest(a: Register) -> Scalar = reduce_max_f32s | reduce_max_f64s;
}
