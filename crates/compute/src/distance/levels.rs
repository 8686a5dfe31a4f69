//! Inner products of 16-bit integers, which run twice as fast as those of `f32`.

use super::Pairing;
use crate::simd::{Element, Simd, Vector};

/// Σ aⱼbⱼ, where each `f32` is only a box for two `i16` *levels*, and the sum for one `i32`.
///
/// The sum is exact unless it overflows. [`box_levels`] fills such boxes, and
/// [`unbox_sums`] reads the result.
#[derive(Debug, Clone, Copy)]
pub struct LevelDot;

impl Pairing for LevelDot {
    #[inline(always)]
    fn add<S: Simd, T: Element>(
        a: Vector<S, T>,
        b: Vector<S, T>,
        mut sum: Vector<S, T>,
    ) -> Vector<S, T> {
        #[cfg(target_arch = "x86_64")]
        if let Some(sum) = x86_add(a, b, sum) {
            return sum;
        }
        let a: &[[i16; 2]] = bytemuck::cast_slice(a.lanes());
        let b: &[[i16; 2]] = bytemuck::cast_slice(b.lanes());
        let sums: &mut [i32] = bytemuck::cast_slice_mut(sum.lanes_mut());
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            let low = i32::from(a[0]) * i32::from(b[0]);
            let high = i32::from(a[1]) * i32::from(b[1]);
            *sum = sum.wrapping_add(low).wrapping_add(high);
        }
        sum
    }
}

/// pulp has no portable name for this instruction, and the compiler does not find it by itself.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
fn x86_add<S: Simd, T: Element>(
    a: Vector<S, T>,
    b: Vector<S, T>,
    mut sum: Vector<S, T>,
) -> Option<Vector<S, T>> {
    use std::any::TypeId;
    use std::arch::x86_64::{
        _mm256_add_epi32, _mm256_madd_epi16, _mm512_add_epi32, _mm512_madd_epi16,
    };

    use bytemuck::{bytes_of, cast_slice, pod_read_unaligned as read};

    macro_rules! at_level {
        ($level:ty, $multiply:ident, $add:ident) => {
            if TypeId::of::<S>() == TypeId::of::<$level>() {
                let a = read(cast_slice(a.lanes()));
                let b = read(cast_slice(b.lanes()));
                // SAFETY: a vector holds its level's token, which proves that the machine has it.
                let total = unsafe { $add(read(cast_slice(sum.lanes())), $multiply(a, b)) };
                sum.lanes_mut().copy_from_slice(cast_slice(bytes_of(&total)));
                return Some(sum);
            }
        };
    }
    at_level!(pulp::x86::V4, _mm512_madd_epi16, _mm512_add_epi32);
    at_level!(pulp::x86::V3, _mm256_madd_epi16, _mm256_add_epi32);
    None
}

/// Adding and subtracting this rounds to a whole number, which the sum holds in its low bits.
pub const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// Rounds two vectors of values within ±32,767, and returns them boxed, with the sum of their squares.
#[inline(always)]
pub fn box_levels<S: Simd>(low: Vector<S, f32>, high: Vector<S, f32>) -> [Vector<S, f32>; 2] {
    let rounder = low.constant(ROUNDER.into());
    let low = low + rounder;
    let high = high + rounder;
    let mut boxed = low;
    for (lane, high) in boxed.lanes_mut().iter_mut().zip(high.lanes()) {
        *lane = f32::from_bits(lane.to_bits() & 0xffff | high.to_bits() << 16);
    }
    let low = low - rounder;
    let high = high - rounder;
    [boxed, low.mul_add(low, high * high)]
}

/// The sums of [`LevelDot`] as numbers.
#[inline(always)]
pub fn unbox_sums<S: Simd>(mut sums: Vector<S, f32>) -> Vector<S, f32> {
    for lane in sums.lanes_mut() {
        *lane = lane.to_bits() as i32 as f32;
    }
    sums
}
