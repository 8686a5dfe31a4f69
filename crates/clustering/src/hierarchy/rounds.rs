//! Agglomeration in rounds.
//!
//! Where a merge never brings a cluster nearer to a third one, all pairs of mutual nearest
//! neighbours can merge at once. Otherwise, or when such pairs are few, the nearest pair merges, one
//! at a time, and stale neighbours are searched again only when they might be next (Müllner, 2011).

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector};
use statlearn_core::{Monitor, Result};

use super::neighbors::NOBODY;
use super::{Link, Linkage};

/// With fewer than one pair for this many clusters, a round is not worth its cost.
const THIN: usize = 48;

/// Two clusters that merge. The result takes the place of the later one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub earlier: usize,
    pub later: usize,
    pub cost: f64,
}

/// What a cluster must remember of its merges: any one leaf, and the height of the last.
#[derive(Debug, Clone, Copy)]
pub(super) struct Subtree {
    leaf: u32,
    height: f64,
}

impl Subtree {
    pub fn leaf(leaf: usize) -> Self {
        Self { leaf: leaf as u32, height: 0.0 }
    }

    pub fn absorb(&mut self, other: Self, cost: f64, linkage: Linkage) -> Link {
        // Rounding must not put a merge below its own parts, as sorting would then undo it.
        self.height =
            if linkage.is_monotone() { cost.max(self.height).max(other.height) } else { cost };
        Link { height: self.height, leaves: [other.leaf, self.leaf] }
    }
}

/// A candidate partner for each cluster. No pair costs less than both its members' candidates.
#[derive(Debug, Default)]
pub(super) struct Candidates {
    pub partners: Vec<u32>,
    pub costs: Vec<f64>,
    /// After a round, the least cost of any pair that each cluster is in.
    pub least: Vec<f64>,
    /// The merge that last changed each cluster since the last round, counted from 1.
    changed: Vec<u32>,
    /// The merge after which each candidate was found.
    found: Vec<u32>,
    clock: u32,
}

impl Candidates {
    pub fn new(partners: Vec<u32>, costs: Vec<f64>, least: Vec<f64>) -> Self {
        let (changed, found) = (vec![0; costs.len()], vec![0; costs.len()]);
        Self { partners, costs, least, changed, found, clock: 0 }
    }

    #[inline(always)]
    pub fn set(&mut self, cluster: usize, partner: u32, cost: f64) {
        (self.partners[cluster], self.costs[cluster], self.found[cluster]) =
            (partner, cost, self.clock);
    }

    /// Whether the partner has merged since it was found, so that the cost is only a lower bound.
    pub fn is_stale(&self, cluster: usize) -> bool {
        let changed = self.changed.get(self.partners[cluster] as usize);
        changed.is_none_or(|&changed| changed > self.found[cluster])
    }

    #[inline(always)]
    pub fn is_gone(&self, cluster: usize) -> bool {
        self.changed[cluster] == u32::MAX
    }

    fn note(&mut self, pair: Pair) {
        self.clock += 1;
        (self.changed[pair.earlier], self.changed[pair.later]) = (u32::MAX, self.clock);
        self.set(pair.earlier, NOBODY, f64::INFINITY);
        self.set(pair.later, NOBODY, f64::INFINITY);
    }

    pub fn mutual_pairs(&self) -> Vec<Pair> {
        let (mut taken, mut pairs) = (vec![false; self.costs.len()], Vec::new());
        for (a, (&b, &cost)) in self.partners.iter().zip(&self.costs).enumerate() {
            let b = b as usize;
            if b < taken.len() && !taken[a] && !taken[b] && cost <= self.least[a].min(self.least[b])
            {
                (taken[a], taken[b]) = (true, true);
                pairs.push(Pair { earlier: a.min(b), later: a.max(b), cost });
            }
        }
        pairs
    }
}

/// The clusters that are left, and the costs of merging them.
pub(super) trait Clusters {
    /// Merges the `pairs`, renumbers the clusters that `stay` from 0, and finds their candidates.
    /// The `old` ones are empty at first.
    fn round(
        &mut self,
        pairs: &[Pair],
        stay: &[usize],
        old: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates>;

    /// Merges one pair, and makes the candidates cover the new cluster.
    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()>;

    /// Replaces a stale candidate.
    fn search(&self, cluster: usize, candidates: &mut Candidates);
}

/// Merges the clusters down to one, and adds those merges to the earlier `links`. Heights are costs.
pub(super) fn agglomerate(
    clusters: &mut dyn Clusters,
    linkage: Linkage,
    (mut links, mut subtrees): (Vec<Link>, Vec<Subtree>),
    monitor: Monitor<'_>,
) -> Result<Vec<Link>> {
    let n_links = links.len() + subtrees.len() - 1;
    let mut stay = Vec::from_iter(0..subtrees.len());
    let (mut candidates, mut pairs) = (Candidates::default(), Vec::new());
    while stay.len() > 1 {
        candidates = clusters.round(&pairs, &stay, &candidates, monitor)?;
        let count = stay.len();
        let mut record = |pair: Pair, candidates: &mut Candidates| {
            let absorbed = subtrees[pair.earlier];
            links.push(subtrees[pair.later].absorb(absorbed, pair.cost, linkage));
            candidates.note(pair);
            if links.len() % 64 == 1 {
                monitor.step("merge", links.len(), Some(n_links))
            } else {
                Ok(())
            }
        };
        pairs = if linkage.is_monotone() { candidates.mutual_pairs() } else { Vec::new() };
        if pairs.len() * THIN >= count {
            pairs.iter().try_for_each(|&pair| record(pair, &mut candidates))?;
        } else {
            pairs.clear();
            for _ in 0..count.div_ceil(3) {
                let pair = cheapest_pair(clusters, &mut candidates);
                record(pair, &mut candidates)?;
                clusters.merge(pair, &mut candidates)?;
            }
        }
        stay = (0..count).filter(|&cluster| !candidates.is_gone(cluster)).collect();
        subtrees = stay.iter().map(|&cluster| subtrees[cluster]).collect();
    }
    if linkage.is_monotone() {
        links.sort_by(|a, b| a.height.total_cmp(&b.height));
    }
    Ok(links)
}

fn cheapest_pair(clusters: &dyn Clusters, candidates: &mut Candidates) -> Pair {
    loop {
        let (a, cost) = dispatch!(|simd| first_least(simd, &candidates.costs));
        if !candidates.is_stale(a) {
            let b = candidates.partners[a] as usize;
            return Pair { earlier: a.min(b), later: a.max(b), cost };
        }
        clusters.search(a, candidates);
    }
}

/// The first position of the least value, and that value; infinity if there is none.
#[inline(always)]
pub(super) fn first_least<S: Simd>(simd: S, values: &[f64]) -> (usize, f64) {
    let (vectors, infinity) =
        (values.chunks_exact(Vector::<S, f64>::LANES), Vector::splat(simd, f64::INFINITY));
    let (rest, lanes) = (vectors.remainder(), infinity.constant(Vector::<S, f64>::LANES as f64));
    let (mut least, mut found, mut places) =
        (infinity, Vector::zero(simd), Vector::lane_numbers(simd));
    for vector in vectors {
        let vector = Vector::load(simd, vector);
        (found, least) = (vector.lt(least).select(places, found), least.min(vector));
        places += lanes;
    }
    if !rest.is_empty() {
        let vector = Vector::load_partial(simd, rest);
        let is_less = vector.lt(least) & places.lt(lanes.constant(values.len() as f64));
        (found, least) = (is_less.select(places, found), is_less.select(vector, least));
    }
    let value = least.least();
    (least.equals(lanes.constant(value)).select(found, infinity).least() as u32 as usize, value)
}
