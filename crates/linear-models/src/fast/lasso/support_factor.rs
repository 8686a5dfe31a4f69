//! The Cholesky factor of the Gram matrix of the nonzero slopes, kept up as they come and go.

use statlearn_compute::simd::{Aligned, padded};
use statlearn_compute::slices::dot;
use statlearn_compute::{as_column_mut, dispatch, substitute_backward, substitute_forward};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::Cholesky;

/// Added to the diagonal, relatively. Along a dependent direction the step is then merely very long,
/// and ends where a slope reaches 0.
const DAMPING: f64 = 1e-12;

#[derive(Debug, Default)]
pub(crate) struct SupportFactor {
    /// The members, in the factor's order.
    pub order: Vec<usize>,
    /// The columns of L, with room to grow. What lies above the diagonal is never read.
    values: Aligned<f64>,
    stride: usize,
}

impl SupportFactor {
    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    fn lower(&self) -> MatRef<'_, f64> {
        let size = self.len();
        MatRef::from_column_major_slice_with_stride(&self.values, size, size, self.stride)
    }

    fn reserve(&mut self, size: usize) {
        if size > self.stride {
            let stride = padded::<f64>(size + self.len() / 2) | 8;
            let mut values = Aligned::zeros(stride * stride);
            for j in 0..self.len() {
                let rows = j..self.len();
                values[j * stride..][rows.clone()]
                    .copy_from_slice(&self.values[j * self.stride..][rows]);
            }
            (self.values, self.stride) = (values, stride);
        }
    }

    /// Factorises `entry(i, j)` afresh over the members in `order`; the factor is empty if that fails.
    pub(crate) fn replace(&mut self, order: Vec<usize>, entry: impl Fn(usize, usize) -> f64) {
        let damped = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => entry(order[j], order[j]) * (1.0 + DAMPING),
            std::cmp::Ordering::Greater => entry(order[j], order[i]),
        };
        let size = order.len();
        self.order.clear();
        let Some(cholesky) = Cholesky::new(Mat::from_fn(size, size, damped).as_ref()) else {
            return;
        };
        self.reserve(size);
        for (j, column) in cholesky.lower().col_iter().enumerate() {
            as_column_mut(&mut self.values[j * self.stride..][j..size])
                .copy_from(column.get(j..).as_mat());
        }
        self.order = order;
    }

    /// Appends members, in one sweep over the factor.
    pub(crate) fn extend(&mut self, members: &[usize], entry: impl Fn(usize, usize) -> f64) {
        if members.is_empty() {
            return;
        }
        let (first, size) = (self.len(), self.len() + members.len());
        self.reserve(size);
        // Each new row of L is worked out in a column.
        let start =
            |j: usize, new: usize| self.order.get(j).map_or(0.0, |&j| entry(members[new], j));
        let mut rows = Mat::from_fn(size, members.len(), start);
        substitute_forward(self.lower(), rows.subrows_mut(0, first));
        for (new, &member) in members.iter().enumerate() {
            let (j, diagonal) = (first + new, entry(member, member));
            let shared = |rows: &Mat<f64>, other: usize| {
                dot(&rows.col_as_slice(new)[..j], &rows.col_as_slice(other)[..j])
            };
            let pivot = ((diagonal - shared(&rows, new)).max(0.0) + DAMPING * diagonal).sqrt();
            rows[(j, new)] = pivot;
            for other in new + 1..members.len() {
                rows[(j, other)] = (entry(member, members[other]) - shared(&rows, other)) / pivot;
            }
        }
        for (j, column) in self.values.chunks_mut(self.stride).take(size).enumerate() {
            column[first..size]
                .iter_mut()
                .zip(rows.row(j).iter())
                .for_each(|(to, from)| *to = *from);
        }
        self.order.extend(members);
    }

    /// Takes out the member at `position`, whose column is rotated into the later ones.
    pub(crate) fn remove(&mut self, position: usize) {
        self.remove_with(position, &mut vec![0.0; self.len()]);
    }

    /// The same, which also turns `solved` = L⁻¹b into that of b without the member's entry.
    pub(crate) fn remove_with(&mut self, position: usize, solved: &mut Vec<f64>) {
        let (size, stride, values) = (self.len(), self.stride, &mut *self.values);
        self.order.remove(position);
        let mut loose = values[position * stride..][..size].to_vec();
        let mut loose_solved = solved.remove(position);
        for column in values.chunks_mut(stride).take(position) {
            column.copy_within(position + 1..size, position);
        }
        dispatch!(|_simd| for j in position + 1..size {
            // Each later column also moves up and to the left.
            let (earlier, later) = values.split_at_mut(j * stride);
            let (target, column) = (&mut earlier[(j - 1) * (stride + 1)..], &later[j..size]);
            let length = (column[0] * column[0] + loose[j] * loose[j]).sqrt();
            let (cosine, sine) = (column[0] / length, loose[j] / length);
            let rotate = |a: f64, b: f64| (cosine * a + sine * b, cosine * b - sine * a);
            for ((to, &a), b) in target.iter_mut().zip(column).zip(&mut loose[j..]) {
                (*to, *b) = rotate(a, *b);
            }
            (solved[j - 1], loose_solved) = rotate(solved[j - 1], loose_solved);
        });
    }

    /// Replaces b with L⁻¹b.
    pub(crate) fn solve_forward(&self, b: &mut [f64]) {
        substitute_forward(self.lower(), as_column_mut(b));
    }

    /// Replaces b with L⁻ᵀb.
    pub(crate) fn solve_backward(&self, b: &mut [f64]) {
        substitute_backward(self.lower(), b);
    }
}
