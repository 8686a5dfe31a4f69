//! The path for squared loss, from the moments of all columns.

use statlearn_compute::column;
use statlearn_compute::slices::dot;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Monitor, Report, Result};
use statlearn_linalg_utils::Moments;

use super::gram_descent::GramDescent;
use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::penalty;
use crate::settings::Stopping;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{
    FURTHER, column_penalties, largest_lambda, objective_scale, spreads,
};
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::{Solution, SparsePath};

/// The unpenalised columns are fitted to this share of the usual goal, since their residual sets the grid.
const NULL_TIGHTENING: f64 = 1e-8;
/// A leap in λ of more than this ratio would make many slopes nonzero that must be dropped again, one
/// by one. So it is taken in steps of this ratio, each solved to this share of the objective.
const LEAP: f64 = 10.0;
const STEP_RATIO: f64 = 5.0;
const STEP_GOAL: f64 = 1e-6;
/// Under this share of the largest λ, the support no longer changes much.
const SETTLED_SHARE: f64 = 1e-6;
/// The goal follows the objective down, so a solve is repeated, at most this often, while its
/// certificate is this many times its aim.
const MOST_SOLVES: usize = 3;
const MISS: f64 = 100.0;

/// Half the sum of squares, as a quadratic in the slopes, and a point on it.
struct SquaredLoss<'a> {
    descent: GramDescent,
    slopes: Vec<f64>,
    /// The loss and its gradient where all slopes are 0.
    at_zero: f64,
    gradient_at_zero: Vec<f64>,
    stopping: Stopping,
    monitor: Monitor<'a>,
}

impl<'a> SquaredLoss<'a> {
    /// From the cross-products of the columns and then y. Columns that have no spread are left out.
    fn new(
        products: &Mat<f64>,
        spreads: &[f64],
        stopping: Stopping,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let p = spreads.len();
        let varies = |j: usize| f64::from(spreads[j] > 0.0);
        let gradient_at_zero = Vec::from_iter((0..p).map(|j| -products[(j, p)] * varies(j)));
        let mut descent = GramDescent::default();
        descent.gram.grow(p, |i, j| products[(i, j)] * varies(i) * varies(j))?;
        descent.gradient.clone_from(&gradient_at_zero);
        Ok(Self {
            descent,
            slopes: vec![0.0; p],
            at_zero: 0.5 * products[(p, p)],
            gradient_at_zero,
            stopping,
            monitor,
        })
    }

    fn value(&self) -> f64 {
        let change =
            dot(&self.slopes, &self.gradient_at_zero) + dot(&self.slopes, &self.descent.gradient);
        (self.at_zero + 0.5 * change).max(0.0)
    }

    /// The decrement that is aimed at, at a value of the objective.
    fn goal(&self, objective: f64) -> f64 {
        (FURTHER * self.stopping.tolerance).powi(2) * objective_scale(objective, self.at_zero)
    }

    fn descend(
        &mut self,
        penalties: &[ColumnPenalty],
        goal: f64,
        most_sweeps: usize,
    ) -> Result<usize> {
        self.descent.minimise(
            &mut self.slopes,
            penalties,
            Limits { goal, most_sweeps, monitor: self.monitor },
        )
    }

    /// Fits the unpenalised columns alone.
    fn fit_null(&mut self, penalties: &[ColumnPenalty]) -> Result<()> {
        if penalties.iter().any(|penalty| penalty.is_free()) {
            let barrier = ColumnPenalty { l1: f64::MAX, l2: 0.0 };
            let barriers = Vec::from_iter(
                penalties.iter().map(|&penalty| if penalty.is_free() { penalty } else { barrier }),
            );
            self.descend(
                &barriers,
                NULL_TIGHTENING * self.goal(self.at_zero),
                self.stopping.max_iterations,
            )?;
        }
        Ok(())
    }

    /// Solves at one λ, after so many `sweeps`, and brings the `objective` up to date.
    fn solve(
        &mut self,
        penalties: &[ColumnPenalty],
        objective: &mut f64,
        mut sweeps: usize,
    ) -> Result<Report> {
        let Stopping { tolerance, max_iterations, .. } = self.stopping;
        let mut certificate = f64::INFINITY;
        for _ in 0..MOST_SOLVES {
            sweeps += self.descend(penalties, self.goal(*objective), max_iterations - sweeps)?;
            // A running gradient drifts, so a fresh one certifies.
            self.descent.gradient.clone_from(&self.gradient_at_zero);
            self.descent.shift(self.slopes.iter().copied().enumerate());
            *objective = self.value() + penalty::total(penalties, &self.slopes);
            let decrement = self.descent.decrement(&self.slopes, penalties);
            certificate = (decrement / objective_scale(*objective, self.at_zero)).sqrt();
            if certificate <= MISS * FURTHER * tolerance {
                break;
            }
        }
        if !objective.is_finite() {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the objective overflows; rescale x or y",
            ));
        }
        Ok(Report::new(sweeps, certificate <= tolerance).with_certificate(certificate))
    }
}

pub(crate) fn solve(
    settings: &Settings,
    moments: &Moments,
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<SparsePath> {
    let Settings { intercept: has_intercept, stopping, .. } = *settings;
    let p = moments.n_features();
    let summary = moments.summary()?;
    let target_mean = moments.require_target()?;
    let products = moments.cross_products_about(has_intercept);
    let mut loss =
        SquaredLoss::new(&products, &spreads(&summary, has_intercept), stopping, monitor)?;
    let unit_penalties = column_penalties(settings, &summary);
    let penalties_at =
        |lambda: f64| Vec::from_iter(unit_penalties.iter().map(|penalty| penalty.times(lambda)));
    loss.fit_null(&unit_penalties)?;

    let mut path = SparsePath::new(p, has_intercept);
    path.null_loss = loss.value();
    let largest = largest_lambda(settings, &summary, summary.total_weight, |j| {
        loss.descent.gradient[j].abs()
    });
    let lambdas = grid.descending(largest, summary.total_weight < p as f64);
    let mut objective = path.null_loss;
    let mut reached = largest;
    for (index, &lambda) in lambdas.iter().enumerate() {
        monitor.step("lambda", index, Some(lambdas.len()))?;
        let mut sweeps = 0;
        while reached > (LEAP * lambda).max(SETTLED_SHARE * largest)
            && sweeps + 1 < stopping.max_iterations
        {
            reached /= STEP_RATIO;
            sweeps += loss.descend(
                &penalties_at(reached),
                STEP_GOAL * objective,
                stopping.max_iterations - sweeps - 1,
            )?;
        }
        let report = loss.solve(&penalties_at(lambda), &mut objective, sweeps)?;
        reached = reached.min(lambda);

        let intercept =
            f64::from(has_intercept) * (target_mean - dot(&summary.means, &loss.slopes));
        let slopes =
            loss.slopes.iter().copied().enumerate().filter(|&(_, slope)| slope != 0.0).collect();
        path.push(
            Solution { lambda, intercepts: vec![intercept], slopes, report },
            loss.value(),
            stopping,
        )?;
    }
    Ok(path)
}

/// The sum of squared errors of a solution on the rows behind `moments`, whose columns have these `means`.
pub(crate) fn squared_error(moments: &Moments, means: &[f64], solution: &Solution) -> f64 {
    let p = moments.n_features();
    let products = moments.cross_products();
    // A residual is this combination of a row's columns and its y.
    let mut combination = vec![0.0; p + 1];
    solution.slopes.iter().for_each(|&(j, slope)| combination[j] = -slope);
    combination[p] = 1.0;
    let used = (0..=p).filter(|&j| combination[j] != 0.0);
    let centered: f64 = used.map(|j| combination[j] * dot(&combination, column(products, j))).sum();
    let bias =
        moments.target_mean().unwrap_or(0.0) + dot(means, &combination) - solution.intercepts[0];
    centered.max(0.0) + moments.total_weight() * bias * bias
}
