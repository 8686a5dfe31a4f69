//! What separates the fields?
//!
//! A delimiter is possible if it cuts most rows alike. It is inconsistent with the sample if another
//! explains the sample better, which [`Explanation`] defines.

use std::cmp::Reverse;

use statlearn_core::Result;

use super::row::Cell;
use super::sample::Sample;
use crate::blocks::parse_error;
use crate::delimited::values::{Holds, Look};
use crate::delimited::{Delimiter, TableReader};

/// How well a delimiter explains the sample. The first field that differs decides.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Explanation {
    finds_expected_names: bool,
    /// Whether some row has clean names above columns of values.
    finds_names: bool,
    /// The table's rows that do not fit, and its cells that hold several numbers.
    n_faults: Reverse<usize>,
    /// The other cells that hold a delimiter, and the titles above a table without such names.
    n_oddities: Reverse<usize>,
    n_typed_columns: usize,
    /// Spaces part words as well as fields.
    is_not_whitespace: bool,
}

pub fn choose<'t>(text: &'t str, first_line: usize, reader: &TableReader) -> Result<Sample<'t>> {
    let sample = |delimiter| Sample::new(text, first_line, delimiter, reader);
    if let Some(delimiter) = reader.delimiter {
        return Ok(sample(delimiter));
    }
    // All the delimiters that are absent give one column, so the first stands for them.
    let occurs = |delimiter: &Delimiter| {
        let [first, second] = delimiter.bytes();
        memchr::memchr2(first, second, text.as_bytes()).is_some()
    };
    let (present, absent): (Vec<_>, Vec<_>) = Delimiter::ALL.into_iter().partition(occurs);
    let samples = present.into_iter().chain(absent.first().copied()).map(sample);
    let mut possible: Vec<Sample> = samples.filter(|sample| is_possible(sample, reader)).collect();
    if possible.len() < 2 {
        return Ok(possible.pop().unwrap_or_else(|| sample(Delimiter::Comma)));
    }
    let mut ranked: Vec<(Explanation, Sample)> =
        possible.into_iter().map(|sample| (explanation(&sample, reader), sample)).collect();
    ranked.sort_by(|a, b| b.0.cmp(&a.0));
    let (best, winner) = ranked.remove(0);
    let is_rival = |(explanation, other): &&(Explanation, Sample)| match winner.width {
        1 => !best.finds_expected_names && could_be_pairs(other, best.finds_names),
        _ => *explanation == best,
    };
    match ranked.iter().find(is_rival) {
        Some((_, rival)) => {
            let cause = format!(
                "the file reads as {} column(s) with the delimiter {:?}, or as {} with {:?}; set the \
                 delimiter",
                winner.width, winner.delimiter, rival.width, rival.delimiter
            );
            Err(parse_error(winner.rows[0].lines.start, cause))
        }
        None => Ok(winner),
    }
}

/// The rows from the first that fits on, and how many of them fit.
fn n_rows_and_fitting(sample: &Sample) -> (usize, usize) {
    let n_titles = sample.rows.iter().take_while(|row| !sample.fits(row)).count();
    (sample.rows.len() - n_titles, sample.table_rows(0).len())
}

fn is_possible(sample: &Sample, reader: &TableReader) -> bool {
    let (n_rows, n_fitting) = n_rows_and_fitting(sample);
    let has_values = sample.typed_fields().next().is_some();
    if sample.width == 1 {
        return has_values && n_fitting == n_rows;
    }
    // One row that happens to hold the delimiter is no table.
    let is_table = 2 * n_fitting > n_rows && (n_fitting > 1 || 2 * n_fitting >= sample.rows.len());
    if sample.delimiter != Delimiter::Whitespace || !is_table {
        return is_table;
    }
    // Any sentence is cut by spaces, so something more must show that they separate fields.
    let has_quotes = sample.rows.last().is_some_and(|row| row.is_quoted(0));
    let has_text = sample.holds.contains(&Some(Holds::Text));
    let is_one_name_above_phrases = sample.rows[0].shape.n_fields == 1
        && has_text
        && sample.rows.get(1).is_some_and(|row| !row.follows_blank);
    has_quotes
        || finds_names(sample, reader)
        || sample.expected_header(reader).is_some_and(|row| sample.fits(&sample.rows[row]))
        || (has_values && !is_one_name_above_phrases)
}

fn explanation(sample: &Sample, reader: &TableReader) -> Explanation {
    let (n_rows, n_fitting) = n_rows_and_fitting(sample);
    let cells = sample.table_rows(0).into_iter().flat_map(|row| &row.cells);
    let (run_together, others): (Vec<&Cell>, Vec<&Cell>) =
        cells.filter(|cell| is_uncut(cell)).partition(|cell| has_several_numbers(&cell.text));
    let finds_names = finds_names(sample, reader);
    let n_titles = if finds_names { 0 } else { sample.rows.len() - n_rows };
    Explanation {
        finds_expected_names: sample.expected_header(reader).is_some(),
        finds_names,
        n_faults: Reverse(n_rows - n_fitting + run_together.len()),
        n_oddities: Reverse(n_titles + others.len()),
        n_typed_columns: sample.typed_fields().count(),
        is_not_whitespace: sample.delimiter != Delimiter::Whitespace,
    }
}

/// Whether the first line, or a row of mostly words, has words above the first row of values.
fn finds_names(sample: &Sample, reader: &TableReader) -> bool {
    for row in sample.table_rows(0) {
        let tally = sample.tally(row, reader);
        let n_tolerated = if row.index == 0 { 0 } else { tally.n_values };
        if tally.n_words > n_tolerated && !row.cells.iter().any(is_uncut) {
            return true;
        }
        if tally.n_values > 0 && row.shape.n_filled >= sample.usual_fill {
            break;
        }
    }
    false
}

/// Whether a cell that is neither quoted nor a value holds a delimiter, or several numbers.
fn is_uncut(cell: &Cell) -> bool {
    !cell.is_quoted
        && (cell.text.contains([',', ';', '\t', '|']) || has_several_numbers(&cell.text))
        && matches!(Look::of(&cell.text), Look::Word | Look::NearNumber)
}

fn has_several_numbers(text: &str) -> bool {
    let parts = text.split([';', '\t', '|', ' ']).filter(|part| !part.is_empty());
    parts.clone().nth(1).is_some() && parts.into_iter().all(|part| Look::of(part) == Look::Number)
}

/// Whether one column of decimal commas could as well be two of whole numbers. Under a name, a
/// number without a comma rules that out.
fn could_be_pairs(sample: &Sample, has_name: bool) -> bool {
    let (n_rows, n_fitting) = n_rows_and_fitting(sample);
    let is_whole = |cell: &str| cell.parse::<i128>().is_ok();
    sample.delimiter == Delimiter::Comma
        && sample.width > 1
        && sample.table_rows(0).iter().all(|row| row.filled().all(is_whole))
        && (n_fitting == n_rows || !has_name)
}
