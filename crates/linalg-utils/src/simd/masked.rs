//! AVX-512's masked loads and stores. pulp's go through a call, which costs more than a short row.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::arch::x86_64::{_mm512_mask_storeu_epi32, _mm512_maskz_loadu_epi32};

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
