//! Fits whose means all lie inside their domain.

use statlearn_core::{Features, Monitor, Result};

use super::settings::Settings;
use super::{rank, solve};
use crate::fast::newton::sampled_start::{SampledStart, sampled_start};
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;

pub(crate) fn fit_interior(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    match sampled_start(x, loss, settings, monitor)? {
        Some(SampledStart { problem, point, curvature }) => {
            solve::from_point(&problem, point, Some(curvature), settings.stopping)
        }
        None if settings.l2 == 0.0 => rank::fit(x, loss, settings, monitor),
        None => solve::from_null(x, loss, settings, monitor),
    }
}
