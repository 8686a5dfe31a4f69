//! Sample quantiles.

use statlearn_compute::selection::cut;
use statlearn_compute::slices::sum;
use statlearn_core::{Error, ErrorKind, Result, check};

/// The quantile that R and NumPy give by default: the sorted values, interpolated at the place
/// share·(n − 1). Weight 3 is three copies of a value. It takes linear time.
///
/// ```
/// assert_eq!(statlearn_linalg_utils::interpolated_quantile(&[4.0, 1.0, 2.0], None, 0.75)?, 3.0);
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
pub fn interpolated_quantile(values: &[f64], weights: Option<&[f64]>, share: f64) -> Result<f64> {
    check::probability("the share", share)?;
    check::finite("values", values)?;
    weights.map_or(Ok(()), |weights| check::weights(weights, values.len()))?;
    let place = share * (weights.map_or(values.len() as f64, sum) - 1.0).max(0.0);
    // The middle of a copy's weight picks it whatever the rounding.
    let sorted = |index: f64| {
        cut(values, weights, index + 0.5)
            .ok_or_else(|| Error::new(ErrorKind::Shape, "a quantile needs at least one value"))
    };
    let below = sorted(place.floor())?;
    if place.fract() == 0.0 || below.below + below.equal >= place.floor() + 1.5 {
        return Ok(below.value);
    }
    let above = sorted(place.ceil())?;
    Ok((1.0 - place.fract()) * below.value + place.fract() * above.value)
}
