//! Values that the data do not define.

use std::fmt::Display;

use statlearn_core::{Error, ErrorKind, Result};

pub(crate) fn undefined(what: &str, because: impl Display) -> Error {
    Error::new(ErrorKind::Degenerate, format!("{what} is undefined, because {because}"))
}

/// `part / whole`, which is undefined where `whole` is 0.
pub(crate) fn ratio(what: &str, part: f64, whole: f64, because: &str) -> Result<f64> {
    if whole > 0.0 { Ok(part / whole) } else { Err(undefined(what, because)) }
}
