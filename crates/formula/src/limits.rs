//! Sizes beyond which a formula is refused at once, with an error of kind `TooLarge`.

use statlearn_core::{Error, ErrorKind, Result};

/// The most bytes in a formula.
pub const BYTES: usize = 1 << 20;

/// The most brackets, calls, signs and powers inside one another.
pub const DEPTH: usize = 32;

/// The most terms, and the most columns, in a design.
pub const COLUMNS: usize = 1 << 20;

/// The most variables in all the terms that are formed while a formula is expanded.
pub const EXPANSION: usize = 1 << 23;

/// The highest degree of a polynomial or a spline.
pub const DEGREE: usize = 100;

/// The most knots of a spline, intervals of `cut`, or levels under Helmert's contrasts.
pub const PIECES: usize = 1_000;

pub(crate) fn check(what: &str, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(Error::new(ErrorKind::TooLarge, format!("{what} passes the limit of {limit}")));
    }
    Ok(())
}
