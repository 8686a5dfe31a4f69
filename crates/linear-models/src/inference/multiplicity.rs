//! Adjustments for making many comparisons.

use statlearn_linalg_utils::distributions::{normal_cdf, normal_density, t_critical};
use statlearn_linalg_utils::find_root;

/// The trapezoidal rule converges geometrically on smooth integrands with vanishing tails. These steps
/// give about 12 digits: in a normal deviate, and in the log of an estimated deviation, where the step
/// is also at most this share of that log's own deviation.
const NORMAL_STEP: f64 = 0.125;
const LOG_STEP: f64 = 0.0625;
const LOG_STEP_SHARE: f64 = 0.5;
/// The normal density is under 1e-17 beyond this.
const NORMAL_REACH: f64 = 9.0;
/// A density under e⁻⁶⁰ of its peak adds nothing to any p-value that is printed.
const LEAST_LOG_DENSITY: f64 = -60.0;

/// How the p-values and the intervals of pairwise comparisons allow for their number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Adjustment {
    /// By the studentised range, which bounds the chance of any false rejection.
    #[default]
    Tukey,
    /// Holm's steps, which bound the same. The intervals are Bonferroni's.
    Holm,
    /// Benjamini and Hochberg's steps, which bound the expected share of false rejections. The
    /// intervals are Bonferroni's.
    BenjaminiHochberg,
    /// Each comparison stands alone.
    None,
}

impl Adjustment {
    /// The half-width of each interval among all pairs of `n_means`, in standard errors.
    pub(super) fn critical_value(self, level: f64, n_means: usize, df: f64) -> f64 {
        let n_pairs = (n_means * (n_means - 1) / 2) as f64;
        let single = t_critical(level, df);
        let bonferroni = t_critical(1.0 - (1.0 - level) / n_pairs, df);
        match self {
            Self::Tukey if n_means > 2 => {
                let excess = |t: f64| (tukey_tail(t, n_means, df) / (1.0 - level)).ln();
                find_root(excess, (single, excess(single)), (bonferroni, excess(bonferroni)))
            }
            Self::Holm | Self::BenjaminiHochberg => bonferroni,
            Self::Tukey | Self::None => single,
        }
    }

    /// The adjusted p-values of all pairs, from each one's statistic and its own p-value.
    pub(super) fn adjust(self, tests: &[(f64, f64)], n_means: usize, df: f64) -> Vec<f64> {
        let count = tests.len();
        let mut adjusted = Vec::from_iter(tests.iter().map(|test| test.1));
        let mut order = Vec::from_iter(0..count);
        order.sort_by(|&a, &b| adjusted[a].total_cmp(&adjusted[b]));
        match self {
            Self::Tukey => {
                return tests.iter().map(|test| tukey_tail(test.0.abs(), n_means, df)).collect();
            }
            Self::Holm => {
                let mut greatest = 0.0_f64;
                for (rank, &pair) in order.iter().enumerate() {
                    greatest = greatest.max((count - rank) as f64 * adjusted[pair]);
                    adjusted[pair] = greatest.min(1.0);
                }
            }
            Self::BenjaminiHochberg => {
                let mut least = 1.0_f64;
                for (rank, &pair) in order.iter().enumerate().rev() {
                    least = least.min(adjusted[pair] * count as f64 / (rank + 1) as f64);
                    adjusted[pair] = least;
                }
            }
            Self::None => {}
        }
        adjusted
    }
}

/// The chance that the range of k standard normals is over w: the density of their largest z, times
/// the chance that some other lies under z − w.
fn range_tail(w: f64, k: usize) -> f64 {
    let others = (k - 1) as f64;
    let integrand = |z: f64| {
        let below = normal_cdf(z);
        let some_far_below = -(others * (-normal_cdf(z - w) / below).ln_1p()).exp_m1();
        k as f64 * normal_density(z) * below.powf(others) * some_far_below
    };
    // Far in the tail, the largest lies near w/2.
    let reach = (NORMAL_REACH / NORMAL_STEP) as i32;
    let sum: f64 =
        (-reach..=reach).map(|step| integrand(0.5 * w + f64::from(step) * NORMAL_STEP)).sum();
    NORMAL_STEP * sum
}

/// The chance that the largest of the pairwise t statistics of k equal means is over t.
fn tukey_tail(t: f64, k: usize, df: f64) -> f64 {
    let w = t * std::f64::consts::SQRT_2;
    if df.is_infinite() {
        return range_tail(w, k).min(1.0);
    }
    // The estimated deviation is eˢ times the true one, and df·e²ˢ is χ².
    let log_density = |s: f64| df * (s - 0.5 * (2.0 * s).exp_m1());
    let step = LOG_STEP.min(LOG_STEP_SHARE / (2.0 * df).sqrt());
    let side = |first: i32, sign: f64| {
        (first..)
            .map(move |i| sign * f64::from(i) * step)
            .take_while(|&s| log_density(s) > LEAST_LOG_DENSITY)
    };
    let mut tail = 0.0;
    let mut total = 0.0;
    for s in side(0, 1.0).chain(side(1, -1.0)) {
        tail += log_density(s).exp() * range_tail(w * s.exp(), k);
        total += log_density(s).exp();
    }
    (tail / total).min(1.0)
}

#[cfg(test)]
mod tests {
    use statlearn_linalg_utils::distributions::t_two_sided;

    use super::*;

    #[test]
    fn the_range_of_two_is_a_t_test() {
        for df in [1.0, 7.0, 1e6, f64::INFINITY] {
            for t in [0.0, 0.3, 2.0, 7.0] {
                let ratio = tukey_tail(t, 2, df) / t_two_sided(t, df);
                assert!((ratio - 1.0).abs() < 1e-9, "{ratio} at {t} on {df}");
            }
        }
    }
}
