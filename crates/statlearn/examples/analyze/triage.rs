//! What an analyst sees at a glance: which columns are of no use, and what kind of target there is.

use statlearn::Result;
use statlearn::data::{Column, Kind, Table};
use statlearn::prelude::{Ols, Standardize, r_squared};

use crate::options::Task;

/// With fewer distinct values than this, even true categories or measurements may all differ.
pub const MANY_VALUES: usize = 20;
/// Numbers may stand for this many classes.
const MOST_NUMBERED_CLASSES: usize = 10;
/// Classes of a designed data set are of about equal size, where counts and ratings tail off.
const MOST_UNEVEN_CLASSES: usize = 2;
/// Counts reach this many times as far above their mean as below it.
const LEAST_TAIL: f64 = 1.5;
/// Numbers may stand for this many categories, as the hours of a day do.
const MOST_CODES: usize = 24;
/// More labels than this name individuals, such as aircraft, and their coefficients take minutes to fit.
const MOST_CATEGORIES: usize = 500;
/// In fewer rows than this, an honest column may well separate two classes.
const LEAST_ROWS_TO_SUSPECT: usize = 200;
/// Even then, classes that only this share of the column's range parts look like a cut of it.
const NARROW_GAP: f64 = 0.02;
/// With fewer groups, clustered standard errors mean little.
const LEAST_GROUPS: usize = 10;
/// A column whose mean is this many times its median is ruled by a few rows, unless it is logged.
const VERY_SKEWED: f64 = 2.0;
/// Its largest value is then this many times its mean, which tells it from a column with two modes.
const LONG_TAIL: f64 = 4.0;
/// The share of a total's variance that the rounding of its parts can leave.
const ROUNDING: f64 = 1e-4;
/// A part has at least this share of the squared standardised slopes.
const LEAST_PART: f64 = 1e-3;

const ID_WORDS: [&str; 10] =
    ["id", "uid", "uuid", "index", "idx", "row", "rownames", "key", "serial", "unnamed"];
const OWNER_WORDS: [&str; 6] = ["id", "subject", "patient", "participant", "person", "individual"];
const CLASS_WORDS: [&str; 9] =
    ["class", "label", "type", "category", "group", "origin", "species", "status", "outcome"];
const CODE_WORDS: [&str; 24] = [
    "id",
    "code",
    "store",
    "site",
    "region",
    "district",
    "season",
    "month",
    "weekday",
    "hour",
    "hr",
    "race",
    "ethnicity",
    "treatment",
    "diet",
    "block",
    "batch",
    "center",
    "centre",
    "inst",
    "institution",
    "hospital",
    "clinic",
    "school",
];
const TIME_WORDS: [&str; 6] = ["time", "hour", "day", "week", "month", "age"];
const EVENT_WORDS: [&str; 6] = ["status", "death", "dead", "died", "event", "censored"];

/// Whether a name such as `PassengerId` or `row_id` starts or ends with one of these words.
pub fn has_word(name: &str, words: &[&str]) -> bool {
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

pub fn are_whole(numbers: &[f64]) -> bool {
    !numbers.is_empty() && numbers.iter().all(|number| number.fract() == 0.0)
}

/// Whether sorted values of 0 or more have a long tail upwards.
pub fn is_very_skewed(sorted: &[f64]) -> bool {
    let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
    sorted[0] >= 0.0
        && sorted.chunk_by(|a, b| a == b).count() > MANY_VALUES
        && mean > VERY_SKEWED * sorted[sorted.len() / 2]
        && sorted[sorted.len() - 1] > LONG_TAIL * mean
}

/// Whether a column tells whose each row is: by its name, or by counting up through runs of rows.
pub fn groups_rows(table: &Table, column: &Column) -> bool {
    let values = numbers(table, column);
    let counts_runs = column.n_distinct() > MANY_VALUES
        && values.first() == Some(&1.0)
        && values.array_windows().all(|[a, b]| b == a || *b == a + 1.0)
        && !has_word(column.name(), &TIME_WORDS);
    column.n_missing() == 0
        && (LEAST_GROUPS..=2 * table.n_rows() / 3).contains(&column.n_distinct())
        && (counts_runs || has_word(column.name(), &OWNER_WORDS))
}

/// The column that says how often each row occurs, if all the others list each combination once.
pub fn frequencies<'t>(table: &'t Table, targets: &[String]) -> Result<Option<&'t Column>> {
    let is_named = |column: &&Column| {
        ["freq", "frequency"].contains(&column.name().to_lowercase().as_str())
            && !targets.iter().any(|target| target == column.name())
    };
    let Some(column) = table.columns().iter().find(is_named) else { return Ok(None) };
    let counts = numbers(table, column);
    let others = table.drop_columns(&[column.name()])?;
    let names = Vec::from_iter(others.columns().iter().map(Column::name));
    let is_cross_table = counts.len() == table.n_rows()
        && are_whole(&counts)
        && counts.iter().all(|&count| count >= 0.0)
        && others.columns().iter().all(Column::is_categorical)
        && others.group_by(&names)?.len() == table.n_rows();
    Ok(is_cross_table.then_some(column))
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
    } else if has_labels(table, column) && n_distinct > MOST_CATEGORIES {
        format!("has {n_distinct} different labels, too many for a coefficient each")
    } else if counts_rows || is_named_id || column.kind() == Kind::LargeInteger {
        "numbers the rows or their owners, like an ID".to_owned()
    } else if target.map(|target| restates(table, column, target)).transpose()? == Some(true) {
        "is the target in another form".to_owned()
    } else if target.map(|target| copies(table, column, target)).transpose()? == Some(true) {
        "equals the target in most rows".to_owned()
    } else if target.is_some_and(|target| has_word(target, &EVENT_WORDS))
        && column.name().to_lowercase().ends_with("time")
    {
        "looks like the time to that event, which is not known before it".to_owned()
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

/// Whether a column is the target but for a few corrections. Shared zeros show nothing.
fn copies(table: &Table, column: &Column, target: &str) -> Result<bool> {
    let target = table.column(target)?;
    let is_copy = |&row: &usize| {
        target.number(row).is_some_and(|value| value != 0.0 && column.number(row) == Some(value))
    };
    let n_copies = (0..table.n_rows()).filter(is_copy).count();
    Ok(target.n_distinct() > MANY_VALUES && 2 * n_copies > table.n_rows())
}

/// Whether a threshold on a column gives a target of two classes, as a return gives its direction.
fn divides(table: &Table, column: &Column, target: &str) -> Result<bool> {
    let pair = table.select(&[target, column.name()])?.drop_missing();
    if !column.is_numeric() || pair.column(target)?.n_distinct() != 2 {
        return Ok(false);
    }
    let mut ranges = Vec::new();
    for class in pair.group_by(&[target])? {
        let mut values = class.table.numbers(column.name())?.to_vec();
        values.sort_by(f64::total_cmp);
        ranges.push((values[0], values[values.len() - 1]));
    }
    ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let gap = ranges[1].0 - ranges[0].1;
    let is_narrow = gap < NARROW_GAP * (ranges[1].1 - ranges[0].0);
    Ok(gap > 0.0 && (pair.n_rows() >= LEAST_ROWS_TO_SUSPECT || is_narrow))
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
    Ok((Task::Regression, "it looks neither like labels nor like small counts"))
}
