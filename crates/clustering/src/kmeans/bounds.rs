//! Nearest centres by lower bounds for groups of them (Yinyang k-means; Ding and others, 2015).
//!
//! A row is compared with a group only if the group's bound, less how far its centres have moved
//! since, is within the distance to the row's own centre.

use statlearn_compute::distance::{LevelDot, Pairing, SquaredDifference, pair, unbox_sums};
use statlearn_compute::simd::{Aligned, Simd, Vector, prefetch, set_bits};
use statlearn_compute::slices::dot;
use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Monitor, Result};

use super::centers::Centers;
use super::filter::{Filter, Rows, TILE};
use super::nearest::{Block, Move, NONE, all_moves};
use super::points::Points;
use crate::kmeans::sketch::Sketch;

/// The centres that a row meets at once: the lanes of the widest vector.
const STRIP: usize = 16;
/// The rows that share each pass over a group.
const BLOCK: usize = 4 * TILE;
/// The rows of a register tile.
const ROWS: usize = 8;

/// Whether bounds save more than they cost.
pub(super) fn pay_off(k: usize, n_features: usize) -> bool {
    k >= 3 * STRIP && k.saturating_mul(n_features + 8) >= 6000
}

pub(super) struct Bounds {
    /// For each block, a line for each group: how near to each row any centre but its own can be.
    lower: Vec<f32>,
    group_size: usize,
    /// The centres, group by group.
    order: Vec<usize>,
    /// The centres that the bounds hold for.
    seen: Option<Centers>,
}

/// The centres of one strip, with one in each lane.
struct Strip {
    words: Aligned<f32>,
    factors: [f32; STRIP],
    squared_norms: [f32; STRIP],
    clusters: [f32; STRIP],
}

/// What all blocks of a pass share.
struct Pass<'a> {
    sketch: &'a Sketch,
    filter: &'a Filter,
    groups: Vec<&'a [Strip]>,
    group_of: Vec<usize>,
    drifts: Vec<f32>,
}

impl Bounds {
    pub fn new(points: &Points<'_>, k: usize) -> Result<Self> {
        // The bounds take about a byte for each entry of X, at most.
        let group_size = k.div_ceil((points.n_features() / 4).max(4)).next_multiple_of(STRIP);
        let lower = try_huge_zeros(
            "the bounds",
            points.n_rows().next_multiple_of(BLOCK),
            k.div_ceil(group_size),
        )?;
        Ok(Self { lower, group_size, order: (0..k).collect(), seen: None })
    }

    /// Call this when labels change behind its back.
    pub fn forget(&mut self) {
        self.seen = None;
    }

    /// As [`assign`](super::nearest::assign), for a sketch whose panels are transposed.
    pub fn assign(
        &mut self,
        (points, rows): (&Points<'_>, &Rows),
        (centers, filter): (&Centers, &Filter),
        labels: &mut [u32],
        monitor: Monitor<'_>,
    ) -> Result<Vec<Move>> {
        if self.seen.is_none() {
            group(centers, &mut self.order, self.group_size);
        }
        let seen = self.seen.replace(centers.clone());
        let moved = |&cluster: &usize| {
            let squared = |old: &Centers| {
                dispatch!(|simd| pair(
                    simd,
                    SquaredDifference,
                    old.get(cluster),
                    centers.get(cluster)
                ))
            };
            seen.as_ref().map_or(f32::INFINITY, |old| {
                (1.0001 * squared(old).sqrt() * rows.frame.scale[0]) as f32
            })
        };
        let drifts = self
            .order
            .chunks(self.group_size)
            .map(|group| group.iter().map(moved).fold(0.0, f32::max))
            .collect();
        let strips: Vec<_> =
            self.order.chunks(STRIP).map(|clusters| Strip::new(filter, clusters)).collect();
        let mut group_of = vec![0; centers.k()];
        self.order
            .iter()
            .enumerate()
            .for_each(|(place, &cluster)| group_of[cluster] = place / self.group_size);
        let groups = strips.chunks(self.group_size / STRIP).collect();
        let pass = Pass { sketch: &rows.sketch, filter, groups, group_of, drifts };
        let run = BLOCK * parallel::block_length(BLOCK * points.row_work(centers.k()) / 32);
        let runs =
            labels.chunks_mut(run).zip(self.lower.chunks_mut(run * pass.groups.len())).enumerate();
        let moves = parallel::map(runs, |(index, (labels, lower))| {
            if index % 256 == 255 {
                monitor.step("row", index * run, Some(points.n_rows()))?;
            }
            let (mut block, lower) = (Block::new(index * run, labels), lower.as_chunks_mut().0);
            for (offset, lower) in (0..).step_by(BLOCK).zip(lower.chunks_mut(pass.groups.len())) {
                let mut contest = Contest::new(&pass, block.start + offset);
                let count = BLOCK.min(block.labels.len() - offset);
                dispatch!(|simd| contest.run(simd, &block.labels[offset..][..count], lower));
                dispatch!(|simd| contest.decide(simd, offset, &mut block));
                block.settle(points, centers);
                dispatch!(|simd| contest.bound_losers(simd, &block.labels[offset..], lower));
            }
            Ok(block.into_moves())
        });
        all_moves(points, moves.into_iter().collect::<Result<_>>()?)
    }
}

/// Sorts the centres into compact groups, by halving them along the line between two far ones.
fn group(centers: &Centers, order: &mut [usize], size: usize) {
    if order.len() <= size {
        return;
    }
    let distance = |a: usize, b: usize| {
        dispatch!(|simd| pair(simd, SquaredDifference, centers.get(a), centers.get(b)))
    };
    let farthest = |from: usize| {
        order
            .iter()
            .map(|&to| (distance(from, to), to))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |far| far.1)
    };
    let first = farthest(order[0]);
    let mut line: Vec<f64> =
        centers.get(first).iter().zip(centers.get(farthest(first))).map(|(a, b)| a - b).collect();
    let middle = order.len().div_ceil(size) / 2 * size;
    // A few steps of 2-means turn the line towards the widest split.
    for _ in 0..4 {
        let mut keyed: Vec<_> =
            order.iter().map(|&cluster| (dot(&line, centers.get(cluster)), cluster)).collect();
        keyed.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        line.fill(0.0);
        for (place, (_, cluster)) in keyed.into_iter().enumerate() {
            let share = if place < middle {
                -1.0 / middle as f64
            } else {
                1.0 / (order.len() - middle) as f64
            };
            statlearn_compute::slices::add_scaled(&mut line, share, centers.get(cluster));
            order[place] = cluster;
        }
    }
    let (left, right) = order.split_at_mut(middle);
    group(centers, left, size);
    group(centers, right, size);
}

impl Strip {
    fn new(filter: &Filter, clusters: &[usize]) -> Self {
        let words = Aligned::zeros(filter.sketch.n_words() * STRIP);
        let mut strip = Self {
            words,
            factors: [0.0; STRIP],
            squared_norms: [f32::INFINITY; STRIP],
            clusters: [-1.0; STRIP],
        };
        for (lane, &cluster) in clusters.iter().enumerate() {
            strip
                .words
                .chunks_exact_mut(STRIP)
                .zip(filter.words(cluster))
                .for_each(|(line, &word)| line[lane] = word);
            strip.factors[lane] = -2.0 * filter.sketch.steps[cluster];
            (strip.squared_norms[lane], strip.clusters[lane]) =
                (filter.sketch.squared_norms[cluster], cluster as f32);
        }
        strip
    }
}

/// A centre that may be a row's nearest, with its score as [`Filter::score`] defines it.
#[derive(Clone, Copy)]
struct Contender {
    row: u32,
    cluster: u32,
    score: f32,
}

/// The search of one block of rows.
struct Contest<'a> {
    pass: &'a Pass<'a>,
    first: usize,
    words: &'a [f32],
    /// Each row's own centre, or centre 0 if it has none, and that centre's score.
    own: [f32; BLOCK],
    own_scores: [f32; BLOCK],
    steps: [f32; BLOCK],
    /// Scores that differ by less than this are too close to call.
    margins: [f32; BLOCK],
    /// No centre with a higher score is the nearest.
    ceilings: [f32; BLOCK],
    contenders: Vec<Contender>,
}

impl<'a> Contest<'a> {
    fn new(pass: &'a Pass<'a>, first: usize) -> Self {
        let line = [0.0; BLOCK];
        Self {
            pass,
            first,
            words: pass.sketch.words_of(first, BLOCK),
            own: line,
            own_scores: line,
            steps: line,
            margins: line,
            ceilings: line,
            contenders: Vec::new(),
        }
    }

    #[inline(always)]
    fn words(&self, row: usize) -> &'a [f32] {
        let count = self.pass.sketch.n_words();
        &self.words[row * count..][..count]
    }

    /// The least and the greatest distance that the scores of rows with these squared norms allow.
    #[inline(always)]
    fn distances<S: Simd>(
        &self,
        scores: Vector<S, f32>,
        norms: Vector<S, f32>,
    ) -> [Vector<S, f32>; 2] {
        let scores = scores.min(scores.constant(1e32));
        let (slack, zero) =
            (self.pass.filter.slack(self.pass.sketch, scores, norms), scores.constant(0.0));
        [(scores + norms - slack).max(zero).sqrt(), (scores + norms + slack).max(zero).sqrt()]
    }

    /// Finds the contenders, and renews the bounds of the groups that it visits, without them.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, labels: &[u32], lower: &mut [[f32; BLOCK]]) {
        let (Pass { sketch, filter, .. }, lanes) = (self.pass, Vector::<S, f32>::LANES);
        let (steps, norms) = (&sketch.steps[self.first..], &sketch.squared_norms[self.first..]);
        for (row, &label) in labels.iter().enumerate() {
            let (cluster, mut sums) =
                (if label == NONE { 0 } else { label as usize }, Vector::zero(simd));
            for (a, b) in self.words(row).chunks(lanes).zip(filter.words(cluster).chunks(lanes)) {
                sums = LevelDot::add(
                    Vector::load_partial(simd, a),
                    Vector::load_partial(simd, b),
                    sums,
                );
            }
            self.steps[row] = steps[row];
            let dot = unbox_sums(sums).sum() * steps[row] * filter.sketch.steps[cluster];
            (self.own[row], self.own_scores[row]) =
                (cluster as f32, filter.sketch.squared_norms[cluster] - 2.0 * dot);
            if label == NONE {
                self.contenders.push(Contender {
                    row: row as u32,
                    cluster: 0,
                    score: self.own_scores[row],
                });
            }
        }
        let mut upper = [0.0; BLOCK];
        for at in (0..labels.len()).step_by(lanes) {
            let (score, norm) =
                (Vector::load(simd, &self.own_scores[at..]), Vector::load(simd, &norms[at..]));
            let margin = filter.slack(sketch, score, norm) * score.constant(2.1);
            margin.store(&mut self.margins[at..]);
            (score + margin).store(&mut self.ceilings[at..]);
            self.distances(score, norm)[1].store(&mut upper[at..]);
        }
        // The next block comes in from memory a little at a time, while this one is scored.
        let pieces = lower.len() * BLOCK / ROWS / 4;
        let mut next_block =
            sketch.words_of(self.first + BLOCK, BLOCK).chunks(self.words.len().div_ceil(pieces));
        let (mut wanted, mut least) = ([0; BLOCK + ROWS], [0.0; BLOCK]);
        for ((strips, &drift), lower) in self.pass.groups.iter().zip(&self.pass.drifts).zip(lower) {
            let mut count = 0;
            for rows in parallel::blocks(0..labels.len(), 64) {
                let mut bits = 0;
                for at in rows.clone().step_by(lanes) {
                    let bound = Vector::load(simd, &lower[at..]);
                    let bound = bound * bound.constant(1.0 - 1e-6) - Vector::splat(simd, drift);
                    bound.store(&mut lower[at..]);
                    bits |= u64::from(bound.le(Vector::load(simd, &upper[at..])).bits())
                        << (at - rows.start);
                }
                for offset in set_bits(bits & u64::MAX >> (64 - rows.len())) {
                    wanted[count] = rows.start + offset;
                    count += 1;
                }
            }
            least.fill(f32::INFINITY);

            for strip in *strips {
                for rows in wanted[..count].chunks(ROWS) {
                    prefetch(next_block.next().unwrap_or_default());
                    self.meet(simd, strip, rows, &mut least);
                }
            }
            for at in (0..labels.len()).step_by(lanes).take(if count > 0 { BLOCK } else { 0 }) {
                let (old, fresh) =
                    (Vector::load(simd, &lower[at..]), Vector::load(simd, &least[at..]));
                let visited = old.le(Vector::load(simd, &upper[at..]));
                visited
                    .select(self.distances(fresh, Vector::load(simd, &norms[at..]))[0], old)
                    .store(&mut lower[at..]);
            }
        }
    }

    /// Scores a few rows against a strip. Centres that are no contenders lower the rows' `least` scores.
    #[inline(always)]
    fn meet<S: Simd>(&mut self, simd: S, strip: &Strip, rows: &[usize], least: &mut [f32; BLOCK]) {
        let (lines, infinity) =
            (strip.words.as_chunks::<STRIP>().0, Vector::splat(simd, f32::INFINITY));
        let (mut words, mut padded): ([&[f32]; ROWS], _) = ([&[]; ROWS], [0; ROWS]);
        for r in 0..ROWS {
            padded[r] = rows[r.min(rows.len() - 1)];
            words[r] = &self.words[padded[r] * lines.len()..][..lines.len()];
        }
        for lane in (0..STRIP).step_by(Vector::<S, f32>::LANES) {
            let mut sums = [Vector::zero(simd); ROWS];
            for index in 0..lines.len() {
                let centers = Vector::load(simd, &lines[index][lane..]);
                for r in 0..ROWS {
                    sums[r] = LevelDot::add(Vector::splat(simd, words[r][index]), centers, sums[r]);
                }
            }
            let (factors, norms) = (
                Vector::load(simd, &strip.factors[lane..]),
                Vector::load(simd, &strip.squared_norms[lane..]),
            );
            let clusters = Vector::load(simd, &strip.clusters[lane..]);
            let mut contested = 0;
            for r in 0..ROWS {
                let row = padded[r] % BLOCK;
                let scores = (unbox_sums(sums[r]) * Vector::splat(simd, self.steps[row]))
                    .mul_add(factors, norms);
                sums[r] =
                    clusters.equals(Vector::splat(simd, self.own[row])).select(infinity, scores);
                let lowest = sums[r].least();
                let contends = lowest <= self.ceilings[row];
                contested |= u64::from(contends) << r;
                least[row] = std::hint::select_unpredictable(
                    contends | (least[row] < lowest),
                    least[row],
                    lowest,
                );
            }
            let finished = sums;
            for r in set_bits(contested & ((1 << rows.len()) - 1)) {
                let (row, scores) = (rows[r], finished[r]);
                self.ceilings[row] = self.ceilings[row].min(scores.least() + self.margins[row]);
                let contends = scores.le(Vector::splat(simd, self.ceilings[row]));
                for at in set_bits(contends.bits().into()) {
                    let (cluster, score) = (strip.clusters[lane + at] as u32, scores.lanes()[at]);
                    self.contenders.push(Contender { row: row as u32, cluster, score });
                }
                least[row] = least[row].min(contends.select(infinity, scores).least());
            }
        }
    }

    /// Labels the rows that have a clear winner, and defers the others.
    #[inline(always)]
    fn decide<S: Simd>(&mut self, simd: S, offset: usize, block: &mut Block<'_>) {
        let mut challenged = [false; BLOCK];
        for index in 0..self.contenders.len() {
            let row = self.contenders[index].row as usize;
            if !std::mem::replace(&mut challenged[row], true) && block.labels[offset + row] != NONE
            {
                self.contenders.push(Contender {
                    row: row as u32,
                    cluster: self.own[row] as u32,
                    score: self.own_scores[row],
                });
            }
        }
        let mut close: Vec<Contender> = self
            .contenders
            .iter()
            .filter(|c| c.score <= self.ceilings[c.row as usize])
            .copied()
            .collect();
        close.sort_unstable_by_key(|contender| {
            u64::from(contender.row) << 32 | u64::from(contender.cluster)
        });
        for run in close.chunk_by(|a, b| a.row == b.row) {
            let (row, best) =
                (run[0].row as usize, run.iter().map(|c| c.score).fold(f32::INFINITY, f32::min));
            let norm = Vector::splat(simd, self.pass.sketch.squared_norms[self.first + row]);
            let ceiling = best
                + 2.1
                    * self
                        .pass
                        .filter
                        .slack(self.pass.sketch, Vector::splat(simd, best), norm)
                        .lanes()[0];
            let finalists = run.iter().filter(|c| c.score <= ceiling).map(|c| c.cluster as usize);
            block.choose(offset + row, finalists);
        }
    }

    /// Lowers the bounds to cover the contenders that lost.
    #[inline(always)]
    fn bound_losers<S: Simd>(&mut self, simd: S, labels: &[u32], lower: &mut [[f32; BLOCK]]) {
        self.contenders.retain(|contender| contender.cluster != labels[contender.row as usize]);
        for losers in self.contenders.chunks(Vector::<S, f32>::LANES) {
            let (mut scores, mut norms) = (Vector::zero(simd), Vector::zero(simd));
            for (lane, loser) in losers.iter().enumerate() {
                scores.lanes_mut()[lane] = loser.score;
                norms.lanes_mut()[lane] =
                    self.pass.sketch.squared_norms[self.first + loser.row as usize];
            }
            for (loser, &distance) in losers.iter().zip(self.distances(scores, norms)[0].lanes()) {
                let bound =
                    &mut lower[self.pass.group_of[loser.cluster as usize]][loser.row as usize];
                *bound = bound.min(distance);
            }
        }
    }
}
