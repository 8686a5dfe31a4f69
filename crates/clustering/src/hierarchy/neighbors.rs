//! Short lists of nearest neighbours.

pub(super) const NOBODY: u32 = u32::MAX;

/// The K nearest points below some bound, nearest first. Spare places hold [`NOBODY`] at that
/// bound, so no point outside the list is nearer than its [`limit`](Self::limit).
#[derive(Debug, Clone, Copy)]
pub(super) struct Neighbors<const K: usize> {
    pub costs: [f64; K],
    pub points: [u32; K],
}

impl<const K: usize> Neighbors<K> {
    pub const UNBOUNDED: Self = Self::below(f64::INFINITY);

    pub const fn below(bound: f64) -> Self {
        Self { costs: [bound; K], points: [NOBODY; K] }
    }

    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.costs[K - 1]
    }

    /// Of equal costs, the one offered first stays ahead.
    #[inline(always)]
    pub fn offer(&mut self, point: usize, mut cost: f64) {
        let mut point = point as u32;
        for (held_cost, held) in self.costs.iter_mut().zip(&mut self.points) {
            let swap = cost < *held_cost;
            (*held, point) = std::hint::select_unpredictable(swap, (point, *held), (*held, point));
            (*held_cost, cost) = (lesser(cost, *held_cost), -lesser(-cost, -*held_cost));
        }
    }
}

/// Unlike `f64::min`, this is one instruction.
#[inline(always)]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
