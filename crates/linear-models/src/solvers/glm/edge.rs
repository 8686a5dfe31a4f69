//! Fits whose means may lie on the edge of their domain, such as a Poisson mean of 0 under the
//! identity link, or a probability of 1 under the log link.
//!
//! Only a row whose y is on that edge can be fitted there. Moving such a y inwards by ε adds a
//! logarithmic barrier to the loss, so letting ε fall is an interior-point method (Fiacco and
//! McCormick, 1968).

use statlearn_core::{Features, Monitor, Report, Result};

use super::interior::fit_interior;
use super::settings::Settings;
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::family::Family;
use crate::objective::loss::Loss;

/// The shares of the way to the mean of y that the responses are moved. The last keeps the fitted
/// means about a million roundings inside the edge, so that their distance from it has digits.
const BARRIERS: [f64; 5] = [1e-2, 1e-4, 1e-6, 1e-8, 1e-10];

/// From one barrier to the next, a mean that tends to the edge comes at least ten times closer.
/// One that keeps this share of its distance stays inside.
const STAYS_INSIDE: f64 = 0.5;

const NOTE: &str = "the best fit is on the edge of the means' domain";

/// The note of a fit that ended on the edge.
pub(crate) fn edge_note(report: &Report) -> Option<&String> {
    report.notes().iter().find(|note| note.starts_with(NOTE))
}

/// Whether some y lies on an edge that the link lets its mean reach.
pub(crate) fn can_reach_edge(loss: &Loss<'_>) -> bool {
    let family = loss.family();
    [0.0, 1.0].into_iter().any(|y| family.edge(y).is_some() && loss.y.contains(&y))
}

pub(crate) fn fit(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let mean = loss.weighted_mean(|row| loss.y[row]);
    let fit_moved = |share: f64, settings: &Settings| {
        let mut moved = loss.borrowed();
        move_inwards(moved.y.to_mut(), loss.family(), share, mean);
        fit_interior(x, &moved, settings, monitor)
    };
    let approaching = |now: &Coefficients, before: Option<&Coefficients>| {
        Ok(first_approaching(x, loss, now, before)?.map(|row| (row as u64, loss.y[row])))
    };
    follow_barriers(settings, fit_moved, approaching)
}

/// Moves each y that lies on an edge this share of the way to the mean.
pub(crate) fn move_inwards(y: &mut [f64], family: Family, share: f64, mean: f64) {
    y.iter_mut().filter(|y| family.edge(**y).is_some()).for_each(|y| *y += share * (mean - *y));
}

/// The first row on an edge whose mean has come much closer to it since the fit before, if there was one.
pub(crate) fn first_approaching(
    x: Features<'_>,
    loss: &Loss<'_>,
    now: &Coefficients,
    before: Option<&Coefficients>,
) -> Result<Option<usize>> {
    let predictors = |fitted: &Coefficients| {
        Coefficients { needs_offsets: false, ..fitted.clone() }.predictors(x.without_offsets())
    };
    let now = predictors(now)?;
    let before = before.map(predictors).transpose()?;
    let approaches = |&row: &usize| {
        let Some(edge) = loss.family().edge(loss.y[row]) else { return false };
        let distance = |eta: &Vec<f64>| (eta[row] + loss.offset(row) - edge).abs();
        loss.weight(row) > 0.0
            && distance(&now) < STAYS_INSIDE * before.as_ref().map_or(f64::INFINITY, distance)
    };
    Ok((0..loss.n_rows()).find(approaches))
}

/// Lowers the barrier for as long as some mean follows it. `approaching` gives that row and its y.
pub(crate) fn follow_barriers(
    settings: &Settings,
    fit_moved: impl Fn(f64, &Settings) -> Result<Coefficients>,
    approaching: impl Fn(&Coefficients, Option<&Coefficients>) -> Result<Option<(u64, f64)>>,
) -> Result<Coefficients> {
    let mut settings = settings.clone();
    let mut before = None;
    let mut iterations = 0;
    for barrier in BARRIERS {
        let fitted = fit_moved(barrier, &settings)?;
        iterations += fitted.report.iterations();
        settings.start = Some(fitted.as_start());
        let Some((row, y)) = approaching(&fitted, before.as_ref())? else { break };
        if barrier == BARRIERS[BARRIERS.len() - 1] {
            let report = Report::new(iterations, fitted.report.converged())
                .with_certificate(fitted.report.certificate().unwrap_or(f64::NAN))
                .with_note(format!("{NOTE}: the mean of row {row} is {y}"));
            return Ok(Coefficients { report, origin: Origin::Other, ..fitted });
        }
        before = Some(fitted);
    }
    fit_moved(0.0, &settings)
}
