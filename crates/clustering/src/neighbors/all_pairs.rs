//! Nearest neighbours by comparing all pairs: on a [`Screen`] first, and exactly where it matters.

use std::ops::Range;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::greater;
use statlearn_compute::simd::{Aligned, Mask, Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::collector::Collector;
use super::list::Neighbors;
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
/// Tasks grow as if at least this share of their lists stayed open.
const LEAST_SHARE_OPEN: f64 = 0.125;
/// Queries whose lists have closed are dropped after every so many panels.
const PANELS_PER_DROP: usize = 8;
/// With more pairs left in a panel, screening again under a lowered limit is cheaper than measuring them.
const MOST_PAIRS_UNSCREENED: u32 = 2;

/// Finds each point's nearest neighbours outside its own component. The cost of a pair is the sum of
/// [`MetricPoints`], over the sum of the two points' divisors, and at least either's floor. At first
/// each divisor is ½, each floor 0, and each point a component.
pub(crate) struct AllPairs {
    screen: Screen,
    divisors: Vec<f64>,
    /// The same, for the screen.
    rounded_divisors: Vec<f32>,
    floors: Vec<f64>,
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
            floors: vec![0.0; points.n_points()],
            components: (0..padded as u32).map(component_code).collect(),
        })
    }

    pub fn set_components(&mut self, components: &[u32]) {
        for (code, &component) in self.components.iter_mut().zip(components) {
            *code = component_code(component);
        }
    }

    pub fn set_floors(&mut self, floors: &[f64]) {
        self.floors.copy_from_slice(floors);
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

    /// Fills the lists of the ascending `queries`, which hold their bounds.
    pub fn search<C: Collector>(
        &self,
        points: &MetricPoints,
        queries: &[u32],
        lists: &mut [C],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        let n = points.n_points();
        let search = PairSearch { all_pairs: self, points, monitor };
        // Of many queries, the first few show how soon lists close.
        let are_many = n > BLOCK && queries.len() as f64 > MOST_QUERIES_ALONE * n as f64;
        let n_trials = if are_many { QUERIES } else { 0 };
        let (trials, queries) = queries.split_at(n_trials);
        let (trial_lists, lists) = lists.split_at_mut(n_trials);
        let n_compared = search.compare(trials, trial_lists, 0..n, &mut []);
        let share_compared = (n_compared + 1) as f64 / (n_trials * n.div_ceil(TILE) + 1) as f64;
        if share_compared * queries.len() as f64 > MOST_QUERIES_ALONE * n as f64 {
            let mut all: Vec<Option<&mut C>> = (0..n).map(|_| None).collect();
            queries.iter().zip(lists).for_each(|(&query, list)| all[query as usize] = Some(list));
            return search.within(Run { start: 0, lists: &mut all });
        }
        let work = n * (self.screen.n_words + WORDS_OVERHEAD) / WORDS_PER_VECTOR;
        // Where most lists close early, a task needs more queries to keep its batches full.
        let length = parallel::block_length(work)
            .max((QUERIES as f64 / share_compared.max(LEAST_SHARE_OPEN)) as usize)
            .next_multiple_of(QUERIES);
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

    /// The limit of a point's list in the screen's units. Nothing is below that of a list which is
    /// closed, at the point's floor.
    #[inline(always)]
    fn limit(&self, point: usize, list: &impl Collector) -> f32 {
        if list.limit() > self.floors[point] {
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

/// The list of a point that may be no query.
impl<C: Collector> Collector for Option<&mut C> {
    #[inline(always)]
    fn limit(&self) -> f64 {
        self.as_ref().map_or(0.0, |list| list.limit())
    }

    #[inline(always)]
    fn take(&mut self, point: usize, cost: f64) {
        if let Some(list) = self {
            list.take(point, cost);
        }
    }
}

/// The lists of consecutive points, from the start of a panel.
struct Run<'a, C: Collector> {
    start: usize,
    lists: &'a mut [C],
}

impl<C: Collector> Run<'_, C> {
    fn points(&self) -> Range<usize> {
        self.start..self.start + self.lists.len()
    }

    fn as_queries(&self) -> Vec<u32> {
        self.points().map(|point| point as u32).collect()
    }

    fn reborrow(&mut self) -> Run<'_, C> {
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
    fn within<C: Collector>(&self, run: Run<'_, C>) -> Result<()> {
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
    fn between<C: Collector>(&self, a: Run<'_, C>, b: Run<'_, C>) -> Result<()> {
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
    /// Returns the number of times that a query was compared with a panel.
    fn compare<C: Collector>(
        &self,
        queries: &[u32],
        lists: &mut [C],
        others: Range<usize>,
        other_lists: &mut [C],
    ) -> usize {
        let all_pairs = self.all_pairs;
        let mut sums = Aligned::zeros(TILE * QUERIES.min(queries.len()));
        let sums = sums.as_chunks_mut().0;
        let mut queries = queries.to_vec();
        let mut lists: Vec<&mut C> = lists.iter_mut().collect();
        let limit = |(&query, list): (&u32, &&mut C)| all_pairs.limit(query as usize, &**list);
        let mut limits: Vec<f32> = queries.iter().zip(&lists).map(limit).collect();
        let mut n_compared = 0;
        for (step, offset) in bit_reversed(others.len().div_ceil(TILE)).enumerate() {
            if other_lists.is_empty() && step % PANELS_PER_DROP == 0 {
                for index in (0..limits.len()).rev() {
                    if limits[index] == f32::NEG_INFINITY {
                        queries.swap_remove(index);
                        lists.swap_remove(index);
                        limits.swap_remove(index);
                    }
                }
                if queries.is_empty() {
                    break;
                }
            }
            n_compared += queries.len();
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
        n_compared
    }
}

/// The numbers below `count`, spread out. In order, each candidate of sorted data would beat the last.
fn bit_reversed(count: usize) -> impl Iterator<Item = usize> {
    let n_bits = count.next_power_of_two().trailing_zeros();
    let reverse = move |number: usize| number.reverse_bits().unbounded_shr(usize::BITS - n_bits);
    (0..1 << n_bits).map(reverse).filter(move |&number| number < count)
}

/// The points of one panel, which queries are compared with.
struct Panel<'a, C: Collector> {
    all_pairs: &'a AllPairs,
    points: &'a MetricPoints,
    first: usize,
    factors: &'a [f32; TILE],
    offsets: &'a [f32; TILE],
    divisors: &'a [f32; TILE],
    components: &'a [f32; TILE],
    /// Their own lists, if they have any, and the limits of those.
    lists: &'a mut [C],
    limits: [f32; TILE],
}

/// One query, with its line of the screen's sums.
#[derive(Clone, Copy)]
struct Query<'a> {
    point: usize,
    sums: &'a [f32; TILE],
}

impl<'a, C: Collector> Panel<'a, C> {
    #[inline(always)]
    fn new(search: &PairSearch<'a>, first: usize, lists: &'a mut [C]) -> Self {
        let PairSearch { all_pairs, points, .. } = *search;
        let of_panel = |values: &'a [f32]| &values.as_chunks::<TILE>().0[first / TILE];
        let mut limits = [f32::NEG_INFINITY; TILE];
        for ((limit, list), point) in limits.iter_mut().zip(&*lists).zip(first..) {
            *limit = all_pairs.limit(point, list);
        }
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
        lists: &mut [&mut C],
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
            let list = &mut *lists[index];
            let mut left = self.foreign_passing(simd, query, limits[index]);
            while left != 0 {
                let lane = left.trailing_zeros() as usize;
                left &= left - 1;
                let other = self.first + lane;
                let floor = greater(all_pairs.floors[query.point], all_pairs.floors[other]);
                if floor >= greater(list.limit(), self.lists.get(lane).map_or(0.0, C::limit)) {
                    continue;
                }
                let divisor = all_pairs.divisors[query.point] + all_pairs.divisors[other];
                let cost = greater(self.points.sum(simd, query.point, other) / divisor, floor);
                if cost < list.limit() {
                    list.take(other, cost);
                    limits[index] = all_pairs.limit(query.point, list);
                    if left.count_ones() > MOST_PAIRS_UNSCREENED {
                        left &= self.foreign_passing(simd, query, limits[index]);
                    }
                }
                if let Some(other_list) = self.lists.get_mut(lane)
                    && cost < other_list.limit()
                {
                    other_list.take(query.point, cost);
                    self.limits[lane] = all_pairs.limit(other, other_list);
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
