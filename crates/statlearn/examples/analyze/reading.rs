//! The reader's settings, as flags of the same names.

use clap::Args;
use statlearn::data::{Delimiter, TableReader};

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct Reading {
    /// A column that is not read at all.
    #[arg(long, value_name = "COLUMN")]
    skip_column: Vec<String>,
    /// A column to read as categories.
    #[arg(long, value_name = "COLUMN")]
    text_column: Vec<String>,
    /// A column of categories, of which NA is one.
    #[arg(long, value_name = "COLUMN")]
    code_column: Vec<String>,
    /// A column to read as numbers, in which any word is a missing value.
    #[arg(long, value_name = "COLUMN")]
    numeric_column: Vec<String>,
    /// Another word that marks a missing value.
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    missing_value: Vec<String>,
    /// Whether NA, null and the like mark missing values. By default they do.
    #[arg(long)]
    usual_missing_values: Option<bool>,
    /// Whether numbers have decimal commas, where the file leaves that open.
    #[arg(long)]
    decimal_comma: Option<bool>,
    /// Whether the first row names the columns, where the file leaves that open.
    #[arg(long)]
    header: Option<bool>,
    /// The number of lines above the table, where the file leaves that open.
    #[arg(long, value_name = "COUNT")]
    skip_lines: Option<usize>,
    /// The number of lines below the table, where the file leaves that open.
    #[arg(long, value_name = "COUNT")]
    skip_footer: Option<usize>,
    /// What separates the fields, where the file leaves that open.
    #[arg(long, value_parser = delimiter)]
    delimiter: Option<Delimiter>,
    /// Whether the first column holds row names.
    #[arg(long)]
    row_names: Option<bool>,
    /// Whether 05/01/2024 is in January, where the file leaves that open.
    #[arg(long)]
    day_first: Option<bool>,
    /// A column of dates, and their format, such as %d/%m/%y.
    #[arg(long, num_args = 2, value_names = ["COLUMN", "FORMAT"])]
    date_format: Vec<String>,
    /// Whether to pass over the flags after numbers, as in "200 b".
    #[arg(long)]
    drop_flags: Option<bool>,
    /// The text's encoding, such as windows-1252, if it is not UTF-8.
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook.
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

fn delimiter(name: &str) -> Result<Delimiter, &'static str> {
    match name.to_lowercase().as_str() {
        "comma" | "," => Ok(Delimiter::Comma),
        "semicolon" | ";" => Ok(Delimiter::Semicolon),
        "tab" => Ok(Delimiter::Tab),
        "pipe" | "|" => Ok(Delimiter::Pipe),
        "whitespace" => Ok(Delimiter::Whitespace),
        _ => Err("it must be comma, semicolon, tab, pipe or whitespace"),
    }
}

impl Reading {
    /// A reader with these settings on top of its own.
    pub fn apply<'a>(&self, mut reader: TableReader<'a>) -> TableReader<'a> {
        reader =
            self.usual_missing_values.into_iter().fold(reader, TableReader::usual_missing_values);
        reader = self.text_column.iter().fold(reader, TableReader::text_column);
        reader = self.code_column.iter().fold(reader, TableReader::code_column);
        reader = self.numeric_column.iter().fold(reader, TableReader::numeric_column);
        reader = self.skip_column.iter().fold(reader, TableReader::skip_column);
        reader = self.missing_value.iter().fold(reader, TableReader::missing_value);
        reader = self.decimal_comma.into_iter().fold(reader, TableReader::decimal_comma);
        reader = self.header.into_iter().fold(reader, TableReader::header);
        reader = self.skip_lines.into_iter().fold(reader, TableReader::skip_lines);
        reader = self.skip_footer.into_iter().fold(reader, TableReader::skip_footer);
        reader = self.delimiter.into_iter().fold(reader, TableReader::delimiter);
        reader = self.row_names.into_iter().fold(reader, TableReader::row_names);
        reader = self.day_first.into_iter().fold(reader, TableReader::day_first);
        reader = self.drop_flags.into_iter().fold(reader, TableReader::drop_flags);
        reader = self.encoding.iter().fold(reader, TableReader::encoding);
        reader = self.sheet.iter().fold(reader, TableReader::sheet);
        let formats = self.date_format.as_chunks().0.iter();
        formats.fold(reader, |reader, [column, format]| reader.date_format(column, format))
    }
}
