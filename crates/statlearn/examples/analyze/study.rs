//! The rows and columns that are analysed, and the start of every pipeline.

use statlearn::data::Column;
use statlearn::formula::TablePipeline;
use statlearn::prelude::*;
use statlearn::{Error, ErrorKind, Result, Step};

use crate::dependence::Dependence;
use crate::doubts;
use crate::options::{Gaps, Options, Task};
use crate::report::Report;
use crate::triage::{
    frequencies, has_labels, is_named_like_codes, numbers, objection, parts_of, task_of,
};

/// A category with fewer rows than this says little by itself, and may be absent from a fold.
const LEAST_CATEGORY_ROWS: usize = 3;
/// Five folds need at least two rows each.
const LEAST_ROWS: usize = 10;
/// A table of frequencies is written out, a row for each case, up to this many.
const MOST_CASES: f64 = 1e7;

enum Start {
    Encoder(Encoder),
    Formula(Formula),
}

pub struct Study {
    pub table: Table,
    pub predictors: Vec<String>,
    pub task: Option<Task>,
    /// The response, as the model has it.
    pub response: Option<Column>,
    pub dependence: Dependence,
    start: Start,
}

impl Study {
    pub fn new(
        mut table: Table,
        target: Option<&str>,
        options: &Options,
        report: &mut Report,
    ) -> Result<Self> {
        report.heading("The table");
        report.say(format!(
            "{} rows and {} columns were read.",
            table.n_rows(),
            table.columns().len()
        ));
        for name in options.keep.iter().chain(&options.exclude) {
            table.column(name)?;
        }
        for name in &options.categorical {
            table = table.with_levels(name, &table.column(name)?.levels())?;
        }
        let formula = options.formula.as_deref().map(Formula::parse).transpose()?;
        let targets = match &formula {
            Some(formula) => formula.response_columns(&table)?,
            None => Vec::from_iter(target.map(String::from)),
        };
        table = without_gaps(&table, &targets, "the target", report)?;
        table = with_a_row_for_each_case(table, &targets, options, report)?;
        let dependence = match targets.is_empty() {
            true => Dependence::None,
            false => Dependence::of(&table, &targets, options.group.as_deref(), report)?,
        };
        let predictors = match &formula {
            Some(formula) => {
                formula.clone().missing(Missing::Median).fit(&table)?.columns().to_vec()
            }
            None => choose_predictors(&table, target, &dependence, options, report)?,
        };
        if formula.is_none() {
            table = with_codes_as_factors(table, &predictors, options, report)?;
        }
        if options.missing == Gaps::Drop {
            table = without_gaps(&table, &predictors, "a predictor", report)?;
        }
        if table.n_rows() < LEAST_ROWS {
            let message = format!(
                "only {} rows are left, and the analysis needs {LEAST_ROWS}",
                table.n_rows()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let fills = options.missing == Gaps::Fill;
        describe(&table, &[&targets[..], &predictors[..]].concat(), fills, report)?;
        if formula.is_none() && target.is_some() {
            doubts::raise(&table, &predictors, report)?;
        }

        let missing = if fills { Missing::Median } else { Missing::Refuse };
        let start = match formula {
            Some(formula) => Start::Formula(formula.missing(missing).allow_unseen(true)),
            None => {
                let encoder = Encoder::new()
                    .columns(&predictors)
                    .missing(missing)
                    .indicate_missing(fills)
                    .pool_rare(LEAST_CATEGORY_ROWS);
                let is_factor = |name: &&String| {
                    table.column(name).is_ok_and(|column| has_labels(&table, column))
                };
                let encoder =
                    predictors.iter().filter(is_factor).fold(encoder, Encoder::categorical);
                Start::Encoder(target.into_iter().fold(encoder, Encoder::target))
            }
        };
        let response = match &start {
            Start::Formula(formula) => formula.response(&table)?,
            Start::Encoder(_) => target.map(|name| table.column(name).cloned()).transpose()?,
        };
        let task =
            response.as_ref().map(|response| choose_task(response, options, report)).transpose()?;
        Ok(Self { table, predictors, task, response, dependence, start })
    }

    /// The predictors and the target, followed by a step.
    pub fn then<E: Step>(&self, step: E) -> TablePipeline<E> {
        match &self.start {
            Start::Encoder(encoder) => encoder.clone().then(step),
            Start::Formula(formula) => formula.clone().then(step),
        }
    }
}

fn without_gaps(
    table: &Table,
    columns: &[String],
    what: &str,
    report: &mut Report,
) -> Result<Table> {
    let complete = table.drop_missing_in(columns)?;
    if complete.n_rows() < table.n_rows() {
        report.say(format!(
            "Rows dropped because they miss {what}: {}.",
            table.n_rows() - complete.n_rows()
        ));
    }
    Ok(complete)
}

fn with_a_row_for_each_case(
    table: Table,
    targets: &[String],
    options: &Options,
    report: &mut Report,
) -> Result<Table> {
    let Some(column) = frequencies(&table, targets)? else { return Ok(table) };
    let name = column.name().to_owned();
    let counts = numbers(&table, column);
    let is_claimed = options.keep.iter().chain(&options.exclude).any(|other| *other == name)
        || options.formula.as_ref().is_some_and(|formula| formula.contains(&name));
    if is_claimed || counts.iter().sum::<f64>() > MOST_CASES {
        return Ok(table);
    }
    let copies = |(row, &count): (usize, &f64)| std::iter::repeat_n(row, count as usize);
    let rows = Vec::from_iter(counts.iter().enumerate().flat_map(copies));
    report.say(format!(
        "{name} is taken for how often each row occurs, which gives {} cases. --keep takes it as it is.",
        rows.len()
    ));
    table.drop_columns(&[name])?.select_rows(&rows)
}

fn with_codes_as_factors(
    mut table: Table,
    predictors: &[String],
    options: &Options,
    report: &mut Report,
) -> Result<Table> {
    let mut coded = Vec::new();
    for name in predictors.iter().filter(|name| !options.keep.contains(name)) {
        let column = table.column(name)?;
        if is_named_like_codes(&table, column) {
            table = table.with_levels(name, &column.levels())?;
            coded.push(name.as_str());
        }
    }
    if !coded.is_empty() {
        report.say(format!(
            "These numbers are named like codes, and taken for categories: {}. --keep takes one as it is.",
            coded.join(", ")
        ));
    }
    Ok(table)
}

fn choose_predictors(
    table: &Table,
    target: Option<&str>,
    dependence: &Dependence,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<String>> {
    let mut predictors = Vec::new();
    let mut left_out = String::new();
    for column in table.columns().iter().filter(|column| Some(column.name()) != target) {
        let name = column.name().to_owned();
        let reason = if options.exclude.contains(&name) {
            Some("was excluded".to_owned())
        } else if options.keep.contains(&name) {
            None
        } else if matches!(dependence, Dependence::Groups(group) if *group == name) {
            Some("gives the groups".to_owned())
        } else {
            objection(table, column, target)?
        };
        match reason {
            Some(reason) => left_out += &format!("{name}: {reason}\n"),
            None => predictors.push(name),
        }
    }
    if let Some(target) = target {
        let unvouched =
            Vec::from_iter(predictors.iter().filter(|name| !options.keep.contains(name)).cloned());
        for name in parts_of(table, target, &unvouched)? {
            left_out += &format!(
                "{name}: gives the target together with others, exactly but for rounding\n"
            );
            predictors.retain(|other| *other != name);
        }
    }
    if predictors.is_empty() {
        let message =
            format!("no column is left to analyse; --keep takes one all the same\n{left_out}");
        return Err(Error::new(ErrorKind::Degenerate, message.trim_end()));
    }
    if !left_out.is_empty() {
        report.say("These columns are left out. --keep takes one all the same.");
        report.table(left_out);
    }
    Ok(predictors)
}

fn describe(table: &Table, columns: &[String], fills: bool, report: &mut Report) -> Result<()> {
    /// A longer summary would bury the rest.
    const MOST_DESCRIBED: usize = 40;
    let mut columns = columns.to_vec();
    let mut seen = std::collections::HashSet::new();
    columns.retain(|name| seen.insert(name.clone()));
    let summary =
        table.select(&columns[..columns.len().min(MOST_DESCRIBED)])?.describe().to_string();
    // The summary's own size and kinds, on its first and third lines, would pass for the table's.
    let lines = summary.lines().enumerate().filter(|(at, _)| ![0, 2].contains(at));
    report.table(String::from_iter(lines.map(|(_, line)| format!("{line}\n"))));
    if columns.len() > MOST_DESCRIBED {
        report.say(format!(
            "{} more columns are used, but not listed.",
            columns.len() - MOST_DESCRIBED
        ));
    }
    let n_incomplete = table.n_rows() - table.drop_missing_in(&columns)?.n_rows();
    if fills && n_incomplete > 0 {
        report.say(format!(
            "Rows that miss a predictor: {n_incomplete}. Each gap is filled with the median or the commonest category, which \
             cross-validation takes from each fold's training rows. Tests and intervals use only the complete rows."
        ));
    }
    Ok(())
}

fn choose_task(response: &Column, options: &Options, report: &mut Report) -> Result<Task> {
    if response.n_distinct() < 2 {
        return Err(Error::new(
            ErrorKind::Degenerate,
            format!("the target {:?} is constant", response.name()),
        ));
    }
    if let Some(task) = options.task {
        return Ok(task);
    }
    let (task, reason) = task_of(&Table::new(vec![response.clone()])?, response)?;
    let kind = match task {
        Task::Classification => "classes",
        Task::Regression => "numbers",
        Task::Counts => "counts",
    };
    report.say(format!(
        "The target {} is taken for {kind}, since {reason}. --task changes that.",
        response.name()
    ));
    Ok(task)
}
