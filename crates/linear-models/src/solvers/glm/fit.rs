//! Chooses between a fit inside the means' domain and one that may reach its edge.

use statlearn_compute::parallel;
use statlearn_core::{Features, Monitor, Result, check};

use super::edge::{self, can_reach_edge};
use super::interior::fit_interior;
use super::settings::Settings;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;

/// About what one row's loss costs, in multiply-adds.
const ROW_WORK: usize = 32;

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
    if x.n_columns() == 0 {
        return intercept_alone(loss, settings, monitor);
    }
    let work = x.n_rows().saturating_mul(x.n_columns() * loss.n_outputs() + ROW_WORK);
    parallel::enter(work, || {
        if can_reach_edge(loss) {
            edge::fit(x, loss, settings, monitor)
        } else {
            fit_interior(x, loss, settings, monitor)
        }
    })
}

/// The fit without any column, which is that on a column of zeros.
pub(crate) fn intercept_alone(
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let zeros = vec![0.0; loss.n_rows()];
    let settings = Settings { start: None, ..settings.clone() };
    Ok(fit(Features::column(&zeros), loss, &settings, monitor)?.without_slopes())
}
