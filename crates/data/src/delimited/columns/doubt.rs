//! Why a column cannot be read as it is, and the one error that lists all such columns.

use statlearn_core::{Error, ErrorKind, Result};

use crate::brief::{self, quoted};

/// Further columns are only named.
const MOST_EXPLAINED: usize = 20;
const MOST_NAMED: usize = 1000;

#[derive(Clone)]
pub struct Doubt {
    pub line: usize,
    pub cell: String,
    pub cause: Cause,
}

#[derive(Clone)]
pub enum Cause {
    NotANumber,
    DecimalMark,
    Flag,
    /// The unit that an earlier cell has.
    OtherUnit(String),
    UnitOnSome,
    NotADate,
    NotInFormat(String),
    DayOrMonth,
    ShortYear,
    MixedZones,
    NotLikeEarlierRows,
    CodeOrMissing,
    /// The earlier spelling, and its line.
    Respelled(String, usize),
}

impl Doubt {
    pub fn new(line: usize, cell: &str, cause: Cause) -> Self {
        Self { line, cell: cell.to_owned(), cause }
    }

    #[cfg(feature = "arrow")]
    pub fn error_in_row(&self, name: &str) -> Error {
        let place = format!("row {}, column {}", self.line, quoted(name));
        Error::new(
            ErrorKind::Parse,
            format!("{place}: {} {}", quoted(&self.cell), self.explanation()),
        )
    }

    /// No remedy that is given here loses a value.
    fn explanation(&self) -> String {
        match &self.cause {
            Cause::NotANumber => {
                "is not a number, but others in the column are; correct it, or name \
                 it as a missing_value, or make this a text_column"
                    .into()
            }
            Cause::DecimalMark => {
                "may be a fraction or thousands, or has another decimal mark than \
                 the rest; say which with decimal_comma, or make this a text_column"
                    .into()
            }
            Cause::Flag => {
                "has a flag; read the values without their flags with drop_flags(true), \
                 or make this a text_column"
                    .into()
            }
            Cause::OtherUnit(unit) => format!(
                "is not in {}, as an earlier value is; convert it, or make this a text_column",
                quoted(unit)
            ),
            Cause::UnitOnSome => {
                "has a unit that other values lack; write them alike, or make this \
                 a text_column"
                    .into()
            }
            Cause::NotADate => {
                "is not a date like the others in the column; correct it, or name it \
                 as a missing_value, or make this a text_column"
                    .into()
            }
            Cause::NotInFormat(format) => {
                format!("does not fit the date_format {}", quoted(format))
            }
            Cause::DayOrMonth => {
                "may have its day or its month first; say which with day_first".into()
            }
            Cause::ShortYear => "has a year of two digits; give the column a date_format, such as \
                 \"%d/%m/%y\", or make it a text_column"
                .into(),
            Cause::MixedZones => {
                "and others in the column differ in whether they name a time zone; \
                 write them alike, or make this a text_column"
                    .into()
            }
            Cause::NotLikeEarlierRows => "is not of the kind that the column's earlier rows are; \
                 correct it, or make this a text_column"
                .into(),
            Cause::CodeOrMissing => format!(
                "may be a code like the others, or a missing value; make this a code_column, or set \
                 missing_value({})",
                quoted(&self.cell)
            ),
            Cause::Respelled(first, line) => format!(
                "differs only in spelling from {} on line {line}; spell them alike, or keep them \
                 apart by making this a text_column",
                quoted(first)
            ),
        }
    }
}

/// Takes each doubtful column's place in the row, and its name.
pub fn refuse(doubts: &[(usize, &str, &Doubt)]) -> Result<()> {
    let (explained, named) = doubts.split_at(doubts.len().min(MOST_EXPLAINED));
    let explain = |(field, name, doubt): &(usize, &str, &Doubt)| {
        let place = format!("line {}, column {} ({})", doubt.line, field + 1, quoted(name));
        format!("{place}: {} {}", quoted(&doubt.cell), doubt.explanation())
    };
    let mut lines: Vec<String> = explained.iter().map(explain).collect();
    if doubts.len() > 1 {
        let hint = "if one line is to blame, delete it, or set skip_lines or skip_footer";
        lines.insert(0, format!("{} columns are in doubt; {hint}", doubts.len()));
    }
    if !named.is_empty() {
        let names = brief::list(named.iter().map(|(_, name, _)| quoted(name)), MOST_NAMED);
        lines.push(format!("Also in doubt: {names}"));
    }
    if lines.is_empty() { Ok(()) } else { Err(Error::new(ErrorKind::Parse, lines.join("\n"))) }
}
