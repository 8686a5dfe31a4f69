//! Parses blocks into columns, and decides which are numbers.

use statlearn_core::{Error, ErrorKind, Result};

use super::TableReader;
use super::fields::{self, looks_numeric, tidy};
use super::layout::Layout;
use super::spellings::Spellings;
use crate::blocks::{Block, parse_error, quoted};
use crate::table::{Categories, Column, Table, Values};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Every value so far is missing.
    Undecided,
    Numeric,
    /// The user said that its words are missing values.
    Coerced,
    Text,
    /// The user said that it is text, whatever it looks like.
    Declared,
    Skipped,
    /// A gap between columns, which must stay empty.
    Gap,
}

struct Field {
    name: String,
    kind: Kind,
    /// While it is read as text: its numbers less its words, and the first word with its line.
    balance: i64,
    first_word: Option<(usize, String)>,
    spellings: Spellings,
}

/// What is known of the columns, which every block and chunk of a file shares.
pub(super) struct Schema<'a> {
    reader: TableReader<'a>,
    layout: Layout,
    fields: Vec<Field>,
    /// The line of the latest row, if that row is labelled as a total.
    total_line: Option<usize>,
}

/// A block's columns, one for each field.
pub(super) struct Parsed {
    lines: Vec<usize>,
    numbers: Vec<Vec<f64>>,
    texts: Vec<Categories>,
}

impl<'a> Schema<'a> {
    pub fn new(reader: TableReader<'a>, layout: Layout) -> Result<Self> {
        let mut named = reader
            .text_columns
            .iter()
            .chain(&reader.numeric_columns)
            .chain(&reader.skipped_columns);
        if let Some(name) =
            named.find(|&name| !layout.names.iter().flatten().any(|known| known == name))
        {
            return Err(crate::table::no_such_column(
                name,
                layout.names.iter().flatten().map(String::as_str),
            ));
        }
        let field = |(index, name): (usize, &Option<String>)| {
            let kind = match name {
                None if index == 0 && layout.has_row_names => Kind::Skipped,
                None => Kind::Gap,
                Some(name) if reader.skipped_columns.contains(name) => Kind::Skipped,
                Some(name) if reader.text_columns.contains(name) => Kind::Declared,
                Some(name) if reader.numeric_columns.contains(name) => Kind::Coerced,
                Some(_) => Kind::Undecided,
            };
            let (name, spellings) = (name.clone().unwrap_or_default(), Spellings::default());
            Field { name, kind, balance: 0, first_word: None, spellings }
        };
        Ok(Self {
            fields: layout.names.iter().enumerate().map(field).collect(),
            reader,
            layout,
            total_line: None,
        })
    }

    fn kept(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !matches!(field.kind, Kind::Skipped | Kind::Gap))
    }

    pub fn empty_table(&self) -> Table {
        let column = |(_, field): (usize, &Field)| {
            let is_text = matches!(field.kind, Kind::Text | Kind::Declared);
            let values = if is_text {
                Values::Text(Categories::default())
            } else {
                Values::Numeric(Vec::new())
            };
            Column { name: field.name.clone(), values }
        };
        Table::assemble(self.kept().map(column).collect(), Vec::new())
    }

    pub fn parse(&self, block: &Block) -> Result<Parsed> {
        block.check_text()?;
        let (width, decimal) = (self.fields.len(), self.layout.decimal);
        // A row takes at least a byte for each field, whatever the number of lines.
        let n_rows =
            crate::blocks::count_lines(&block.bytes).min(block.bytes.len() / width.max(1) + 1);
        let kinds: Vec<Kind> = self.fields.iter().map(|field| field.kind).collect();
        let room =
            |kind: &Kind| Vec::with_capacity(if *kind == Kind::Numeric { n_rows } else { 0 });
        let mut numbers: Vec<Vec<f64>> = kinds.iter().map(room).collect();
        let (mut lines, mut texts) =
            (Vec::with_capacity(n_rows), vec![Categories::default(); width]);
        let has_markers = !self.reader.missing_values.is_empty();
        self.layout.delimiter.for_each_record(block, |line, record| {
            if record.len() != width && (record.len() < width || record.iter().skip(width).any(|extra| !tidy(extra).is_empty())) {
                let cause = format!("it has {} fields, but the table has {width}; look for a stray delimiter or quote", record.len());
                return Err(parse_error(line, cause));
            }
            lines.push(line);
            for (index, ((raw, kind), numbers)) in record.iter().zip(&kinds).zip(&mut numbers).enumerate() {
                match kind {
                    Kind::Numeric | Kind::Coerced => numbers.push(match decimal.plain(raw) {
                        Some(value) if !has_markers => value,
                        _ => self.number(index, tidy(raw), line)?,
                    }),
                    Kind::Skipped => {}
                    Kind::Gap if tidy(raw).is_empty() => {}
                    Kind::Gap => return Err(parse_error(line, format!("column {} has a value, but no name", index + 1))),
                    _ => {
                        let text = Some(tidy(raw)).filter(|text| !self.reader.is_missing(text));
                        texts[index].push(text.map(fields::text).as_deref());
                    }
                }
            }
            Ok(true)
        })?;
        Ok(Parsed { lines, numbers, texts })
    }

    fn number(&self, index: usize, text: &[u8], line: usize) -> Result<f64> {
        if self.reader.is_missing(text) {
            return Ok(f64::NAN);
        }
        let coerced = (self.fields[index].kind == Kind::Coerced).then_some(f64::NAN);
        self.layout.decimal.number(text).or(coerced).ok_or_else(|| self.stray(index, text, line))
    }

    #[cold]
    fn stray(&self, index: usize, text: &[u8], line: usize) -> Error {
        let remedy = if looks_numeric(text) {
            "write it as a plain finite number, or set decimal_comma"
        } else {
            "correct it, or name it as a missing_value"
        };
        let message = format!(
            "line {line}, column {} ({:?}): {} is not a number, but most of the column is; {remedy}, \
             or make this a text_column",
            index + 1,
            self.fields[index].name,
            quoted(text)
        );
        Error::new(ErrorKind::Parse, message)
    }

    /// Adds a block's rows to a table. A column's first values decide its kind, by majority.
    pub fn append(&mut self, table: &mut Table, parsed: Parsed) -> Result<()> {
        let Parsed { lines, numbers, texts } = parsed;
        if let (Some(&line), Some(first)) = (lines.last(), texts.first()) {
            let is_total = |label: &str| {
                ["total", "totals", "grand total", "sum"]
                    .contains(&label.trim_end_matches(':').to_lowercase().as_str())
            };
            let last = lines.len() - 1;
            let is_new =
                !first.codes.is_empty() && !first.codes[..last].contains(&first.codes[last]);
            let is_doubtful = is_new
                && self.fields[0].kind != Kind::Declared
                && first.get(last).is_some_and(is_total);
            self.total_line = is_doubtful.then_some(line);
        }
        let kept: Vec<usize> = self.kept().map(|(index, _)| index).collect();
        let mut parts = Vec::with_capacity(kept.len());
        for (index, (numbers, text)) in numbers.into_iter().zip(texts).enumerate() {
            if kept.binary_search(&index).is_err() {
                continue;
            }
            if matches!(self.fields[index].kind, Kind::Undecided | Kind::Text) {
                self.fields[index].weigh(&text, &lines);
            }
            parts.push(match self.fields[index].kind {
                Kind::Text | Kind::Declared => Values::Text(text),
                _ if text.codes.is_empty() => Values::Numeric(numbers),
                _ => {
                    let number = |(row, &line): (usize, &usize)| {
                        self.number(index, text.get(row).unwrap_or("").as_bytes(), line)
                    };
                    Values::Numeric(lines.iter().enumerate().map(number).collect::<Result<_>>()?)
                }
            });
        }
        table.append(parts, &lines)
    }

    /// Requires that the file's last row is not a spreadsheet's totals.
    pub fn check_last_row(&self) -> Result<()> {
        let cause = "this looks like a row of totals; delete it, or keep it by making the first column a text_column";
        self.total_line.map_or(Ok(()), |line| Err(parse_error(line, cause)))
    }

    /// Requires that no column was taken for text because of a few words at its top, and that
    /// none spells a category in two ways.
    pub fn check_text_columns(&self) -> Result<()> {
        let is_numeric =
            |(_, field): &(usize, &Field)| field.kind == Kind::Text && field.balance >= 0;
        match self.kept().find(is_numeric) {
            Some((index, Field { first_word: Some((line, word)), .. })) => {
                Err(self.stray(index, word.as_bytes(), *line))
            }
            _ => self.kept().try_for_each(|(_, field)| field.spellings.check(&field.name)),
        }
    }
}

impl Field {
    fn weigh(&mut self, text: &Categories, lines: &[usize]) {
        let is_number: Vec<bool> =
            text.levels.iter().map(|level| looks_numeric(level.as_bytes())).collect();
        for (row, &code) in text.codes.iter().enumerate() {
            let Some(&is_number) = is_number.get(code as usize) else { continue };
            self.balance += if is_number { 1 } else { -1 };
            if !is_number && self.first_word.is_none() {
                self.first_word = Some((lines[row], text.levels[code as usize].to_string()));
            }
        }
        if self.kind == Kind::Undecided && !text.levels.is_empty() {
            self.kind = if self.balance >= 0 { Kind::Numeric } else { Kind::Text };
        }
        if self.kind == Kind::Text {
            self.spellings.add(text, lines);
        }
    }
}
