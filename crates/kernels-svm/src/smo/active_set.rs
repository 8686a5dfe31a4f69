//! The primal active-set method on a working set (Scheinberg, 2006).
//!
//! SMO moves two variables at a time, and zigzags without end where the kernel matrix is ill
//! conditioned, as under a linear kernel on unscaled columns. This method moves all the variables of a
//! *basis* at once, so that their gradients stay equal. It ends after finitely many pivots, at the exact
//! optimum. Each move is an exact line search, so rounding in the factor never raises the objective.

use statlearn_compute::selection::median;
use statlearn_compute::slices::{add_scaled, dot};

use super::Heartbeat;
use super::factor::Factor;
use super::inner::WorkingSet;

/// Progress is reported after this many pivots.
const PIVOTS_BETWEEN_POLLS: usize = 64;

/// A variable that may move, and the interval on which the objective is smooth in it.
#[derive(Clone, Copy)]
struct Member {
    index: usize,
    low: f64,
    high: f64,
    /// What the term κ|β| adds to the residual there.
    offset: f64,
}

/// What may be spent.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub pivots: usize,
    pub multiply_adds: usize,
}

pub(super) struct Outcome {
    pub pivots: usize,
    pub is_solved: bool,
}

/// What ended a move.
enum Stop {
    Minimum,
    /// The bound of the member at this position.
    Bound(usize),
    /// The direction gains nothing, or gains without limit.
    NoStep,
}

struct ActiveSet<'s, 'a> {
    set: &'s mut WorkingSet<'a>,
    basis: Vec<Member>,
    /// Of K + ρ11ᵀ on the basis, which is positive definite just if K is so where Σβ is fixed.
    factor: Factor,
    rho: f64,
}

/// Pivots until the violation is at most `tolerance`, or until the budget is spent.
pub(super) fn solve(
    set: &mut WorkingSet<'_>,
    tolerance: f64,
    budget: Budget,
    heartbeat: Heartbeat<'_>,
) -> statlearn_core::Result<Outcome> {
    let n = set.variables.len();
    let rho = median(&set.diagonal[..n], None).filter(|&typical| typical > 0.0).unwrap_or(1.0);
    let free: Vec<usize> = (0..n).filter(|&index| set.variables[index].is_free()).collect();
    let mut method = ActiveSet { set, basis: Vec::new(), factor: Factor::default(), rho };
    let pivot_cost = |size: usize| (size + 4) * (n + 4 * size);
    for &index in &free {
        method.join(method.member(index, true));
        // About each free variable will need a pivot.
        if free.len() * pivot_cost(method.basis.len()) > budget.multiply_adds {
            return Ok(Outcome { pivots: 0, is_solved: false });
        }
    }
    let (mut pivots, mut spent) = (0, 0);
    while pivots < budget.pivots && spent < budget.multiply_adds {
        if pivots % PIVOTS_BETWEEN_POLLS == PIVOTS_BETWEEN_POLLS - 1 {
            heartbeat.poll()?;
        }
        pivots += 1;
        spent += pivot_cost(method.basis.len());
        if method.spread() > tolerance / 2.0 && !method.equalize() {
            continue;
        }
        // A violation within the spread that is left in the basis is only rounding.
        let Some(member) = method.worst_violator(method.spread().max(tolerance / 2.0)) else {
            return Ok(Outcome { pivots, is_solved: true });
        };
        if !method.enter(member) {
            break;
        }
    }
    Ok(Outcome { pivots, is_solved: false })
}

impl ActiveSet<'_, '_> {
    /// At 0, `rises` chooses the side.
    fn member(&self, index: usize, rises: bool) -> Member {
        let (variable, kink) = (self.set.variables[index], self.set.kink);
        let (low, high, offset) = if kink == 0.0 {
            (variable.lower, variable.upper, 0.0)
        } else if variable.value > 0.0 || (variable.value == 0.0 && rises) {
            (0.0, variable.upper, -kink)
        } else {
            (variable.lower, 0.0, kink)
        };
        Member { index, low, high, offset }
    }

    /// The rate at which the objective falls as a member rises.
    fn gain(&self, member: &Member) -> f64 {
        self.set.residuals[member.index] + member.offset
    }

    /// The mean gain in the basis, which is the intercept once they are equal.
    fn level(&self) -> f64 {
        self.basis.iter().map(|member| self.gain(member)).sum::<f64>() / self.basis.len() as f64
    }

    /// The greatest distance of a gain in the basis from their mean.
    fn spread(&self) -> f64 {
        let level = self.level();
        self.basis.iter().map(|member| (self.gain(member) - level).abs()).fold(0.0, f64::max)
    }

    /// K + ρ between one variable and the basis.
    fn column(&self, index: usize) -> Vec<f64> {
        let line = self.set.line(index);
        self.basis.iter().map(|member| line[member.index] + self.rho).collect()
    }

    /// Adds a member to the basis, unless it depends on the others.
    fn join(&mut self, member: Member) {
        if self.factor.push(self.column(member.index), self.set.diagonal[member.index] + self.rho) {
            self.basis.push(member);
        }
    }

    fn leave(&mut self, position: usize) {
        self.basis.remove(position);
        self.factor.remove(position);
    }

    /// The d with Σd = `total` for which Kd is `b` plus a constant.
    fn direction(&self, mut b: Vec<f64>, total: f64) -> Vec<f64> {
        let mut ones = vec![1.0; b.len()];
        self.factor.solve(&mut b);
        self.factor.solve(&mut ones);
        let multiplier = (total - b.iter().sum::<f64>()) / ones.iter().sum::<f64>();
        add_scaled(&mut b, multiplier, &ones);
        // Σβ must not drift with the rounding of the solves.
        let excess = (b.iter().sum::<f64>() - total) / b.len() as f64;
        b.iter_mut().for_each(|entry| *entry -= excess);
        b
    }

    /// Takes Newton's step within the basis. Returns `false` if a bound stopped it.
    fn equalize(&mut self) -> bool {
        let level = self.level();
        let gains = self.basis.iter().map(|member| self.gain(member) - level).collect();
        let Stop::Bound(position) = self.advance(&self.basis.clone(), &self.direction(gains, 0.0))
        else {
            return true;
        };
        self.leave(position);
        false
    }

    /// The variable outside the basis that most violates the KKT conditions, if by more than `least`.
    fn worst_violator(&self, least: f64) -> Option<Member> {
        let level = if self.basis.is_empty() { self.lowest_loss() } else { self.level() };
        let (mut worst, mut violation) = (None, least);
        for index in 0..self.set.variables.len() {
            let (gain, loss) = self.set.slopes(index);
            let own = (gain - level).max(level - loss);
            if own > violation && self.basis.iter().all(|member| member.index != index) {
                (worst, violation) = (Some((index, gain > level)), own);
            }
        }
        worst.map(|(index, rises)| self.member(index, rises))
    }

    fn lowest_loss(&self) -> f64 {
        (0..self.set.variables.len()).map(|index| self.set.slopes(index).1).fold(f64::MAX, f64::min)
    }

    /// Moves a variable, and the basis with it so that its gains stay equal. Returns `false` if that
    /// is impossible.
    fn enter(&mut self, member: Member) -> bool {
        if self.basis.is_empty() {
            self.join(member);
            return !self.basis.is_empty();
        }
        let sign = (self.gain(&member) - self.level()).signum();
        let column = self.column(member.index).iter().map(|entry| -sign * entry).collect();
        let mut direction = self.direction(column, -sign);
        direction.push(sign);
        match self.advance(&[&self.basis[..], &[member]].concat(), &direction) {
            Stop::NoStep => return false,
            Stop::Bound(position) if position == self.basis.len() => return true,
            Stop::Bound(position) => self.leave(position),
            Stop::Minimum => {}
        }
        self.join(member);
        true
    }

    /// Goes along a direction to the minimum, or to the first bound before it.
    fn advance(&mut self, members: &[Member], direction: &[f64]) -> Stop {
        let mut change = vec![0.0; self.set.residuals.len()];
        for (member, &rate) in members.iter().zip(direction) {
            add_scaled(&mut change, rate, self.set.line(member.index));
        }
        let level = self.level();
        let gains: Vec<f64> = members.iter().map(|member| self.gain(member) - level).collect();
        let bends: Vec<f64> = members.iter().map(|member| change[member.index]).collect();
        let (slope, curvature) = (dot(direction, &gains), dot(direction, &bends));
        let mut step = if curvature > 0.0 { slope / curvature } else { f64::INFINITY };
        let mut stop = Stop::Minimum;
        let end = |member: &Member, rate: f64| if rate > 0.0 { member.high } else { member.low };
        for (position, (member, &rate)) in members.iter().zip(direction).enumerate() {
            let room = (end(member, rate) - self.set.variables[member.index].value) / rate;
            if rate != 0.0 && room <= step {
                (step, stop) = (room, Stop::Bound(position));
            }
        }
        if !(slope > 0.0 && step.is_finite() && curvature.is_finite()) {
            return Stop::NoStep;
        }
        for (member, &rate) in members.iter().zip(direction) {
            let before = self.set.variables[member.index].value;
            let (value, end) = (before + step * rate, end(member, rate));
            // A variable that ends within rounding of its bound is put on it.
            let is_at_end =
                (value - end).abs() <= 4.0 * f64::EPSILON * before.abs().max(value.abs());
            let value = if is_at_end && rate != 0.0 { end } else { value };
            self.set.set_value(member.index, value.clamp(member.low, member.high));
        }
        add_scaled(&mut self.set.residuals, -step, &change);
        stop
    }
}
