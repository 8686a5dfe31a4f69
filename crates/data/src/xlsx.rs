//! A sheet of an Excel workbook.
//!
//! People lay sheets out as they do text files, with titles, notes and typed-in numbers. So a sheet
//! is written out as CSV in memory, and read by the same rules.

use std::fmt::Display;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use statlearn_core::{Error, ErrorKind, Result};

use crate::blocks::Blocks;
use crate::brief::{self, quoted};
use crate::delimited::{DelimitedRows, push_quoted, shortest};
use crate::source::{self, Source};
use crate::{Delimiter, TableReader, limits};

pub(crate) fn open<'a>(mut reader: TableReader<'a>, path: &Path) -> Result<DelimitedRows<'a>> {
    let within_file = |error: Error| error.within(path.display());
    let mut file = BufReader::new(source::open(path)?);
    check_unpacked_size(&mut file).map_err(within_file)?;
    let sheet = Sheet::read(file, &reader).map_err(within_file)?;
    reader.delimiter = Some(Delimiter::Comma);
    if sheet.has_fractions {
        reader.decimal_comma = Some(sheet.has_decimal_comma);
    }
    let blocks = Blocks::new(Source::new(Cursor::new(sheet.into_csv())), None, reader.monitor);
    DelimitedRows::new(reader, blocks)
}

fn unreadable(cause: impl Display) -> Error {
    Error::new(ErrorKind::Parse, format!("it is damaged, or not an xlsx workbook ({cause})"))
}

fn too_large(limit: impl Display) -> Error {
    Error::new(ErrorKind::TooLarge, format!("it passes the limit of {limit}"))
}

/// The sizes that a workbook states are checked first, and then that its parts keep to them.
fn check_unpacked_size(file: impl Read + Seek) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(unreadable)?;
    let mut sizes = Vec::new();
    for index in 0..archive.len() {
        sizes.push(archive.by_index_raw(index).map_err(unreadable)?.size());
    }
    if sizes.iter().copied().fold(0, u64::saturating_add) > limits::WORKBOOK_BYTES {
        return Err(too_large("4 GiB when unpacked"));
    }
    for (index, size) in sizes.into_iter().enumerate() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(size + 1);
        if std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)? > size {
            return Err(unreadable("a part is larger than it says"));
        }
    }
    Ok(())
}

fn sheet_name(sheets: &[calamine::Sheet], reader: &TableReader) -> Result<String> {
    let named = |name: &String| sheets.iter().find(|sheet| sheet.name == *name);
    let is_shown = |sheet: &&calamine::Sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    };
    let sheet = match &reader.sheet {
        Some(name) => named(name),
        None => reader
            .conventions
            .precedent
            .sheet
            .as_ref()
            .and_then(named)
            .or(sheets.iter().find(is_shown)),
    };
    sheet.map(|sheet| sheet.name.clone()).ok_or_else(|| {
        let wanted = reader.sheet.as_deref().map_or("that is visible".into(), quoted);
        let names = brief::list(sheets.iter().map(|sheet| quoted(&sheet.name)), brief::FEW);
        Error::new(
            ErrorKind::InvalidSetting,
            format!("there is no sheet {wanted}; the sheets are {names}"),
        )
    })
}

#[derive(Default)]
struct Sheet {
    /// Each row's fields with a comma after each, and their number.
    rows: Vec<(String, usize)>,
    width: usize,
    n_bytes: u64,
    has_fractions: bool,
    has_decimal_comma: bool,
}

impl Sheet {
    fn read(file: impl Read + Seek, reader: &TableReader) -> Result<Self> {
        let mut workbook = Xlsx::new(file).map_err(unreadable)?;
        let name = sheet_name(workbook.sheets_metadata(), reader)?;
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
        let mut sheet =
            Self { has_decimal_comma: reader.decimal_comma == Some(true), ..Self::default() };
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            if *cell.get_value() != DataRef::Empty {
                sheet.put(row as usize, column as usize, cell.get_value())?;
            }
        }
        Ok(sheet)
    }

    fn put(&mut self, row: usize, column: usize, value: &DataRef) -> Result<()> {
        /// Excel's own limit.
        const MOST_ROWS: usize = 1 << 20;
        self.width = self.width.max(column + 1);
        let n_rows = self.rows.len().max(row + 1);
        if n_rows > MOST_ROWS || n_rows.saturating_mul(self.width) > limits::SHEET_CELLS {
            return Err(too_large(format!(
                "{MOST_ROWS} rows or {} cells in a sheet",
                limits::SHEET_CELLS
            )));
        }
        self.rows.resize_with(n_rows, Default::default);
        let mut field = String::new();
        self.write(&mut field, value);
        // Many cells can share one long string.
        self.n_bytes += field.len() as u64;
        if self.n_bytes > limits::WORKBOOK_BYTES {
            return Err(too_large("4 GiB when unpacked"));
        }
        let (line, n_fields) = &mut self.rows[row];
        let n_empty = column
            .checked_sub(*n_fields)
            .ok_or_else(|| unreadable("its cells are out of order"))?;
        line.extend(std::iter::repeat_n(',', n_empty));
        line.push_str(&field);
        *n_fields = column + 1;
        Ok(())
    }

    /// Writes a field and the comma after it. Text is quoted, and other values are not.
    fn write(&mut self, field: &mut String, value: &DataRef) {
        let plain = match value {
            DataRef::String(text) | DataRef::DurationIso(text) => return push_quoted(field, text),
            DataRef::SharedString(text) => return push_quoted(field, text),
            DataRef::DateTimeIso(text) => return push_quoted(field, text),
            DataRef::Float(number) => return self.write_number(field, *number, ""),
            DataRef::DateTime(span) if span.is_duration() => {
                let milliseconds = (span.as_f64() * 86_400_000.0).round();
                return self.write_number(field, milliseconds / 1000.0, " sec");
            }
            DataRef::DateTime(moment) => iso_8601(moment),
            DataRef::Int(integer) => integer.to_string(),
            DataRef::Bool(boolean) => boolean.to_string(),
            DataRef::Error(error) => error.to_string(),
            DataRef::Empty => String::new(),
        };
        *field = plain + ",";
    }

    fn write_number(&mut self, field: &mut String, number: f64, unit: &str) {
        let text = shortest(number) + unit;
        self.has_fractions |= text.contains('.');
        if self.has_decimal_comma {
            push_quoted(field, &text.replace('.', ","));
        } else {
            *field = text + ",";
        }
    }

    fn into_csv(self) -> String {
        let mut csv = String::new();
        for (line, n_fields) in self.rows {
            csv.push_str(&line);
            csv.extend(std::iter::repeat_n(',', self.width - n_fields));
            csv.pop();
            csv.push('\n');
        }
        csv
    }
}

/// A workbook counts in days, so a time of day is below 1, and a date is whole.
fn iso_8601(moment: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    match moment.as_f64() {
        0.0..1.0 => time,
        days if days.fract() == 0.0 => date,
        _ => format!("{date}T{time}"),
    }
}
