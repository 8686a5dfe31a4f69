//! What only someone who knows the data can settle. The report asks, and changes nothing.

use statlearn::Result;
use statlearn::data::Table;

use crate::report::Report;
use crate::triage::{MANY_VALUES, are_whole, has_labels, is_very_skewed, numbers};

/// Numbers that people type where a value is missing.
const SENTINELS: [f64; 8] = [0.0, -1.0, -9.0, -99.0, -999.0, 99.0, 999.0, 9999.0];
/// A number that is there less often may be a mere outlier.
const LEAST_SENTINELS: usize = 3;
/// Codes seldom run higher, unless their name says so.
const MOST_CODES: f64 = 9.0;
/// A longer list would bury the rest.
const MOST_NAMED: usize = 8;

type Test = fn(&[f64]) -> bool;

const DOUBTS: [(Test, &str); 3] = [
    (
        may_be_codes,
        "These few whole numbers are taken for quantities. If one stands for categories, give it to --categorical",
    ),
    (
        has_sentinel,
        "These have a repeated 0, 99 or the like, far from their other values. If it marks a gap, empty those cells",
    ),
    (
        is_very_skewed,
        "These are so skewed that a few rows rule their slopes. Their logarithms, in --formula, may fit better",
    ),
];

pub fn raise(table: &Table, predictors: &[String], report: &mut Report) -> Result<()> {
    let mut sorted_columns = Vec::new();
    for name in predictors {
        let column = table.column(name)?;
        if column.is_numeric() && column.n_distinct() > 2 && !has_labels(table, column) {
            let mut values = numbers(table, column);
            values.sort_by(f64::total_cmp);
            sorted_columns.push((name.as_str(), values));
        }
    }
    for (applies, doubt) in DOUBTS {
        let doubted = sorted_columns.iter().filter(|(_, values)| applies(values));
        let mut names = Vec::from_iter(doubted.map(|(name, _)| *name));
        if names.len() > MOST_NAMED {
            names.splice(MOST_NAMED.., ["and more"]);
        }
        if !names.is_empty() {
            report.say(format!("{doubt}: {}.", names.join(", ")));
        }
    }
    Ok(())
}

fn may_be_codes(sorted: &[f64]) -> bool {
    are_whole(sorted)
        && (0.0..=1.0).contains(&sorted[0])
        && sorted[sorted.len() - 1] <= MOST_CODES
        && sorted.array_windows().all(|[a, b]| b - a <= 1.0)
}

/// Whether either end is a sentinel, farther from the next value than the others' quartiles are apart.
fn has_sentinel(sorted: &[f64]) -> bool {
    [sorted[0], sorted[sorted.len() - 1]].iter().filter(|end| SENTINELS.contains(end)).any(|end| {
        let others = Vec::from_iter(sorted.iter().filter(|&value| value != end));
        let gap = others.iter().map(|&value| (value - end).abs()).fold(f64::INFINITY, f64::min);
        sorted.len() - others.len() >= LEAST_SENTINELS
            && others.chunk_by(|a, b| a == b).count() > MANY_VALUES
            && gap > others[3 * others.len() / 4] - others[others.len() / 4]
    })
}
