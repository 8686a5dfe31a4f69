//! Nearest neighbours by comparing all pairs: on a [`Screen`] first, and exactly where it matters.

use std::ops::Range;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::simd::{Aligned, Mask, Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::list::{ForeignNeighbors, List, Neighbors};
use super::screen::Screen;
use crate::sketch::TILE;

/// The queries that are compared with a panel at a time: a multiple of the distance kernel's rows.
const QUERIES: usize = 66;
/// The side of the blocks of pairs that one task compares.
const BLOCK: usize = 6 * TILE;
/// Screening a pair costs its words and this many more, in vectors of this many.
const WORDS_OVERHEAD: usize = 8;
const WORDS_PER_VECTOR: usize = 16;
/// Above this share of queries among the points, it is cheaper to visit each pair once, for both its
/// points.
const MOST_QUERIES_ALONE: f64 = 2.0 / 3.0;
/// With more pairs left in a panel, screening again under a lowered limit is cheaper than measuring them.
const MOST_PAIRS_UNSCREENED: u32 = 2;

/// Finds each point's nearest neighbours outside its own component. The cost of a pair is the sum of
/// [`MetricPoints`], over the sum of the two points' divisors. At first each divisor is ½, and each
/// point a component.
pub(crate) struct AllPairs {
    screen: Screen,
    divisors: Vec<f64>,
    /// The same, for the screen.
    rounded_divisors: Vec<f32>,
    /// Each point's [`component_code`].
    components: Vec<f32>,
}

impl AllPairs {
    pub fn new(points: &MetricPoints) -> Result<Self> {
        let padded = points.n_points().next_multiple_of(TILE);
        Ok(Self {
            screen: Screen::new(points)?,
            divisors: vec![0.5; points.n_points()],
            rounded_divisors: vec![0.5; padded],
            components: (0..padded as u32).map(component_code).collect(),
        })
    }

    /// The search among the points that it was made from.
    pub fn of(self, points: &MetricPoints) -> impl ForeignNeighbors {
        Among { all_pairs: self, points }
    }

    pub fn set_divisor(&mut self, point: usize, divisor: f64) {
        self.divisors[point] = divisor;
        self.rounded_divisors[point] = divisor as f32;
    }

    /// Makes a point nobody's neighbour.
    pub fn remove(&mut self, point: usize) {
        self.screen.offsets[point] = f32::INFINITY;
    }

    /// Takes note that a Euclidean point has moved, within the hull of all of them.
    pub fn note_move(&mut self, points: &MetricPoints, point: usize) -> Result<()> {
        self.screen.note_move(points, point)
    }

    /// Fills the lists of the `queries`, which hold their bounds.
    pub fn search<const K: usize>(
        &self,
        points: &MetricPoints,
        queries: &[u32],
        lists: &mut [Neighbors<K>],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        let n = points.n_points();
        let search = PairSearch { all_pairs: self, points, monitor };
        if queries.len() as f64 > MOST_QUERIES_ALONE * n as f64 {
            let mut all = vec![Neighbors::below(0.0); n];
            queries.iter().zip(&*lists).for_each(|(&query, list)| all[query as usize] = *list);
            search.within(Run { start: 0, lists: &mut all })?;
            queries.iter().zip(lists).for_each(|(&query, list)| *list = all[query as usize]);
            return Ok(());
        }
        let work = n * (self.screen.n_words + WORDS_OVERHEAD) / WORDS_PER_VECTOR;
        let length = parallel::block_length(work).next_multiple_of(QUERIES);
        let tasks = queries.chunks(length).zip(lists.chunks_mut(length));
        let outcomes = parallel::map(tasks.enumerate(), |(index, (queries, lists))| {
            monitor.step("neighbour search", index * length, None)?;
            search.compare(queries, lists, 0..n, &mut []);
            Ok(())
        });
        outcomes.into_iter().collect()
    }

    /// The nearest neighbour of one point.
    pub fn nearest(&self, points: &MetricPoints, point: usize) -> Neighbors<1> {
        let mut list = [Neighbors::UNBOUNDED];
        let search = PairSearch { all_pairs: self, points, monitor: Monitor::default() };
        search.compare(&[point as u32], &mut list, 0..points.n_points(), &mut []);
        list[0]
    }

    /// A list's limit in the screen's units. Nothing is below that of a list which is closed at 0.
    #[inline(always)]
    fn limit<const K: usize>(&self, list: &Neighbors<K>) -> f32 {
        if list.limit() > 0.0 {
            (list.limit() * self.screen.unit) as f32
        } else {
            f32::NEG_INFINITY
        }
    }
}

/// A different normal float for each component, so that vectors of floats can compare them.
fn component_code(component: u32) -> f32 {
    f32::from_bits(f32::MIN_POSITIVE.to_bits() + component)
}

struct Among<'a> {
    all_pairs: AllPairs,
    points: &'a MetricPoints,
}

impl ForeignNeighbors for Among<'_> {
    fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        for (code, &component) in self.all_pairs.components.iter_mut().zip(components) {
            *code = component_code(component);
        }
        self.all_pairs.search(self.points, queries, lists, monitor)
    }
}

/// The lists of consecutive points, from the start of a panel.
struct Run<'a, const K: usize> {
    start: usize,
    lists: &'a mut [Neighbors<K>],
}

impl<const K: usize> Run<'_, K> {
    fn points(&self) -> Range<usize> {
        self.start..self.start + self.lists.len()
    }

    fn as_queries(&self) -> Vec<u32> {
        self.points().map(|point| point as u32).collect()
    }

    fn reborrow(&mut self) -> Run<'_, K> {
        Run { start: self.start, lists: self.lists }
    }

    fn halves(self) -> [Self; 2] {
        let n_first = self.lists.len().div_ceil(TILE) / 2 * TILE;
        let (first, second) = self.lists.split_at_mut(n_first);
        [
            Self { start: self.start, lists: first },
            Self { start: self.start + n_first, lists: second },
        ]
    }
}

fn both(
    first: impl FnOnce() -> Result<()> + Send,
    second: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    let (first, second) = parallel::join(first, second);
    first.and(second)
}

struct PairSearch<'a> {
    all_pairs: &'a AllPairs,
    points: &'a MetricPoints,
    monitor: Monitor<'a>,
}

impl PairSearch<'_> {
    /// Visits all pairs of a run. Tasks that run at once share no list, and each list is offered its
    /// candidates in a fixed order.
    fn within<const K: usize>(&self, run: Run<'_, K>) -> Result<()> {
        if run.lists.len() <= BLOCK {
            let points = run.points();
            self.compare(&run.as_queries(), run.lists, points, &mut []);
            return Ok(());
        }
        let [mut a, mut b] = run.halves();
        both(|| self.within(a.reborrow()), || self.within(b.reborrow()))?;
        self.between(a, b)
    }

    /// Visits the pairs of a point from each run.
    fn between<const K: usize>(&self, a: Run<'_, K>, b: Run<'_, K>) -> Result<()> {
        if a.lists.len().max(b.lists.len()) <= BLOCK {
            self.compare(&a.as_queries(), a.lists, b.points(), b.lists);
            return Ok(());
        }
        self.monitor.step("neighbour search", b.start, None)?;
        let [mut a1, mut a2] = a.halves();
        let [mut b1, mut b2] = b.halves();
        both(
            || self.between(a1.reborrow(), b1.reborrow()),
            || self.between(a2.reborrow(), b2.reborrow()),
        )?;
        both(|| self.between(a1, b2), || self.between(a2, b1))
    }

    /// Offers the `others` to the lists of the `queries`, and the reverse if the others have lists too.
    fn compare<const K: usize>(
        &self,
        queries: &[u32],
        lists: &mut [Neighbors<K>],
        others: Range<usize>,
        other_lists: &mut [Neighbors<K>],
    ) {
        let all_pairs = self.all_pairs;
        let mut sums = Aligned::zeros(TILE * QUERIES.min(queries.len()));
        let sums = sums.as_chunks_mut().0;
        let mut limits: Vec<f32> = lists.iter().map(|list| all_pairs.limit(list)).collect();
        for offset in bit_reversed(others.len().div_ceil(TILE)) {
            let index = others.start / TILE + offset;
            let panel_lists = other_lists.get_mut(offset * TILE..).unwrap_or_default();
            let mut panel = Panel::new(self, index * TILE, panel_lists);
            for batch in parallel::blocks(0..queries.len(), QUERIES) {
                let queries = &queries[batch.clone()];
                let lists = &mut lists[batch.clone()];
                let limits = &mut limits[batch];
                dispatch!(|simd| {
                    all_pairs.screen.scan(simd, queries, index, sums);
                    panel.offer_pairs(simd, queries, lists, limits, sums);
                });
            }
        }
    }
}

/// The numbers below `count`, spread out. In order, each candidate of sorted data would beat the last.
fn bit_reversed(count: usize) -> impl Iterator<Item = usize> {
    let n_bits = count.next_power_of_two().trailing_zeros();
    let reverse = move |number: usize| number.reverse_bits().unbounded_shr(usize::BITS - n_bits);
    (0..1 << n_bits).map(reverse).filter(move |&number| number < count)
}

/// The points of one panel, which queries are compared with.
struct Panel<'a, const K: usize> {
    all_pairs: &'a AllPairs,
    points: &'a MetricPoints,
    first: usize,
    factors: &'a [f32; TILE],
    offsets: &'a [f32; TILE],
    divisors: &'a [f32; TILE],
    components: &'a [f32; TILE],
    /// Their own lists, if they have any, and the limits of those.
    lists: &'a mut [Neighbors<K>],
    limits: [f32; TILE],
}

/// One query, with its line of the screen's sums.
#[derive(Clone, Copy)]
struct Query<'a> {
    point: usize,
    sums: &'a [f32; TILE],
}

impl<'a, const K: usize> Panel<'a, K> {
    #[inline(always)]
    fn new(search: &PairSearch<'a>, first: usize, lists: &'a mut [Neighbors<K>]) -> Self {
        let PairSearch { all_pairs, points, .. } = *search;
        let of_panel = |values: &'a [f32]| &values.as_chunks::<TILE>().0[first / TILE];
        let mut limits = [f32::NEG_INFINITY; TILE];
        limits.iter_mut().zip(&*lists).for_each(|(limit, list)| *limit = all_pairs.limit(list));
        Self {
            all_pairs,
            points,
            first,
            factors: of_panel(&all_pairs.screen.factors),
            offsets: of_panel(&all_pairs.screen.offsets),
            divisors: of_panel(&all_pairs.rounded_divisors),
            components: of_panel(&all_pairs.components),
            lists,
            limits,
        }
    }

    /// For a vector of the panel's points, whether the pair with a query may enter either's list.
    #[inline(always)]
    fn passes<S: Simd>(&self, simd: S, query: Query<'_>, limit: f32, lane: usize) -> Mask<S, f32> {
        let AllPairs { screen, rounded_divisors, .. } = self.all_pairs;
        let offsets = Vector::splat(simd, screen.offsets[query.point])
            + Vector::load(simd, &self.offsets[lane..]);
        let sums = Vector::load(simd, &query.sums[lane..])
            * Vector::splat(simd, screen.steps[query.point]);
        let lower_bounds = sums.mul_add(Vector::load(simd, &self.factors[lane..]), offsets);
        let limits = Vector::splat(simd, limit).max(Vector::load(simd, &self.limits[lane..]));
        let divisors = Vector::splat(simd, rounded_divisors[query.point])
            + Vector::load(simd, &self.divisors[lane..]);
        lower_bounds.lt(limits * divisors)
    }

    #[inline(always)]
    fn any_passes<S: Simd>(&self, simd: S, query: Query<'_>, limit: f32) -> bool {
        let lanes = Vector::<S, f32>::LANES;
        let mut any = self.passes(simd, query, limit, 0);
        for vector in 1..TILE / lanes {
            any = any | self.passes(simd, query, limit, vector * lanes);
        }
        any.any()
    }

    /// A bit for each of the panel's points that passes, and is of another component than the query.
    #[inline(always)]
    fn foreign_passing<S: Simd>(&self, simd: S, query: Query<'_>, limit: f32) -> u64 {
        let lanes = Vector::<S, f32>::LANES;
        let own = Vector::splat(simd, self.all_pairs.components[query.point]);
        let mut bits = 0;
        for vector in 0..TILE / lanes {
            let lane = vector * lanes;
            let is_foreign = !own.equals(Vector::load(simd, &self.components[lane..]));
            bits |= u64::from((self.passes(simd, query, limit, lane) & is_foreign).bits()) << lane;
        }
        bits
    }

    /// Measures the pairs that the screen cannot rule out, and offers them to the lists.
    #[inline(always)]
    fn offer_pairs<S: Simd>(
        &mut self,
        simd: S,
        queries: &[u32],
        lists: &mut [Neighbors<K>],
        limits: &mut [f32],
        sums: &[[f32; TILE]],
    ) {
        let all_pairs = self.all_pairs;
        // Most queries have no such pair. The others are listed first, without a branch.
        let mut passing = [0; QUERIES];
        let mut count = 0;
        for (index, ((&point, sums), &limit)) in queries.iter().zip(sums).zip(&*limits).enumerate()
        {
            // Screening comes first, so that its loads do not wait for the store's address.
            let passes = self.any_passes(simd, Query { point: point as usize, sums }, limit);
            passing[count] = index as u8;
            count += usize::from(passes);
        }
        for index in passing[..count].iter().map(|&index| usize::from(index)) {
            let query = Query { point: queries[index] as usize, sums: &sums[index] };
            let list = &mut lists[index];
            let mut left = self.foreign_passing(simd, query, limits[index]);
            while left != 0 {
                let lane = left.trailing_zeros() as usize;
                left &= left - 1;
                let other = self.first + lane;
                let divisor = all_pairs.divisors[query.point] + all_pairs.divisors[other];
                let cost = self.points.sum(simd, query.point, other) / divisor;
                if cost < list.limit() {
                    list.offer(other, cost);
                    limits[index] = all_pairs.limit(list);
                    if left.count_ones() > MOST_PAIRS_UNSCREENED {
                        left &= self.foreign_passing(simd, query, limits[index]);
                    }
                }
                if let Some(other_list) = self.lists.get_mut(lane)
                    && cost < other_list.limit()
                {
                    other_list.offer(query.point, cost);
                    self.limits[lane] = all_pairs.limit(other_list);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_compute::simd::SCALAR;
    use statlearn_core::Metric;

    use super::*;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn few_queries_and_all_of_them_find_the_exact_neighbors() {
        let n = 2 * BLOCK + 5;
        for metric in [Metric::Euclidean, Metric::Manhattan] {
            let points = MetricPoints::new((&uniform(1, n, 5)).into(), metric).unwrap();
            for step in [1, 50] {
                let queries: Vec<u32> = (0..n as u32).step_by(step).collect();
                let mut lists = vec![Neighbors::<3>::UNBOUNDED; queries.len()];
                let all_pairs = AllPairs::new(&points).unwrap();
                all_pairs.search(&points, &queries, &mut lists, Monitor::default()).unwrap();
                for (query, list) in (0..n).step_by(step).zip(lists) {
                    let mut sums: Vec<f64> =
                        (0..n).map(|it| points.sum(SCALAR, query, it)).collect();
                    sums.sort_by(f64::total_cmp);
                    assert_close(&list.costs, &sums[1..4], 1e-14);
                }
            }
        }
    }
}
