//! Chooses the solver: for absorbed factors, for Firth's penalty, for means that may reach the edge of
//! their domain, or the plain one.

use statlearn_compute::parallel;
use statlearn_core::{Features, Monitor, Result, check};

use super::edge::{self, can_reach_edge};
use super::interior::fit_interior;
use super::settings::Settings;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;
use crate::solvers::{absorbed, firth};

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
    let work = x.n_rows().saturating_mul(x.n_columns() * loss.n_outputs() + ROW_WORK);
    parallel::enter(work, || {
        if let Some(factors) = x.absorbed() {
            absorbed::fit(x, factors, loss, settings, monitor)
        } else if settings.firth {
            firth::fit(x, loss, settings, monitor)
        } else if x.n_columns() == 0 {
            intercept_alone(loss, settings, monitor)
        } else if can_reach_edge(loss) {
            edge::fit(x, loss, settings, monitor)
        } else {
            fit_interior(x, loss, settings, monitor)
        }
    })
}

/// The fit without any column, which is that on a column of zeros.
fn intercept_alone(
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let zeros = vec![0.0; loss.n_rows()];
    let settings = Settings { start: None, ..settings.clone() };
    Ok(fit(Features::column(&zeros), loss, &settings, monitor)?.without_slopes())
}
