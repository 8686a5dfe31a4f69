//! Where the largest or the least of some values is.

/// The position of the first largest value, or 0 if there is none. NaN is never the largest.
#[inline]
pub fn arg_max(values: impl IntoIterator<Item = f64>) -> usize {
    let mut position = 0;
    let mut largest = f64::NEG_INFINITY;
    for (index, value) in values.into_iter().enumerate() {
        if value > largest {
            position = index;
            largest = value;
        }
    }
    position
}

/// The position of the first least value, or 0 if there is none. NaN is never the least.
#[inline]
pub fn arg_min(values: impl IntoIterator<Item = f64>) -> usize {
    arg_max(values.into_iter().map(|value| -value))
}

/// The greater of two numbers. Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_equal_values_wins_and_nan_never_does() {
        let values = [f64::NAN, 3.0, -1.0, 3.0, -1.0];
        assert_eq!((arg_max(values), arg_min(values)), (1, 2));
    }
}
