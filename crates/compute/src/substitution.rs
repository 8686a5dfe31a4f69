//! Solves with a lower triangular matrix, for a few vectors.
//!
//! Such a solve is bound by reading the matrix. So a large one is halved, which leaves most of it in
//! rectangles that the threads can share.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use crate::slices::{add_scaled_in, dot_in};
use crate::{Design, column, column_mut, dispatch};

/// The most rows of a triangle that is not halved.
const LEAF: usize = 128;

/// Replaces B with L⁻¹B. The columns of both must be contiguous.
pub fn substitute_forward(lower: MatRef<'_, f64>, mut b: MatMut<'_, f64>) {
    let n = lower.nrows();
    if n > LEAF {
        let (first, below, last) = halves(lower);
        let (mut top, mut bottom) = b.split_at_row_mut(first.nrows());
        substitute_forward(first, top.rb_mut());
        subtract_product(bottom.rb_mut(), below, top.rb());
        return substitute_forward(last, bottom);
    }
    dispatch!(|simd| for j in 0..n {
        let entries = column(lower, j);
        for c in 0..b.ncols() {
            let b = column_mut(b.rb_mut(), c);
            b[j] /= entries[j];
            let factor = -b[j];
            add_scaled_in(simd, &mut b[j + 1..], factor, &entries[j + 1..]);
        }
    });
}

/// Replaces b with L⁻ᵀb. The columns of L must be contiguous.
pub fn substitute_backward(lower: MatRef<'_, f64>, b: &mut [f64]) {
    let n = lower.nrows();
    if n > LEAF {
        let (first, below, last) = halves(lower);
        let (top, bottom) = b.split_at_mut(first.nrows());
        substitute_backward(last, bottom);
        subtract_product(crate::as_column_mut(top), below.transpose(), crate::as_column(bottom));
        return substitute_backward(first, top);
    }
    dispatch!(|simd| for j in (0..n).rev() {
        let entries = column(lower, j);
        b[j] = (b[j] - dot_in(simd, &entries[j + 1..], &b[j + 1..])) / entries[j];
    });
}

/// The upper triangle, the rectangle below it, and the lower triangle.
fn halves(lower: MatRef<'_, f64>) -> (MatRef<'_, f64>, MatRef<'_, f64>, MatRef<'_, f64>) {
    let half = (lower.nrows() / 2).next_multiple_of(8);
    let (first, _, below, last) = lower.split_at(half, half);
    (first, below, last)
}

fn subtract_product(target: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    Design::plain(a.into()).add_times(target, (-b).as_ref());
}
