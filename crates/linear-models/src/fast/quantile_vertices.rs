//! Quantile regression on few columns by the simplex method of Barrodale and Roberts (1973).
//!
//! The objective is Σ w·max(r, 0) + targetᵀγ, and a vertex fits as many rows exactly as there are
//! columns. Each step frees one of those rows, and goes to the minimum along that edge. The last vertex
//! counts only if it is the one optimum, so that ties are still settled by the interior-point method.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::faer::Mat;
use statlearn_core::{Monitor, Report, Result};

use crate::settings::Stopping;
use crate::solvers::quantile::Program;

/// With more columns, interior points are faster.
pub(crate) const MOST_COLUMNS: usize = 16;
/// A descent takes about 4 steps for each column. Far more mean that it cycles among tied rows.
const MOST_STEPS_PER_COLUMN: usize = 20;
/// The optimum is unique if each fitted row's dual variable is at least this far from 0 and 1.
const INSIDE: f64 = 1e-7;
/// The share of the total weight by which rounding may miss the dual program's constraint.
const FEASIBLE: f64 = 1e-13;

struct Vertex<'a> {
    program: &'a Program<'a>,
    /// The program's columns.
    z: &'a Mat<f64>,
    gamma: Vec<f64>,
    residuals: Vec<f64>,
    /// The rows that are fitted exactly; `None` in the places that the first steps have yet to fill.
    fitted: Vec<Option<usize>>,
    /// For each of them, the change in γ that raises its fit by 1 and leaves the others'.
    edges: Vec<Vec<f64>>,
    /// Each row's weight if it lies above the fit, and otherwise 0.
    above: Vec<f64>,
}

/// An edge, the way along it, and the objective's derivative that way.
struct Direction {
    place: usize,
    sign: f64,
    derivative: f64,
}

/// The unique optimum from a start, if the simplex method finds one.
pub(crate) fn solve(
    program: &Program<'_>,
    z: &Mat<f64>,
    start: &[f64],
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Option<(Vec<f64>, Report)>> {
    let q = z.ncols();
    let mut vertex = Vertex {
        program,
        z,
        gamma: start.to_vec(),
        residuals: Vec::new(),
        fitted: vec![None; q],
        edges: (0..q).map(|k| (0..q).map(|j| f64::from(j == k)).collect()).collect(),
        above: Vec::new(),
    };
    vertex.recompute_residuals();
    let pairs = vertex.residuals.iter().zip(program.weights);
    vertex.above = pairs.map(|(&r, &weight)| if r > 0.0 { weight } else { 0.0 }).collect();

    for number in 0..stopping.max_iterations.min(MOST_STEPS_PER_COLUMN * q) {
        monitor.step("iteration", number, None)?;
        let Some(direction) = vertex.steepest_edge() else {
            let certificate = vertex.certificate().filter(|&gap| gap <= stopping.tolerance);
            let report = |gap| Report::new(number, true).with_certificate(gap);
            return Ok(certificate.map(|gap| (vertex.gamma, report(gap))));
        };
        if vertex.follow(direction).is_none() {
            break;
        }
    }
    Ok(None)
}

impl Vertex<'_> {
    /// `values += factor·Z·gamma`.
    fn add_fit(&self, values: &mut [f64], factor: f64, gamma: &[f64]) {
        for (j, slope) in gamma.iter().enumerate() {
            add_scaled(values, factor * slope, self.z.col_as_slice(j));
        }
    }

    fn recompute_residuals(&mut self) {
        let mut residuals = self.program.y.to_vec();
        self.add_fit(&mut residuals, -1.0, &self.gamma);
        self.residuals = residuals;
    }

    /// The objective's gradient, as if the fitted rows lay below the fit.
    fn gradient(&self) -> Vec<f64> {
        let entry = |(j, target): (usize, &f64)| target - dot(self.z.col_as_slice(j), &self.above);
        self.program.target.iter().enumerate().map(entry).collect()
    }

    /// `None` at a vertex that no edge descends from.
    fn steepest_edge(&self) -> Option<Direction> {
        let gradient = self.gradient();
        let downhill = |place: usize| {
            let up = dot(&gradient, &self.edges[place]);
            let down = self.fitted[place].map_or(0.0, |row| self.program.weights[row]) - up;
            Direction { place, sign: if up < down { 1.0 } else { -1.0 }, derivative: up.min(down) }
        };
        if let Some(place) = self.fitted.iter().position(Option::is_none) {
            return Some(downhill(place));
        }
        let per_length = |direction: Direction| {
            let edge = &self.edges[direction.place];
            (direction.derivative / dot(edge, edge).sqrt(), direction)
        };
        let descending = (0..gradient.len()).map(downhill).filter(|way| way.derivative < 0.0);
        Some(descending.map(per_length).min_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    /// Moves to the minimum along an edge. `None` if there is none.
    fn follow(&mut self, Direction { place, sign, mut derivative }: Direction) -> Option<()> {
        let weights = self.program.weights;
        let mut rates = vec![0.0; weights.len()];
        self.add_fit(&mut rates, sign, &self.edges[place]);
        self.fitted.iter().flatten().for_each(|&row| rates[row] = 0.0);

        // The fit crosses these rows, the nearest first. Lengths of at least 0 sort as their bits do.
        let mut crossed = vec![Reverse((0, 0)); rates.len()];
        let mut count = 0;
        for (row, (&rate, residual)) in rates.iter().zip(&self.residuals).enumerate() {
            crossed[count] = Reverse(((residual / rate).abs().to_bits(), row));
            count += usize::from(((self.above[row] > 0.0) == (rate > 0.0)) & (rate != 0.0));
        }
        crossed.truncate(count);
        let mut crossed = BinaryHeap::from(crossed);
        let entering = loop {
            let Reverse((_, row)) = crossed.pop()?;
            derivative += weights[row] * rates[row].abs();
            if derivative >= 0.0 {
                break row;
            }
            self.above[row] = weights[row] - self.above[row];
        };

        let length = self.residuals[entering] / rates[entering];
        add_scaled(&mut self.gamma, sign * length, &self.edges[place]);
        add_scaled(&mut self.residuals, -length, &rates);
        if let Some(leaving) = self.fitted[place].replace(entering) {
            self.residuals[leaving] = -sign * length;
            self.above[leaving] = if sign < 0.0 { weights[leaving] } else { 0.0 };
        }
        self.above[entering] = 0.0;
        self.pivot(place, entering);
        Some(())
    }

    /// Makes the edges those of the vertex that has this row in this place.
    fn pivot(&mut self, place: usize, row: usize) {
        let z = Vec::from_iter(self.z.row(row).iter().copied());
        let mut own = std::mem::take(&mut self.edges[place]);
        let rate = dot(&own, &z);
        own.iter_mut().for_each(|value| *value /= rate);
        for edge in &mut self.edges {
            let rate = dot(edge, &z);
            add_scaled(edge, -rate, &own);
        }
        self.edges[place] = own;
    }

    /// The duality gap over the sum of absolute residuals, if the optimum is unique.
    fn certificate(&mut self) -> Option<f64> {
        let weights = self.program.weights;
        let rows = self.fitted.iter().copied().collect::<Option<Vec<_>>>()?;
        // Running residuals drift.
        self.recompute_residuals();
        for (&row, edge) in rows.iter().zip(&self.edges) {
            add_scaled(&mut self.gamma, self.residuals[row], edge);
        }
        self.recompute_residuals();

        // From here on, `above` holds the dual program's w·a.
        let gradient = self.gradient();
        for (&row, edge) in rows.iter().zip(&self.edges) {
            self.above[row] = dot(&gradient, edge);
            if !(INSIDE..1.0 - INSIDE).contains(&(self.above[row] / weights[row])) {
                return None;
            }
        }
        let most_missed = FEASIBLE * weights.iter().sum::<f64>();
        let is_feasible = self.gradient().iter().all(|missed| missed.abs() <= most_missed);
        let mut gap = 0.0;
        let mut size = 0.0;
        for ((r, weight), dual) in self.residuals.iter().zip(weights).zip(&self.above) {
            gap += weight * r.max(0.0) - dual * r;
            size += weight * r.abs();
        }
        is_feasible.then_some(gap / size)
    }
}
