//! Three instructions that pulp lacks, or reaches through a call that costs more than a short row.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::arch::x86_64::{
    _mm512_mask_storeu_epi32, _mm512_maskz_loadu_epi32, _mm512_permutex2var_pd,
};

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use pulp::Simd;
use pulp::x86::V4;

/// A bit for each 4-byte word of `values`, up to 16, if the instruction set is AVX-512.
#[inline(always)]
fn mask<S: Simd, T>(_simd: S, values: &[T]) -> Option<u16> {
    (TypeId::of::<S>() == TypeId::of::<V4>())
        .then_some(((1_u32 << (size_of_val(values) / 4).min(16)) - 1) as u16)
}

#[inline(always)]
pub(super) fn load<S: Simd, T: Pod, R: Pod>(simd: S, values: &[T]) -> Option<R> {
    let mask = mask(simd, values)?;
    // SAFETY: a `V4` exists only where AVX-512 does, and the mask covers only words inside `values`.
    // The processor neither reads the others nor faults on them.
    let register = unsafe { _mm512_maskz_loadu_epi32(mask, values.as_ptr().cast()) };
    Some(pod_read_unaligned(bytes_of(&register)))
}

/// Returns whether it stored them.
#[inline(always)]
pub(super) fn store<S: Simd, T: Pod, R: Pod>(simd: S, values: &mut [T], register: R) -> bool {
    let Some(mask) = mask(simd, values) else { return false };
    // SAFETY: as for `load`; and any bits are a valid `T`.
    unsafe {
        _mm512_mask_storeu_epi32(
            values.as_mut_ptr().cast(),
            mask,
            pod_read_unaligned(bytes_of(&register)),
        )
    };
    true
}

/// The even 8-byte lanes of two registers, and the odd ones. Left to itself, the compiler would load
/// each lane apart.
#[inline(always)]
pub(super) fn unzip<S: Simd, T, R: Pod>(_simd: S, first: R, second: R) -> Option<[R; 2]> {
    if TypeId::of::<S>() != TypeId::of::<V4>() || size_of::<T>() != 8 {
        return None;
    }
    let first = pod_read_unaligned(bytes_of(&first));
    let second = pod_read_unaligned(bytes_of(&second));
    let even = bytemuck::cast([0_u64, 2, 4, 6, 8, 10, 12, 14]);
    let odd = bytemuck::cast([1_u64, 3, 5, 7, 9, 11, 13, 15]);
    // SAFETY: `_simd` is a `V4`, which exists only where AVX-512 does.
    let halves = unsafe {
        [_mm512_permutex2var_pd(first, even, second), _mm512_permutex2var_pd(first, odd, second)]
    };
    Some([pod_read_unaligned(bytes_of(&halves[0])), pod_read_unaligned(bytes_of(&halves[1]))])
}
