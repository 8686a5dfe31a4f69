//! Is `NA` missing, or Namibia?

use crate::column::Factor;
use crate::delimited::quotes::{is_quoted, tidy};
use crate::reader::Conventions;

pub fn is_na(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("NA")
}

/// Whether `na`, in its own letter case, would be one of these codes: none is longer, and at least
/// half are written like it.
pub fn could_be_code<'a>(na: &str, codes: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let case = |code: &str| code.bytes().map(|byte| byte.is_ascii_uppercase()).collect::<Vec<_>>();
    let n_codes = codes.len();
    let mut n_alike = 0;
    for code in codes {
        if code.len() > na.len() {
            return false;
        }
        n_alike += usize::from(code.starts_with(char::is_alphabetic) && case(code) == case(na));
    }
    n_alike > 0 && 2 * n_alike >= n_codes
}

/// The first row of a column's fields that has an `NA` which could be one of its values, the levels
/// of `text`.
pub fn first_doubtful_na(
    fields: &Factor,
    text: &[Option<std::borrow::Cow<str>>],
    conventions: &Conventions,
) -> Option<usize> {
    let codes: Vec<&str> = text.iter().flatten().map(|code| &**code).collect();
    let levels = || fields.levels().iter().zip(text);
    // R quotes every code, and never its NA.
    let are_codes_quoted = levels().all(|(field, code)| code.is_none() || is_quoted(field));
    let is_doubtful = |(field, code): (&str, &Option<_>)| {
        if code.is_some() {
            return false;
        }
        let cell = tidy(field);
        is_na(&cell)
            && !conventions.is_own_marker(&cell)
            && (is_quoted(field) || !are_codes_quoted)
            && could_be_code(&cell, codes.iter().copied())
    };
    levels().position(is_doubtful).map(|code| fields.first_row_of(code))
}
