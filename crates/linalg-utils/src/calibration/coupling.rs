//! From the decisions between pairs of classes to one class, or to probabilities.

use statlearn_compute::arg_max;
use statlearn_core::faer::Mat;

use crate::Cholesky;

use super::platt::logistic;

/// Log-odds count as at most this, so that no pairwise probability rounds to 0 or 1.
const MAX_LOG_ODDS: f64 = 30.0;

/// Two classes, by their codes. The second is the positive one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair {
    pub first: usize,
    pub second: usize,
}

/// (0, 1), (0, 2), …, (1, 2), …
#[inline]
pub fn pairs(n_classes: usize) -> impl Iterator<Item = Pair> {
    (0..n_classes)
        .flat_map(move |first| (first + 1..n_classes).map(move |second| Pair { first, second }))
}

/// The class with the most wins; the first, if several tie, as in LIBSVM.
#[inline]
pub fn vote(decision_values: &[f64], n_classes: usize) -> usize {
    let mut wins = vec![0.0; n_classes];
    for (pair, &value) in pairs(n_classes).zip(decision_values) {
        wins[if value > 0.0 { pair.second } else { pair.first }] += 1.0;
    }
    arg_max(wins)
}

/// Pairwise coupling: the second method of Wu, Lin and Weng (2004).
///
/// With rᵢⱼ the probability that i beats j, it finds the p that sums to 1 and has the least
/// pᵀQp = Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)² over the pairs. `log_odds` are those of each pair's second class.
pub fn couple(mut log_odds: impl Iterator<Item = f64>, probabilities: &mut [f64]) {
    if let [first, second] = probabilities {
        let log_odds = log_odds.next().unwrap_or(0.0);
        *first = logistic(-log_odds);
        *second = logistic(log_odds);
        return;
    }
    // p is proportional to (Q + 11ᵀ)⁻¹1. That matrix is positive definite even where Q is singular.
    let n_classes = probabilities.len();
    let mut matrix = Mat::full(n_classes, n_classes, 1.0);
    for (Pair { first, second }, log_odds) in pairs(n_classes).zip(log_odds) {
        let second_wins = logistic(log_odds.clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS));
        let first_wins = 1.0 - second_wins;
        matrix[(first, first)] += second_wins * second_wins;
        matrix[(second, second)] += first_wins * first_wins;
        matrix[(second, first)] -= first_wins * second_wins;
    }
    probabilities.fill(1.0);
    // Only values that are not finite have no factor, and the caller refuses those.
    if let Some(factor) = Cholesky::new(matrix.as_ref()) {
        factor.solve(probabilities);
    }
    // Rounding must not make an unlikely class impossible.
    probabilities.iter_mut().for_each(|p| *p = p.max(f64::EPSILON));
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|p| *p /= total);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::assert_close;

    #[test]
    fn consistent_pairs_give_back_their_probabilities() {
        let p = [0.1_f64, 0.5, 0.15, 0.25];
        let mut coupled = [0.0; 4];
        couple(pairs(4).map(|pair| (p[pair.second] / p[pair.first]).ln()), &mut coupled);
        assert_close(&coupled, &p, 1e-14);
    }

    #[test]
    fn a_tied_vote_goes_to_the_first_class() {
        assert_eq!(vote(&[1.0, -1.0, 1.0], 3), 0);
        assert_eq!(vote(&[1.0, -1.0, -1.0], 3), 1);
    }
}
