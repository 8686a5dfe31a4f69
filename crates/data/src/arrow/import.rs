//! A table from record batches.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field};
use jiff::civil::DateTime;
use statlearn_compute::slices::all_finite;
use statlearn_core::{Error, ErrorKind, Result};

use super::arrays::{append, empty_values};
use super::{ROW_NAMES, keys};
use crate::brief::quoted;
use crate::column::{Column, Times, Values, times};
use crate::delimited::interpret;
use crate::reader::Role;
use crate::table::Origin;
use crate::{Kind, Table, TableReader, limits};

impl Table {
    /// A copy of a record batch, with its nulls and NaNs as missing values.
    ///
    /// Decimals become the nearest `f64`, durations become seconds, and an ordered dictionary sets
    /// the order of its levels.
    ///
    /// # Errors
    ///
    /// If a column holds lists, structs or bytes, or an infinite number.
    pub fn from_record_batch(batch: &RecordBatch) -> Result<Self> {
        Self::from_record_batches(std::slice::from_ref(batch))
    }

    /// [`from_record_batch`](Self::from_record_batch) for several batches with the same columns.
    pub fn from_record_batches(batches: &[RecordBatch]) -> Result<Self> {
        let Some(first) = batches.first() else { return Self::new(Vec::new()) };
        let fields = first.schema_ref().fields();
        let n_rows = batches.iter().map(RecordBatch::num_rows).sum();
        let builders = fields.iter().map(|field| ColumnBuilder::new(field, n_rows));
        let mut builders: Vec<ColumnBuilder> = builders.collect::<Result<_>>()?;
        for (index, batch) in batches.iter().enumerate() {
            let names = batch.schema_ref().fields().iter().map(|field| field.name());
            if !names.eq(fields.iter().map(|field| field.name())) {
                let message = format!("batch {index} has other columns than the first");
                return Err(Error::new(ErrorKind::Shape, message));
            }
            builders
                .iter_mut()
                .zip(batch.columns())
                .try_for_each(|(builder, array)| builder.append(array))?;
        }
        let columns = builders.into_iter().map(|builder| builder.finish(0, &TableReader::new()));
        assemble(columns.collect::<Result<_>>()?, Origin::numbered(0..n_rows))
    }
}

/// A table in which pandas' index is the row names.
pub fn assemble(mut columns: Vec<Column>, origin: Origin) -> Result<Table> {
    let index = columns.iter().position(|column| column.name == ROW_NAMES);
    let row_names = index.map(|index| columns.remove(index));
    Table::assemble(columns, row_names, origin)
}

/// Gathers a column from the arrays of a field.
pub struct ColumnBuilder {
    field: Field,
    values: Values,
    level_order: Option<Arc<[String]>>,
    has_infinity: bool,
}

impl ColumnBuilder {
    pub fn new(field: &Field, n_rows: usize) -> Result<Self> {
        limits::check_rows(n_rows)?;
        let mut values = storage(field.name(), field.data_type())?;
        match &mut values {
            Values::Numbers(numbers) => limits::reserve(&mut numbers.values, n_rows),
            Values::Text(text) | Values::Booleans(text) => limits::reserve(&mut text.codes, n_rows),
            Values::Times(times) => limits::reserve(&mut times.values, n_rows),
        }?;
        let listed = field.metadata().get(keys::LEVELS);
        let level_order = listed
            .map(|levels| levels.split_terminator(keys::LEVEL_END).map(String::from).collect());
        Ok(Self { field: field.clone(), values, level_order, has_infinity: false })
    }

    pub fn append(&mut self, array: &dyn Array) -> Result<()> {
        let name = self.field.name();
        let expected = self.field.data_type();
        let kind = |data_type| storage(name, data_type).map(|values| values.kind());
        if *array.data_type() != DataType::Null && kind(array.data_type())? != kind(expected)? {
            let message = format!(
                "column {} holds {}, where it held {expected}",
                quoted(name),
                array.data_type()
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        let start = self.values.len();
        append(&mut self.values, array);
        if let Values::Numbers(numbers) = &self.values {
            let appended = &numbers.values[start..];
            self.has_infinity |= !all_finite(appended) && appended.iter().any(|x| x.is_infinite());
        }
        if let Some(dictionary) = array.as_any_dictionary_opt()
            && self.field.dict_is_ordered() == Some(true)
            && self.level_order.is_none()
        {
            let mut entries = self.values.missing_like(0);
            append(&mut entries, dictionary.values());
            self.level_order = Some(
                (0..entries.len()).filter_map(|key| entries.label(key)).map(String::from).collect(),
            );
        }
        Ok(())
    }

    /// The column, with the reader's settings applied. Messages count its rows from `first_row`.
    pub fn finish(mut self, first_row: usize, reader: &TableReader) -> Result<Column> {
        self.blank_own_markers(reader);
        if let Some((row, cause, kind)) = self.first_flaw() {
            let message =
                format!("row {}, column {}: {cause}", first_row + row, quoted(self.field.name()));
            return Err(Error::new(kind, message));
        }
        let name = self.field.name();
        let metadata = self.field.metadata();
        let role = reader.role(name);
        let has_format = reader.conventions.date_formats.contains_key(name);
        let wants_numbers = role == Some(Role::Numeric) || metadata.contains_key(keys::SPELLED);
        let mut column = Column::new(name, self.values);
        let is_text = column.kind() == Kind::Text;
        if (has_format && (is_text || column.is_numeric()))
            || (wants_numbers && (is_text || column.kind() == Kind::LargeInteger))
        {
            column = interpret(name, &column.as_factor(), first_row, reader)?;
        } else if matches!(role, Some(Role::Text | Role::Codes)) && !is_text {
            column = Column::new(name, Values::Text(column.as_factor().into_owned()));
        }
        let is_duration = matches!(self.field.data_type(), DataType::Duration(_));
        let unit = metadata.get(keys::UNIT).cloned().or(is_duration.then(|| "sec".into()));
        Ok(Column { unit: unit.or(column.unit.take()), level_order: self.level_order, ..column })
    }

    /// A typed file has nulls, so only the markers that the user named are missing.
    fn blank_own_markers(&mut self, reader: &TableReader) {
        let conventions = &reader.conventions;
        match &mut self.values {
            _ if conventions.missing_values.is_empty() => {}
            Values::Numbers(numbers) => {
                let markers = conventions.missing_numbers();
                numbers
                    .values
                    .iter_mut()
                    .filter(|x| markers.contains(x))
                    .for_each(|x| *x = f64::NAN);
            }
            Values::Text(text) => {
                let levels = text.levels().clone();
                let kept = levels
                    .iter()
                    .map(|level| Some(level).filter(|level| !conventions.is_own_marker(level)));
                *text = std::mem::take(text).relabel(kept);
            }
            Values::Booleans(_) | Values::Times(_) => {}
        }
    }

    /// The first row that a table cannot hold, and why.
    fn first_flaw(&self) -> Option<(usize, String, ErrorKind)> {
        match &self.values {
            Values::Numbers(numbers) if self.has_infinity => {
                let row = numbers.values.iter().position(|value| value.is_infinite())?;
                let value = numbers.values[row];
                let cause =
                    format!("{value} is not finite; correct it, or set missing_value(\"{value}\")");
                Some((row, cause, ErrorKind::InvalidData))
            }
            Values::Text(text) => {
                let code =
                    text.levels().iter().position(|level| level.len() > limits::ROW_BYTES)?;
                Some((
                    text.first_row_of(code),
                    "it passes the limit of 64 MiB".into(),
                    ErrorKind::TooLarge,
                ))
            }
            Values::Times(Times { values, .. }) => {
                let calendar = times::of_civil(DateTime::MIN)..=times::of_civil(DateTime::MAX);
                let row = values
                    .iter()
                    .position(|nanos| *nanos != Times::MISSING && !calendar.contains(nanos))?;
                Some((row, "its year is beyond ±9999".into(), ErrorKind::InvalidData))
            }
            Values::Numbers(_) | Values::Booleans(_) => None,
        }
    }
}

fn storage(name: &str, data_type: &DataType) -> Result<Values> {
    empty_values(data_type).ok_or_else(|| {
        let message = format!(
            "column {} is of the type {data_type}, which a table cannot hold; leave it out, as \
             with skip_column",
            quoted(name)
        );
        Error::new(ErrorKind::Unsupported, message)
    })
}
