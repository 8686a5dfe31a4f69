//! The negative binomial's shape, by maximum likelihood.

use statlearn_compute::parallel;
use statlearn_linalg_utils::distributions::digamma;
use statlearn_linalg_utils::find_root;

use crate::objective::loss::Loss;

/// Past this shape the score is lost in rounding, and the distribution is all but Poisson.
pub(crate) const MOST_SHAPE: f64 = 1e8;
/// The counts below this have their digamma terms from a table.
const TABULATED: u16 = 256;
/// What one row's score costs, in multiply-adds.
const ROW_WORK: usize = 128;
/// The search for a change of sign strides in log shape. It starts short, since the last shape is close.
const FIRST_STRIDE: f64 = 0.05;
const STRIDE_GROWTH: f64 = 3.0;
const LONGEST_STRIDE: f64 = 2.0;

/// The shape of greatest likelihood at fixed means, searched from `start`.
pub(crate) fn best_shape(loss: &Loss<'_>, eta: &[f64], means: &[f64], start: f64) -> f64 {
    let score = |log_shape: f64| {
        let shape = log_shape.exp();
        // ψ(shape + k) − ψ(shape) is a short sum for the small whole counts that are usual.
        let mut differences = vec![0.0];
        for k in 0..TABULATED - 1 {
            differences.push(differences[usize::from(k)] + 1.0 / (shape + f64::from(k)));
        }
        let term = |row: usize| {
            let y = loss.y[row];
            let mean = means[row];
            let difference = match differences.get(y as usize) {
                Some(&difference) if y as usize as f64 == y => difference,
                _ => digamma(shape + y) - digamma(shape),
            };
            // Only the log link lets a mean overflow, and log(1 + μ/shape) is then η − log shape.
            let rest = if (mean / shape).is_finite() {
                (mean - y) / (shape + mean) - (mean / shape).ln_1p()
            } else {
                1.0 - (eta[row] - log_shape)
            };
            loss.weight(row) * (difference + rest)
        };
        let sum_rows = |rows: std::ops::Range<usize>| {
            rows.filter(|&row| loss.weight(row) > 0.0).map(term).sum::<f64>()
        };
        shape
            * parallel::reduce(means.len(), parallel::block_length(ROW_WORK), sum_rows, |a, b| {
                a + b
            })
    };
    let mut near = (start.ln(), score(start.ln()));
    let mut stride = FIRST_STRIDE.copysign(near.1);
    while near.0.abs() <= MOST_SHAPE.ln() + 1.0 {
        let far = (near.0 + stride, score(near.0 + stride));
        if (far.1 < 0.0) != (near.1 < 0.0) {
            return find_root(score, near, far).exp().min(MOST_SHAPE);
        }
        near = far;
        stride = (STRIDE_GROWTH * stride).clamp(-LONGEST_STRIDE, LONGEST_STRIDE);
    }
    near.0.exp().min(MOST_SHAPE)
}
