//! Large buffers that are cheap to touch.

use std::mem::MaybeUninit;

use faer::Mat;
use statlearn_core::{Result, try_reserve_mat, try_zeros};

use crate::parallel;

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

/// As [`try_reserve_mat`], with huge pages as [`try_huge_zeros`] has them.
pub fn try_reserve_huge_mat(what: &str, rows: usize, columns: usize) -> Result<Mat<f64>> {
    let mut matrix = try_reserve_mat(what, rows, columns)?;
    advise(matrix.as_ptr_mut().cast(), rows * columns * size_of::<f64>());
    Ok(matrix)
}

/// A matrix of zeros, with huge pages as [`try_huge_zeros`] has them.
pub fn try_huge_mat(what: &str, rows: usize, columns: usize) -> Result<Mat<f64>> {
    let mut matrix = try_reserve_huge_mat(what, rows, columns)?;
    add_zero_columns(&mut matrix, columns);
    Ok(matrix)
}

/// Appends columns of zeros, for which room should have been reserved. The threads share the wait
/// for fresh pages.
#[allow(unsafe_code)]
pub fn add_zero_columns(matrix: &mut Mat<f64>, count: usize) {
    let (rows, before) = matrix.shape();
    let columns = before.strict_add(count);
    matrix.reserve(rows, columns);
    if rows > 0 && count > 0 {
        let stride = matrix.col_stride().unsigned_abs();
        let start = matrix.as_ptr_mut().wrapping_add(before * stride).cast();
        // SAFETY: the matrix has reserved these places, and `MaybeUninit` may be left unwritten.
        let places = unsafe { std::slice::from_raw_parts_mut(start, stride * (count - 1) + rows) };
        parallel::for_each_chunk(places, 1 << 20, |_, places| {
            places.fill(MaybeUninit::new(0.0_f64))
        });
    }
    // SAFETY: there is room for this shape, and each new entry has just been written.
    unsafe { matrix.set_dims(rows, columns) };
}

/// Asks for huge pages under memory that has not been touched yet.
pub fn prefer_huge_pages<T>(values: &mut [T]) {
    advise(values.as_mut_ptr().cast(), size_of_val(values));
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise(start: *mut u8, bytes: usize) {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
    }
    const HUGE_PAGE: usize = 2 << 20;
    const MADV_HUGEPAGE: c_int = 14;

    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: this advice changes no byte and no mapping, whatever the range. A
        // refusal only leaves the pages small.
        unsafe { madvise(start.wrapping_add(skipped).cast(), length, MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_start: *mut u8, _bytes: usize) {}
