//! What a Gram matrix, which squares the data's condition number, can still tell.

use statlearn_linalg_utils::Spectrum;

/// Whether the least of some descending values is large enough, beside the first, to keep its digits.
pub(crate) fn are_accurate(values: &[f64]) -> bool {
    values[values.len() - 1] > Spectrum::TRUSTED_RATIO * values[0]
}
