//! Nearest neighbours by comparing all pairs: in low precision first, and exactly where it matters.

use std::ops::Range;

use statlearn_compute::distance::{
    AbsoluteDifference, LevelDot, MetricPoints, Panels, scan_panel, unbox_sums,
};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{Frame, dispatch, parallel};
use statlearn_core::{Features, Monitor, Result};

use super::neighbors::Neighbors;
use crate::kmeans::sketch::Sketch;

const WIDTH: usize = Sketch::WIDTH;
/// The rows that meet a panel at a time.
const ROWS: usize = 66;
/// The side of the blocks that one task compares.
const BLOCK: usize = 6 * WIDTH;
/// The share by which limits are raised, to absorb part of the screen's error.
const MARGIN: f32 = 1e-3;

enum Screen {
    Squares(Sketch),
    Absolutes(Panels<f32>),
    /// The points are too wide to sketch, so every pair is measured exactly.
    Open,
}

/// Finds each point's nearest neighbours outside its own group. The cost of a pair is the sum of
/// [`MetricPoints`], divided by the two points' spans; at first each span is ½, and each point a group.
pub(super) struct Sweep {
    screen: Screen,
    frame: Frame,
    /// The screened points one after another.
    words: Vec<f32>,
    n_words: usize,
    /// The screen's sum times `steps[a]·factors[b]`, plus both `offsets`, is a lower bound on the
    /// true sum times `unit`.
    steps: Vec<f32>,
    factors: Vec<f32>,
    offsets: Vec<f32>,
    unit: f64,
    spans: Vec<f64>,
    short_spans: Vec<f32>,
    groups: Vec<f32>,
    spare: Sketch,
}

impl Sweep {
    pub fn new(points: &MetricPoints) -> Result<Self> {
        let (x, (n, p)) = (Features::from(points.as_mat()), points.as_mat().shape());
        let (mut frame, mut widest) = (Sketch::frame_for(x), 1e-200);
        for point in 0..n {
            for (value, shift) in points.row(point).iter().zip(&frame.shift) {
                widest =
                    if (value - shift).abs() > widest { (value - shift).abs() } else { widest };
            }
        }
        let scale = (1e10 / widest).min(1e150);
        frame.scale.fill(scale);
        let mut sketch = Sketch::default();
        let (screen, n_words, unit) = if points.is_manhattan() {
            (Screen::Absolutes(Panels::new(x, &frame)?), p, scale)
        } else if sketch.load(x, 0..n, &frame)? {
            (Screen::Squares(sketch), p.div_ceil(2), scale * scale)
        } else {
            (Screen::Open, 0, 1.0)
        };
        let padded = n.next_multiple_of(WIDTH);
        let mut sweep = Self {
            screen,
            frame,
            words: vec![0.0; n * n_words],
            n_words,
            steps: vec![1.0; padded],
            factors: vec![1.0; padded],
            offsets: vec![f32::INFINITY; padded],
            unit: unit * f64::from(1.0 + 2.0 * MARGIN + p as f32 * f32::EPSILON),
            spans: vec![0.5; n],
            short_spans: vec![0.5; padded],
            groups: (0..padded as u32).map(group_code).collect(),
            spare: Sketch::default(),
        };
        (0..n).for_each(|point| sweep.describe(points, point));
        Ok(sweep)
    }

    fn describe(&mut self, points: &MetricPoints, point: usize) {
        let words = &mut self.words[point * self.n_words..][..self.n_words];
        self.offsets[point] = match &self.screen {
            Screen::Squares(sketch) => {
                sketch.copy_point(point, words);
                (self.steps[point], self.factors[point]) =
                    (sketch.steps[point], -2.0 * sketch.steps[point]);
                // (d + δa + δb)² ≤ (1 + m)·d² + 2(1 + 1/m)(δa² + δb²), for the margin m.
                let lost = 2.1 * sketch.blur().powi(2) / MARGIN + 2.0 * sketch.rounding();
                (1.0 - lost) * sketch.squared_norms[point]
            }
            Screen::Absolutes(_) => {
                self.frame.pack_rows(points.as_mat().into(), point..point + 1, words, self.n_words);
                -f32::EPSILON * words.iter().map(|word| word.abs()).sum::<f32>()
            }
            Screen::Open => 0.0,
        } - 1e-30;
    }

    pub fn set_span(&mut self, point: usize, span: f64) {
        (self.spans[point], self.short_spans[point]) = (span, span as f32);
    }

    pub fn set_groups(&mut self, groups: &[u32]) {
        self.groups.iter_mut().zip(groups).for_each(|(code, &group)| *code = group_code(group));
    }

    /// Makes a point nobody's neighbour.
    pub fn remove(&mut self, point: usize) {
        self.offsets[point] = f32::INFINITY;
    }

    /// Takes note that a Euclidean point has moved, within the hull of all of them.
    pub fn refresh(&mut self, points: &MetricPoints, point: usize) -> Result<()> {
        if let Screen::Squares(sketch) = &mut self.screen {
            self.spare.load(points.as_mat().into(), point..point + 1, &self.frame)?;
            sketch.replace(point, &self.spare);
        }
        self.describe(points, point);
        Ok(())
    }

    /// Fills the lists of the `queries`, which hold their bounds.
    pub fn search<const K: usize>(
        &self,
        points: &MetricPoints,
        queries: &[u32],
        lists: &mut [Neighbors<K>],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        let (n, search) = (points.n_points(), Search { sweep: self, points, monitor });
        if 3 * queries.len() > 2 * n {
            // Meeting each pair once, for both its points, is cheaper.
            let mut all = vec![Neighbors::below(0.0); n];
            queries.iter().zip(&*lists).for_each(|(&query, list)| all[query as usize] = *list);
            search.within(0, &mut all)?;
            queries.iter().zip(lists).for_each(|(&query, list)| *list = all[query as usize]);
            return Ok(());
        }
        let run = parallel::block_length(n * (self.n_words + 8) / 16).next_multiple_of(ROWS);
        let runs = queries.chunks(run).zip(lists.chunks_mut(run)).enumerate();
        let searched = parallel::map(runs, |(index, (queries, lists))| {
            monitor.step("neighbour search", index * run, None)?;
            search.across(queries, lists, 0..n, None);
            Ok(())
        });
        searched.into_iter().collect()
    }

    /// The nearest neighbour of one point.
    pub fn nearest(&self, points: &MetricPoints, point: usize) -> Neighbors<1> {
        let (mut list, search) =
            ([Neighbors::UNBOUNDED], Search { sweep: self, points, monitor: Monitor::default() });
        search.across(&[point as u32], &mut list, 0..points.n_points(), None);
        list[0]
    }

    /// What the screen's bounds must be below, per unit of span, to enter a list.
    #[inline(always)]
    fn limit<const K: usize>(&self, list: &Neighbors<K>) -> f32 {
        if list.limit() > 0.0 { (list.limit() * self.unit) as f32 } else { f32::NEG_INFINITY }
    }

    /// Writes the screen's sums of some rows with a panel.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, rows: &[u32], panel: usize, sums: &mut [[f32; WIDTH]]) {
        macro_rules! scan {
            ($pairing:expr, $panels:expr, |$r:ident, $sum:ident| $value:expr) => {
                scan_panel(
                    simd,
                    $pairing,
                    $panels.panel(panel),
                    rows.len(),
                    #[inline(always)]
                    |r| &self.words[rows[r] as usize * self.n_words..],
                    #[inline(always)]
                    |$r, lane, $sum| $value.store(&mut sums[$r][lane..]),
                )
            };
        }
        match &self.screen {
            Screen::Squares(sketch) => scan!(LevelDot, sketch, |r, sum| unbox_sums(sum)),
            Screen::Absolutes(panels) => scan!(AbsoluteDifference, panels, |r, sum| sum),
            Screen::Open => sums.fill([0.0; WIDTH]),
        }
    }
}

/// A different normal float for each group.
fn group_code(group: u32) -> f32 {
    f32::from_bits(group + (1 << 23))
}

struct Search<'a> {
    sweep: &'a Sweep,
    points: &'a MetricPoints,
    monitor: Monitor<'a>,
}

/// The lists of consecutive points, with the first of those points.
type Run<'a, const K: usize> = (usize, &'a mut [Neighbors<K>]);

fn halves<const K: usize>((start, lists): Run<'_, K>) -> [Run<'_, K>; 2] {
    let (first, second) = lists.split_at_mut(lists.len().div_ceil(WIDTH) / 2 * WIDTH);
    let middle = start + first.len();
    [(start, first), (middle, second)]
}

fn both(
    first: impl FnOnce() -> Result<()> + Send,
    second: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    let (first, second) = parallel::join(first, second);
    first.and(second)
}

impl Search<'_> {
    /// Meets all pairs of a run. Tasks that run at once share no list, and each list meets its
    /// candidates in a fixed order.
    fn within<const K: usize>(&self, start: usize, lists: &mut [Neighbors<K>]) -> Result<()> {
        let end = start + lists.len();
        if lists.len() <= BLOCK {
            self.across(&Vec::from_iter(start as u32..end as u32), lists, start..end, None);
            return Ok(());
        }
        let [a, b] = halves((start, lists));
        both(|| self.within(a.0, a.1), || self.within(b.0, b.1))?;
        self.between(a, b)
    }

    fn between<const K: usize>(&self, a: Run<'_, K>, b: Run<'_, K>) -> Result<()> {
        if a.1.len().max(b.1.len()) <= BLOCK {
            let rows = Vec::from_iter(a.0 as u32..(a.0 + a.1.len()) as u32);
            self.across(&rows, a.1, b.0..b.0 + b.1.len(), Some(b.1));
            return Ok(());
        }
        self.monitor.step("neighbour search", b.0, None)?;
        let ([a1, a2], [b1, b2]) = (halves(a), halves(b));
        both(
            || self.between((a1.0, a1.1), (b1.0, b1.1)),
            || self.between((a2.0, a2.1), (b2.0, b2.1)),
        )?;
        both(|| self.between(a1, b2), || self.between(a2, b1))
    }

    /// Offers the `columns` to the lists of the `rows`, and the reverse if they have lists too.
    fn across<const K: usize>(
        &self,
        rows: &[u32],
        lists: &mut [Neighbors<K>],
        columns: Range<usize>,
        mut column_lists: Option<&mut [Neighbors<K>]>,
    ) {
        let (first_panel, n_panels) = (columns.start / WIDTH, columns.len().div_ceil(WIDTH));
        let mut sums = Aligned::zeros(WIDTH * ROWS.min(rows.len()));
        let sums = sums.as_chunks_mut().0;
        let mut row_limits: Vec<f32> = lists.iter().map(|list| self.sweep.limit(list)).collect();
        // In sorted data each candidate would beat the last. Bit-reversed order prevents that.
        let bits = n_panels.next_power_of_two().trailing_zeros();
        let order =
            (0..1_usize << bits).map(|i| i.reverse_bits().unbounded_shr(usize::BITS - bits));
        for offset in order.filter(|&offset| offset < n_panels) {
            let panel = first_panel + offset;
            let others = column_lists
                .as_deref_mut()
                .map_or(&mut [][..], |lists| &mut lists[offset * WIDTH..]);
            let mut limits = [f32::NEG_INFINITY; WIDTH];
            limits
                .iter_mut()
                .zip(&*others)
                .for_each(|(limit, list)| *limit = self.sweep.limit(list));
            for ((rows, lists), row_limits) in
                rows.chunks(ROWS).zip(lists.chunks_mut(ROWS)).zip(row_limits.chunks_mut(ROWS))
            {
                dispatch!(|simd| {
                    self.sweep.scan(simd, rows, panel, sums);
                    self.admit(simd, (rows, lists, row_limits), panel, (others, &mut limits), sums);
                });
            }
        }
    }

    /// Measures the pairs that the screen cannot rule out, and offers them to the lists.
    #[inline(always)]
    fn admit<S: Simd, const K: usize>(
        &self,
        simd: S,
        (rows, lists, row_limits): (&[u32], &mut [Neighbors<K>], &mut [f32]),
        panel: usize,
        (others, limits): (&mut [Neighbors<K>], &mut [f32; WIDTH]),
        sums: &[[f32; WIDTH]],
    ) {
        let (sweep, first, lanes) = (self.sweep, panel * WIDTH, Vector::<S, f32>::LANES);
        let (factors, offsets) =
            (&sweep.factors[first..][..WIDTH], &sweep.offsets[first..][..WIDTH]);
        let (spans, groups) =
            (&sweep.short_spans[first..][..WIDTH], &sweep.groups[first..][..WIDTH]);
        // For each vector of columns, where the screen cannot rule out a pair with a row.
        let screen = {
            #[inline(always)]
            |r: usize, lane: usize, limit: f32, limits: &[f32; WIDTH]| {
                let row = rows[r] as usize;
                let offsets =
                    Vector::splat(simd, sweep.offsets[row]) + Vector::load(simd, &offsets[lane..]);
                let sums =
                    Vector::load(simd, &sums[r][lane..]) * Vector::splat(simd, sweep.steps[row]);
                let limit = Vector::splat(simd, limit).max(Vector::load(simd, &limits[lane..]));
                let spans = Vector::splat(simd, sweep.short_spans[row])
                    + Vector::load(simd, &spans[lane..]);
                sums.mul_add(Vector::load(simd, &factors[lane..]), offsets).lt(limit * spans)
            }
        };
        let near = {
            #[inline(always)]
            |r: usize, limit: f32, limits: &[f32; WIDTH]| {
                let (group, mut bits) = (Vector::splat(simd, sweep.groups[rows[r] as usize]), 0);
                for v in 0..WIDTH / lanes {
                    let foreign = !group.equals(Vector::load(simd, &groups[v * lanes..]));
                    bits |= u64::from((screen(r, v * lanes, limit, limits) & foreign).bits())
                        << (v * lanes);
                }
                bits
            }
        };
        let (mut passed, mut n_passed) = ([0; ROWS], 0);
        for (r, &limit) in row_limits.iter().enumerate() {
            let mut any = screen(r, 0, limit, limits);
            for v in 1..WIDTH / lanes {
                any = any | screen(r, v * lanes, limit, limits);
            }
            passed[n_passed] = r as u8;
            n_passed += usize::from(any.any());
        }
        for r in passed[..n_passed].iter().map(|&r| usize::from(r)) {
            let (row, list) = (rows[r] as usize, &mut lists[r]);
            // Limits fall with each offer, so the screen is asked again.
            let mut bits = near(r, row_limits[r], limits);
            while bits != 0 {
                let lane = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let column = first + lane;
                let cost =
                    self.points.sum(simd, row, column) / (sweep.spans[row] + sweep.spans[column]);
                if cost < list.limit() {
                    list.offer(column, cost);
                    row_limits[r] = sweep.limit(list);
                    if bits.count_ones() > 2 {
                        bits &= near(r, row_limits[r], limits);
                    }
                }
                if let Some(other) = others.get_mut(lane)
                    && cost < other.limit()
                {
                    other.offer(row, cost);
                    limits[lane] = sweep.limit(other);
                }
            }
        }
    }
}
