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
    let counted = (0..loss.n_rows()).filter(|&row| loss.weight(row) > 0.0);
    let edges: Vec<(usize, f64)> =
        counted.filter_map(|row| Some((row, loss.family().edge(loss.y[row])?))).collect();
    let mean = loss.weighted_mean(|row| loss.y[row]);
    let mut settings = settings.clone();
    let mut last_distances = vec![f64::INFINITY; edges.len()];
    let mut iterations = 0;
    for barrier in BARRIERS {
        let mut moved = loss.clone();
        for &(row, _) in &edges {
            moved.y.to_mut()[row] += barrier * (mean - loss.y[row]);
        }
        let fitted = fit_interior(x, &moved, &settings, monitor)?;
        iterations += fitted.report.iterations();
        settings.start = Some([&fitted.intercepts[..], &fitted.slopes].concat());

        let eta = Coefficients { needs_offsets: false, ..fitted.clone() }
            .predictors(x.without_offsets())?;
        let distance = |&(row, edge): &(usize, f64)| (eta[row] + loss.offset(row) - edge).abs();
        let distances: Vec<f64> = edges.iter().map(distance).collect();
        let approaches = |&k: &usize| distances[k] < STAYS_INSIDE * last_distances[k];
        let Some(first) = (0..edges.len()).find(approaches) else { break };
        if barrier == BARRIERS[BARRIERS.len() - 1] {
            let row = edges[first].0;
            let report = Report::new(iterations, fitted.report.converged())
                .with_certificate(fitted.report.certificate().unwrap_or(f64::NAN))
                .with_note(format!("{NOTE}: the mean of row {row} is {}", loss.y[row]));
            return Ok(Coefficients { report, origin: Origin::Other, ..fitted });
        }
        last_distances = distances;
    }
    fit_interior(x, loss, &settings, monitor)
}
