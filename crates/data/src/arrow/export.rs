//! A record batch from a table.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal128Type, Int64Type, Time64NanosecondType, TimestampMicrosecondType,
    TimestampNanosecondType, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, Float64Array, LargeStringArray, PrimitiveArray,
    RecordBatch, RecordBatchOptions,
};
use arrow_schema::{Field, Schema};
use statlearn_core::{Error, ErrorKind, Result};

use super::{ROW_NAMES, keys};
use crate::column::times::{DAY, Nanos};
use crate::column::{Column, Times, Values};
use crate::{Kind, Table};

impl Table {
    /// A copy as a record batch, with nulls for its missing values.
    ///
    /// Numbers are `Float64`, large integers are `Int64` or wider, and text is `LargeUtf8`. So are
    /// codes that only their spelling tells apart, such as `02134`, or `3.10` beside `3.1`. Units and the order of levels go
    /// into the fields' metadata, and row names into the column that pandas uses.
    pub fn to_record_batch(&self) -> Result<RecordBatch> {
        let row_names =
            self.row_name_column().map(|names| Column { name: ROW_NAMES.into(), ..names.clone() });
        let exported = self.columns().iter().chain(&row_names).map(export);
        let (fields, arrays): (Vec<Field>, Vec<ArrayRef>) = exported.collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.n_rows()));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
            .map_err(|cause| Error::new(ErrorKind::InvalidData, cause.to_string()))
    }
}

fn export(column: &Column) -> Result<(Field, ArrayRef)> {
    let rows = 0..column.len();
    let labels = || -> ArrayRef {
        Arc::new(LargeStringArray::from_iter(rows.clone().map(|row| column.label(row))))
    };
    let array: ArrayRef = match &*column.values {
        Values::Text(_) => labels(),
        Values::Booleans(_) => {
            Arc::new(BooleanArray::from_iter(rows.clone().map(|row| column.boolean(row))))
        }
        Values::Times(times) => time_array(times).ok_or_else(|| {
            column.error("has nanoseconds outside the years 1678 to 2261, which Arrow cannot hold")
        })?,
        Values::Numbers(_) if needs_spelling(column) => labels(),
        Values::Numbers(numbers) if numbers.are_large_integers() => {
            integer_array(column).unwrap_or_else(labels)
        }
        Values::Numbers(numbers) => {
            Arc::new(Float64Array::from_iter(rows.clone().map(|row| numbers.get(row))))
        }
    };
    let mut metadata = HashMap::new();
    if column.is_numeric() && !array.data_type().is_numeric() {
        metadata.insert(keys::SPELLED.into(), String::new());
    }
    if let Some(unit) = &column.unit {
        metadata.insert(keys::UNIT.into(), unit.clone());
    }
    if let Some(levels) = &column.level_order {
        let listed = levels.iter().flat_map(|level| level.chars().chain([keys::LEVEL_END]));
        metadata.insert(keys::LEVELS.into(), listed.collect());
    }
    Ok((Field::new(&column.name, array.data_type().clone(), true).with_metadata(metadata), array))
}

/// Whether some number is padded with zeros, is written in two ways, or is a level that was set by
/// its spelling.
fn needs_spelling(column: &Column) -> bool {
    let Values::Numbers(numbers) = &*column.values else { return false };
    let is_padded = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let has_twins =
        || column.unit.is_none() && column.as_factor().levels().len() > column.n_distinct();
    numbers.spellings().len() > 0
        && (column.level_order.is_some()
            || numbers.spellings().iter().any(is_padded)
            || has_twins())
}

/// `None` if some value does not fit the type.
fn primitive<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(
    values: impl Iterator<Item = Option<i128>>,
) -> Option<PrimitiveArray<T>> {
    values.map(|value| value.map(T::Native::try_from).transpose().ok()).collect()
}

fn integer_array(column: &Column) -> Option<ArrayRef> {
    const DECIMAL_DIGITS: u8 = 38;
    let integers = || (0..column.len()).map(|row| column.integer(row));
    if integers().flatten().count() + column.n_missing() < column.len() {
        return None;
    }
    if let Some(signed) = primitive::<Int64Type>(integers()) {
        return Some(Arc::new(signed));
    }
    if let Some(unsigned) = primitive::<UInt64Type>(integers()) {
        return Some(Arc::new(unsigned));
    }
    let decimals = primitive::<Decimal128Type>(integers())?
        .with_precision_and_scale(DECIMAL_DIGITS, 0)
        .ok()?;
    decimals.validate_decimal_precision(DECIMAL_DIGITS).ok()?;
    Some(Arc::new(decimals))
}

fn time_array(times: &Times) -> Option<ArrayRef> {
    const MICROSECOND: Nanos = 1000;
    let ticks = |tick: Nanos| {
        (0..times.values.len()).map(move |row| Some(times.get(row)?.div_euclid(tick)))
    };
    let zone = (times.kind == Kind::Timestamp).then_some("UTC");
    Some(match times.kind {
        Kind::Date => Arc::new(primitive::<Date32Type>(ticks(DAY))?),
        Kind::Time => Arc::new(primitive::<Time64NanosecondType>(ticks(1))?),
        _ if ticks(1).flatten().all(|nanos| nanos % MICROSECOND == 0) => Arc::new(
            primitive::<TimestampMicrosecondType>(ticks(MICROSECOND))?.with_timezone_opt(zone),
        ),
        _ => Arc::new(primitive::<TimestampNanosecondType>(ticks(1))?.with_timezone_opt(zone)),
    })
}
