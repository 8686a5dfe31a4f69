//! Checks of settings and slices, with errors that name the cause.

use crate::{Error, ErrorKind, Float, Result};

fn require(holds: bool, name: &str, value: f64, must_be: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(name, format_args!("{value:?}"), must_be)) }
}

/// Requires a finite setting.
pub fn number(name: &str, value: f64) -> Result<()> {
    require(value.is_finite(), name, value, "finite")
}

/// Requires a finite setting above 0.
pub fn positive(name: &str, value: f64) -> Result<()> {
    require(value > 0.0 && value.is_finite(), name, value, "positive and finite")
}

/// Requires a finite setting of 0 or more.
pub fn non_negative(name: &str, value: f64) -> Result<()> {
    require(value >= 0.0 && value.is_finite(), name, value, "finite and at least 0")
}

/// Requires a setting in [0, 1].
pub fn probability(name: &str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
}

/// Requires a setting in (0, 1).
pub fn proper_fraction(name: &str, value: f64) -> Result<()> {
    require(value > 0.0 && value < 1.0, name, value, "strictly between 0 and 1")
}

/// Requires a count of at least `least`.
pub fn at_least(name: &str, value: usize, least: usize) -> Result<()> {
    if value < least {
        return Err(Error::setting(name, value, format_args!("at least {least}")));
    }
    Ok(())
}

/// Requires that the slice called `name` has the `expected` number of entries.
pub fn length(name: &str, length: usize, expected: usize) -> Result<()> {
    if length != expected {
        let message = format!("{name} has {length} entries, but {expected} are needed");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(())
}

/// Requires that every entry is `allowed`. The error says what it `must_be`.
pub fn each<T: Float>(
    name: &str,
    values: &[T],
    must_be: &str,
    allowed: impl Fn(f64) -> bool,
) -> Result<()> {
    // A fold has no early exit, so it vectorises; the search runs only after a failure.
    if values.iter().fold(true, |all, value| all & allowed(value.to_f64())) {
        return Ok(());
    }
    let row = values.iter().take_while(|value| allowed(value.to_f64())).count();
    let message = format!("{name}[{row}] is {:?}, but must be {must_be}", values[row]);
    Err(Error::new(ErrorKind::InvalidData, message))
}

/// Requires that no entry is NaN or infinite.
pub fn finite<T: Float>(name: &str, values: &[T]) -> Result<()> {
    each(name, values, "finite: drop or fill that entry", f64::is_finite)
}

/// Requires one finite, non-negative weight for each row, not all 0.
pub fn weights(weights: &[f64], n_rows: usize) -> Result<()> {
    length("weights", weights.len(), n_rows)?;
    each("weights", weights, "finite and at least 0", |w| (0.0..f64::INFINITY).contains(&w))?;
    let total: f64 = weights.iter().sum();
    if !total.is_normal() {
        let message =
            format!("the weights sum to {total:?}; their sum must be positive and finite");
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    Ok(())
}
