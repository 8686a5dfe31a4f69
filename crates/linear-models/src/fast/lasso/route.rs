//! Chooses how a path is solved: from the moments of all columns, or on a working set.

use statlearn_core::{Error, ErrorKind, Features, Monitor, Result};
use statlearn_linalg_utils::Rows;

use super::{moments_path, path_solver};
use crate::objective::loss::Loss;
use crate::solvers::glm;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::SparsePath;

/// The most columns whose Gram matrix costs less than the passes that it saves: for fewer than
/// [`MANY_LAMBDAS`], and for a whole path.
const MOST_FOR_FEW_LAMBDAS: usize = 500;
const MOST_FOR_PATH: usize = 1500;
const MANY_LAMBDAS: usize = 10;
/// So few columns are cheap even if the rows are fewer.
const FEW_COLUMNS: usize = 100;
/// The folds' moments may hold this many entries, 128 MB, or twice as many as X.
const FOLD_ENTRIES: usize = 1 << 24;

fn prefers_moments(x: Features<'_>, loss: &Loss<'_>, grid: &Grid) -> bool {
    let (n, p) = x.shape();
    let most = if grid.len() < MANY_LAMBDAS { MOST_FOR_FEW_LAMBDAS } else { MOST_FOR_PATH };
    loss.is_squared() && p <= most && p <= n.max(FEW_COLUMNS)
}

/// Whether a cross-validation should keep the moments of each fold.
pub(crate) fn prefers_fold_moments(
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    n_folds: usize,
) -> bool {
    let (n, p) = x.shape();
    prefers_moments(x, loss, grid) && n_folds * p <= (2 * n).max(FOLD_ENTRIES / p)
}

pub(crate) fn solve(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<SparsePath> {
    let mut path = if prefers_moments(x, loss, grid) {
        let y = loss.shifted_targets();
        let moments =
            Rows { x, y: Some(&y), weights: loss.weights.as_deref(), monitor }.moments()?;
        moments_path::solve(settings, &moments, grid, monitor)?
    } else {
        path_solver::solve(settings, x, loss, grid, monitor)
            .map_err(|error| blame_edge(error, loss))?
    };
    path.needs_offsets = loss.offsets.is_some();
    Ok(path)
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
