//! The stretch of an axis that some values need.

use std::ops::Range;

/// Values this close, relatively, would give ticks that differ only by rounding.
const MIN_RELATIVE_WIDTH: f64 = 1e-12;
/// A narrower span would underflow when it is divided among ticks and pixels.
const MIN_WIDTH: f64 = 1e-290;
/// A single value gets a margin of this fraction of itself, and at least the next number.
const SINGLE_VALUE_MARGIN: f64 = 0.05;
const MIN_SINGLE_VALUE_MARGIN: f64 = 0.5;

/// From the least value to the greatest, with a `margin` of that fraction on each side. It is never of
/// width 0, and is `None` without any values.
pub(crate) fn span(values: impl Iterator<Item = f64>, margin: f64) -> Option<Range<f64>> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for value in values {
        low = low.min(value);
        high = high.max(value);
    }
    if low > high {
        return None;
    }
    let least_width = (MIN_RELATIVE_WIDTH * low.abs().max(high.abs())).max(MIN_WIDTH);
    let margin = if high - low < least_width {
        (SINGLE_VALUE_MARGIN * low.abs()).max(MIN_SINGLE_VALUE_MARGIN)
    } else {
        margin * (high - low)
    };
    Some(low - margin..high + margin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_never_empty() {
        assert_eq!(span([3.0, 1.0].into_iter(), 0.25), Some(0.5..3.5));
        assert_eq!(span([0.0, 1e-300].into_iter(), 0.25), Some(-0.5..0.5));
        assert_eq!(span([100.0].into_iter(), 0.0), Some(95.0..105.0));
        assert_eq!(span([].into_iter(), 0.0), None);
    }
}
