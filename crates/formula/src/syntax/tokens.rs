//! Cuts a formula into tokens.

use std::ops::Range;

use statlearn_core::Result;

use super::expression::{Form, Operator, is_in_name};
use super::place::mistake;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    /// A number, a text, a name or the dot.
    Atom(Form),
    Operator(Operator),
    /// One of `~`, `(`, `)`, `,` and `=`.
    Mark(char),
    End,
}

/// Each token with its bytes. The last is the end.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    loop {
        start = text.len() - text[start..].trim_start().len();
        let (token, length) = first_token(&text[start..])
            .map_err(|cause| mistake(text, &(start..text.ceil_char_boundary(start + 1)), cause))?;
        tokens.push((token, start..start + length));
        if length == 0 {
            return Ok(tokens);
        }
        start += length;
    }
}

/// The token that some text starts with, and its length.
fn first_token(text: &str) -> Result<(Token, usize), String> {
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    if let Some((symbol, operator)) =
        Operator::SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol))
    {
        return Ok((Token::Operator(*operator), symbol.len()));
    }
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let (form, length) = match first {
        '~' | '(' | ')' | ',' | '=' => return Ok((Token::Mark(first), 1)),
        '`' => quoted(text, first).map(|(name, length)| (Form::Name(name), length))?,
        '"' | '\'' => quoted(text, first).map(|(text, length)| (Form::Text(text), length))?,
        _ if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) => number(text)?,
        _ if is_in_name(first) => word(text),
        _ => {
            return Err(format!(
                "{first:?} has no meaning here; write a column with such a character between back-quotes"
            ));
        }
    };
    Ok((Token::Atom(form), length))
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_in_name(c)).unwrap_or(text.len())
}

fn word(text: &str) -> (Form, usize) {
    let length = word_length(text);
    let form = match &text[..length] {
        "." => Form::Dot,
        "TRUE" => Form::Boolean(true),
        "FALSE" => Form::Boolean(false),
        "Inf" => Form::Number(f64::INFINITY),
        name => Form::Name(name.to_owned()),
    };
    (form, length)
}

fn number(text: &str) -> Result<(Form, usize), String> {
    let mut length = word_length(text);
    if text[..length].ends_with(['e', 'E']) && text[length..].starts_with(['+', '-']) {
        length += 1 + word_length(&text[length + 1..]);
    }
    // R writes an integer as 3L.
    let digits = text[..length].strip_suffix('L').unwrap_or(&text[..length]);
    let cause = |_| {
        "this is no number; write a column that starts with a digit between back-quotes".to_owned()
    };
    Ok((Form::Number(digits.parse().map_err(cause)?), length))
}

/// What stands between two quotes, where a backslash keeps the next character as it is.
fn quoted(text: &str, quote: char) -> Result<(String, usize), String> {
    let mut inside = String::new();
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => inside.extend(characters.next().map(|(_, escaped)| escaped)),
            _ if character == quote => return Ok((inside, at + 1)),
            _ => inside.push(character),
        }
    }
    Err(format!("this {quote} is never closed"))
}
