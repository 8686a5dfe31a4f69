//! General matrix products.

use faer::linalg::matmul::matmul;
use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::parallel;

/// `target = a·b`, on this thread.
pub fn set_product(target: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(target, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// `target += factor·a·b`, on this thread.
pub fn add_product(target: MatMut<'_, f64>, factor: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(target, Accum::Add, a, b, factor, Par::Seq);
}

/// `a·b`, in parallel tiles whose edges depend only on the shapes.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    set_shared_product(result.rb_mut(), a, b);
    result
}

/// `target = a·b`, in the tiles of [`product`].
pub fn set_shared_product(target: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    const LEAST_EDGE: usize = 96;
    let (m, n) = target.shape();
    if m.max(n) < 2 * LEAST_EDGE || m * n < 8 * parallel::block_length(a.ncols()) {
        set_product(target, a, b);
    } else if m >= n {
        let half = (m / 2).next_multiple_of(8);
        let (top, bottom) = target.split_at_row_mut(half);
        let (a_top, a_bottom) = a.split_at_row(half);
        parallel::join(
            || set_shared_product(top, a_top, b),
            || set_shared_product(bottom, a_bottom, b),
        );
    } else {
        let (left, right) = target.split_at_col_mut(n / 2);
        let (b_left, b_right) = b.split_at_col(n / 2);
        parallel::join(
            || set_shared_product(left, a, b_left),
            || set_shared_product(right, a, b_right),
        );
    }
}
