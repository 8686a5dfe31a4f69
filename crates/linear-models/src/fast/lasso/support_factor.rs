//! The Cholesky factor of the Gram matrix of the nonzero slopes, kept up as they come and go.

use statlearn_core::faer::Mat;
use statlearn_linalg_utils::{Cholesky, UpdatableCholesky};

/// Added to the diagonal, relatively. Along a dependent direction the step is then merely very long,
/// and ends where a slope reaches 0.
const DAMPING: f64 = 1e-12;

#[derive(Debug, Default)]
pub(crate) struct SupportFactor {
    /// The members, in the factor's order.
    pub order: Vec<usize>,
    factor: UpdatableCholesky,
}

impl SupportFactor {
    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    pub(crate) fn clear(&mut self) {
        self.order.clear();
        self.factor.clear();
    }

    /// Factorises `entry(i, j)` afresh over the members in `order`; the factor is empty if that fails.
    pub(crate) fn replace(&mut self, order: Vec<usize>, entry: impl Fn(usize, usize) -> f64) {
        let damped = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => entry(order[j], order[j]) * (1.0 + DAMPING),
            std::cmp::Ordering::Greater => entry(order[j], order[i]),
        };
        self.clear();
        if let Some(cholesky) =
            Cholesky::new(Mat::from_fn(order.len(), order.len(), damped).as_ref())
        {
            self.factor.replace(&cholesky);
            self.order = order;
        }
    }

    pub(crate) fn extend(&mut self, members: &[usize], entry: impl Fn(usize, usize) -> f64) {
        self.order.extend(members);
        self.factor.extend(members.len(), DAMPING, |i, j| entry(self.order[i], self.order[j]));
    }

    pub(crate) fn remove(&mut self, position: usize) {
        self.order.remove(position);
        self.factor.remove(position);
    }

    /// The same, which also turns `solved` = L⁻¹b into that of b without the member's entry.
    pub(crate) fn remove_with(&mut self, position: usize, solved: &mut Vec<f64>) {
        self.order.remove(position);
        self.factor.remove_with(position, solved);
    }

    pub(crate) fn cholesky(&self) -> &UpdatableCholesky {
        &self.factor
    }
}
