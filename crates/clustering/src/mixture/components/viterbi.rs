//! The best joint choice of all profiles, by dynamic programming over the sites (Viterbi).
//!
//! A site's *state* has a bit for each profile. A *window* holds the states of the last few sites,
//! the latest in its high bits, which is all that the likelihood of a read ending there depends on. A
//! *history* is a window without its earliest or its latest site.

use statlearn_compute::slices::add_scaled_in;
use statlearn_compute::{arg_max, dispatch};
use statlearn_core::{Monitor, Result, try_zeros};

use super::read::Read;

/// A site may cost up to two to this power.
const MOST_BITS: usize = 15;
const SITES_PER_REPORT: usize = 4096;

/// All that the likelihood of a read depends on, besides the profiles.
#[derive(Clone, Copy)]
pub(super) struct ReadModel<'a> {
    pub shares: &'a [f64],
    pub flip_rate: f64,
    /// Whether a read counts under its likeliest profile alone.
    pub hard: bool,
}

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
            for piece in read.pieces(width) {
                let last_site = piece.first_site + piece.width - 1;
                let pattern = (1 << piece.width) | piece.bits as usize;
                counts[last_site * (2 << width) + pattern] += weight;
            }
        }
        Ok(Some(Self { k, width, counts, is_exact: widest <= width }))
    }

    /// The log-likelihood of a pattern in each window.
    fn log_likelihoods(&self, pattern: usize, model: ReadModel<'_>) -> Vec<f64> {
        let length = pattern.ilog2() as usize;
        let first_site = self.width - length;
        let joint = |window: usize, profile: usize| {
            let is_flipped = |&offset: &usize| {
                bit(window, self.k * (first_site + offset) + profile) != bit(pattern, offset)
            };
            let n_flips = (0..length).filter(is_flipped).count();
            model.shares[profile]
                * model.flip_rate.powi(n_flips as i32)
                * (1.0 - model.flip_rate).powi((length - n_flips) as i32)
        };
        let of_window = |window: usize| {
            let joints = (0..self.k).map(|profile| joint(window, profile));
            let likelihood = if model.hard { joints.fold(0.0, f64::max) } else { joints.sum() };
            likelihood.ln()
        };
        (0..1 << (self.k * self.width)).map(of_window).collect()
    }

    /// The number of profiles whose bits differ between the last two sites of a window.
    fn n_switches(&self, window: usize) -> u32 {
        let state = |site: usize| (window >> (self.k * site)) % (1 << self.k);
        (state(self.width - 1) ^ state(self.width - 2)).count_ones()
    }

    /// The profiles that maximise the log-likelihood, less `switch_cost` for each change of a bit
    /// from one site to the next.
    pub fn best_profiles(
        &self,
        model: ReadModel<'_>,
        switch_cost: f64,
        monitor: Monitor<'_>,
    ) -> Result<Vec<Vec<bool>>> {
        let n_patterns = 2 << self.width;
        let n_sites = self.counts.len() / n_patterns;
        let n_states = 1 << self.k;
        let n_histories = 1 << (self.k * (self.width - 1));
        let tables: Vec<Vec<f64>> =
            (1..n_patterns).map(|pattern| self.log_likelihoods(pattern, model)).collect();
        let log_prior: Vec<f64> = (0..n_histories * n_states)
            .map(|window| -switch_cost * f64::from(self.n_switches(window)))
            .collect();
        // For each site and each history that ends there, the best state of the site before it.
        let mut back_pointers: Vec<u8> =
            try_zeros("the search over profiles", n_sites, n_histories)?;
        // The best objective of the sites so far that ends in each history, and in each window.
        let mut of_history = vec![0.0; n_histories];
        let mut of_window = log_prior.clone();
        let sites = self.counts.chunks_exact(n_patterns).zip(back_pointers.chunks_mut(n_histories));
        for (site, (counts, back_pointers)) in sites.enumerate() {
            if (site + 1).is_multiple_of(SITES_PER_REPORT) {
                monitor.step("site", site, Some(n_sites))?;
            }
            dispatch!(|simd| {
                of_window.copy_from_slice(&log_prior);
                for with_latest_state in of_window.chunks_exact_mut(n_histories) {
                    add_scaled_in(simd, with_latest_state, 1.0, &of_history);
                }
                for (&count, table) in counts[1..].iter().zip(&tables) {
                    if count > 0.0 {
                        add_scaled_in(simd, &mut of_window, count, table);
                    }
                }
            });
            for (history, by_earliest_state) in of_window.chunks_exact(n_states).enumerate() {
                let state = arg_max(by_earliest_state.iter().copied());
                of_history[history] = by_earliest_state[state];
                back_pointers[history] = state as u8;
            }
        }
        let mut history = arg_max(of_history);
        let mut profiles = vec![vec![false; n_sites]; self.k];
        for site in (0..n_sites).rev() {
            for (index, profile) in profiles.iter_mut().enumerate() {
                profile[site] = bit(history, self.k * (self.width - 2) + index);
            }
            let earlier_state = usize::from(back_pointers[site * n_histories + history]);
            history = (history * n_states + earlier_state) % n_histories;
        }
        Ok(profiles)
    }
}

fn bit(bits: usize, place: usize) -> bool {
    (bits >> place) & 1 == 1
}

/// The one profile that maximises Σ evidence·bit, less `switch_cost` for each change of a bit.
pub(super) fn best_profile(evidence: &[f64], switch_cost: f64) -> Vec<bool> {
    // How much better the best path up to each site does by ending in 1 than in 0.
    let leads = evidence.iter().scan(0.0_f64, |lead, evidence| {
        *lead = lead.clamp(-switch_cost, switch_cost) + evidence;
        Some(*lead)
    });
    let leads: Vec<f64> = leads.collect();
    let mut bits = vec![false; evidence.len()];
    // How much better the sites after this one do if it is 1.
    let mut later_lead = 0.0;
    for (bit, lead) in bits.iter_mut().zip(leads).rev() {
        *bit = lead + later_lead > 0.0;
        later_lead = if *bit { switch_cost } else { -switch_cost };
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bit_goes_against_its_neighbours_only_on_evidence_worth_two_switches() {
        assert_eq!(best_profile(&[5.0, -1.9, 5.0], 1.0), [true, true, true]);
        assert_eq!(best_profile(&[5.0, -2.1, 5.0], 1.0), [true, false, true]);
    }
}
