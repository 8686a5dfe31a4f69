//! How a file is laid out.

use crate::delimited::Delimiter;
use crate::delimited::values::{Decimal, Holds};
use crate::reader::{Role, TableReader};

pub struct Layout {
    pub delimiter: Delimiter,
    /// The number of fields in a row.
    pub width: usize,
    /// The fields that have neither a name nor values, and must stay empty.
    pub gaps: Vec<usize>,
    pub has_header: bool,
    /// Whether they are in the first field.
    pub has_row_names: bool,
    /// The columns to read.
    pub columns: Vec<Heading>,
    pub decimal: Decimal,
    pub first_data_line: usize,
}

pub struct Heading {
    pub name: String,
    pub field: usize,
    /// As far as the sample shows.
    pub holds: Option<Holds>,
}

impl Heading {
    pub fn is_numeric(&self, reader: &TableReader) -> bool {
        match reader.role(&self.name) {
            _ if reader.conventions.date_formats.contains_key(&self.name) => false,
            Some(role) => role == Role::Numeric,
            None => self.holds == Some(Holds::Numbers),
        }
    }
}
