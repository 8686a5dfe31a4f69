//! What a search can keep of the points that it finds near a query.

use std::collections::BinaryHeap;

use super::list::{NOBODY, Neighbors};

/// Takes the points that a search finds for one query, in any order.
pub(crate) trait Collector: Send {
    /// Only points of lower cost are wanted. It never rises, and at 0 the search is over.
    fn limit(&self) -> f64;

    /// Takes a point whose cost is below the limit.
    fn take(&mut self, point: usize, cost: f64);
}

impl<const K: usize> Collector for Neighbors<K> {
    #[inline(always)]
    fn limit(&self) -> f64 {
        Neighbors::limit(self)
    }

    #[inline(always)]
    fn take(&mut self, point: usize, cost: f64) {
        self.offer(point, cost);
    }
}

/// Its limit ends as the k-th least cost, or as infinity if there are fewer points.
pub(crate) struct KthCost {
    /// The k least so far, by their bits, which are ordered as the costs are.
    least: BinaryHeap<u64>,
}

impl KthCost {
    pub fn new(k: usize) -> Self {
        Self { least: vec![f64::INFINITY.to_bits(); k].into() }
    }
}

impl Collector for KthCost {
    #[inline(always)]
    fn limit(&self) -> f64 {
        self.least.peek().map_or(0.0, |&bits| f64::from_bits(bits))
    }

    #[inline]
    fn take(&mut self, _: usize, cost: f64) {
        if let Some(mut greatest) = self.least.peek_mut() {
            *greatest = cost.abs().to_bits();
        }
    }
}

/// Finds whether the points below a bound have some total weight, and stops as soon as they do.
#[derive(Clone, Copy)]
pub(crate) struct WeightWithin<'a> {
    pub bound: f64,
    /// The weight that is still to be found.
    pub missing: f64,
    pub weights: Option<&'a [f64]>,
}

impl Collector for WeightWithin<'_> {
    #[inline(always)]
    fn limit(&self) -> f64 {
        if self.missing > 0.0 { self.bound } else { 0.0 }
    }

    #[inline(always)]
    fn take(&mut self, point: usize, _: f64) {
        self.missing -= self.weights.map_or(1.0, |weights| weights[point]);
    }
}

/// Finds the nearest point below a bound, where no point costs less than its floor or the query's.
#[derive(Clone, Copy)]
pub(crate) struct NearestOf<'a> {
    floors: &'a [f64],
    own_floor: f64,
    pub cost: f64,
    /// [`NOBODY`] if there is none.
    pub point: u32,
}

impl<'a> NearestOf<'a> {
    pub fn new(floors: &'a [f64], own_floor: f64, bound: f64) -> Self {
        Self { floors, own_floor, cost: bound, point: NOBODY }
    }
}

impl Collector for NearestOf<'_> {
    #[inline(always)]
    fn limit(&self) -> f64 {
        if self.cost > self.own_floor { self.cost } else { 0.0 }
    }

    #[inline(always)]
    fn take(&mut self, point: usize, cost: f64) {
        if self.floors[point] < self.cost {
            self.cost = cost.max(self.floors[point]).max(self.own_floor);
            self.point = point as u32;
        }
    }
}
