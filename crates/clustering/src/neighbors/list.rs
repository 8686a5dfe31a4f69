//! Short lists of nearest neighbours.

use statlearn_core::{Monitor, Result};

pub(crate) const NOBODY: u32 = u32::MAX;

/// Longer lists spare Borůvka's rounds some searches, but make each search slower.
pub(super) const LISTED: usize = 5;
pub(crate) type List = Neighbors<LISTED>;

/// A search for each point's nearest neighbours in other components than its own.
pub(crate) trait ForeignNeighbors {
    /// From now on, no pair costs less than the floor of either point.
    fn set_floors(&mut self, floors: &[f64]);

    /// Fills the lists of the ascending `queries`, which hold their bounds. A list may stop short of its
    /// bound, at the cost of a neighbour that another point of its component has found.
    fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()>;
}

/// The K nearest points below some bound, nearest first. Spare places hold [`NOBODY`] at that
/// bound, so no point outside the list is nearer than its [`limit`](Self::limit).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Neighbors<const K: usize> {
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
                self.costs[place + 1] = self.costs[place];
                self.points[place + 1] = self.points[place];
            }
        }
        if place < K {
            self.costs[place] = cost;
            self.points[place] = point as u32;
        }
    }
}

/// Unlike `f64::min`, this is one instruction.
#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_the_nearest_below_its_bound_and_the_first_of_equals() {
        let mut list = Neighbors::<3>::below(5.0);
        list.offer(7, 5.0);
        list.offer(8, 2.0);
        assert_eq!((list.points, list.limit()), ([8, NOBODY, NOBODY], 5.0));
        for (point, cost) in [(1, 4.0), (2, 2.0), (3, 1.0)] {
            list.offer(point, cost);
        }
        assert_eq!((list.points, list.limit()), ([3, 8, 2], 2.0));
    }
}
