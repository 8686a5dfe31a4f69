//! The best joint choice of all profiles, by dynamic programming over the sites (Viterbi).
//!
//! A site's *state* has a bit for each profile. A *window* holds the states of the last few sites,
//! the latest in its high bits, which is all that the likelihood of a read ending there depends on.

use statlearn_compute::dispatch;
use statlearn_compute::slices::add_scaled_in;
use statlearn_core::{Monitor, Result, try_zeros};

use super::Read;

/// A site may cost up to two to this power.
const MOST_BITS: usize = 15;

/// The reads, counted by their last site and their bits.
pub(super) struct Lattice {
    k: usize,
    width: usize,
    /// For each site, the weight of each pattern: a read's bits, with a 1 above them.
    counts: Vec<f64>,
    /// Whether no read had to be cut into pieces, so that the search is exact.
    pub is_exact: bool,
}

impl Lattice {
    /// It is `None` if there are too many profiles for even a window of two sites.
    pub fn new<'a>(
        reads: impl Iterator<Item = (&'a Read, f64)> + Clone,
        n_sites: usize,
        k: usize,
    ) -> Result<Option<Self>> {
        let widest = reads.clone().map(|(read, _)| read.sites().len()).max().unwrap_or(0);
        let width = widest.max(2).min(MOST_BITS / k.saturating_add(1));
        if width < 2 {
            return Ok(None);
        }
        let mut counts: Vec<f64> = try_zeros("the counts of reads", n_sites, 2 << width)?;
        for (read, weight) in reads {
            for (first, length, bits) in read.pieces(width) {
                counts[((first + length - 1) << (width + 1)) + (1 << length | bits as usize)] +=
                    weight;
            }
        }
        Ok(Some(Self { k, width, counts, is_exact: widest <= width }))
    }

    /// The log-likelihood of a pattern in each window.
    fn scores(&self, pattern: usize, shares: &[f64], flip_rate: f64, hard: bool) -> Vec<f64> {
        let length = pattern.ilog2() as usize;
        let of_window = |window: usize| {
            let joint = shares.iter().enumerate().map(|(profile, share)| {
                let bit = |offset: usize| {
                    window >> (self.k * (self.width - length + offset) + profile) & 1
                };
                let flips =
                    (0..length).filter(|&offset| bit(offset) != pattern >> offset & 1).count();
                share
                    * flip_rate.powi(flips as i32)
                    * (1.0 - flip_rate).powi((length - flips) as i32)
            });
            if hard { joint.fold(0.0, f64::max) } else { joint.sum() }.ln()
        };
        (0..1 << (self.k * self.width)).map(of_window).collect()
    }

    /// The profiles that maximise the log-likelihood, less `switch_cost` for each change of a bit
    /// from one site to the next.
    pub fn best_profiles(
        &self,
        (shares, flip_rate): (&[f64], f64),
        hard: bool,
        switch_cost: f64,
        monitor: Monitor<'_>,
    ) -> Result<Vec<Vec<bool>>> {
        let (k, n_patterns) = (self.k, 2 << self.width);
        let (n_sites, history_bits) = (self.counts.len() / n_patterns, k * (self.width - 1));
        let tables: Vec<Vec<f64>> =
            (1..n_patterns).map(|pattern| self.scores(pattern, shares, flip_rate, hard)).collect();
        let switches = |window: usize| {
            (window >> history_bits ^ window >> (history_bits - k)) & ((1 << k) - 1)
        };
        let prior: Vec<f64> = (0..1 << (history_bits + k))
            .map(|w| -switch_cost * f64::from(switches(w).count_ones()))
            .collect();
        // For each site and each history that ends there, the best state of the site that it forgets.
        let mut forgotten: Vec<u8> =
            try_zeros("the search over profiles", n_sites, 1 << history_bits)?;
        let (mut best, mut windows) = (vec![0.0; 1 << history_bits], prior.clone());
        let sites =
            self.counts.chunks_exact(n_patterns).zip(forgotten.chunks_exact_mut(best.len()));
        for (site, (counts, forgotten)) in sites.enumerate() {
            if site % 4096 == 4095 {
                monitor.step("site", site, Some(n_sites))?;
            }
            dispatch!(|simd| {
                windows.copy_from_slice(&prior);
                for with_state in windows.chunks_exact_mut(best.len()) {
                    add_scaled_in(simd, with_state, 1.0, &best);
                }
                for (&count, table) in
                    counts[1..].iter().zip(&tables).filter(|(count, _)| **count > 0.0)
                {
                    add_scaled_in(simd, &mut windows, count, table);
                }
            });
            for ((best, forgotten), options) in
                best.iter_mut().zip(forgotten).zip(windows.chunks_exact(1 << k))
            {
                let state = first_greatest(options);
                (*best, *forgotten) = (options[state], state as u8);
            }
        }
        let (mut history, mut profiles) = (first_greatest(&best), vec![vec![false; n_sites]; k]);
        for site in (0..n_sites).rev() {
            for (index, profile) in profiles.iter_mut().enumerate() {
                profile[site] = history >> (history_bits - k + index) & 1 == 1;
            }
            history = (history << k | usize::from(forgotten[(site << history_bits) + history]))
                & (best.len() - 1);
        }
        Ok(profiles)
    }
}

#[inline(always)]
fn first_greatest(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// The one profile that maximises Σ evidence·bit, less `switch_cost` for each change of a bit.
pub(super) fn best_profile(evidence: &[f64], switch_cost: f64) -> Vec<bool> {
    // How much better the best path up to each site does by ending in 1 than in 0.
    let leads = evidence.iter().scan(0.0_f64, |lead, evidence| {
        *lead = lead.clamp(-switch_cost, switch_cost) + evidence;
        Some(*lead)
    });
    let (leads, mut bits) = (leads.collect::<Vec<_>>(), vec![false; evidence.len()]);
    let mut pull = 0.0;
    for (bit, lead) in bits.iter_mut().zip(leads).rev() {
        *bit = lead + pull > 0.0;
        pull = if *bit { switch_cost } else { -switch_cost };
    }
    bits
}
