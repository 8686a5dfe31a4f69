//! The subsets of columns that have the least residual sum of squares, from the cross-products.

use statlearn_core::faer::Mat;
use statlearn_core::{Monitor, Result};

/// A column that keeps less than this share of its sum of squares depends on those before it.
const DEPENDENT: f64 = 1e-12;
/// The search reports its progress once in so many nodes.
const NODES_BETWEEN_REPORTS: usize = 1 << 12;

/// The triangular factor of some columns and of y.
#[derive(Clone)]
pub(crate) struct Triangle {
    pub columns: Vec<usize>,
    /// Column k has k + 1 entries.
    r: Vec<Vec<f64>>,
    /// Qᵀy.
    effects: Vec<f64>,
    /// The residual sum of squares on all these columns.
    pub residual: f64,
}

impl Triangle {
    /// Forward selection of up to `most` columns: Cholesky's factor, pivoted on the fall in the
    /// residual. y comes last in `products`.
    pub fn forward(mut products: Mat<f64>, most: usize, monitor: Monitor<'_>) -> Result<Self> {
        let p = products.ncols() - 1;
        let least_pivots = Vec::from_iter((0..p).map(|j| DEPENDENT * products[(j, j)]));
        let mut columns = Vec::new();
        let mut rows: Vec<Vec<f64>> = Vec::new();
        while columns.len() < most {
            monitor.step("column", columns.len(), Some(most))?;
            let gain = |j: usize| (products[(j, p)] / products[(j, j)].sqrt()).abs();
            let independent = (0..p).rev().filter(|&j| products[(j, j)] > least_pivots[j]);
            let Some(pivot) = independent.max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else {
                break;
            };
            let root = products[(pivot, pivot)].sqrt();
            let row = Vec::from_iter(products.col(pivot).iter().map(|entry| entry / root));
            for j in 0..=p {
                statlearn_compute::slices::add_scaled(products.col_as_slice_mut(j), -row[j], &row);
            }
            columns.push(pivot);
            rows.push(row);
        }
        let column = |(k, &j): (usize, &usize)| rows[..=k].iter().map(|row| row[j]).collect();
        Ok(Self {
            r: columns.iter().enumerate().map(column).collect(),
            effects: rows.iter().map(|row| row[p]).collect(),
            residual: products[(p, p)].max(0.0),
            columns,
        })
    }

    /// The factor without its k-th column, by Givens rotations.
    fn without(&self, k: usize) -> Self {
        let mut smaller = self.clone();
        smaller.columns.remove(k);
        smaller.r.remove(k);
        for i in k..smaller.r.len() {
            let below = smaller.r[i].pop().unwrap_or(0.0);
            let length = smaller.r[i][i].hypot(below);
            let cos = smaller.r[i][i] / length;
            let sin = below / length;
            smaller.r[i][i] = length;
            for v in smaller.r[i + 1..].iter_mut().chain([&mut smaller.effects]) {
                [v[i], v[i + 1]] = [cos * v[i] + sin * v[i + 1], cos * v[i + 1] - sin * v[i]];
            }
        }
        smaller.residual += smaller.effects.pop().unwrap_or(0.0).powi(2);
        smaller
    }

    /// Its first column, its first two, and so on.
    pub fn leading(&self) -> Vec<Vec<usize>> {
        (1..=self.columns.len()).map(|size| self.columns[..size].to_vec()).collect()
    }

    /// Backward elimination: the subset of each size from 1.
    pub fn backward(mut self, monitor: Monitor<'_>) -> Result<Vec<Vec<usize>>> {
        let mut subsets = Vec::new();
        while !self.columns.is_empty() {
            monitor.step("column", subsets.len(), None)?;
            subsets.push(self.columns.clone());
            let smaller = (0..self.columns.len()).map(|k| self.without(k));
            self = smaller.min_by(|a, b| a.residual.total_cmp(&b.residual)).unwrap_or(self);
        }
        subsets.reverse();
        Ok(subsets)
    }

    /// The best subset of each size from 1 to `most`, by branch and bound (Gatu and Kontoghiorghes, 2006).
    pub fn exhaustive(&self, most: usize, monitor: Monitor<'_>) -> Result<Vec<Vec<usize>>> {
        let mut search =
            BranchAndBound { best: vec![(f64::INFINITY, Vec::new()); most], n_nodes: 0, monitor };
        search.visit(self, 0)?;
        Ok(search.best.into_iter().map(|(_, columns)| columns).collect())
    }
}

struct BranchAndBound<'a> {
    /// For each size from 1, the least residual so far, and its columns.
    best: Vec<(f64, Vec<usize>)>,
    n_nodes: usize,
    monitor: Monitor<'a>,
}

impl BranchAndBound<'_> {
    /// Searches the subsets of a node's columns that keep its first `n_fixed`.
    fn visit(&mut self, node: &Triangle, n_fixed: usize) -> Result<()> {
        if self.n_nodes.is_multiple_of(NODES_BETWEEN_REPORTS) {
            self.monitor.step("node", self.n_nodes, None)?;
        }
        self.n_nodes += 1;
        let mut residual = node.residual;
        for last in (n_fixed..node.columns.len()).rev() {
            if let Some(best) = self.best.get_mut(last).filter(|best| residual < best.0) {
                *best = (residual, node.columns[..=last].to_vec());
            }
            residual += node.effects[last].powi(2);
        }
        // Dropping column k leads to subsets of over k columns, none of which beats the whole node.
        for k in (n_fixed..(node.columns.len() - 1).min(self.best.len())).rev() {
            if node.residual < self.best[k].0 {
                self.visit(&node.without(k), k)?;
            }
        }
        Ok(())
    }
}
