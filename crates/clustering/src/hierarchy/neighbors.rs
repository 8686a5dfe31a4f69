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
    pub fn offer(&mut self, point: usize, cost: f64) {
        let mut place = K;
        while place > 0 && cost < self.costs[place - 1] {
            place -= 1;
            if place + 1 < K {
                (self.costs[place + 1], self.points[place + 1]) =
                    (self.costs[place], self.points[place]);
            }
        }
        if place < K {
            (self.costs[place], self.points[place]) = (cost, point as u32);
        }
    }
}

/// Unlike `f64::min`, this is one instruction.
#[inline(always)]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
