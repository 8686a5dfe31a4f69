//! Newton's method on a smoothed hinge, inside the method of multipliers.
//!
//! A row with margin m pulls on the plane with the share clamp(u + (1 − m)/h, 0, 1) of its cost,
//! where u is its share in the stage before. Only rows strictly between 0 and 1 add to the Hessian.
//! As the stages go on, h narrows and the shares become the exact multipliers. The squared hinge
//! is one such stage, with u = 0, h = ½ and no ceiling.
//!
//! Each pass over x gives the objective, the gradient, the Hessian and the duality gap at once.

use std::ops::Range;

use statlearn_compute::selection::median;
use statlearn_compute::simd::{Aligned, Simd, padded};
use statlearn_compute::slices::{add_scaled, add_scaled_in, dot, dot_in};
use statlearn_compute::{Frame, dispatch, gram, parallel};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result};
use statlearn_linalg_utils::Cholesky;

use super::Loss;
use super::problem::{Intercept, Outcome, Problem, Sums};

/// Newton steps beyond these never help.
const MOST_PASSES: usize = 3000;

/// Everything that one pass tells of a plane.
struct Evaluation {
    sums: Sums,
    smoothed_loss: f64,
    /// The loss's Hessian, if any row adds to it.
    hessian: Option<Mat<f64>>,
}

struct Newton<'a> {
    problem: Problem<'a>,
    plane: Vec<f64>,
    /// h, and u for each row.
    width: f64,
    centres: Vec<f64>,
    margins: Vec<f64>,
    /// The sums of rows that are left out because they are sure to lie inside the margin.
    settled: Option<Sums>,
    /// Widens the reach of [`Self::solve_near_margin`] each time that it proves too short.
    caution: f64,
    passes: usize,
}

pub(super) fn solve(problem: &Problem<'_>, start: Option<Outcome>) -> Result<Outcome> {
    let mut newton = Newton::new(*problem);
    match start {
        Some(start) => (newton.plane, newton.passes) = (start.plane, start.passes),
        None => newton.start_from_sample()?,
    }
    newton.soften();
    newton.problem.most_passes = problem.most_passes.min(newton.passes + MOST_PASSES);
    newton.run(f64::INFINITY)
}

impl<'a> Newton<'a> {
    fn new(problem: Problem<'a>) -> Self {
        let (n_rows, n_columns) = problem.x.shape();
        Self {
            problem,
            plane: vec![0.0; n_columns + 1],
            // At w = 0, every row is then inside the band, so the first step is least squares.
            width: if problem.loss == Loss::Hinge { 2.0 } else { 0.5 },
            centres: vec![0.0; n_rows],
            margins: vec![0.0; n_rows],
            settled: None,
            caution: 1.0,
            passes: 0,
        }
    }

    /// Widens the band where costs are so high that one row would pin the plane. Rows would
    /// otherwise enter the band one step at a time.
    fn soften(&mut self) {
        const STIFFEST: f64 = 30.0;
        let (problem, (n_rows, n_columns)) = (self.problem, self.problem.x.shape());
        let (mut row, mut stiffnesses) = (vec![0.0; n_columns], Vec::new());
        for at in
            (0..n_rows).step_by(n_rows.div_ceil(31)).filter(|&at| problem.signed_costs[at] != 0.0)
        {
            problem.frame.pack_rows(problem.x, at..at + 1, &mut row, n_columns);
            stiffnesses.push(problem.signed_costs[at].abs() * dot(&row, &row).min(f64::MAX));
        }
        let typical = median(&stiffnesses, None).filter(|typical| typical.is_finite());
        if let (Loss::Hinge, Some(typical)) = (problem.loss, typical) {
            self.width = self.width.max(typical / STIFFEST);
        }
    }

    /// Starts from a rough fit to every sixteenth row, if those are plenty.
    fn start_from_sample(&mut self) -> Result<()> {
        const SPACING: usize = 16;
        let (problem, (n_rows, n_columns)) = (self.problem, self.problem.x.shape());
        if n_rows / SPACING < 30 * n_columns.max(16) {
            return Ok(());
        }
        // Short runs of rows are quick to read in any layout.
        let rows: Vec<usize> = (0..n_rows).filter(|row| row / 8 % SPACING == 0).collect();
        let costs: Vec<f64> =
            rows.iter().map(|&row| problem.signed_costs[row] * SPACING as f64).collect();
        if !(costs.iter().any(|&cost| cost > 0.0) && costs.iter().any(|&cost| cost < 0.0)) {
            return Ok(());
        }
        let x = problem.x.select(&rows)?;
        let sample = Problem {
            x: x.view(),
            signed_costs: &costs,
            tolerance: 1e-2,
            most_passes: 30,
            ..problem
        };
        let mut newton = Newton::new(sample);
        newton.soften();
        // An error must name a row by its place in x, not in the sample.
        let place = |error| problem.x.check_finite().err().unwrap_or(error);
        self.plane = newton.run(f64::INFINITY).map_err(place)?.plane;
        if problem.loss == Loss::Hinge {
            self.width = 0.25;
        }
        Ok(())
    }

    fn ceiling(&self) -> f64 {
        if self.problem.loss == Loss::Hinge { 1.0 } else { f64::INFINITY }
    }

    /// Steps until the gap is met, or until the margins have moved by more than `leash`.
    fn run(&mut self, leash: f64) -> Result<Outcome> {
        let problem = self.problem;
        let mut now = self.evaluate()?;
        let mut best =
            Outcome { plane: self.plane.clone(), objective: f64::INFINITY, gap: 1.0, passes: 0 };
        let mut earlier_smoothing_gap = f64::INFINITY;
        let (mut bound, mut travelled, mut n_idle) = (0.0_f64, 0.0, 0);
        loop {
            let objective = problem.primal(&self.plane, &now.sums);
            let has_fallen = objective < 0.999 * best.objective;
            if objective < best.objective {
                (best.plane, best.objective) = (self.plane.clone(), objective);
            }
            if let Some((plane, objective)) = self.separating().filter(|it| it.1 < best.objective) {
                (best.plane, best.objective) = (plane, objective);
            }
            bound = bound.max(problem.dual(&now.sums));
            let gap = ((best.objective - bound) / best.objective).max(0.0);
            n_idle = if gap < best.gap || has_fallen { 0 } else { n_idle + 1 };
            (best.gap, best.passes) = (gap, self.passes);
            if gap <= problem.tolerance
                || self.passes >= problem.most_passes
                || travelled > leash
                || n_idle > 200
            {
                return Ok(best);
            }
            let (direction, decrement) = self.direction(&now)?;
            let (smoothing_gap, stride) = self.smoothing_gap();
            if problem.loss == Loss::Hinge
                && decrement <= 0.3 * smoothing_gap.min(stride)
                && smoothing_gap > 0.3 * problem.tolerance * objective
            {
                // A narrower band converges in fewer stages, but magnifies rounding in the shares.
                self.next_stage(self.width > 1e-3 || smoothing_gap > earlier_smoothing_gap / 4.0);
                earlier_smoothing_gap = smoothing_gap;
                now = self.evaluate()?;
                continue;
            }
            let movement;
            (now, movement) = self.step(&now, &direction, decrement)?;
            travelled += movement;
            now = self.solve_near_margin(now, movement)?;
        }
    }

    /// If the plane separates the classes, the multiple of it that has no loss, and its objective.
    /// Where ‖w‖² is tiny beside C, a margin that rounds to just under 1 would keep the gap open.
    fn separating(&self) -> Option<(Vec<f64>, f64)> {
        /// Well above the rounding of a margin, and far below any tolerance.
        const CLEARANCE: f64 = 1e-11;
        let mut least = f64::INFINITY;
        for (&margin, &cost) in self.margins.iter().zip(self.problem.signed_costs) {
            least = if cost == 0.0 { least } else { least.min(margin) };
            if least <= 0.0 || self.settled.is_some() {
                return None;
            }
        }
        let plane: Vec<f64> = self.plane.iter().map(|w| w * (1.0 + CLEARANCE) / least).collect();
        let objective = self.problem.penalized_dot(&plane, &plane) / 2.0;
        Some((plane, objective))
    }

    #[inline(always)]
    fn unclamped_share(&self, row: usize, margin: f64) -> f64 {
        self.centres[row] + (1.0 - margin) / self.width
    }

    /// The part of the duality gap that only another stage can close, and the size Σ C·h·Δu² of
    /// this stage's move in the shares.
    fn smoothing_gap(&self) -> (f64, f64) {
        let [gap, stride] = parallel::sum(self.margins.len(), 16, |row| {
            let (margin, cost) = (self.margins[row], self.problem.signed_costs[row].abs());
            let share = self.unclamped_share(row, margin).clamp(0.0, 1.0);
            let gap = (1.0 - margin).max(0.0) - share * (1.0 - margin);
            [cost * gap, cost * self.width * (share - self.centres[row]).powi(2)]
        });
        (gap, stride)
    }

    fn next_stage(&mut self, narrows: bool) {
        for row in 0..self.centres.len() {
            self.centres[row] = self.unclamped_share(row, self.margins[row]).clamp(0.0, 1.0);
        }
        if narrows {
            self.width = (self.width / 3.0).max(1e-9);
        }
    }

    fn smoothed_objective(&self, evaluation: &Evaluation) -> f64 {
        self.problem.penalized_dot(&self.plane, &self.plane) / 2.0 + evaluation.smoothed_loss
    }

    /// The Newton direction, and the rate at which the smoothed objective falls along it.
    fn direction(&self, now: &Evaluation) -> Result<(Vec<f64>, f64)> {
        let (size, is_free) = (self.plane.len(), self.problem.intercept == Intercept::Free);
        let mut descent: Vec<f64> =
            (0..size).map(|j| now.sums.pulls[0][j] + now.sums.pulls[1][j]).collect();
        add_scaled(&mut descent[..size - usize::from(is_free)], -1.0, &self.plane);
        let mut hessian = now.hessian.clone().unwrap_or_else(|| Mat::zeros(size, size));
        (0..size - usize::from(is_free)).for_each(|j| hessian[(j, j)] += 1.0);
        if hessian[(size - 1, size - 1)] == 0.0 {
            // With no row in the band, the intercept moves by about the width of a margin.
            hessian[(size - 1, size - 1)] = descent[size - 1].abs().max(f64::MIN_POSITIVE);
        }
        for damping in [0.0, 1e-14, 1e-12, 1e-9, 1e-6] {
            (0..size).for_each(|j| hessian[(j, j)] *= 1.0 + damping);
            if let Some(factor) = Cholesky::new(hessian.as_ref()) {
                let mut direction = descent.clone();
                factor.solve(&mut direction);
                let decrement = dot(&direction, &descent);
                return Ok((direction, decrement));
            }
        }
        Err(self.problem.x.non_finite_error())
    }

    /// Tries the full step, and if that gains too little, finds the best shorter one from the
    /// margins alone. It also returns the root mean square change of the margins.
    fn step(
        &mut self,
        now: &Evaluation,
        direction: &[f64],
        decrement: f64,
    ) -> Result<(Evaluation, f64)> {
        let (before, plane, margins) =
            (self.smoothed_objective(now), self.plane.clone(), self.margins.clone());
        add_scaled(&mut self.plane, 1.0, direction);
        let trial = self.evaluate()?;
        let mut changes = self.margins.clone();
        add_scaled(&mut changes, -1.0, &margins);
        let movement = (dot(&changes, &changes) / changes.len() as f64).sqrt();
        if self.smoothed_objective(&trial) <= before - 0.2 * decrement + 1e-14 * before.abs() {
            return Ok((trial, movement));
        }
        let size = self.best_step(&plane, direction, &margins, &changes);
        self.plane = plane;
        add_scaled(&mut self.plane, size, direction);
        Ok((self.evaluate()?, size * movement))
    }

    /// The zero in (0, 1] of the slope along a direction, which is increasing and piecewise linear.
    fn best_step(&self, plane: &[f64], direction: &[f64], margins: &[f64], changes: &[f64]) -> f64 {
        let settled_pull: f64 =
            self.settled.iter().flat_map(|sums| &sums.pulls).map(|pull| dot(pull, direction)).sum();
        let own_slope = self.problem.penalized_dot(plane, direction) - settled_pull;
        let own_curvature = self.problem.penalized_dot(direction, direction);
        let (mut low, mut high, mut size, ceiling) = (0.0, 1.0, 0.5, self.ceiling());
        for _ in 0..100 {
            let [pull, bend] = parallel::sum(margins.len(), 16, |row| {
                let (change, cost) = (changes[row], self.problem.signed_costs[row].abs());
                let raw = self.unclamped_share(row, margins[row] + size * change);
                let share = raw.clamp(0.0, ceiling);
                [cost * change * share, if raw == share { cost * change * change } else { 0.0 }]
            });
            let (slope, curvature) =
                (own_slope + size * own_curvature - pull, own_curvature + bend / self.width);
            *(if slope < 0.0 { &mut low } else { &mut high }) = size;
            let next = size - slope / curvature;
            if (next - size).abs() <= 1e-4 * size {
                return next;
            }
            size = if low < next && next < high {
                next
            } else if low > 0.0 {
                (low * high).sqrt()
            } else {
                high / 16.0
            };
        }
        size
    }

    /// Once steps are small, solves on a copy of the rows near the margin, holding the others on
    /// their sides. A full pass judges the result, which is dropped if it is no better.
    fn solve_near_margin(&mut self, now: Evaluation, movement: f64) -> Result<Evaluation> {
        let (problem, (n_rows, n_columns)) = (self.problem, self.problem.x.shape());
        if problem.loss != Loss::Hinge || n_rows < 20 * n_columns.max(50) {
            return Ok(now);
        }
        let gap = problem.primal(&self.plane, &now.sums) - problem.dual(&now.sums);
        if gap <= problem.tolerance * problem.primal(&self.plane, &now.sums) {
            return Ok(now);
        }
        // How far each row's margin is from the band. Enough rows are kept to steer every column.
        let distance = |row: usize| {
            let raw = self.unclamped_share(row, self.margins[row]);
            let outside = self.width * ((raw - 0.5).abs() - 0.5);
            if problem.signed_costs[row] == 0.0 { f64::INFINITY } else { outside }
        };
        let mut reach = self.caution * (movement + 0.1 * self.width);
        let n_near = (0..n_rows).filter(|&row| distance(row) <= reach).count();
        if n_near > n_rows / 4 {
            return Ok(now);
        }
        if n_near < 3 * n_columns {
            let mut distances: Vec<f64> = (0..n_rows).map(distance).collect();
            reach = *distances.select_nth_unstable_by(3 * n_columns, f64::total_cmp).1;
        }
        let near: Vec<usize> = (0..n_rows).filter(|&row| distance(row) <= reach).collect();
        if near.len() > n_rows / 4 {
            return Ok(now);
        }
        let x = problem.x.select(&near)?;
        let pick = |values: &[f64]| near.iter().map(|&row| values[row]).collect::<Vec<_>>();
        let costs = pick(problem.signed_costs);
        let reduced = Problem {
            x: x.view(),
            signed_costs: &costs,
            tolerance: problem.tolerance / 2.0,
            most_passes: 100,
            ..problem
        };
        let mut newton = Newton {
            plane: self.plane.clone(),
            width: self.width,
            centres: pick(&self.centres),
            ..Newton::new(reduced)
        };
        // What the other rows add is what the near ones lack of the whole.
        let (mut settled, part) = (now.sums.clone(), newton.evaluate()?.sums);
        for class in 0..2 {
            settled.masses[class] -= part.masses[class];
            add_scaled(&mut settled.pulls[class], -1.0, &part.pulls[class]);
        }
        newton.settled = Some(settled);
        newton.run(reach)?;
        let sums = newton.evaluate()?.sums;
        let promised = problem.primal(&newton.plane, &sums);

        let share = |row: usize| self.unclamped_share(row, self.margins[row]).clamp(0.0, 1.0);
        let mut centres: Vec<f64> = (0..n_rows).map(share).collect();
        near.iter().zip(&newton.centres).for_each(|(&row, &centre)| centres[row] = centre);
        let (plane, width, margins) = (newton.plane, newton.width, vec![0.0; n_rows]);
        let mut trial =
            Newton { plane, width, centres, margins, settled: self.settled.clone(), ..*self };
        let then = trial.evaluate()?;
        let (before, after) =
            (problem.primal(&self.plane, &now.sums), problem.primal(&trial.plane, &then.sums));
        // Rows that changed sides make the result fall short of the promise.
        if after - promised <= 0.01 * (before - promised).abs() + 1e-13 * before {
            *self = trial;
            return Ok(then);
        }
        (self.caution, self.passes) = (4.0 * self.caution, trial.passes);
        if after < before {
            self.plane = trial.plane;
            return self.evaluate();
        }
        Ok(now)
    }

    /// One pass over the rows, which also sets the margins.
    fn evaluate(&mut self) -> Result<Evaluation> {
        self.problem.monitor.step("pass", self.passes, None)?;
        self.passes += 1;
        let mut margins = std::mem::take(&mut self.margins);
        let size = self.plane.len();
        // Each task has a Hessian of its own, so there are few of them.
        let block = parallel::block_length(2 * size).max(margins.len().div_ceil(if size < 256 {
            32
        } else {
            8
        }));
        let parts = parallel::map(margins.chunks_mut(block).enumerate(), |(index, margins)| {
            self.evaluate_rows(index * block..index * block + margins.len(), margins)
        });
        self.margins = margins;
        let mut whole = Evaluation { sums: Sums::zeros(size), smoothed_loss: 0.0, hessian: None };
        if let Some(settled) = &self.settled {
            let linear =
                |class: usize| settled.masses[class] - dot(&settled.pulls[class], &self.plane);
            whole.smoothed_loss = linear(0) + linear(1);
            whole.sums = Sums { loss: whole.smoothed_loss, ..settled.clone() };
        }
        for part in parts {
            let part = part?;
            whole.sums.add(&part.sums);
            whole.smoothed_loss += part.smoothed_loss;
            part.hessian.into_iter().for_each(|hessian| add_hessian(&mut whole.hessian, hessian));
        }
        let is_finite = (whole.smoothed_loss + dot(&self.margins, &self.margins)).is_finite();
        if is_finite { Ok(whole) } else { Err(self.problem.x.non_finite_error()) }
    }

    fn evaluate_rows(&self, rows: Range<usize>, margins: &mut [f64]) -> Result<Evaluation> {
        const BAND_ROWS: usize = 512;
        let (size, stride) = (self.plane.len(), padded::<f64>(self.plane.len()));
        let height = (8192 / stride).max(32).min(rows.len());
        let mut tile = Aligned::zeros(height * stride);
        tile.chunks_exact_mut(stride).for_each(|line| line[size - 1] = self.problem.constant());
        let mut plane = Aligned::zeros(stride);
        plane[..size].copy_from_slice(&self.plane);
        let mut part = Evaluation { sums: Sums::zeros(stride), smoothed_loss: 0.0, hessian: None };
        let mut band = Vec::new();
        for (block, margins) in
            parallel::blocks(rows.clone(), height).zip(margins.chunks_mut(height))
        {
            self.problem.frame.pack_rows(self.problem.x, block.clone(), &mut tile, stride);
            dispatch!(|simd| self.add_tile(
                simd,
                block.start,
                &tile,
                &plane,
                margins,
                &mut part,
                &mut band
            ));
            if band.len() >= BAND_ROWS * size || (block.end == rows.end && !band.is_empty()) {
                self.problem.monitor.step("pass", self.passes, None)?;
                add_hessian(&mut part.hessian, gram_of(&band, size)?);
                band.clear();
            }
        }
        part.sums.pulls.iter_mut().for_each(|pull| pull.truncate(size));
        Ok(part)
    }

    /// `band` gets each row that adds to the Hessian, times the root of its curvature.
    #[expect(clippy::too_many_arguments, reason = "they are the pass's buffers")]
    #[inline(always)]
    fn add_tile<S: Simd>(
        &self,
        simd: S,
        first: usize,
        tile: &[f64],
        plane: &[f64],
        margins: &mut [f64],
        part: &mut Evaluation,
        band: &mut Vec<f64>,
    ) {
        let (costs, ceiling) = (&self.problem.signed_costs[first..], self.ceiling());
        for ((margin, line), cost) in
            margins.iter_mut().zip(tile.chunks_exact(plane.len())).zip(costs)
        {
            *margin = 1.0_f64.copysign(*cost) * dot_in(simd, line, plane);
        }
        for (offset, (&margin, line)) in
            margins.iter().zip(tile.chunks_exact(plane.len())).enumerate()
        {
            let (cost, raw) = (costs[offset], self.unclamped_share(first + offset, margin));
            let share = raw.clamp(0.0, ceiling);
            let class = part.sums.add_row(self.problem.loss, cost, margin, share);

            let moved = share - self.centres[first + offset];
            part.smoothed_loss +=
                cost.abs() * (share * (1.0 - margin) - self.width * moved * moved / 2.0);
            if share > 0.0 {
                add_scaled_in(simd, &mut part.sums.pulls[class], cost * share, line);
            }
            if raw > 0.0 && raw < ceiling && cost != 0.0 {
                let root = (cost.abs() / self.width).sqrt();
                band.extend(line[..self.plane.len()].iter().map(|value| root * value));
            }
        }
    }
}

fn gram_of(rows: &[f64], size: usize) -> Result<Mat<f64>> {
    let (x, frame) = (Features::row_major(rows, size)?, Frame::identity(size));
    gram(x.n_rows(), size, &|rows, tile, stride| {
        frame.pack_rows(x, rows, tile, stride);
        Ok(())
    })
}

fn add_hessian(sum: &mut Option<Mat<f64>>, term: Mat<f64>) {
    let Some(sum) = sum else { return *sum = Some(term) };
    (0..term.ncols()).for_each(|j| add_scaled(sum.col_as_slice_mut(j), 1.0, term.col_as_slice(j)));
}
