//! Works out from a file's first rows how it is laid out. What they leave in doubt is an error.

use std::collections::{BTreeMap, HashSet};

use statlearn_core::{Error, ErrorKind, Result};

use super::fields::{Decimal, looks_numeric, text, tidy};
use super::{Delimiter, TableReader};
use crate::blocks::{Block, parse_error, quoted};
use crate::limits;

const MOST_ROWS: usize = 200;

pub(super) struct Layout {
    pub delimiter: Delimiter,
    pub decimal: Decimal,
    /// The name of each field, or `None` for row names and for gaps between columns.
    pub names: Vec<Option<String>>,
    pub has_row_names: bool,
    pub first_data_line: usize,
}

struct Row {
    line: usize,
    /// The line after its last.
    next_line: usize,
    fields: Vec<Vec<u8>>,
}

impl Row {
    fn n_filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    fn n_numbers(&self) -> usize {
        self.fields.iter().filter(|field| looks_numeric(field)).count()
    }

    fn field(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(&[], Vec::as_slice)
    }
}

/// The first rows under one delimiter.
struct Head {
    delimiter: Delimiter,
    rows: Vec<Row>,
    /// The commonest number of fields, and the share of the later rows that have it.
    width: usize,
    agreement: f64,
}

impl Head {
    fn new(block: &Block, delimiter: Delimiter) -> Result<Self> {
        let (mut rows, mut counts) = (Vec::new(), BTreeMap::<usize, usize>::new());
        delimiter.for_each_record(block, |line, record| {
            if record.len() > limits::COLUMNS {
                let message =
                    format!("line {line} passes the limit of {} columns", limits::COLUMNS);
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            let next_line = line + 1 + crate::blocks::count_lines(record.as_slice());
            rows.push(Row {
                line,
                next_line,
                fields: record.iter().map(|field| tidy(field).to_vec()).collect(),
            });
            Ok(rows.len() < MOST_ROWS && (rows.len() < 12 || rows.len() * record.len() < 20_000))
        })?;
        // Titles come first, so the later half of the rows decides.
        let later = &rows[rows.len() / 2..];
        later.iter().for_each(|row| *counts.entry(row.fields.len()).or_default() += 1);
        let (width, count) = counts.into_iter().max_by_key(|entry| entry.1).unwrap_or((0, 0));
        Ok(Self { delimiter, width, agreement: count as f64 / later.len().max(1) as f64, rows })
    }

    fn numeric_share(&self) -> f64 {
        self.rows.last().map_or(0.0, |row| row.n_numbers() as f64 / row.fields.len() as f64)
    }

    fn is_plausible(&self) -> bool {
        self.width > 1 && self.agreement > 0.5
    }

    fn detect(block: &Block) -> Result<Self> {
        for delimiter in [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Pipe] {
            let head = Self::new(block, delimiter)?;
            // A tab or a semicolon may also be part of a field in a file of commas.
            let has_header = head
                .rows
                .iter()
                .any(|row| row.fields.len() + 1 >= head.width.max(3) && row.n_numbers() == 0);
            if head.is_plausible()
                && (has_header || head.numeric_share() > 0.0)
                && !head.has_padded_fields()
            {
                return Ok(head);
            }
        }
        let (comma, spaced) =
            (Self::new(block, Delimiter::Comma)?, Self::new(block, Delimiter::Whitespace)?);
        let has_numbers = spaced.numeric_share() > 0.0 && spaced.agreement > 0.9;
        let has_decimal_commas = has_numbers && spaced.numeric_share() > comma.numeric_share();
        Ok(
            if spaced.is_plausible()
                && if comma.is_plausible() { has_decimal_commas } else { has_numbers }
            {
                spaced
            } else {
                comma
            },
        )
    }

    /// Whether the delimiter only pads the fields that commas or semicolons separate.
    fn has_padded_fields(&self) -> bool {
        let is_cut = |field: &Vec<u8>| field.ends_with(b",") || field.ends_with(b";");
        self.rows.last().is_some_and(|row| row.fields[..row.fields.len() - 1].iter().all(is_cut))
    }
}

impl TableReader<'_> {
    pub(super) fn layout(&self, block: &Block) -> Result<Layout> {
        block.check_text()?;
        let head = self
            .delimiter
            .map_or_else(|| Head::detect(block), |delimiter| Head::new(block, delimiter))?;
        let Some(last) = head.rows.last() else {
            return Err(Error::new(ErrorKind::Parse, "the file has no rows"));
        };
        let later = &head.rows[head.rows.len() / 2..];
        let is_numeric = |column: usize| {
            let values =
                later.iter().map(|row| row.field(column)).filter(|field| !self.is_missing(field));
            values.map(|field| if looks_numeric(field) { 1 } else { -1 }).sum::<i32>() > 0
        };
        let numeric: Vec<usize> = (0..head.width).filter(|&column| is_numeric(column)).collect();
        let start =
            if self.skip_lines.is_some() { 0 } else { self.first_table_row(&head, &numeric) };
        let (first, rest) = (&head.rows[start], &head.rows[start + 1..]);
        let has_header =
            self.header.map_or_else(|| self.is_header(first, rest, &numeric, head.width), Ok)?;
        let is_doubtful = if has_header { rest.is_empty() } else { head.width <= 2 };
        if start > 0 && self.header.is_none() && is_doubtful {
            let cause =
                "this may be a title, or part of the table; set skip_lines or the delimiter";
            return Err(parse_error(head.rows[start - 1].line, cause));
        }
        let data = if has_header { rest } else { &head.rows[start..] };
        let is_empty = |column: usize| data.iter().all(|row| row.field(column).is_empty());
        let mut labels: Vec<&[u8]> = if has_header {
            first.fields.iter().map(Vec::as_slice).collect()
        } else {
            vec![b""; head.width]
        };
        let lacks_first_name =
            has_header && labels.len() + 1 == head.width && !is_empty(labels.len());
        if lacks_first_name {
            labels.insert(0, b"");
        }
        let are_distinct =
            data.iter().map(|row| row.field(0)).collect::<HashSet<_>>().len() == data.len();
        let has_row_names = self
            .row_names
            .unwrap_or(has_header && labels[0].is_empty() && are_distinct && !is_empty(0));
        if lacks_first_name && !has_row_names && self.row_names.is_none() {
            let cause = format!(
                "the header has {} names, but line {} has {} fields",
                head.width - 1,
                last.line,
                head.width
            );
            return Err(parse_error(first.line, cause));
        }
        let name = |(column, label): (usize, &&[u8])| match label.is_empty() {
            _ if column == 0 && has_row_names => None,
            true if is_empty(column) && (has_header || column + 1 == head.width) => None,
            true => Some(format!("column_{}", column + 1 - usize::from(has_row_names))),
            false => Some(text(label).into_owned()),
        };
        let mut names: Vec<Option<String>> = labels.iter().enumerate().map(name).collect();
        names.truncate(names.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().flatten().find(|&name| !seen.insert(name)) {
            return Err(parse_error(
                first.line,
                format!("two columns are called {name:?}; rename one"),
            ));
        }
        let is_read = |&&column: &&usize| {
            names
                .get(column)
                .is_some_and(|name| name.as_ref().is_some_and(|name| !self.is_declared_text(name)))
        };
        let decimal = self.decimal(
            head.delimiter,
            data,
            &numeric.iter().filter(is_read).copied().collect::<Vec<_>>(),
        )?;
        let first_data_line = if has_header { first.next_line } else { first.line };
        Ok(Layout { delimiter: head.delimiter, decimal, names, has_row_names, first_data_line })
    }

    /// The numbers and the words that a row has in the numeric columns.
    fn tally(&self, row: &Row, numeric: &[usize]) -> (usize, usize) {
        let values =
            numeric.iter().map(|&column| row.field(column)).filter(|field| !self.is_missing(field));
        values.fold((0, 0), |(numbers, words), field| {
            if looks_numeric(field) { (numbers + 1, words) } else { (numbers, words + 1) }
        })
    }

    /// A title is a row of mostly words that fills much less than the table's width, or fills less
    /// than a header that follows it.
    fn first_table_row(&self, head: &Head, numeric: &[usize]) -> usize {
        let rows = &head.rows;
        let most_filled = rows[rows.len() / 2..].iter().map(Row::n_filled).max().unwrap_or(0);
        let is_header_like = |row: &Row| {
            row.fields.len() + 1 >= head.width && matches!(self.tally(row, numeric), (0, 1..))
        };
        let is_title = |index: usize| {
            let (row, next) = (&rows[index], &rows[index + 1]);
            let is_unnamed_first = row.fields.len() == head.width
                && row.field(0).is_empty()
                && row.n_filled() + 1 == most_filled;
            let is_narrow = row.fields.len() + 1 < head.width
                || (2 * row.n_filled() <= most_filled && !is_unnamed_first);
            let is_misfit = row.n_filled() < most_filled || row.fields.len() > head.width;
            let precedes_header = rows[index + 1..]
                .iter()
                .take(8)
                .any(|later| is_header_like(later) && later.n_filled() >= most_filled);
            let is_comment = row.field(0).starts_with(b"#")
                && (is_header_like(next) || next.field(0).starts_with(b"#"));
            let is_data = row.fields.len() == head.width
                && self.tally(row, numeric).0 > 0
                && !precedes_header;
            is_comment
                || (!is_data && 2 * row.n_numbers() <= row.n_filled() && is_narrow)
                || (is_misfit && precedes_header)
        };
        (0..rows.len() - 1).take_while(|&index| is_title(index)).count()
    }

    fn is_header(
        &self,
        first: &Row,
        rest: &[Row],
        numeric: &[usize],
        width: usize,
    ) -> Result<bool> {
        if rest.is_empty() || first.fields.len() != width {
            return Ok(2 * first.n_numbers() < first.n_filled());
        }
        let recurs =
            |&column: &usize| rest.iter().any(|row| row.field(column) == first.field(column));
        let integer = |row: &Row, column: usize| {
            std::str::from_utf8(row.field(column)).ok()?.parse::<i32>().ok().map(i64::from)
        };
        // Years, or the numbers that pandas gives to unnamed columns.
        let counts_up = || {
            let steps_by_one = |pair: &[usize]| {
                integer(first, pair[0])
                    .is_some_and(|value| integer(first, pair[1]) == Some(value + 1))
            };
            let is_unlike_rest = rest.iter().any(|row| row.field(numeric[0]).contains(&b'.'));
            let are_years =
                integer(first, numeric[0]).is_some_and(|year| (1800..2200).contains(&year));
            numeric.windows(2).all(steps_by_one)
                && (are_years || (is_unlike_rest && numeric.len() > 2))
        };
        match self.tally(first, numeric) {
            _ if numeric.is_empty() => Ok(2 * (0..width).filter(recurs).count() <= width),
            (numbers, 0) if numbers < 2 || !counts_up() => Ok(false),
            (numbers, words) if words >= numbers => Ok(true),
            _ => Err(parse_error(
                first.line,
                "this may be a header or a row of data; say which with header(true) or header(false)",
            )),
        }
    }

    /// A field that can be read in only one way settles the mark for all those that can in two.
    fn decimal(&self, delimiter: Delimiter, rows: &[Row], numeric: &[usize]) -> Result<Decimal> {
        if let Some(is_comma) = self.decimal_comma {
            return Ok(if is_comma { Decimal::Comma } else { Decimal::Point });
        }
        let (mut n_points, mut n_commas, mut doubt) = (0, 0, None);
        for (row, &column) in
            rows.iter().flat_map(|row| numeric.iter().map(move |column| (row, column)))
        {
            let field = row.field(column);
            match (Decimal::Point.number(field), Decimal::Comma.number(field)) {
                (Some(_), None) => n_points += 1,
                (None, Some(_)) => n_commas += 1,
                (Some(a), Some(b))
                    if a != b && (field.contains(&b',') || delimiter == Delimiter::Semicolon) =>
                {
                    doubt = doubt.or(Some((row.line, column, field)));
                }
                _ => {}
            }
        }
        match doubt {
            _ if n_commas > n_points => Ok(Decimal::Comma),
            _ if n_points > 0 => Ok(Decimal::Point),
            None => Ok(Decimal::PresumedPoint),
            Some((line, column, field)) => Err(parse_error(
                line,
                format!(
                    "{} in column {} may be a fraction or thousands; say which with decimal_comma",
                    quoted(field),
                    column + 1
                ),
            )),
        }
    }
}
