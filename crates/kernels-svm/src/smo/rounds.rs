//! The rounds of working sets.

use statlearn_core::{Error, ErrorKind, Result};

use super::active_set::{self, Budget};
use super::inner::WorkingSet;
use super::{Heartbeat, KernelMatrix, Limits, Problem, Solution, Variable};

/// Up to this many variables, the working set is all of them.
const WHOLE: usize = 256;
/// The working set's matrix stays in the processor's caches at this size, which it leaves only if
/// this many rounds fail to halve the violation.
const FIRST_SIZE: usize = 1024;
const PATIENCE: usize = 32;
/// A round ends at this share of the violation that it started with.
const ROUND_AIM: f64 = 0.15;
/// What it costs to keep a kernel value in main memory for SMO to read, in multiply-adds.
const KEEPING_COST: usize = 1200;
/// SMO has stalled on a working set after this many steps for each variable. Stopping there also lets
/// settled variables be set aside, and a hard margin be stretched.
const STALLED_STEPS: usize = 30;
/// The multiply-adds that an SMO step spends on each variable. Pivots may cost as much as all steps so far.
const STEP_COST: usize = 8;
/// With at most this many free variables, the exact end of a small problem costs less than SMO did.
const FEW_FREE: usize = 64;
/// The violation at which a small problem ends: a hundred or so rounding errors.
const EXACT: f64 = 1e-14;

pub(super) struct Solver<'a> {
    problem: &'a Problem,
    matrix: &'a KernelMatrix<'a>,
    limits: Limits<'a>,
    variables: Vec<Variable>,
    /// Current for the active variables.
    residuals: Vec<f64>,
    active: Vec<usize>,
    cache: Vec<f64>,
    steps: usize,
    /// |K(x, x)| for each variable that has been in a working set, and the largest of them.
    diagonal: Vec<f64>,
    largest_diagonal: f64,
    /// Whether the active-set method solved the last working set that it was given.
    prefers_pivots: bool,
    /// Whether changes may still be passed on in single precision.
    may_be_rough: bool,
    /// The most variables in a working set for now, and the most that the cache has room for.
    size: usize,
    capacity: usize,
    /// The kernel values computed since the cache could have held all the active variables'.
    recomputed: usize,
}

/// Where the active variables stand.
struct Standing {
    violation: f64,
    /// The intercept: the residual that the free variables share.
    level: f64,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem, matrix: &'a KernelMatrix<'a>, limits: Limits<'a>) -> Self {
        let capacity = (limits.cache_bytes / size_of::<f64>()).isqrt().max(32) / 32 * 32;
        Self {
            size: FIRST_SIZE.min(capacity),
            capacity,
            recomputed: 0,
            problem,
            matrix,
            limits,
            variables: problem.variables.clone(),
            residuals: problem.targets.clone(),
            active: Vec::new(),
            cache: Vec::new(),
            steps: 0,
            diagonal: vec![0.0; problem.variables.len()],
            largest_diagonal: 0.0,
            prefers_pivots: false,
            may_be_rough: true,
        }
    }

    pub fn run(mut self) -> Result<Solution> {
        let tolerance = self.limits.tolerance * self.problem.unit;
        let (mut is_stuck, mut n_noisy_attempts) = (false, 0);
        loop {
            self.refresh()?;
            let mut standing = self.standing();
            // A violation that is under the rounding of its residuals certifies nothing.
            let violation = standing.violation.max(if standing.violation > -self.noise() {
                self.noise()
            } else {
                0.0
            });
            if standing.violation <= tolerance || is_stuck || self.steps >= self.limits.most_steps {
                return Ok(Solution {
                    values: self.variables.iter().map(|variable| variable.value).collect(),
                    residuals: self.residuals,
                    intercept: standing.level,
                    plane: None,
                    steps: self.steps,
                    violation: violation / self.problem.unit,
                });
            }
            // Aiming a little lower leaves room for rounding, and for those set aside.
            let mut aim = 0.9 * tolerance;
            let (mut milestone, mut n_slow_rounds) = (standing.violation, 0);
            while standing.violation > aim && !is_stuck && self.steps < self.limits.most_steps {
                self.set_aside(&standing);
                let chosen = self.choose(&standing);
                let is_last = chosen.len() == self.active.len();
                let before = self.steps;
                self.round(
                    &chosen,
                    if is_last || self.prefers_pivots {
                        aim
                    } else {
                        aim.max(ROUND_AIM * standing.violation)
                    },
                )?;
                self.stretch()?;
                is_stuck = self.steps == before || self.noise() > self.problem.unit;
                aim = aim.max(self.noise());
                standing = self.standing();
                n_slow_rounds += 1;
                if n_slow_rounds == PATIENCE {
                    self.size = self.capacity.min(2 * self.size);
                }
                if n_slow_rounds == PATIENCE || standing.violation < milestone / 2.0 {
                    (milestone, n_slow_rounds) = (standing.violation, 0);
                }
            }
            self.may_be_rough = false;
            // Where rounding is near the tolerance, fresh residuals may never confirm it.
            n_noisy_attempts += usize::from(100.0 * self.noise() > tolerance);
            is_stuck |= n_noisy_attempts == 5;
        }
    }

    fn heartbeat(&self) -> Heartbeat<'a> {
        Heartbeat { monitor: self.limits.monitor, iterations: self.steps }
    }

    /// Σ|β|.
    fn mass(&self) -> f64 {
        self.variables.iter().map(|variable| variable.value.abs()).sum()
    }

    /// The rounding error of a support vector's residual, were its terms' errors independent. No
    /// K(a, b) is above the root of K(a, a)·K(b, b).
    fn noise(&self) -> f64 {
        let (mut squares, mut largest) = (0.0, 0.0_f64);
        for (variable, &diagonal) in self.variables.iter().zip(&self.diagonal) {
            squares += (variable.value * diagonal.sqrt()).powi(2);
            largest = if variable.value == 0.0 { largest } else { largest.max(diagonal) };
        }
        f64::EPSILON * squares.sqrt() * largest.sqrt()
    }

    /// The most by which a rough residual can be off, if that is small enough to be of use.
    fn rough_error(&self) -> Option<f64> {
        self.matrix
            .rough_error()
            .map(|error| error * self.mass())
            .filter(|&error| error < self.problem.unit)
    }

    /// The gain from raising a variable, and the loss from lowering it.
    fn slopes(&self, index: usize) -> (f64, f64) {
        let (rise, fall) = self.variables[index].offsets(self.problem.kink);
        (self.residuals[index] + rise, self.residuals[index] + fall)
    }

    /// How much a variable wants to move; negative if it is content at its bound.
    fn urge(&self, index: usize, level: f64) -> f64 {
        let (gain, loss) = self.slopes(index);
        (gain - level).max(level - loss)
    }

    fn standing(&self) -> Standing {
        let (mut highest, mut lowest, mut sum, mut n_free) =
            (f64::NEG_INFINITY, f64::INFINITY, 0.0, 0);
        for &index in &self.active {
            let (gain, loss) = self.slopes(index);
            (highest, lowest) = (highest.max(gain), lowest.min(loss));
            if self.variables[index].is_free() {
                (sum, n_free) = (sum + gain, n_free + 1);
            }
        }
        let level = match (n_free, highest.is_finite(), lowest.is_finite()) {
            (1.., ..) => sum / f64::from(n_free),
            (_, true, true) => f64::midpoint(highest, lowest),
            (_, true, false) => highest,
            _ => lowest,
        };
        Standing { violation: highest - lowest, level }
    }

    /// Subtracts K·change from the residuals of `targets`.
    fn pass_on(
        &mut self,
        targets: &[usize],
        changes: &[(usize, f64)],
        is_rough: bool,
    ) -> Result<()> {
        let point = |index: usize| self.problem.points[index];
        let points: Vec<usize> = targets.iter().map(|&index| point(index)).collect();
        let (sources, factors): (Vec<_>, Vec<_>) =
            changes.iter().map(|&(index, by)| (point(index), by)).unzip();
        let sums = self.matrix.multiply(&points, &sources, &factors, is_rough, self.heartbeat())?;
        targets.iter().zip(sums).for_each(|(&index, sum)| self.residuals[index] -= sum);
        Ok(())
    }

    /// Computes every residual from the variables alone, and makes all active. A rough residual is
    /// kept only where its error bound shows that the variable is content at 0.
    fn refresh(&mut self) -> Result<()> {
        let values = self.variables.iter().map(|variable| variable.value);
        let support: Vec<(usize, f64)> =
            values.enumerate().filter(|entry| entry.1 != 0.0).collect();
        self.residuals.copy_from_slice(&self.problem.targets);
        let all: Vec<usize> = (0..self.variables.len()).collect();
        let Some(error) = self.rough_error() else {
            self.active = all.clone();
            return self.pass_on(&all, &support, false);
        };
        let (moved, mut resting): (Vec<_>, Vec<_>) =
            all.iter().partition(|&&index| self.variables[index].value != 0.0);
        self.pass_on(&moved, &support, false)?;
        self.pass_on(&resting, &support, true)?;
        self.active = moved;
        let Standing { violation, level } = self.standing();
        let reach = if violation.is_finite() { error + violation.abs() } else { f64::INFINITY };
        resting.retain(|&index| reach.is_infinite() || self.urge(index, level) > -reach);
        resting.iter().for_each(|&index| self.residuals[index] = self.problem.targets[index]);
        self.active = all;
        self.pass_on(&resting, &support, false)
    }

    fn set_aside(&mut self, standing: &Standing) {
        if self.variables.len() <= WHOLE {
            return;
        }
        let reach = 0.5 * standing.violation + 0.05 * self.problem.unit;
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&index| self.urge(index, standing.level) >= -reach);
        self.active = active;
    }

    /// The free variables, and the others that most want to rise and to fall.
    fn choose(&self, standing: &Standing) -> Vec<usize> {
        let (capacity, n_active, cost) = (self.size, self.active.len(), self.matrix.value_cost());
        let repays_keeping =
            self.recomputed / n_active.max(1) * cost > n_active * (cost + KEEPING_COST) / 2;
        let n_free = self.active.iter().filter(|&&index| self.variables[index].is_free()).count();
        let n_others =
            (self.variables.len() / 16).clamp(WHOLE / 2, FIRST_SIZE * 3 / 8).min(capacity / 2);
        if n_active <= (n_free + 2 * n_others).min(capacity)
            || (repays_keeping && n_active <= self.capacity)
        {
            return self.active.clone();
        }
        // Free and bound variables that want to rise, and then those that want to fall.
        let mut groups: [Vec<(f64, usize)>; 4] = Default::default();
        for &index in &self.active {
            let (gain, loss) = self.slopes(index);
            let (up, down) = (gain - standing.level, standing.level - loss);
            let group = 2 * usize::from(down > up) + usize::from(!self.variables[index].is_free());
            groups[group].push((up.max(down), index));
        }
        // Ties are scattered, because neighbouring rows are often alike.
        let scattered = |index: usize| {
            (index as u64)
                .wrapping_mul((2 * self.steps as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        };
        let mut chosen = Vec::new();
        for (group, entries) in groups.iter_mut().enumerate() {
            let count = if group % 2 == 0 { capacity - n_others } else { n_others } / 2;
            if count < entries.len() {
                // The worst violators lie together, and on their own they zigzag, so most free
                // variables are drawn at random.
                let n_worst = if group % 2 == 0 { count / 3 } else { count };
                entries.select_nth_unstable_by(n_worst, |a, b| {
                    b.0.total_cmp(&a.0).then_with(|| scattered(a.1).cmp(&scattered(b.1)))
                });
                entries[n_worst..]
                    .select_nth_unstable_by_key(count - n_worst, |entry| scattered(entry.1));
            }
            chosen.extend(entries.iter().take(count).map(|entry| entry.1));
        }
        chosen.sort_unstable();
        chosen
    }

    fn round(&mut self, chosen: &[usize], tolerance: f64) -> Result<()> {
        let stride = KernelMatrix::stride(chosen.len());
        if self.cache.len() < (chosen.len() + 1) * stride {
            let most = (self.limits.cache_bytes / size_of::<f64>() / stride).max(chosen.len());
            let lines =
                if chosen.len() == self.active.len() { chosen.len() } else { most.min(4 * stride) };
            self.cache = Vec::new();
            self.cache = statlearn_compute::try_huge_zeros("the kernel cache", lines + 1, stride)?;
        }
        let points: Vec<usize> = chosen.iter().map(|&index| self.problem.points[index]).collect();
        let is_rough = self.may_be_rough && self.rough_error().is_some();
        let mut cache = std::mem::take(&mut self.cache);
        let start = cache.as_ptr().align_offset(64).min(stride);
        let square = &mut cache[start..][..chosen.len() * stride];
        self.matrix.square(&points, square, self.heartbeat())?;

        let variables = chosen.iter().map(|&index| self.variables[index]).collect();
        let residuals = chosen.iter().map(|&index| self.residuals[index]);
        let mut set = WorkingSet::new(square, stride, variables, residuals, self.problem.kink);
        self.solve_working_set(&mut set, tolerance)?;
        for (&index, diagonal) in chosen.iter().zip(set.diagonal.iter()) {
            self.diagonal[index] = diagonal.abs();
        }
        self.largest_diagonal = self.largest_diagonal.max(set.largest_diagonal);
        let mut changes = Vec::new();
        for ((&index, &variable), &residual) in
            chosen.iter().zip(&set.variables).zip(set.residuals.iter())
        {
            if variable.value != self.variables[index].value {
                changes.push((index, variable.value - self.variables[index].value));
            }
            (self.variables[index], self.residuals[index]) = (variable, residual);
        }
        self.cache = cache;
        let mut left_to_skip = chosen.iter().peekable();
        let others: Vec<usize> = self
            .active
            .iter()
            .copied()
            .filter(|index| left_to_skip.next_if_eq(&index).is_none())
            .collect();
        if self.active.len() <= self.capacity {
            self.recomputed += others.len() * changes.len() + chosen.len() * chosen.len();
        }
        self.pass_on(&others, &changes, is_rough)
    }

    /// By SMO, and then by the active-set method if SMO stalls or the whole problem is small.
    fn solve_working_set(&mut self, set: &mut WorkingSet<'_>, tolerance: f64) -> Result<()> {
        let size = set.residuals.len();
        let most_steps = if self.prefers_pivots { size } else { STALLED_STEPS * size };
        let last_step = self.limits.most_steps.min(self.steps + most_steps);
        while self.steps < last_step {
            let allowed = (last_step - self.steps).min(10_000);
            let taken = set.solve(tolerance, allowed);
            self.steps += taken;
            self.heartbeat().poll()?;
            if taken < allowed {
                break;
            }
        }
        let has_stalled = self.steps == last_step;
        let n_free = set.variables.iter().filter(|variable| variable.is_free()).count();
        let is_small = self.variables.len() <= WHOLE && n_free <= FEW_FREE;
        if !(has_stalled || is_small) {
            return Ok(());
        }
        let steps_to_match = self.steps.max(STALLED_STEPS * size.max(WHOLE));
        let budget = Budget {
            pivots: (self.limits.most_steps - self.steps).min(STALLED_STEPS * size),
            multiply_adds: steps_to_match.saturating_mul(STEP_COST * size),
        };
        let tolerance = if is_small { tolerance.min(EXACT * self.problem.unit) } else { tolerance };
        let outcome = active_set::solve(set, tolerance, budget, self.heartbeat())?;
        self.steps += outcome.pivots;
        self.prefers_pivots = outcome.is_solved && (has_stalled || self.prefers_pivots);
        Ok(())
    }

    /// Without upper bounds, moves to the best multiple of β. Where no margin exists, that grows
    /// faster than geometrically, while SMO's own steps grow only linearly.
    fn stretch(&mut self) -> Result<()> {
        let width = |variable: &Variable| variable.upper - variable.lower;
        if self.variables.iter().map(width).any(|width| width > 0.0 && width.is_finite()) {
            return Ok(());
        }
        let fitted = |index: usize| self.problem.targets[index] - self.residuals[index];
        let squared_norm: f64 =
            self.active.iter().map(|&index| self.variables[index].value * fitted(index)).sum();
        let mass = self.mass();
        // The classes' hulls are at most 2‖w‖/Σα apart.
        let is_apart = squared_norm / mass > 1e-13 * self.largest_diagonal * mass;
        if !is_apart || !mass.is_finite() {
            let message = "no hard margin separates the classes under this kernel, to within \
                           rounding; use a soft margin by setting c, or standardise the columns";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let factor = mass / squared_norm;
        if factor > 1.1 {
            for &index in &self.active {
                let target = self.problem.targets[index];
                self.variables[index].value *= factor;
                self.residuals[index] = target - factor * (target - self.residuals[index]);
            }
        }
        Ok(())
    }
}
