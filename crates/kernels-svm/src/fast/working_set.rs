//! Shrinking, and the choice of each working set. The `svc` workload of `just compare` set the sizes.

use super::kernel_cache;
use crate::solvers::smo::iterate::{Iterate, Kkt};

/// Up to this many variables, a problem is its own working set.
pub(crate) const SMALL_PROBLEM: usize = 256;
/// The matrix of a working set of this size, 8 MiB, stays in the processor's caches.
const FIRST_SIZE: usize = 1024;
/// The size doubles when this many working sets fail to halve the violation.
const MAX_SLOW_ROUNDS: usize = 32;
/// A working set takes one in this many of all variables from those at a bound, within the next two limits.
const VARIABLES_PER_BOUND_MEMBER: usize = 16;
const MIN_BOUND_MEMBERS: usize = SMALL_PROBLEM / 2;
const MAX_BOUND_MEMBERS: usize = FIRST_SIZE * 3 / 8;
/// Of the free variables in a working set, one in this many is among the worst violators. Those lie
/// together, and on their own they zigzag, so the others are drawn at random.
const FREE_MEMBERS_PER_WORST: usize = 3;
/// What it costs to keep a kernel value in main memory for SMO to read, in multiply-adds.
const KEEPING_COST: usize = 1200;
/// A variable is dropped if it meets its KKT condition with room to spare: this fraction of the
/// violation, and this fraction of the problem's unit.
const SHRINKING_VIOLATIONS: f64 = 0.5;
const SHRINKING_UNITS: f64 = 0.05;
/// 2⁶⁴ over the golden ratio, the multiplier of Fibonacci hashing.
const GOLDEN_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Shrinking: drops the variables that are stuck at a bound.
pub(crate) fn shrink(iterate: &mut Iterate<'_>, kkt: Kkt) {
    if iterate.variables.len() <= SMALL_PROBLEM {
        return;
    }
    let threshold = SHRINKING_VIOLATIONS * kkt.violation + SHRINKING_UNITS * iterate.problem.unit;
    let mut active = std::mem::take(&mut iterate.active);
    active.retain(|&index| iterate.slopes(index).kkt_violation(kkt.intercept) >= -threshold);
    iterate.active = active;
}

pub(crate) struct WorkingSetPolicy {
    /// The most variables in a working set for now.
    size: usize,
    /// The most that the cache has room for.
    capacity: usize,
    /// The multiply-adds in a kernel value.
    value_cost: usize,
    /// The kernel values computed since the cache could have held all the active variables'.
    n_recomputed: usize,
    /// The violation that the last `n_slow_rounds` working sets have failed to halve.
    violation_to_halve: f64,
    n_slow_rounds: usize,
}

#[derive(Clone, Copy)]
struct Candidate {
    index: usize,
    kkt_violation: f64,
}

/// The candidates that would move in one direction.
#[derive(Default)]
struct Candidates {
    free: Vec<Candidate>,
    bound: Vec<Candidate>,
}

impl WorkingSetPolicy {
    pub fn new(value_cost: usize, cache_bytes: usize) -> Self {
        let capacity = kernel_cache::capacity(cache_bytes);
        Self {
            size: FIRST_SIZE.min(capacity),
            capacity,
            value_cost,
            n_recomputed: 0,
            violation_to_halve: f64::INFINITY,
            n_slow_rounds: 0,
        }
    }

    /// Measures progress from here on.
    pub fn restart(&mut self, kkt: Kkt) {
        self.violation_to_halve = kkt.violation;
        self.n_slow_rounds = 0;
    }

    /// Learns from a working set of `size` variables, of which `n_changed` moved.
    pub fn record(&mut self, iterate: &Iterate<'_>, size: usize, n_changed: usize, kkt: Kkt) {
        let n_active = iterate.active.len();
        if n_active <= self.capacity {
            self.n_recomputed += (n_active - size) * n_changed + size * size;
        }
        self.n_slow_rounds += 1;
        if self.n_slow_rounds == MAX_SLOW_ROUNDS {
            self.size = self.capacity.min(2 * self.size);
            self.restart(kkt);
        } else if kkt.violation < self.violation_to_halve / 2.0 {
            self.restart(kkt);
        }
    }

    /// The free variables, and the worst violators in each direction, in ascending order.
    pub fn select(&self, iterate: &Iterate<'_>, kkt: Kkt) -> Vec<usize> {
        let n_bound = (iterate.variables.len() / VARIABLES_PER_BOUND_MEMBER)
            .clamp(MIN_BOUND_MEMBERS, MAX_BOUND_MEMBERS)
            .min(self.size / 2);
        if self.takes_all_active(iterate, n_bound) {
            return iterate.active.clone();
        }
        let mut rising = Candidates::default();
        let mut falling = Candidates::default();
        for &index in &iterate.active {
            let slopes = iterate.slopes(index);
            let would_fall = kkt.intercept - slopes.low > slopes.up - kkt.intercept;
            let side = if would_fall { &mut falling } else { &mut rising };
            let group =
                if iterate.variables[index].is_free() { &mut side.free } else { &mut side.bound };
            group.push(Candidate { index, kkt_violation: slopes.kkt_violation(kkt.intercept) });
        }
        let free_per_side = (self.size - n_bound) / 2;
        let bound_per_side = n_bound / 2;
        let mut chosen = Vec::new();
        for Candidates { mut free, mut bound } in [rising, falling] {
            keep(&mut free, free_per_side, free_per_side / FREE_MEMBERS_PER_WORST, iterate.steps);
            keep(&mut bound, bound_per_side, bound_per_side, iterate.steps);
            chosen.extend(free.iter().chain(&bound).map(|candidate| candidate.index));
        }
        chosen.sort_unstable();
        chosen
    }

    /// Whether the active variables are few, or their values have been computed so often that keeping
    /// them all would have paid half its cost.
    fn takes_all_active(&self, iterate: &Iterate<'_>, n_bound: usize) -> bool {
        let n_active = iterate.active.len();
        let n_free = iterate.active.iter().filter(|&&i| iterate.variables[i].is_free()).count();
        let are_few = n_active <= (n_free + 2 * n_bound).min(self.size);
        let spent_per_variable = self.n_recomputed / n_active.max(1) * self.value_cost;
        let keeping_per_variable = n_active * (self.value_cost + KEEPING_COST);
        are_few || (spent_per_variable > keeping_per_variable / 2 && n_active <= self.capacity)
    }
}

/// Keeps `count` candidates: the `n_worst` worst violators, and others at random. Ties are broken at
/// random too, because neighbouring rows are often alike.
fn keep(candidates: &mut Vec<Candidate>, count: usize, n_worst: usize, seed: usize) {
    if candidates.len() <= count {
        return;
    }
    let multiplier = (2 * seed as u64 + 1).wrapping_mul(GOLDEN_MULTIPLIER);
    let hash = |candidate: &Candidate| (candidate.index as u64).wrapping_mul(multiplier);
    candidates.select_nth_unstable_by(n_worst, |a, b| {
        b.kkt_violation.total_cmp(&a.kkt_violation).then_with(|| hash(a).cmp(&hash(b)))
    });
    candidates[n_worst..].select_nth_unstable_by_key(count - n_worst, hash);
    candidates.truncate(count);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{classification, limits, uniform, uniform_rows};

    #[test]
    fn a_working_set_fits_the_cache_and_holds_the_maximal_violating_pair() {
        let n = 1000;
        let problem = classification(&uniform_rows(1, n, 2), 1.0);
        let mut iterate = Iterate::new(&problem, limits(1e-3));
        iterate.active = Vec::from_iter(0..n);
        iterate.residuals = uniform(2, n);
        let kkt = iterate.kkt();

        let chosen = WorkingSetPolicy::new(1, 64 * 64 * size_of::<f64>()).select(&iterate, kkt);
        assert!(chosen.len() <= 64);
        iterate.active = chosen;
        assert_eq!(iterate.kkt().violation, kkt.violation);
    }
}
