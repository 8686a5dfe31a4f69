//! Chooses how a path is solved: from the moments of all columns, or on a working set.

use statlearn_core::{Error, ErrorKind, Features, Monitor, Result};
use statlearn_linalg_utils::Rows;

use super::grid::Grid;
use super::settings::Settings;
use super::solutions::SparsePath;
use crate::fast::lasso::{moments_path, screening};
use crate::objective::loss::Loss;
use crate::solvers::glm;

impl Settings {
    /// Whether one Gram matrix of all columns costs less than the passes that it saves.
    pub(crate) fn prefers_moments(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        n_lambdas: usize,
    ) -> bool {
        let (n, p) = x.shape();
        let most = if n_lambdas < 10 { 500 } else { 1500 };
        loss.is_squared() && p <= most && (n >= p || p <= 100)
    }

    pub(crate) fn solve(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        grid: &Grid,
        monitor: Monitor<'_>,
    ) -> Result<SparsePath> {
        let mut path = if self.prefers_moments(x, loss, grid.len()) {
            let y = loss.shifted_targets();
            let moments =
                Rows { x, y: Some(&y), weights: loss.weights.as_deref(), monitor }.moments()?;
            moments_path::solve(self, &moments, grid, monitor)?
        } else {
            screening::solve(self, x, loss, grid, monitor)
                .map_err(|error| blame_edge(error, loss))?
        };
        path.needs_offsets = loss.offsets.is_some();
        Ok(path)
    }
}

/// Descent cannot follow the edge of the means' domain, which only some links let a fit reach.
fn blame_edge(error: Error, loss: &Loss<'_>) -> Error {
    if error.kind() != ErrorKind::NotConverged || !glm::can_reach_edge(loss) {
        return error;
    }
    let cause = format!(
        "for the {}, a mean can reach the edge of its domain, where a lasso cannot be fitted; the \
         default link has no such edge, and Glm can fit on it",
        loss.family()
    );
    error.within(cause)
}
