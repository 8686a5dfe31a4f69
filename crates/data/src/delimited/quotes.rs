//! Quoted fields: where they end, and what they hold.
//!
//! A quote opens a field only at its start. Inside, a quote is doubled, or follows a backslash as in
//! R's `write.table`. The way that closes the field just before a delimiter is the right one.

use std::borrow::Cow;

use memchr::memchr;
use unicode_normalization::UnicodeNormalization;

use super::Delimiter;
use super::fast::Boundaries;
use crate::blocks::end_of_last_line;

pub(super) enum Quoted {
    /// The field's length, with both quotes.
    Closed(usize),
    /// The quotes close too early, and are part of the text: `"Big" Joe`.
    Literal,
    /// They close too early, and on a later line.
    Broken,
    Open,
}

/// How a field goes on that starts with a quote.
#[inline]
pub(super) fn quoted_field(bytes: &[u8], delimiter: Delimiter) -> Quoted {
    let inner = bytes[1..].iter().take_while(|&&byte| byte != b'"' && byte != b'\\').count();
    match bytes[1 + inner..] {
        [b'"', next, ..] if delimiter.ends_field(next) => Quoted::Closed(inner + 2),
        _ => with_quotes_inside(bytes, delimiter),
    }
}

fn with_quotes_inside(bytes: &[u8], delimiter: Delimiter) -> Quoted {
    let ends_field = |length: &usize| {
        let next = bytes[*length..].iter().find(|&&byte| !delimiter.is_padding(byte));
        next.is_none_or(|&byte| delimiter.ends_field(byte))
    };
    let is_one_line = |length: &usize| memchr(b'\n', &bytes[..*length]).is_none();
    let Some(doubled) = length_with_doubling(bytes) else {
        let escaped = length_with_backslashes(bytes).filter(ends_field).filter(is_one_line);
        return escaped.map_or(Quoted::Open, Quoted::Closed);
    };
    if memchr(b'\\', &bytes[..doubled]).is_none() && ends_field(&doubled) {
        return Quoted::Closed(doubled);
    }
    match length_with_backslashes(bytes) {
        Some(escaped) if ends_field(&escaped) && is_one_line(&escaped) => Quoted::Closed(escaped),
        _ if ends_field(&doubled) => Quoted::Closed(doubled),
        Some(escaped) if ends_field(&escaped) => Quoted::Closed(escaped),
        Some(_) if is_one_line(&doubled) => Quoted::Literal,
        Some(_) => Quoted::Broken,
        None => Quoted::Open,
    }
}

#[inline]
fn length_with_doubling(bytes: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        length += memchr(b'"', &bytes[length..])? + 1;
        if bytes.get(length) != Some(&b'"') {
            return Some(length);
        }
        length += 1;
    }
}

fn length_with_backslashes(bytes: &[u8]) -> Option<usize> {
    let is_closing = |&at: &usize| at > 0 && bytes[at - 1] != b'\\';
    memchr::memchr_iter(b'"', bytes).find(is_closing).map(|at| at + 1)
}

/// The length of the whole rows at the start of some bytes.
pub(super) fn end_of_rows(bytes: &[u8], delimiter: Delimiter) -> usize {
    let bytes = &bytes[..end_of_last_line(bytes)];
    if memchr(b'"', bytes).is_none() {
        return bytes.len();
    }
    let mut end = 0;
    let mut end_of_quotes = 0;
    for at in Boundaries::new(bytes, [b'"'; 2]) {
        if at < end_of_quotes {
            continue;
        }
        if bytes[at] == b'\n' {
            end = at + 1;
            continue;
        }
        let before = bytes[..at].iter().rfind(|&&byte| !delimiter.is_padding(byte));
        if before.is_none_or(|&byte| delimiter.ends_field(byte)) {
            match quoted_field(&bytes[at..], delimiter) {
                Quoted::Closed(length) => end_of_quotes = at + length,
                Quoted::Open => break,
                Quoted::Literal | Quoted::Broken => {}
            }
        }
    }
    end
}

fn trim(field: &str) -> &str {
    // Besides white space: a zero-width space, a stray byte-order mark, and DOS's end of file.
    field.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}')
    })
}

pub(super) fn is_quoted(field: &str) -> bool {
    matches!(trim(field).as_bytes(), [b'"', .., b'"'])
}

/// A field without its padding and quotes, and with one spelling for each accented letter (NFC).
pub(super) fn tidy(field: &str) -> Cow<'_, str> {
    let field = trim(field);
    let text = if is_quoted(field) { unquote(field) } else { field.into() };
    if text.is_ascii() { text } else { text.nfc().collect() }
}

fn unquote(field: &str) -> Cow<'_, str> {
    let inner = without_formula_guard(trim(&field[1..field.len() - 1]));
    if !inner.contains(['"', '\r']) {
        return inner.into();
    }
    let inner = inner.replace("\r\n", "\n");
    if length_with_backslashes(field.as_bytes()) == Some(field.len()) {
        inner.replace("\\\"", "\"").into()
    } else if length_with_doubling(field.as_bytes()) == Some(field.len()) {
        inner.replace("\"\"", "\"").into()
    } else {
        field.into()
    }
}

/// Whether a spreadsheet would run this text, were it not for any apostrophes before it.
pub(super) fn is_like_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'').trim_start();
    let is_harmless = bare.len() == 1 || bare.trim_end_matches('\'').parse::<f64>().is_ok();
    bare.starts_with(['=', '@', '+', '-']) && !is_harmless
}

/// An apostrophe before a formula only says that it is text.
fn without_formula_guard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_like_formula(rest)).unwrap_or(text)
}
