//! Moving data towards a kernel.

/// Hints that these values will soon be read, where the hardware could not guess it.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(values: &[T]) {
    for line in values.chunks((64 / size_of::<T>().max(1)).max(1)) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 machine has SSE, and a prefetch changes nothing and cannot fault.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                line.as_ptr().cast(),
            );
        }
        let _ = line;
    }
}
