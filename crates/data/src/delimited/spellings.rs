//! Finds a category that was typed in two ways, which would otherwise count as two.

use std::collections::HashMap;
use std::sync::Arc;

use statlearn_core::Result;
use unicode_normalization::UnicodeNormalization;

use crate::blocks::{parse_error, quoted};
use crate::table::Categories;

/// A column with more values than this is free text or identifiers, which may well look alike.
const MOST_CATEGORIES: usize = 1000;

/// A value as it was typed, and the first line that has it.
type Spelling = (Arc<str>, usize);

#[derive(Default)]
pub(super) struct Spellings {
    first_of: HashMap<String, Spelling>,
    clash: Option<[Spelling; 2]>,
}

impl Spellings {
    pub fn add(&mut self, text: &Categories, lines: &[usize]) {
        let mut rows = text.codes.iter().zip(lines);
        for (code, level) in text.levels.iter().enumerate() {
            if self.first_of.len() > MOST_CATEGORIES {
                return;
            }
            // Levels are in order of first appearance, so one pass finds all their lines.
            let Some((_, &line)) = rows.find(|&(&found, _)| found as usize == code) else { return };
            let first = self.first_of.entry(folded(level)).or_insert_with(|| (level.clone(), line));
            if first.0 != *level && self.clash.is_none() {
                self.clash = Some([first.clone(), (level.clone(), line)]);
            }
        }
    }

    pub fn check(&self, column: &str) -> Result<()> {
        match &self.clash {
            Some([(first, first_line), (second, line)])
                if self.first_of.len() <= MOST_CATEGORIES =>
            {
                let cause = format!(
                    "column {column:?} has {}, and {} on line {first_line}; spell them alike, or keep \
                     them apart by making it a text_column",
                    quoted(second.as_bytes()),
                    quoted(first.as_bytes())
                );
                Err(parse_error(*line, cause))
            }
            _ => Ok(()),
        }
    }
}

/// The text without its case, letter widths, repeated spaces and closing full stop.
fn folded(text: &str) -> String {
    let plain = text.nfkc().collect::<String>().to_lowercase();
    plain.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}
