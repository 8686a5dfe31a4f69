//! The Cholesky factor of the Gram matrix of the nonzero slopes, kept up as they come and go.

use statlearn_core::faer::Mat;
use statlearn_linalg_utils::dense::Cholesky;
use statlearn_linalg_utils::dispatch;
use statlearn_linalg_utils::slices::{add_scaled_in, dot, dot_in};

/// Added to the diagonal, relatively. Along a dependent direction the step is then merely very long,
/// and ends where a slope reaches 0.
const DAMPING: f64 = 1e-12;

#[derive(Debug, Default)]
pub(super) struct SupportFactor {
    /// The members, in the factor's order.
    pub order: Vec<usize>,
    /// Each column of L from its diagonal down.
    columns: Vec<Vec<f64>>,
}

impl SupportFactor {
    /// Factorises `entry(i, j)` over the members in `order`; the factor is empty if that fails.
    pub(super) fn new(order: Vec<usize>, entry: impl Fn(usize, usize) -> f64) -> Self {
        let damped = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => entry(order[j], order[j]) * (1.0 + DAMPING),
            std::cmp::Ordering::Greater => entry(order[j], order[i]),
        };
        let Some(cholesky) = Cholesky::new(Mat::from_fn(order.len(), order.len(), damped).as_ref())
        else {
            return Self::default();
        };
        let lower = cholesky.lower();
        Self {
            columns: (0..order.len())
                .map(|j| lower.col(j).iter().skip(j).copied().collect())
                .collect(),
            order,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    /// Appends members, in one sweep over the factor.
    pub(super) fn extend(&mut self, members: &[usize], entry: impl Fn(usize, usize) -> f64) {
        let mut rows: Vec<Vec<f64>> =
            members.iter().map(|&i| self.order.iter().map(|&j| entry(i, j)).collect()).collect();
        dispatch!(|simd| for (j, column) in self.columns.iter_mut().enumerate() {
            for row in &mut rows {
                row[j] /= column[0];
                let factor = -row[j];
                add_scaled_in(simd, &mut row[j + 1..], factor, &column[1..]);
            }
            column.extend(rows.iter().map(|row| row[j]));
        });
        for (index, &member) in members.iter().enumerate() {
            let (row, later) =
                rows[index..].split_first_mut().expect("there is a row for each member");
            let diagonal = entry(member, member);
            let pivot = ((diagonal - dot(row, row)).max(0.0) + DAMPING * diagonal).sqrt();
            let mut column = vec![pivot];
            for (other, &other_member) in later.iter_mut().zip(&members[index + 1..]) {
                column.push((entry(member, other_member) - dot(row, other)) / pivot);
                other.push(column[column.len() - 1]);
            }
            self.columns.push(column);
            self.order.push(member);
        }
    }

    /// Takes out the member at `position`, whose column is rotated into the later ones.
    pub(super) fn remove(&mut self, position: usize) {
        self.order.remove(position);
        let mut loose = self.columns.remove(position);
        for (j, column) in self.columns[..position].iter_mut().enumerate() {
            column.remove(position - j);
        }
        dispatch!(
            |_simd| for (offset, column) in self.columns[position..].iter_mut().enumerate() {
                let loose = &mut loose[offset + 1..];
                let length = (column[0] * column[0] + loose[0] * loose[0]).sqrt();
                let (cosine, sine) = (column[0] / length, loose[0] / length);
                for (a, b) in column.iter_mut().zip(loose) {
                    (*a, *b) = (cosine * *a + sine * *b, cosine * *b - sine * *a);
                }
            }
        );
    }

    /// Replaces b with the solution of the factorised system.
    pub(super) fn solve(&self, b: &mut [f64]) {
        dispatch!(|simd| {
            for (j, column) in self.columns.iter().enumerate() {
                b[j] /= column[0];
                let factor = -b[j];
                add_scaled_in(simd, &mut b[j + 1..], factor, &column[1..]);
            }
            for (j, column) in self.columns.iter().enumerate().rev() {
                b[j] = (b[j] - dot_in(simd, &column[1..], &b[j + 1..])) / column[0];
            }
        });
    }
}
