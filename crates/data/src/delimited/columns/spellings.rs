//! Finds a category that was typed in two ways, which would otherwise count as two.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::doubt::{Cause, Doubt};
use crate::column::Factor;

/// A column with more values than this is free text or identifiers, which may well look alike.
const MOST_CATEGORIES: usize = 1000;

#[derive(Default)]
pub struct Spellings {
    /// For each folded value, how it was first typed, and on which line.
    first_of: HashMap<String, (String, usize)>,
}

impl Spellings {
    /// Takes the next rows, and finds the first that respells an earlier value.
    pub fn check(&mut self, text: &Factor, lines: &[usize]) -> Option<Doubt> {
        let mut doubt = None;
        let mut rows = text.codes.iter().zip(lines);
        for (code, level) in text.levels().iter().enumerate() {
            // Levels are in order of first appearance, so one pass finds all their lines.
            let (_, &line) = rows.find(|&(&found, _)| found as usize == code)?;
            if self.first_of.len() > MOST_CATEGORIES {
                return None;
            }
            let first = self.first_of.entry(folded(level)).or_insert_with(|| (level.into(), line));
            if first.0 != level && doubt.is_none() {
                doubt = Some(Doubt::new(line, level, Cause::Respelled(first.0.clone(), first.1)));
            }
        }
        doubt
    }
}

/// The text without its case, letter widths, repeated spaces and closing full stop.
fn folded(text: &str) -> String {
    let plain = text.nfkc().collect::<String>().to_lowercase();
    plain.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}
