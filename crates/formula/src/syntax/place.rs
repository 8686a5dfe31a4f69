//! Errors that point at their place in a formula.

use std::ops::Range;

use statlearn_core::{Error, ErrorKind};

/// The characters that are shown on each side of the place.
const CONTEXT: usize = 40;

/// A formula that cannot be understood.
pub(crate) fn mistake(text: &str, span: &Range<usize>, cause: impl Into<String>) -> Error {
    pointing_at(text, span, &Error::new(ErrorKind::Parse, cause))
}

/// The same error, followed by the formula and a mark under its place.
pub(crate) fn pointing_at(text: &str, span: &Range<usize>, error: &Error) -> Error {
    let on_one_line = |c: char| if c.is_control() { ' ' } else { c };
    let n_before = text[..span.start].chars().count();
    let n_hidden = n_before.saturating_sub(CONTEXT);
    let n_marked = text[span.clone()].chars().count().clamp(1, CONTEXT);
    let indent = n_before - n_hidden;
    let shown: String =
        text.chars().skip(n_hidden).take(indent + n_marked + CONTEXT).map(on_one_line).collect();
    let message = format!(
        "{error}\nat character {} of the formula:\n  {shown}\n  {}{}",
        n_before + 1,
        " ".repeat(indent),
        "^".repeat(n_marked)
    );
    Error::new(error.kind(), message)
}
