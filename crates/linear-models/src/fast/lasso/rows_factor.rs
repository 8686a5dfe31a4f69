//! The preconditioner on the rows' side: a Cholesky factor of W⁻¹ + K/λ, where K = Σ xxᵀ/ridge over
//! the columns whose slopes were not 0 when it was made.

use statlearn_compute::slices::sum;
use statlearn_compute::{add_product, parallel};
use statlearn_core::faer::reborrow::ReborrowMut;
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Result, try_mat};
use statlearn_linalg_utils::Cholesky;

use super::working_set::WorkingSet;

/// K is updated in panels this wide, so that little of its upper triangle is computed, and with this
/// many members at a time, which is the depth at which a product reaches its speed.
const PANEL: usize = 96;
const DEPTH: usize = 256;
/// A Cholesky factor of order n takes as long as n³ over this multiply-adds of a product on all threads.
const CUBE_DIVISOR: f64 = 2.5;

#[derive(Default)]
pub(super) struct RowsFactor {
    /// The lower triangle of K.
    products: Option<Mat<f64>>,
    /// The weight of each member in K: its reciprocal ridge at λ = 1, or 0.
    included: Vec<f64>,
    factored: Option<Factored>,
}

struct Factored {
    cholesky: Cholesky,
    /// The matrix's diagonal, and its inverse times a vector of ones.
    diagonal: Vec<f64>,
    of_ones: Vec<f64>,
}

impl RowsFactor {
    /// Gets ready for a change of the working set that keeps the members at these ascending positions.
    pub(super) fn retain(&mut self, columns: &WorkingSet<'_>, kept: &[usize]) {
        self.included.resize(columns.len(), 0.0);
        let mut staying = vec![0.0; columns.len()];
        kept.iter().for_each(|&k| staying[k] = self.included[k]);
        self.include(columns, staying);
        self.included = kept.iter().map(|&k| self.included[k]).collect();
    }

    /// The members whose weights differ from these, with the differences.
    fn changes(&self, weights: &[f64]) -> Vec<(usize, f64)> {
        let change =
            |(k, weight): (usize, &f64)| (k, weight - self.included.get(k).unwrap_or(&0.0));
        weights.iter().enumerate().map(change).filter(|change| change.1 != 0.0).collect()
    }

    fn include(&mut self, columns: &WorkingSet<'_>, weights: Vec<f64>) {
        let changes = self.changes(&weights);
        let Some(products) = &mut self.products else { return };
        self.included = weights;
        let n = columns.n_rows();
        for changes in changes.chunks(DEPTH) {
            let mut plain = Mat::zeros(n, changes.len());
            for (at, &(k, _)) in changes.iter().enumerate() {
                plain.col_as_slice_mut(at).copy_from_slice(columns.column(k).values);
            }
            let mut panels = Vec::new();
            let mut rest = products.as_mut();
            for columns in parallel::blocks(0..n, PANEL) {
                let (panel, later) = rest.split_at_col_mut(columns.len());
                panels.push((columns.start, panel));
                rest = later;
            }
            parallel::map(panels, |(first, panel)| {
                let weighted = |at: usize, j: usize| changes[at].1 * plain[(first + j, at)];
                let weighted = Mat::from_fn(changes.len(), panel.ncols(), weighted);
                let below = plain.subrows(first, n - first);
                add_product(panel.subrows_mut(first, n - first), 1.0, below, weighted.as_ref());
            });
        }
    }

    /// What a [`refresh`](Self::refresh) with these weights costs, in multiply-adds.
    pub(super) fn cost(&self, n_rows: usize, weights: &[f64]) -> f64 {
        let n = n_rows as f64;
        n * n * (0.5 * self.changes(weights).len() as f64 + n / CUBE_DIVISOR)
    }

    /// Factorises afresh, with these weights of the members and curvatures of the rows.
    pub(super) fn refresh(
        &mut self,
        columns: &WorkingSet<'_>,
        weights: Vec<f64>,
        lambda: f64,
        curvatures: &[f64],
    ) -> Result<()> {
        let n = columns.n_rows();
        if self.products.is_none() {
            self.products = Some(try_mat("the rows' Gram matrix", n, n)?);
        }
        self.include(columns, weights);
        let Some(products) = &mut self.products else { return Ok(()) };
        // λ·W⁻¹ + K is factorised in K's place, which spares a copy.
        let own = Vec::from_iter((0..n).map(|i| products[(i, i)]));
        let diagonal = Vec::from_iter((0..n).map(|i| own[i] + lambda / curvatures[i]));
        (0..n).for_each(|i| products[(i, i)] = diagonal[i]);
        self.factored = Cholesky::new(products.as_ref()).map(|cholesky| {
            let mut of_ones = vec![1.0; n];
            cholesky.solve(&mut of_ones);
            Factored { cholesky, diagonal, of_ones }
        });
        (0..n).for_each(|i| products[(i, i)] = own[i]);
        // Taking out a column in far larger units than the others leaves only rounding.
        if self.factored.is_none() {
            *self = Self::default();
        }
        Ok(())
    }

    /// What multiplies each row before and after a [`solve`](Self::solve), so that the diagonal is right
    /// for this λ and these curvatures. Without a factor, K/λ has the `mean_square` on its diagonal.
    pub(super) fn scales(&self, lambda: f64, curvatures: &[f64], mean_square: f64) -> Vec<f64> {
        let square = |(i, curvature): (usize, &f64)| match (&self.products, &self.factored) {
            (Some(products), Some(Factored { diagonal, .. })) => {
                diagonal[i] / (curvature.recip() + products[(i, i)] / lambda)
            }
            _ => (curvature.recip() + mean_square).recip(),
        };
        curvatures.iter().enumerate().map(square).map(f64::sqrt).collect()
    }

    /// About the cheapest change in the rows' gradients that raises their sum by 1.
    pub(super) fn balance(&self, scales: &[f64], curvatures: &[f64]) -> Vec<f64> {
        let of_factor = |factored: &Factored| {
            Vec::from_iter(
                factored.of_ones.iter().zip(scales).map(|(value, scale)| value * scale * scale),
            )
        };
        let found = self.factored.as_ref().map(of_factor).filter(|change| sum(change) > 0.0);
        let change = found.as_deref().unwrap_or(curvatures);
        let total = sum(change);
        change.iter().map(|value| value / total).collect()
    }

    pub(super) fn solve(&self, b: MatMut<'_, f64>) {
        let Some(Factored { cholesky, .. }) = &self.factored else { return };
        let half = b.ncols() / 2;
        parallel::map(<[_; 2]>::from(b.split_at_col_mut(half)), |mut b| {
            cholesky.solve_lower(b.rb_mut());
            cholesky.solve_upper(b);
        });
    }
}
