//! The path for squared loss, from the moments of all columns.

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Monitor, Report, Result};
use statlearn_linalg_utils::Moments;

use super::gram_descent::GramDescent;
use crate::objective::penalty;
use crate::objective::penalty::Penalty;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{FURTHER, objective_scale, spreads};
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::{Solution, SparsePath};

pub(crate) fn solve(
    settings: &Settings,
    moments: &Moments,
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<SparsePath> {
    let (p, summary, stopping) = (moments.n_features(), moments.summary()?, settings.stopping);
    let target_mean = moments.require_target()?;
    let (products, spreads) =
        (moments.cross_products_about(settings.intercept), spreads(&summary, settings.intercept));
    let varies = |j: usize| f64::from(spreads[j] > 0.0);
    let at_zero: Vec<f64> = (0..p).map(|j| -products[(j, p)] * varies(j)).collect();
    let mut descent = GramDescent::default();
    descent.gram.grow(p, |i, j| products[(i, j)] * varies(i) * varies(j))?;
    descent.gradient.clone_from(&at_zero);
    let loss_at = |slopes: &[f64], gradient: &[f64]| {
        (0.5 * (products[(p, p)] + dot(slopes, &at_zero) + dot(slopes, gradient))).max(0.0)
    };

    let (unit_penalties, mut slopes) = (Penalty::of_columns(settings, &summary), vec![0.0; p]);
    let null_objective = 0.5 * products[(p, p)];
    let goal = |objective: f64| {
        (FURTHER * stopping.tolerance).powi(2) * objective_scale(objective, null_objective)
    };
    if unit_penalties.iter().any(|penalty| penalty.is_free()) {
        let barrier = |penalty: &Penalty| Penalty {
            l1: if penalty.is_free() { 0.0 } else { f64::MAX },
            l2: 0.0,
        };
        let barriers: Vec<Penalty> = unit_penalties.iter().map(barrier).collect();
        descent.minimise(
            &mut slopes,
            &barriers,
            1e-8 * goal(null_objective),
            stopping.max_iterations,
            monitor,
        )?;
    }
    let mut path = SparsePath::new(p, settings.intercept);
    path.null_loss = loss_at(&slopes, &descent.gradient);
    let largest = Penalty::largest_lambda(settings, &summary, summary.total_weight, |j| {
        descent.gradient[j].abs()
    });
    let lambdas = grid.descending(largest, summary.total_weight < p as f64);
    let (mut objective, mut reached) = (path.null_loss, largest);
    for (index, &lambda) in lambdas.iter().enumerate() {
        monitor.step("lambda", index, Some(lambdas.len()))?;
        let at = |lambda: f64| {
            unit_penalties.iter().map(|penalty| penalty.times(lambda)).collect::<Vec<_>>()
        };
        let mut sweeps = 0;
        // A leap in λ would make many slopes nonzero that must be dropped again, one by one.
        while reached > 10.0 * lambda
            && reached > 1e-6 * largest
            && sweeps + 1 < stopping.max_iterations
        {
            reached /= 5.0;
            sweeps += descent.minimise(
                &mut slopes,
                &at(reached),
                1e-6 * objective,
                stopping.max_iterations - sweeps - 1,
                monitor,
            )?;
        }
        let penalties = at(lambda);
        let (mut loss, mut certificate) = (0.0, f64::INFINITY);
        // The goal follows the objective down, and the gradient is rebuilt before it certifies.
        for _ in 0..3 {
            if certificate > 100.0 * FURTHER * stopping.tolerance {
                sweeps += descent.minimise(
                    &mut slopes,
                    &penalties,
                    goal(objective),
                    stopping.max_iterations - sweeps,
                    monitor,
                )?;
                descent.gradient.clone_from(&at_zero);
                descent.shift(slopes.iter().copied().enumerate());
                loss = loss_at(&slopes, &descent.gradient);
                objective = loss + penalty::total(&penalties, &slopes);
                certificate = (descent.decrement(&slopes, &penalties)
                    / objective_scale(objective, null_objective))
                .sqrt();
            }
        }
        if !objective.is_finite() {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the objective overflows; rescale x or y",
            ));
        }
        let intercept =
            f64::from(settings.intercept) * (target_mean - dot(&summary.means, &slopes));
        let report =
            Report::new(sweeps, certificate <= stopping.tolerance).with_certificate(certificate);
        let nonzero = slopes.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect();
        path.push(
            Solution { lambda, intercepts: vec![intercept], slopes: nonzero, report },
            loss,
            stopping,
        )?;
        reached = reached.min(lambda);
    }
    Ok(path)
}

/// The sum of squared errors of a solution on the rows behind `moments`.
pub(crate) fn squared_error(moments: &Moments, means: &[f64], solution: &Solution) -> f64 {
    let (p, products) = (moments.n_features(), moments.cross_products());
    let mut residual = vec![0.0; p + 1];
    solution.slopes.iter().for_each(|&(j, slope)| residual[j] = -slope);
    residual[p] = 1.0;
    let along = |j: usize| {
        dot(&residual, products.col(j).try_as_col_major().map_or(&[], |column| column.as_slice()))
    };
    let centred: f64 =
        (0..=p).filter(|&j| residual[j] != 0.0).map(|j| residual[j] * along(j)).sum();
    let bias =
        moments.target_mean().unwrap_or(0.0) + dot(means, &residual) - solution.intercepts[0];
    centred.max(0.0) + moments.total_weight() * bias * bias
}
