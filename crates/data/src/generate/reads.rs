//! Binary profiles, and noisy reads of them.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{Error, ErrorKind, Result, check, random_stream, try_zeros};

/// `count` independent profiles of `n_sites` bits. Each starts at random, and changes its bit at
/// each site with probability 1/`mean_run_length`.
pub fn binary_profiles(
    count: usize,
    n_sites: usize,
    mean_run_length: f64,
    seed: u64,
) -> Result<Vec<Vec<bool>>> {
    check::at_least("n_sites", n_sites, 1)?;
    if !(1.0..f64::INFINITY).contains(&mean_run_length) {
        return Err(Error::setting("mean_run_length", mean_run_length, "finite and at least 1"));
    }
    let (mut bits, mut random) =
        (try_zeros::<bool>("the profiles", count, n_sites)?, random_stream(seed, 0));
    let draw = |profile: &mut [bool]| {
        let mut bit: bool = random.random();
        profile.fill_with(|| {
            bit ^= random.random_bool(1.0 / mean_run_length);
            bit
        });
        profile.to_vec()
    };
    Ok(bits.chunks_exact_mut(n_sites).map(draw).collect())
}

/// A window of one profile, with some bits flipped.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoisyRead {
    /// Its first site, counted from 0.
    pub start: usize,
    /// Its bits.
    pub bits: Vec<bool>,
    /// The profile that it was drawn from.
    pub profile: usize,
}

/// A source of reads: each picks a profile by its share, and copies a window from a random start.
///
/// ```
/// use statlearn_data::generate::{Reads, binary_profiles};
///
/// let profiles = binary_profiles(2, 1000, 20.0, 1)?;
/// let reads = Reads::new(&profiles, &[0.7, 0.3]).flip_rate(0.05).generate(20.0, 2)?;
/// assert_eq!(reads.len(), 10_000);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Reads<'a> {
    profiles: &'a [Vec<bool>],
    shares: &'a [f64],
    width: usize,
    flip_rate: f64,
}

impl<'a> Reads<'a> {
    /// Reads of profiles of one length, with shares in these proportions.
    pub fn new(profiles: &'a [Vec<bool>], shares: &'a [f64]) -> Self {
        Self { profiles, shares, width: 2, flip_rate: 0.0 }
    }

    /// Sets the number of sites in a read. The default is 2.
    #[must_use]
    pub fn width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// Sets the probability that a bit is flipped. The default is 0.
    #[must_use]
    pub fn flip_rate(self, flip_rate: f64) -> Self {
        Self { flip_rate, ..self }
    }

    /// Draws enough reads to cover a site `coverage` times on average: coverage × sites / width.
    pub fn generate(&self, coverage: f64, seed: u64) -> Result<Vec<NoisyRead>> {
        check::non_negative("coverage", coverage)?;
        check::probability("flip_rate", self.flip_rate)?;
        check::weights(self.shares, self.profiles.len()).map_err(|error| error.within("shares"))?;
        let n_sites = self.profiles[0].len();
        self.profiles
            .iter()
            .try_for_each(|profile| check::length("a profile", profile.len(), n_sites))?;
        if !(1..=n_sites).contains(&self.width) {
            return Err(Error::setting(
                "width",
                self.width,
                format_args!("from 1 to the {n_sites} sites"),
            ));
        }
        let chooser = WeightedIndex::new(self.shares)
            .map_err(|cause| Error::new(ErrorKind::InvalidSetting, format!("shares: {cause}")))?;
        let count = (coverage * n_sites as f64 / self.width as f64).round() as usize;
        // The reads are allocated one by one, so ask first whether they could all be.
        try_zeros::<u8>("the reads", count, self.width + size_of::<NoisyRead>())?;
        let mut random = random_stream(seed, 1);
        let draw = |_| {
            let profile = random.sample(&chooser);
            let start = random.random_range(0..=n_sites - self.width);
            let window = self.profiles[profile][start..][..self.width].iter();
            NoisyRead {
                start,
                bits: window.map(|&bit| bit ^ random.random_bool(self.flip_rate)).collect(),
                profile,
            }
        };
        Ok((0..count).map(draw).collect())
    }
}
