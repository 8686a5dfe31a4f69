//! What an analyst sees at a glance: which columns are of no use, and what kind of target there is.

use statlearn::Result;
use statlearn::data::{Column, Kind, Table};
use statlearn::prelude::{Ols, Standardize, r_squared};

use crate::options::Task;

/// With fewer distinct values than this, even true categories or measurements may all differ.
const MANY_VALUES: usize = 20;
/// Numbers may stand for this many classes.
const MOST_NUMBERED_CLASSES: usize = 10;
/// Classes of a designed data set are of about equal size, where counts and ratings tail off.
const MOST_UNEVEN_CLASSES: usize = 2;
/// Counts reach this many times as far above their mean as below it.
const LEAST_TAIL: f64 = 1.5;
/// Numbers may stand for this many categories, as the hours of a day do.
const MOST_CODES: usize = 24;
/// In fewer rows than this, an honest column may well separate two classes.
const LEAST_ROWS_TO_SUSPECT: usize = 200;
/// The share of a total's variance that the rounding of its parts can leave.
const ROUNDING: f64 = 1e-4;
/// A part has at least this share of the squared standardised slopes.
const LEAST_PART: f64 = 1e-3;

const ID_WORDS: [&str; 10] =
    ["id", "uid", "uuid", "index", "idx", "row", "rownames", "key", "serial", "unnamed"];
const CLASS_WORDS: [&str; 7] = ["class", "label", "type", "category", "group", "origin", "species"];
const CODE_WORDS: [&str; 10] =
    ["id", "code", "store", "site", "region", "season", "month", "weekday", "hour", "hr"];

/// Whether a name such as `PassengerId` or `row_id` starts or ends with one of these words.
fn has_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    let parts =
        Vec::from_iter(spaced.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty()));
    parts.first().into_iter().chain(parts.last()).any(|part| words.contains(part))
}

/// A column's numbers, without the missing ones; none if it holds anything else.
pub fn numbers(table: &Table, column: &Column) -> Vec<f64> {
    (0..table.n_rows()).filter_map(|row| column.number(row)).collect()
}

fn are_whole(numbers: &[f64]) -> bool {
    !numbers.is_empty() && numbers.iter().all(|number| number.fract() == 0.0)
}

/// Whether numbers are written with leading zeros, as postal codes are.
fn has_codes(table: &Table, column: &Column) -> bool {
    /// Days, months and hours are often padded to two digits.
    const LEAST_DIGITS: usize = 3;
    let is_padded = |label: &str| {
        label.len() >= LEAST_DIGITS
            && label.starts_with('0')
            && label.bytes().all(|b| b.is_ascii_digit())
    };
    column.is_numeric()
        && (0..table.n_rows()).any(|row| column.label(row).is_some_and(|label| is_padded(&label)))
}

/// Whether a column holds categories, or numbers that are written as codes.
pub fn has_labels(table: &Table, column: &Column) -> bool {
    column.is_categorical() || has_codes(table, column)
}

/// Whether a few whole numbers stand for categories, as far as their name tells.
pub fn is_named_like_codes(table: &Table, column: &Column) -> bool {
    !column.is_categorical()
        && (3..=MOST_CODES.min(table.n_rows() / 5)).contains(&column.n_distinct())
        && are_whole(&numbers(table, column))
        && (has_word(column.name(), &CODE_WORDS) || has_word(column.name(), &CLASS_WORDS))
}

/// Why a column is no predictor, if it is none.
pub fn objection(table: &Table, column: &Column, target: Option<&str>) -> Result<Option<String>> {
    let n_present = table.n_rows() - column.n_missing();
    let n_distinct = column.n_distinct();
    let values = numbers(table, column);
    let counts_rows = n_distinct == table.n_rows()
        && values.array_windows().all(|[a, b]| *b == a + 1.0)
        && values.first().is_some_and(|first| (0.0..=1.0).contains(first));
    let is_named_id = has_word(column.name(), &ID_WORDS)
        && are_whole(&values)
        && n_distinct > MANY_VALUES.min(n_present - 1);
    Ok(Some(if n_distinct <= 1 {
        if n_distinct == 0 { "has no values" } else { "is constant" }.to_owned()
    } else if 2 * n_present < table.n_rows() {
        format!("is missing in {} of {} rows", column.n_missing(), table.n_rows())
    } else if has_labels(table, column)
        && n_distinct > MANY_VALUES.min(n_present - 1)
        && 4 * n_distinct > n_present
    {
        format!("has {n_distinct} different labels in {n_present} rows, like names or free text")
    } else if counts_rows || is_named_id || column.kind() == Kind::LargeInteger {
        "numbers the rows or their owners, like an ID".to_owned()
    } else if target.map(|target| restates(table, column, target)).transpose()? == Some(true) {
        "is the target in another form".to_owned()
    } else if target.map(|target| divides(table, column, target)).transpose()? == Some(true) {
        "alone tells the two classes apart in every row, so the target may be made from it"
            .to_owned()
    } else {
        return Ok(None);
    }))
}

/// Whether a column and the target determine each other, as a wage and its logarithm do.
fn restates(table: &Table, column: &Column, target: &str) -> Result<bool> {
    let pair = table.select(&[target, column.name()])?.drop_missing();
    let n_distinct = pair.column(target)?.n_distinct();
    if n_distinct != pair.column(column.name())?.n_distinct() || pair.n_rows() < MANY_VALUES {
        return Ok(false);
    }
    if 2 * n_distinct <= pair.n_rows()
        && !(column.is_numeric() && pair.column(target)?.is_numeric())
    {
        return Ok(pair.group_by(&[target, column.name()])?.len() == n_distinct);
    }
    let sorted = pair.sort_by(&[target])?;
    let values = numbers(&sorted, sorted.column(column.name())?);
    Ok(!values.is_empty() && (values.is_sorted() || values.iter().rev().is_sorted()))
}

/// Whether a threshold on a column gives a target of two classes, as a return gives its direction.
fn divides(table: &Table, column: &Column, target: &str) -> Result<bool> {
    let pair = table.select(&[target, column.name()])?.drop_missing();
    if !column.is_numeric()
        || pair.column(target)?.n_distinct() != 2
        || pair.n_rows() < LEAST_ROWS_TO_SUSPECT
    {
        return Ok(false);
    }
    let mut ranges = Vec::new();
    for class in pair.group_by(&[target])? {
        let mut values = class.table.numbers(column.name())?.to_vec();
        values.sort_by(f64::total_cmp);
        ranges.push((values[0], values[values.len() - 1]));
    }
    Ok(ranges[0].1 < ranges[1].0 || ranges[1].1 < ranges[0].0)
}

/// The columns of which a numeric target is an exact combination, as a total is of its parts.
pub fn parts_of(table: &Table, target: &str, predictors: &[String]) -> Result<Vec<String>> {
    let is_number = |name: &&str| {
        table.column(name).is_ok_and(|column| column.is_numeric() && !has_labels(table, column))
    };
    let columns = Vec::from_iter(predictors.iter().map(String::as_str).filter(is_number));
    let complete = table.select(&[&columns[..], &[target]].concat())?.drop_missing();
    let is_tall = complete.n_rows() > columns.len() + MANY_VALUES;
    if !is_tall
        || columns.is_empty()
        || !is_number(&target)
        || complete.column(target)?.n_distinct() < 2
    {
        return Ok(Vec::new());
    }
    let x = complete.features(&columns)?;
    let x = Standardize::new().fit(&x)?.transform(&x)?;
    let y = complete.numbers(target)?;
    let fit = Ols::new().fit(&x, y)?;
    if r_squared(y, &fit.predict(&x)?)? < 1.0 - ROUNDING {
        return Ok(Vec::new());
    }
    let total: f64 = fit.coefficients().iter().map(|slope| slope * slope).sum();
    let parts = columns
        .iter()
        .zip(fit.coefficients())
        .filter(|(_, slope)| slope.powi(2) > LEAST_PART * total);
    Ok(parts.map(|(name, _)| name.to_string()).collect())
}

/// The task for a target, and why.
pub fn task_of(table: &Table, target: &Column) -> Result<(Task, &'static str)> {
    let values = numbers(table, target);
    let n_distinct = target.n_distinct();
    if has_labels(table, target) || n_distinct == 2 {
        return Ok((Task::Classification, "its values are labels"));
    }
    // In a short table, even measurements have few values.
    if are_whole(&values) && n_distinct <= MOST_NUMBERED_CLASSES.min(table.n_rows() / 5) {
        let groups = table.select(&[target.name()])?.group_by(&[target.name()])?;
        let sizes = || groups.iter().map(|group| group.table.n_rows());
        let is_even = sizes().max() <= sizes().min().map(|least| MOST_UNEVEN_CLASSES * least);
        if is_even || has_word(target.name(), &CLASS_WORDS) {
            return Ok((Task::Classification, "its few whole numbers look like codes"));
        }
    }
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(0.0, f64::max);
    // A score out of 100 may touch 0 too, but has no long tail upwards.
    let tails_off = most - mean > LEAST_TAIL * (mean - least);
    // Amounts of money may do so too, but seldom repeat.
    let repeats = n_distinct <= MANY_VALUES.max(values.len() / 2);
    if are_whole(&values) && (0.0..=1.0).contains(&least) && tails_off && repeats {
        return Ok((Task::Counts, "it holds whole numbers that start near 0 and tail off"));
    }
    Ok((Task::Regression, "its values are measurements"))
}
