//! Generalised linear models with a ridge penalty or none, by Newton's method.

pub(crate) mod drift;
mod edge;
mod interior;
pub(crate) mod problem;
mod rank;
pub(crate) mod separation;
pub(crate) mod settings;
mod solve;
pub(crate) mod start;

use interior::fit_interior;
use statlearn_compute::parallel;
use statlearn_core::{Features, Monitor, Result, check};

use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;

pub(crate) use edge::{can_reach_edge, edge_note};
pub(crate) use settings::{Settings, newton_setters};

/// Minimises the loss plus l2·‖slopes‖²/2.
pub(crate) fn fit(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    if let Some(start) = &settings.start {
        check::length("start", start.len(), (x.n_columns() + 1) * loss.n_outputs())?;
        check::finite("start", start)?;
    }
    let work = x.n_rows().saturating_mul(x.n_columns() * loss.n_outputs() + 32);
    parallel::enter(work, || {
        if can_reach_edge(loss) {
            edge::fit(x, loss, settings, monitor)
        } else {
            fit_interior(x, loss, settings, monitor)
        }
    })
}
