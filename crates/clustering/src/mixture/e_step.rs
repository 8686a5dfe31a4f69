//! What an E-step finds out: about each sample, and summed over all of them.
//!
//! The *joint* density of a sample x and a component j is πⱼp(x | Θⱼ). Soft EM takes responsibilities
//! qⱼ in proportion to it. Hard EM gives qⱼ = 1 to the component whose joint density is greatest.

use statlearn_core::{Error, ErrorKind};

/// Stands in for a log-density of −∞, so that multiplying it by 0 gives 0.
pub(crate) const IMPOSSIBLE: f64 = -1e300;
/// A component with less than this share of the weight is empty. Its moments would underflow.
const EMPTY: f64 = 1e-100;
/// A mean log-density beyond this has a term that was [`IMPOSSIBLE`].
const LARGEST_MEAN: f64 = 1e200;

/// The figures of one sample, or with slices for `T`, of many.
pub(crate) struct SampleScores<T> {
    /// log Σⱼ πⱼp(x | Θⱼ).
    pub log_density: T,
    /// maxⱼ log πⱼp(x | Θⱼ).
    pub best_log_joint: T,
    /// That j, as a float.
    pub label: T,
    /// log p(x | Θⱼ) for that j.
    pub own_log_density: T,
    /// Σⱼ qⱼ log πⱼp(x | Θⱼ).
    pub expected_log_joint: T,
    /// Minus the log-density by which samples are trimmed.
    pub misfit: T,
}

/// The number of fields of [`SampleScores`].
pub(crate) const N_SCORES: usize = 6;

impl<T> SampleScores<T> {
    /// Takes the fields in order.
    pub fn from_lines(lines: impl IntoIterator<Item = T>) -> Self {
        let mut lines = lines.into_iter();
        let mut next = || lines.next().expect("there is a line for each score");
        Self {
            log_density: next(),
            best_log_joint: next(),
            label: next(),
            own_log_density: next(),
            expected_log_joint: next(),
            misfit: next(),
        }
    }
}

/// Sums over samples, each with the weight w that trimming keeps. Sums under the same parameters can
/// be merged.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct EStepSums {
    /// Σ w·qⱼ, for each component.
    pub counts: Vec<f64>,
    /// Σ w·log Σⱼ πⱼp(x | Θⱼ).
    pub log_likelihood: f64,
    /// Σ w·maxⱼ log πⱼp(x | Θⱼ).
    pub classification_likelihood: f64,
    /// Σ w·log p(x | Θⱼ), for that j.
    pub own_log_likelihood: f64,
    /// Q = Σ w·Σⱼ qⱼ log πⱼp(x | Θⱼ).
    pub expected_log_joint: f64,
    /// Q for the w and q of the step before, which is what the M-step has raised.
    pub previous_expected_log_joint: f64,
    /// Σ w·i² over the samples' numbers i. Different kept sets almost never share it.
    pub kept_signature: f64,
}

impl EStepSums {
    /// The sums of no samples.
    pub fn zeros(k: usize) -> Self {
        Self { counts: vec![0.0; k], ..Self::default() }
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in self.counts.iter_mut().zip(&other.counts) {
            *count += more;
        }
        self.log_likelihood += other.log_likelihood;
        self.classification_likelihood += other.classification_likelihood;
        self.own_log_likelihood += other.own_log_likelihood;
        self.expected_log_joint += other.expected_log_joint;
        self.previous_expected_log_joint += other.previous_expected_log_joint;
        self.kept_signature += other.kept_signature;
    }

    pub fn kept_weight(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// Once all samples are in, sets the counts of the components that have emptied to 0.
    pub fn drop_negligible_counts(&mut self) {
        let least = EMPTY * self.kept_weight();
        self.counts.iter_mut().filter(|count| **count < least).for_each(|count| *count = 0.0);
    }

    pub fn is_finite(&self) -> bool {
        (self.log_likelihood / self.kept_weight()).abs() <= LARGEST_MEAN
    }
}

/// The M-step for the shares π.
pub(crate) fn shares_of(counts: &[f64]) -> Vec<f64> {
    let total: f64 = counts.iter().sum();
    counts.iter().map(|count| count / total).collect()
}

pub(crate) fn is_possible(log_density: f64) -> bool {
    log_density > IMPOSSIBLE / 2.0 && log_density < f64::INFINITY
}

pub(crate) fn no_density(sample: usize) -> Error {
    let message = format!(
        "sample {sample} has no finite log-density under any component; drop it, or rescale the data"
    );
    Error::new(ErrorKind::Numerical, message)
}
