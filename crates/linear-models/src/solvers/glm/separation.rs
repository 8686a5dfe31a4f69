//! Detects a direction along which the likelihood rises for ever.

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Names, Result};

use super::problem::Problem;

/// A term under this share of the others is taken for what convergence has yet to remove.
const NEGLIGIBLE: f64 = 1e-7;

/// A direction is worth the full test if it harms no row by more than this share of the most that it
/// helps one. Smaller moves and terms are also left out of the message.
const SLIGHT: f64 = 1e-4;

/// A median of this many rows is typical, whatever a few of them hold.
const MEDIAN_ROWS: usize = 9;

/// The most columns or rows that a message lists.
const MOST_LISTED: usize = 6;

/// The error that names the columns of a separating `direction`, and the rows that it separates.
pub(crate) fn error(problem: &Problem<'_>, direction: &[f64]) -> Error {
    let n = problem.x.n_rows();
    let Ok(moves) = problem.predictors(direction) else { return problem.x.non_finite_error() };
    let counted = |row: usize| f64::from(problem.loss.weight(row) > 0.0);
    let rows =
        leading((0..n).map(|row| counted(row) * contrast(problem, &moves, row, n)).collect());
    error_for(problem, direction, &list("row", rows.map(|row| row.to_string()).collect()))
}

/// The largest of the values from `first` on, `stride` apart. The softmax sees only their differences.
fn contrast(problem: &Problem<'_>, values: &[f64], first: usize, stride: usize) -> f64 {
    let by_class = values[first..].iter().step_by(stride);
    let base = if problem.loss.n_outputs() > 1 { values[first] } else { 0.0 };
    by_class.fold(0.0, |largest: f64, value| largest.max((value - base).abs()))
}

/// The same error, with the `rows` as they are to be named.
pub(crate) fn error_for(problem: &Problem<'_>, direction: &[f64], rows: &str) -> Error {
    let p = problem.n_columns();
    let terms = (0..p).map(|j| contrast(problem, direction, j, p + 1) * problem.spread[j]);
    let columns: Vec<usize> = leading(terms.collect()).collect();
    let columns = match &problem.columns {
        Some((numbers, names)) => list_columns(columns.iter().map(|&j| numbers[j]), names),
        None => list_columns(columns.into_iter(), problem.x.column_names()),
    };
    let remedy = if problem.loss.is_logistic() {
        "Firth's penalty, firth(true), gives a finite fit and keeps the inference; l2(1.0) only predicts"
    } else {
        "A penalty, such as l2(1.0), gives a finite fit"
    };
    let message = format!(
        "no finite fit exists: {columns} can separate {rows} perfectly, so the coefficients grow \
         without bound. {remedy}"
    );
    Error::new(ErrorKind::Separation, message)
}

/// Such as `column 3`, or `columns 3 ("age"), 5 ("dose")`.
pub(crate) fn list_columns(columns: impl Iterator<Item = usize>, names: &Names) -> String {
    list("column", columns.map(|j| names.mention(j).replacen("column ", "", 1)).collect())
}

/// The positions of the sizes that are not slight beside the largest.
fn leading(sizes: Vec<f64>) -> impl Iterator<Item = usize> {
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    (0..sizes.len()).filter(move |&at| sizes[at] > SLIGHT * largest)
}

/// Such as "row 3", "rows 3, 5" or "rows 0, 1, 2, 3, 4, 5 and 94 more".
fn list(noun: &str, items: Vec<String>) -> String {
    let listed = &items[..items.len().min(MOST_LISTED)];
    match items.len() {
        1 => format!("{noun} {}", listed[0]),
        count if count > MOST_LISTED => {
            format!("{noun}s {} and {} more", listed.join(", "), count - MOST_LISTED)
        }
        _ => format!("{noun}s {}", listed.join(", ")),
    }
}

/// Whether a direction proves separation.
pub(crate) fn separates(problem: &Problem<'_>, direction: &[f64]) -> Result<bool> {
    let (gain, harm) = extremes(problem, &problem.predictors(direction)?, None);
    if !(harm <= SLIGHT * gain && gain > 0.0) {
        return Ok(false);
    }
    let (gain, harm) = extremes_about(problem, direction, &typical_row(problem));
    Ok(gain > 0.0 && harm == 0.0)
}

/// The most that `moves` in the linear predictors help any row, and harm any row, beyond the `sizes`
/// of the terms that each move was summed from.
fn extremes(problem: &Problem<'_>, moves: &[f64], sizes: Option<&[f64]>) -> (f64, f64) {
    let loss = problem.loss;
    let n = loss.n_rows();
    let slack = |at: usize| sizes.map_or(0.0, |sizes| NEGLIGIBLE * sizes[at]);
    let mut gain = 0.0_f64;
    let mut harm = 0.0_f64;
    let mut record = |help: f64, slack: f64| {
        gain = gain.max(help - slack);
        harm = harm.max(-help - slack);
    };
    for row in (0..n).filter(|&row| loss.weight(row) > 0.0) {
        if loss.n_outputs() == 1 {
            let direction = loss.family().direction_of_recession(loss.y[row]);
            let help = if direction == 0.0 { -moves[row].abs() } else { direction * moves[row] };
            record(help, slack(row));
        } else {
            let own = loss.y[row] as usize * n + row;
            for other in (row..moves.len()).step_by(n) {
                record(moves[own] - moves[other], slack(own) + slack(other));
            }
        }
    }
    (gain, harm)
}

/// A row of medians; of zeros where the columns are not centered.
pub(crate) fn typical_row(problem: &Problem<'_>) -> Vec<f64> {
    let x = problem.x;
    let (n, p) = x.shape();
    let median = |j: usize| {
        let mut values: Vec<f64> =
            (0..n).step_by(n.div_ceil(MEDIAN_ROWS)).filter_map(|row| x.get(row, j)).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    (0..p).map(|j| if problem.intercept && !x.is_sparse() { median(j) } else { 0.0 }).collect()
}

/// The [`extremes`] of a direction, where each row is judged by its own terms about a typical row, so
/// that one far outlier cannot make the others' overlap look negligible.
pub(crate) fn extremes_about(
    problem: &Problem<'_>,
    direction: &[f64],
    pivot: &[f64],
) -> (f64, f64) {
    let x = problem.x;
    let (n, p) = x.shape();
    let from_shift: Vec<f64> =
        pivot.iter().zip(&problem.shift).map(|(pivot, shift)| pivot - shift).collect();
    let mut moves = Vec::new();
    let mut sizes = Vec::new();
    for output in direction.chunks(p + 1) {
        let intercept = output[p] + dot(&from_shift, output);
        let largest = output
            .iter()
            .zip(&problem.spread)
            .fold(intercept.abs(), |top, (d, s)| top.max(d.abs() * s));
        let cleaned = |value: f64, spread: f64| {
            if value.abs() * spread > NEGLIGIBLE * largest { value } else { 0.0 }
        };
        let slopes: Vec<f64> =
            output.iter().zip(&problem.spread).map(|(&d, &spread)| cleaned(d, spread)).collect();
        let first = moves.len();
        moves.resize(first + n, cleaned(intercept, 1.0));
        sizes.resize(first + n, moves[first].abs());
        x.for_each_stored(|row, j, value| {
            let term = (value - pivot[j]) * slopes[j];
            moves[first + row] += term;
            sizes[first + row] += term.abs();
        });
    }
    extremes(problem, &moves, Some(&sizes))
}
