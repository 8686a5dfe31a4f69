//! Each cluster's candidate for its next merge.

use crate::hierarchy::link::Pair;
use crate::neighbors::NOBODY;

/// In place of the time of a change, for a cluster that is no more.
const ABSORBED: u32 = u32::MAX;

/// A partner for each cluster. No pair costs less than both its members' candidates.
#[derive(Default)]
pub(super) struct Candidates {
    pub partners: Vec<u32>,
    pub costs: Vec<f64>,
    /// After a round, a lower bound on the cost of any pair that each cluster is in.
    least_possible: Vec<f64>,
    /// The merges since the last round, by which the next two tell the time.
    n_merges: u32,
    /// When each cluster last changed.
    changed_at: Vec<u32>,
    /// When each candidate was found.
    found_at: Vec<u32>,
}

impl Candidates {
    pub fn new(partners: Vec<u32>, costs: Vec<f64>, least_possible: Vec<f64>) -> Self {
        let changed_at = vec![0; costs.len()];
        let found_at = vec![0; costs.len()];
        Self { partners, costs, least_possible, n_merges: 0, changed_at, found_at }
    }

    #[inline(always)]
    pub fn set(&mut self, cluster: usize, partner: u32, cost: f64) {
        self.partners[cluster] = partner;
        self.costs[cluster] = cost;
        self.found_at[cluster] = self.n_merges;
    }

    /// Whether the partner has merged since it was found, so that the cost is only a lower bound.
    pub fn is_stale(&self, cluster: usize) -> bool {
        let changed_at = self.changed_at.get(self.partners[cluster] as usize);
        changed_at.is_none_or(|&changed_at| changed_at > self.found_at[cluster])
    }

    /// The clusters that have not been absorbed.
    pub fn survivors(&self) -> Vec<usize> {
        (0..self.costs.len()).filter(|&cluster| self.changed_at[cluster] != ABSORBED).collect()
    }

    pub fn note_merge(&mut self, pair: Pair) {
        self.n_merges += 1;
        self.changed_at[pair.earlier] = ABSORBED;
        self.changed_at[pair.later] = self.n_merges;
        self.set(pair.earlier, NOBODY, f64::INFINITY);
        self.set(pair.later, NOBODY, f64::INFINITY);
    }

    /// Disjoint pairs whose members are certainly each other's nearest.
    pub fn reciprocal_pairs(&self) -> Vec<Pair> {
        let mut is_taken = vec![false; self.costs.len()];
        let mut pairs = Vec::new();
        for (a, (&b, &cost)) in self.partners.iter().zip(&self.costs).enumerate() {
            if b == NOBODY {
                continue;
            }
            let b = b as usize;
            let is_reciprocal = cost <= self.least_possible[a].min(self.least_possible[b]);
            if is_reciprocal && !is_taken[a] && !is_taken[b] {
                is_taken[a] = true;
                is_taken[b] = true;
                pairs.push(Pair::new(a, b, cost));
            }
        }
        pairs
    }
}
