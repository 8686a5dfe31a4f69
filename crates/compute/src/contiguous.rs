//! A matrix as one slice.

use faer::MatRef;

/// The entries of a matrix one row after another, if they already lie so, without gaps.
#[allow(unsafe_code)]
pub fn as_row_major_slice<'a, T>(matrix: MatRef<'a, T>) -> Option<&'a [T]> {
    let (n, p) = matrix.shape();
    if n == 0 || p == 0 {
        return Some(&[]);
    }
    let is_contiguous =
        (p == 1 || matrix.col_stride() == 1) && (n == 1 || matrix.row_stride() == p as isize);
    // SAFETY: with these strides, the n·p places from the first entry on are exactly the matrix's
    // entries, which the view borrows for 'a.
    is_contiguous.then(|| unsafe { std::slice::from_raw_parts(matrix.as_ptr(), n * p) })
}
