//! Anderson's extrapolation of a slowly converging iteration.

use std::collections::VecDeque;

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::Cholesky;

const MEMORY: usize = 6;

struct Step {
    /// Where the step ended.
    state: Vec<f64>,
    /// How far it went, in any fixed linear measure.
    change: Vec<f64>,
    /// The products of `change` with itself and with each older one.
    products: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Anderson(VecDeque<Step>);

impl Anderson {
    /// Records a step. Returns the mix of the recent states whose changes cancel best; it may be
    /// worse than `state`, which the caller must check.
    pub(crate) fn extrapolate(&mut self, state: Vec<f64>, change: Vec<f64>) -> Option<Vec<f64>> {
        self.0.truncate(MEMORY - 1);
        let older = self.0.iter().map(|step| dot(&change, &step.change));
        let products = [dot(&change, &change)].into_iter().chain(older).collect();
        self.0.push_front(Step { state, change, products });
        let count = self.0.len();
        let entry = |i: usize, j: usize| {
            self.0[i.min(j)].products[i.abs_diff(j)] * if i == j { 1.0 + 1e-10 } else { 1.0 }
        };
        let mut shares = vec![1.0; count];
        Cholesky::new(Mat::from_fn(count, count, entry).as_ref())
            .filter(|_| count > 1)?
            .solve(&mut shares);
        let (total, mut mixed) = (sum(&shares), vec![0.0; self.0[0].state.len()]);
        self.0
            .iter()
            .zip(shares)
            .for_each(|(step, share)| add_scaled(&mut mixed, share / total, &step.state));
        Some(mixed)
    }
}
