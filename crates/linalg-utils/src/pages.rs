//! Large buffers that are cheap to touch.

use statlearn_core::{Result, try_zeros};

/// As [`try_zeros`], but on Linux a large buffer asks for huge pages. Filling it is then several
/// times faster, and so is jumping about in it. Use it only if all of it will be written.
pub fn try_huge_zeros<T: bytemuck::Zeroable>(
    what: &str,
    rows: usize,
    columns: usize,
) -> Result<Vec<T>> {
    let mut values = try_zeros(what, rows, columns)?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Asks for huge pages under memory that has not been touched yet.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn prefer_huge_pages<T>(values: &mut [T]) {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
    }
    const HUGE_PAGE: usize = 2 << 20;
    const MADV_HUGEPAGE: c_int = 14;

    let start = values.as_mut_ptr().cast::<c_void>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside the slice, and this advice changes none of its bytes. A
        // refusal only leaves the pages small.
        unsafe { madvise(start.wrapping_byte_add(skipped), length, MADV_HUGEPAGE) };
    }
}

/// Does nothing on this system.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_values: &mut [T]) {}
