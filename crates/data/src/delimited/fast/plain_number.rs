//! Reads the numbers that programs write, which are nearly all. Any other takes the general route.

use crate::column::FIRST_INEXACT_INTEGER;

/// So many digits are an exact `f64`, and so is their power of ten. Their quotient is then correctly
/// rounded (Clinger, 1990), and prints as the same digits.
const EXACT_DIGITS: usize = 15;

const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The length of an `f64` in full, as `%.18e` writes it.
const LONGEST_MEASUREMENT: usize = 26;

pub enum Plain {
    /// Its value prints as it is written, or it is a measurement with all its digits, and no code.
    Printed(f64),
    /// It has a zero that its value does not show, or an exponent.
    Spelled(f64),
}

/// `mark` is the decimal mark, if it is known.
#[inline(always)]
pub fn plain_number(field: &[u8], mark: Option<u8>) -> Option<Plain> {
    let unsigned = field.strip_prefix(b"-").unwrap_or(field);
    let sign = if unsigned.len() < field.len() { -1.0 } else { 1.0 };
    if unsigned.len() > EXACT_DIGITS {
        return with_many_digits(field, mark);
    }
    let (whole, n_whole) = digits(0, unsigned);
    if n_whole == 0 {
        return None;
    }
    let has_leading_zero = (unsigned[0] == b'0') & (n_whole > 1);
    let Some((&next, fraction)) = unsigned[n_whole..].split_first() else {
        let value = sign * whole as f64;
        return Some(if has_leading_zero { Plain::Spelled(value) } else { Plain::Printed(value) });
    };
    let (all_digits, n_decimals) = digits(whole, fraction);
    if Some(next) != mark || n_decimals == 0 || n_decimals < fraction.len() {
        return finite(field, mark).map(Plain::Spelled);
    }
    let value = sign * all_digits as f64 / POWERS_OF_TEN[n_decimals];
    let has_idle_zero = has_leading_zero || fraction.ends_with(b"0");
    Some(if has_idle_zero { Plain::Spelled(value) } else { Plain::Printed(value) })
}

/// Appends the digits at the start of some bytes to a number, and counts them.
#[inline(always)]
fn digits(mut number: i64, bytes: &[u8]) -> (i64, usize) {
    for (count, byte) in bytes.iter().enumerate() {
        if !byte.is_ascii_digit() {
            return (number, count);
        }
        number = 10 * number + i64::from(byte - b'0');
    }
    (number, bytes.len())
}

fn with_many_digits(field: &[u8], mark: Option<u8>) -> Option<Plain> {
    let value = finite(field, mark).filter(|value| value.abs() < FIRST_INEXACT_INTEGER)?;
    let is_measurement = field.len() <= LONGEST_MEASUREMENT
        && field
            .iter()
            .position(|&byte| Some(byte) == mark)
            .is_some_and(|whole| whole < EXACT_DIGITS);
    Some(if is_measurement { Plain::Printed(value) } else { Plain::Spelled(value) })
}

#[inline(always)]
fn finite(field: &[u8], mark: Option<u8>) -> Option<f64> {
    let value: f64 = if mark? == b'.' {
        fast_float2::parse(field).ok()?
    } else {
        // With the marks swapped, a point that groups thousands makes this fail, as it should.
        let mut buffer = [0; LONGEST_MEASUREMENT];
        let swapped = buffer.get_mut(..field.len())?;
        for (to, &byte) in swapped.iter_mut().zip(field) {
            *to = if byte == b',' || byte == b'.' { b',' + b'.' - byte } else { byte };
        }
        fast_float2::parse(swapped).ok()?
    };
    value.is_finite().then_some(value)
}
