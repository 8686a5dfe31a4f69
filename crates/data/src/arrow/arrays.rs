//! Appends an Arrow array's values to a column's.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::{DataType, TimeUnit};

use crate::Kind;
use crate::column::times::{DAY, Nanos, SECOND};
use crate::column::{FIRST_INEXACT_INTEGER, Factor, Numbers, Times, Values, boolean_word};

/// No values, stored as this type's are. `None` if a table cannot hold it.
pub fn empty_values(data_type: &DataType) -> Option<Values> {
    let times = |kind| Values::Times(Times::new(kind, []));
    Some(match data_type {
        DataType::Dictionary(_, values) => return empty_values(values),
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            Values::Text(Factor::default())
        }
        DataType::Boolean => Values::Booleans(Factor::default()),
        DataType::Date32 | DataType::Date64 => times(Kind::Date),
        DataType::Time32(_) | DataType::Time64(_) => times(Kind::Time),
        DataType::Timestamp(_, None) => times(Kind::DateTime),
        DataType::Timestamp(_, Some(_)) => times(Kind::Timestamp),
        DataType::Null | DataType::Duration(_) => Values::missing(0),
        numeric if numeric.is_numeric() => Values::missing(0),
        _ => return None,
    })
}

/// The values must be stored as [`empty_values`] says for the array's type.
pub fn append(values: &mut Values, array: &dyn Array) {
    if array.logical_null_count() == array.len() {
        return values.append(&values.missing_like(array.len()));
    }
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let nulls = array.logical_nulls();
        let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let keys = dictionary.normalized_keys().into_iter().enumerate();
        let keys = keys.map(|(row, key)| is_valid(row).then_some(key));
        return append_keyed(values, dictionary.values(), keys);
    }
    match values {
        Values::Numbers(numbers) => append_numbers(numbers, array),
        Values::Times(times) => {
            for_each_time(array, |nanos| times.values.push(nanos.unwrap_or(Times::MISSING)))
        }
        Values::Booleans(words) => {
            array.as_boolean().iter().for_each(|value| words.push(value.map(boolean_word)))
        }
        Values::Text(text) => match array.data_type() {
            DataType::Utf8 => array.as_string::<i32>().iter().for_each(|value| text.push(value)),
            DataType::LargeUtf8 => {
                array.as_string::<i64>().iter().for_each(|value| text.push(value))
            }
            _ => array.as_string_view().iter().for_each(|value| text.push(value)),
        },
    }
}

fn append_keyed(
    values: &mut Values,
    entries: &dyn Array,
    keys: impl Iterator<Item = Option<usize>>,
) {
    let mut by_key = values.missing_like(0);
    append(&mut by_key, entries);
    if let (Values::Text(text), Values::Text(by_key)) = (&mut *values, &by_key) {
        // An entry becomes a level only once a row has it.
        let mut codes = vec![None; entries.len()];
        for key in keys {
            let code = key.map(|key| *codes[key].get_or_insert_with(|| text.code(by_key.get(key))));
            text.codes.push(code.unwrap_or(Factor::MISSING));
        }
    } else {
        by_key.append(&by_key.missing_like(1));
        let rows: Vec<usize> = keys.map(|key| key.unwrap_or(entries.len())).collect();
        values.append(&by_key.pick(&rows));
    }
}

fn append_numbers(numbers: &mut Numbers, array: &dyn Array) {
    match *array.data_type() {
        DataType::Float64 => append_floats::<Float64Type>(numbers, array, |value| value),
        DataType::Float32 => append_floats::<Float32Type>(numbers, array, f64::from),
        DataType::Float16 => append_floats::<Float16Type>(numbers, array, f64::from),
        DataType::Int8 => append_floats::<Int8Type>(numbers, array, f64::from),
        DataType::Int16 => append_floats::<Int16Type>(numbers, array, f64::from),
        DataType::Int32 => append_floats::<Int32Type>(numbers, array, f64::from),
        DataType::UInt8 => append_floats::<UInt8Type>(numbers, array, f64::from),
        DataType::UInt16 => append_floats::<UInt16Type>(numbers, array, f64::from),
        DataType::UInt32 => append_floats::<UInt32Type>(numbers, array, f64::from),
        DataType::Int64 => append_integers::<Int64Type>(numbers, array, |value| value as f64),
        DataType::UInt64 => append_integers::<UInt64Type>(numbers, array, |value| value as f64),
        DataType::Decimal32(_, scale) => append_decimals::<Decimal32Type>(numbers, array, scale),
        DataType::Decimal64(_, scale) => append_decimals::<Decimal64Type>(numbers, array, scale),
        DataType::Decimal128(_, scale) => append_decimals::<Decimal128Type>(numbers, array, scale),
        DataType::Decimal256(_, scale) => {
            append_floats::<Decimal256Type>(numbers, array, |digits| scaled(digits, scale));
        }
        _ => for_each_time(array, |duration| {
            numbers.values.push(duration.map_or(f64::NAN, |nanos| nanos as f64 / SECOND as f64));
        }),
    }
}

fn append_floats<T: ArrowPrimitiveType>(
    numbers: &mut Numbers,
    array: &dyn Array,
    convert: impl Fn(T::Native) -> f64,
) {
    let start = numbers.values.len();
    numbers.values.extend(array.as_primitive::<T>().values().iter().map(|&value| convert(value)));
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| numbers.values[start + row] = f64::NAN);
    }
}

fn append_integers<T: ArrowPrimitiveType<Native: Into<i128>>>(
    numbers: &mut Numbers,
    array: &dyn Array,
    round: impl Fn(T::Native) -> f64,
) {
    let start = numbers.values.len();
    append_floats::<T>(numbers, array, round);
    let is_large = |value: &f64| value.abs() >= FIRST_INEXACT_INTEGER;
    if numbers.values[start..].iter().fold(false, |any, value| any | is_large(value)) {
        numbers.values.truncate(start);
        array
            .as_primitive::<T>()
            .iter()
            .for_each(|value| numbers.push_integer(value.map(Into::into)));
    }
}

fn append_decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(
    numbers: &mut Numbers,
    array: &dyn Array,
    scale: i8,
) {
    /// The last power of ten that is an exact `f64`.
    const LAST_EXACT_POWER: i8 = 22;
    if scale == 0 {
        return append_integers::<T>(numbers, array, |value| value.into() as f64);
    }
    // A quotient of two exact numbers is correctly rounded.
    let divisor = (0..=LAST_EXACT_POWER).contains(&scale).then(|| 10_i128.pow(scale as u32) as f64);
    append_floats::<T>(numbers, array, |digits| match (digits.into(), divisor) {
        (digits, Some(divisor)) if digits.unsigned_abs() < FIRST_INEXACT_INTEGER as u128 => {
            digits as i64 as f64 / divisor
        }
        (digits, _) => scaled(digits, scale),
    });
}

/// The `f64` nearest to digits × 10^−scale.
fn scaled(digits: impl std::fmt::Display, scale: i8) -> f64 {
    format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN)
}

/// Visits the dates, times or durations of an array.
fn for_each_time(array: &dyn Array, visit: impl FnMut(Option<Nanos>)) {
    fn each<T: ArrowPrimitiveType<Native: Into<Nanos>>>(
        array: &dyn Array,
        tick: Nanos,
        visit: impl FnMut(Option<Nanos>),
    ) {
        array.as_primitive::<T>().iter().map(|ticks| Some(ticks?.into() * tick)).for_each(visit);
    }
    use DataType::{Date32, Date64, Duration, Time32, Time64, Timestamp};
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    const MILLI: Nanos = SECOND / 1000;
    const MICRO: Nanos = MILLI / 1000;
    match array.data_type() {
        Date32 => each::<Date32Type>(array, DAY, visit),
        Date64 => each::<Date64Type>(array, MILLI, visit),
        Time32(Second) => each::<Time32SecondType>(array, SECOND, visit),
        Time32(_) => each::<Time32MillisecondType>(array, MILLI, visit),
        Time64(Microsecond) => each::<Time64MicrosecondType>(array, MICRO, visit),
        Time64(_) => each::<Time64NanosecondType>(array, 1, visit),
        Timestamp(Second, _) => each::<TimestampSecondType>(array, SECOND, visit),
        Timestamp(Millisecond, _) => each::<TimestampMillisecondType>(array, MILLI, visit),
        Timestamp(Microsecond, _) => each::<TimestampMicrosecondType>(array, MICRO, visit),
        Timestamp(Nanosecond, _) => each::<TimestampNanosecondType>(array, 1, visit),
        Duration(Second) => each::<DurationSecondType>(array, SECOND, visit),
        Duration(Millisecond) => each::<DurationMillisecondType>(array, MILLI, visit),
        Duration(Microsecond) => each::<DurationMicrosecondType>(array, MICRO, visit),
        Duration(Nanosecond) => each::<DurationNanosecondType>(array, 1, visit),
        other => unreachable!("{other} is stored neither as times nor as other numbers"),
    }
}
