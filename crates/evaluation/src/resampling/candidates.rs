//! The settings that a search tries.

use rand::RngExt;
use statlearn_core::{Random, random_stream};

/// Every pair of an item of `first` and one of `second`. Nest it for more settings.
///
/// ```
/// let pairs = statlearn_evaluation::grid([1, 2], ["a", "b"]);
/// assert_eq!(pairs, [(1, "a"), (1, "b"), (2, "a"), (2, "b")]);
/// ```
pub fn grid<A: Clone, B: Clone>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second: Vec<B> = second.into_iter().collect();
    first.into_iter().flat_map(|a| second.iter().map(move |b| (a.clone(), b.clone()))).collect()
}

/// `count` candidates drawn at random, for a search over more settings than a grid can cover.
///
/// ```
/// let draws = statlearn_evaluation::random_candidates(30, 7, |draw| {
///     (draw.log_uniform(1e-3, 1e3), draw.one_of([2, 3, 4]))
/// });
/// assert!(draws.iter().any(|&(c, _)| c < 0.1) && draws.iter().all(|&(c, _)| c <= 1e3));
/// ```
pub fn random_candidates<C>(
    count: usize,
    seed: u64,
    mut candidate: impl FnMut(&mut Draw) -> C,
) -> Vec<C> {
    let mut draw = Draw(random_stream(seed, 0));
    (0..count).map(|_| candidate(&mut draw)).collect()
}

/// Draws the settings of [`random_candidates`].
#[derive(Debug)]
pub struct Draw(Random);

impl Draw {
    /// A number between these two.
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    /// A number between these two positive ones, whose logarithm is uniform, as suits a penalty.
    pub fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.uniform(low.ln(), high.ln()).exp()
    }

    /// A whole number from `low` to `high`.
    pub fn integer(&mut self, low: usize, high: usize) -> usize {
        self.0.random_range(low.min(high)..=high.max(low))
    }

    /// One of these choices.
    pub fn one_of<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        const { assert!(N > 0, "there must be a choice") };
        choices[self.integer(0, N - 1)].clone()
    }
}
