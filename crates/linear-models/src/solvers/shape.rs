//! The negative binomial's shape, by maximum likelihood.

use statlearn_compute::parallel;
use statlearn_linalg_utils::distributions::digamma;
use statlearn_linalg_utils::find_root;

use crate::objective::loss::Loss;

/// Past this shape the score is lost in rounding, and the distribution is all but Poisson.
pub(crate) const MOST_SHAPE: f64 = 1e8;

/// The shape of greatest likelihood at fixed means, searched from `start`.
pub(crate) fn best_shape(loss: &Loss<'_>, eta: &[f64], means: &[f64], start: f64) -> f64 {
    let score = |log_shape: f64| {
        let shape = log_shape.exp();
        // ψ(shape + k) − ψ(shape) is a short sum for the small whole counts that are usual.
        let steps = (0..256).scan(0.0, |total, k| {
            Some(std::mem::replace(total, *total + 1.0 / (shape + f64::from(k))))
        });
        let steps: Vec<f64> = steps.collect();
        let term = |row: usize| {
            let (y, mean) = (loss.y[row], means[row]);
            let known = steps.get(y as usize).filter(|_| y as usize as f64 == y).copied();
            let rise = known.unwrap_or_else(|| digamma(shape + y) - digamma(shape));
            // Only the log link lets a mean overflow, and log(1 + μ/shape) is then η − log shape.
            let rest = if (mean / shape).is_finite() {
                (mean - y) / (shape + mean) - (mean / shape).ln_1p()
            } else {
                1.0 - (eta[row] - log_shape)
            };
            loss.weight(row) * (rise + rest)
        };
        let sum_rows = |rows: std::ops::Range<usize>| {
            rows.filter(|&row| loss.weight(row) > 0.0).map(term).sum::<f64>()
        };
        shape * parallel::reduce(means.len(), parallel::block_length(128), sum_rows, |a, b| a + b)
    };
    let mut near = (start.ln(), score(start.ln()));
    let mut stride = 0.05_f64.copysign(near.1);
    while near.0.abs() <= MOST_SHAPE.ln() + 1.0 {
        let far = (near.0 + stride, score(near.0 + stride));
        if (far.1 < 0.0) != (near.1 < 0.0) {
            return find_root(score, near, far).exp().min(MOST_SHAPE);
        }
        (near, stride) = (far, (3.0 * stride).clamp(-2.0, 2.0));
    }
    near.0.exp().min(MOST_SHAPE)
}
