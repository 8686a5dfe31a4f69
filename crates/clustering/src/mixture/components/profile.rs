//! Binary profiles, seen through noisy reads.

use std::ops::Range;

use rand::RngExt;
use statlearn_core::{Error, ErrorKind, Monitor, Random, Result, check, try_zeros};

use super::read::{Read, pack};
use super::viterbi::{Lattice, ReadModel, best_profile};
use crate::mixture::component::{Component, MixtureParameters};
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Samples;

type Reads<'a> = Samples<'a, Read>;

/// Fitted flip rates stay in this range, so that no read is impossible and no profile inverts.
const LEAST_FLIP_RATE: f64 = 1e-9;
const GREATEST_FLIP_RATE: f64 = 0.499;
const FIRST_FLIP_RATE: f64 = 0.1;
/// A given flip rate is above this, so that the likelihood of a window of reads does not underflow.
const LEAST_GIVEN_FLIP_RATE: f64 = 1e-30;
/// In a start, each share is the one before times a random number in this range.
const SHARE_RATIOS: Range<f64> = 0.25..0.75;

/// The family of hidden 0/1 profiles along a line of sites, for a [`Mixture`](crate::Mixture) of
/// [`Read`]s: the cell types behind a sample of epigenetic reads, say.
///
/// A read comes from one profile, and each of its bits is flipped with a probability that all
/// profiles share. The fit finds the profiles, their shares and that flip rate, in time linear in
/// the numbers of reads and of sites.
///
/// Plain EM gets stuck with the profiles swapped part-way. So each start has unequal shares, and
/// whenever EM settles, dynamic programming finds the best of all joint choices of the profiles.
/// That search is exact while (k + 1)·width ≤ 15. Wider reads are cut into pieces for it, and its
/// result is taken only if it fits the whole reads better. With over 6 profiles there is no search.
///
/// Only the shares and reads that span a stretch where two profiles agree can tell which continues
/// as which. Hard EM is biased here at any coverage: prefer soft EM.
///
/// ```
/// use statlearn_clustering::{BinaryProfile, Mixture, Read};
///
/// let common = [true, true, false, false];
/// let rare = [false, true, true, true];
/// let mut reads = Vec::new();
/// for start in 0..3 {
///     reads.extend(vec![Read::new(start, &common[start..start + 2]); 7]);
///     reads.extend(vec![Read::new(start, &rare[start..start + 2]); 3]);
/// }
/// let model = Mixture::of(BinaryProfile::new(4), 2).fit(&reads)?;
/// assert_eq!(model.components()[0].bits(), common);
/// assert_eq!(model.components()[1].bits(), rare);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BinaryProfile {
    pub(super) n_sites: usize,
    pub(super) mean_run_length: f64,
}

/// One hidden profile, with the rate at which reads flip its bits.
#[derive(Clone, PartialEq)]
pub struct Profile {
    bits: Vec<bool>,
    words: Box<[u64]>,
    flip_rate: f64,
    log_chance_of_match: f64,
    log_odds_of_flip: f64,
    pub(super) probabilities: Vec<Option<f64>>,
}

statlearn_core::brief_debug!(Profile { flip_rate, bits });

impl Profile {
    /// A profile that is known for certain, with a flip rate strictly between 0 and ½.
    pub fn new(bits: &[bool], flip_rate: f64) -> Result<Self> {
        if !(flip_rate > LEAST_GIVEN_FLIP_RATE && flip_rate < 0.5) {
            return Err(Error::setting("flip_rate", flip_rate, "strictly between 1e-30 and 0.5"));
        }
        let probabilities = bits.iter().map(|&bit| Some(f64::from(bit))).collect();
        Ok(Self { probabilities, ..Self::of(bits.to_vec(), flip_rate) })
    }

    fn of(bits: Vec<bool>, flip_rate: f64) -> Self {
        Self {
            words: pack(&bits),
            bits,
            flip_rate,
            log_chance_of_match: (-flip_rate).ln_1p(),
            log_odds_of_flip: (flip_rate / (1.0 - flip_rate)).ln(),
            probabilities: Vec::new(),
        }
    }

    /// The likeliest bit at each site. At a site that no read covers, it is only the prior's guess.
    pub fn bits(&self) -> &[bool] {
        &self.bits
    }

    /// The probability of a 1 at each site, given the reads and all the other bits; `None` where no
    /// read covers the site. It does not allow for profiles swapped over a whole stretch.
    pub fn probabilities(&self) -> &[Option<f64>] {
        &self.probabilities
    }

    /// The probability that a read flips a bit.
    pub fn flip_rate(&self) -> f64 {
        self.flip_rate
    }

    /// The change in the log-likelihood if each bit alone is flipped; `None` where no read covers it.
    /// Of each read's `kept` weight, `own` belongs to this profile.
    fn gains_from_flips(&self, reads: Reads<'_>, kept: &[f64], own: &[f64]) -> Vec<Option<f64>> {
        let odds_of_flip = self.log_odds_of_flip.exp();
        let mut gains = vec![None; self.bits.len()];
        for ((read, &weight), &own) in reads.iter().zip(kept).zip(own) {
            if weight == 0.0 {
                continue;
            }
            // If the read's density under this profile is multiplied by `factor`.
            let responsibility = own / weight;
            let gain = |factor: f64| weight * (1.0 - responsibility + responsibility * factor).ln();
            let where_it_matches = gain(odds_of_flip);
            let where_it_differs = gain(1.0 / odds_of_flip);
            for (site, bit) in read.sites().zip(read.bits()) {
                let gain = if bit == self.bits[site] { where_it_matches } else { where_it_differs };
                *gains[site].get_or_insert(0.0) += gain;
            }
        }
        gains
    }

    /// The neighbours of a site that have its bit, less those that do not.
    fn agreement_at(&self, site: usize) -> f64 {
        let before = self.bits[..site].last();
        let neighbors = before.into_iter().chain(self.bits.get(site + 1));
        neighbors.map(|&bit| if bit == self.bits[site] { 1.0 } else { -1.0 }).sum()
    }
}

impl BinaryProfile {
    /// Profiles of `n_sites` sites, with no prior on their runs.
    pub fn new(n_sites: usize) -> Self {
        Self { n_sites, mean_run_length: 2.0 }
    }

    /// Sets a prior under which a profile changes its bit with probability 1/`length` at each site.
    /// It helps most at low coverage. The default, 2, makes all profiles equally likely.
    #[must_use]
    pub fn mean_run_length(self, length: f64) -> Self {
        Self { mean_run_length: length, ..self }
    }

    fn switch_cost(&self) -> f64 {
        (self.mean_run_length - 1.0).ln()
    }

    /// The best profile for each list of weights under the old flip rate, and then the best flip rate.
    fn estimate(
        &self,
        reads: Reads<'_>,
        weightings: &[&[f64]],
        flip_rate: f64,
    ) -> Result<Vec<Profile>> {
        let mut profiles = Vec::new();
        let mut flipped = 0.0;
        let mut total = 0.0;
        let log_odds_of_match = ((1.0 - flip_rate) / flip_rate).ln();
        for weights in weightings {
            let mut votes: Vec<[f64; 2]> = try_zeros("the votes of the sites", self.n_sites, 1)?;
            for (read, weight) in reads.iter().zip(*weights) {
                for (votes, bit) in votes[read.sites()].iter_mut().zip(read.bits()) {
                    votes[usize::from(bit)] += weight;
                }
            }
            let evidence: Vec<f64> =
                votes.iter().map(|[zeros, ones]| log_odds_of_match * (ones - zeros)).collect();
            let bits = best_profile(&evidence, self.switch_cost());
            for (votes, &bit) in votes.iter().zip(&bits) {
                flipped += votes[usize::from(!bit)];
                total = total + votes[0] + votes[1];
            }
            profiles.push(bits);
        }
        let flip_rate = if total > 0.0 {
            f64::clamp(flipped / total, LEAST_FLIP_RATE, GREATEST_FLIP_RATE)
        } else {
            flip_rate
        };
        Ok(profiles.into_iter().map(|bits| Profile::of(bits, flip_rate)).collect())
    }

    /// What EM maximises, for these profiles with the shares and kept reads of an E-step.
    fn objective(
        &self,
        reads: Reads<'_>,
        memberships: &Memberships<'_>,
        profiles: &[Profile],
    ) -> f64 {
        let log_shares: Vec<f64> = memberships.shares().iter().map(|share| share.ln()).collect();
        let of_read = |(read, weight): (&Read, &f64)| {
            let joints = || {
                profiles
                    .iter()
                    .zip(&log_shares)
                    .map(|(profile, share)| share + self.log_density(profile, read))
            };
            let best = joints().fold(f64::NEG_INFINITY, f64::max);
            if memberships.is_hard() {
                return weight * best;
            }
            weight * (best + joints().map(|joint| (joint - best).exp()).sum::<f64>().ln())
        };
        reads.iter().zip(memberships.kept()).map(of_read).sum::<f64>() + self.log_prior(profiles)
    }
}

impl Component for BinaryProfile {
    type Sample = Read;
    type Parameters = Profile;

    #[inline]
    fn log_density(&self, profile: &Profile, read: &Read) -> f64 {
        if read.sites().end > profile.bits.len() {
            return f64::NEG_INFINITY;
        }
        read.sites().len() as f64 * profile.log_chance_of_match
            + f64::from(read.mismatches(&profile.words)) * profile.log_odds_of_flip
    }

    fn fit(&self, reads: Reads<'_>, weights: &[f64]) -> Result<Profile> {
        check::weights(weights, reads.len())?;
        self.check(&[], Some(reads))?;
        let first = self.estimate(reads, &[weights], FIRST_FLIP_RATE)?.remove(0);
        Ok(self.estimate(reads, &[weights], first.flip_rate)?.remove(0))
    }

    fn n_parameters(&self, profiles: &[Profile]) -> usize {
        1 + profiles
            .iter()
            .map(|profile| profile.probabilities.iter().flatten().count())
            .sum::<usize>()
    }

    fn check(&self, profiles: &[Profile], reads: Option<Reads<'_>>) -> Result<()> {
        check::at_least("n_sites", self.n_sites, 1)?;
        if !(2.0..f64::INFINITY).contains(&self.mean_run_length) {
            return Err(Error::setting(
                "mean_run_length",
                self.mean_run_length,
                "finite and at least 2",
            ));
        }
        profiles
            .iter()
            .try_for_each(|profile| check::length("a profile", profile.bits.len(), self.n_sites))?;
        let mut reads = reads.iter().flat_map(Reads::iter).enumerate();
        reads.find(|(_, read)| read.sites().end > self.n_sites).map_or(Ok(()), |(index, read)| {
            let message = format!(
                "read {index} covers the sites {:?}, but there are only {}",
                read.sites(),
                self.n_sites
            );
            Err(Error::new(ErrorKind::InvalidData, message))
        })
    }

    fn refit(
        &self,
        reads: Reads<'_>,
        memberships: &Memberships<'_>,
        previous: &[Profile],
    ) -> Result<Vec<Profile>> {
        let weightings: Vec<_> =
            (0..memberships.totals().len()).map(|j| memberships.of(j)).collect();
        self.estimate(
            reads,
            &weightings,
            previous.first().map_or(FIRST_FLIP_RATE, Profile::flip_rate),
        )
    }

    fn log_prior(&self, profiles: &[Profile]) -> f64 {
        let switches =
            |profile: &Profile| profile.bits.windows(2).filter(|pair| pair[0] != pair[1]).count();
        -self.switch_cost() * profiles.iter().map(switches).sum::<usize>() as f64
    }

    fn start(
        &self,
        reads: Reads<'_>,
        weights: Option<&[f64]>,
        k: usize,
        random: &mut Random,
    ) -> Option<Result<MixtureParameters<Profile>>> {
        let weighted =
            (0..reads.len()).map(|i| (reads.at(i), weights.map_or(1.0, |weights| weights[i])));
        let lattice = Lattice::new(weighted, self.n_sites, k).transpose()?;
        let mut shares = vec![1.0];
        for j in 1..k {
            shares.push(shares[j - 1] * random.random_range(SHARE_RATIOS));
        }
        let model = ReadModel { shares: &shares, flip_rate: FIRST_FLIP_RATE, hard: false };
        let found = lattice.and_then(|lattice| {
            lattice.best_profiles(model, self.switch_cost(), Monitor::default())
        });
        Some(found.map(|found| {
            let components = found.into_iter().map(|bits| Profile::of(bits, FIRST_FLIP_RATE));
            MixtureParameters { shares, components: components.collect() }
        }))
    }

    fn search(
        &self,
        reads: Reads<'_>,
        memberships: &Memberships<'_>,
        profiles: &[Profile],
    ) -> Result<Option<Vec<Profile>>> {
        let weighted =
            memberships.kept().iter().enumerate().map(|(i, &weight)| (reads.at(i), weight));
        let Some(lattice) = Lattice::new(weighted, self.n_sites, profiles.len())? else {
            return Ok(None);
        };
        let flip_rate = profiles[0].flip_rate;
        let model =
            ReadModel { shares: memberships.shares(), flip_rate, hard: memberships.is_hard() };
        let found = lattice.best_profiles(model, self.switch_cost(), memberships.monitor)?;
        let found: Vec<_> = found.into_iter().map(|bits| Profile::of(bits, flip_rate)).collect();
        let objective = |profiles| self.objective(reads, memberships, profiles);
        let is_better =
            found != profiles && (lattice.is_exact || objective(&found) > objective(profiles));
        Ok(is_better.then_some(found))
    }

    fn finish(&self, reads: Reads<'_>, memberships: &Memberships<'_>, profiles: &mut [Profile]) {
        for (index, profile) in profiles.iter_mut().enumerate() {
            let gains = profile.gains_from_flips(reads, memberships.kept(), memberships.of(index));
            let probability = |(site, gain): (usize, Option<f64>)| {
                let log_odds_of_flip = gain? - self.switch_cost() * profile.agreement_at(site);
                let log_odds_of_zero =
                    if profile.bits[site] { log_odds_of_flip } else { -log_odds_of_flip };
                Some(1.0 / (1.0 + log_odds_of_zero.exp()))
            };
            profile.probabilities = gains.into_iter().enumerate().map(probability).collect();
        }
    }
}
