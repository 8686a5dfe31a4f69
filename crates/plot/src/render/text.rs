//! Words and numbers as they are printed.

use std::ops::Range;

use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{IntoFont, TextStyle};

pub(super) const FONT: &str = "sans-serif";
/// Font sizes, in pixels: of ticks and the legend, of the axes' labels and cells, and of the title.
pub(super) const SMALL: u32 = 15;
pub(super) const MEDIUM: u32 = 17;
pub(super) const LARGE: u32 = 21;
/// The mean width of a small character. SVG leaves the font to the viewer, so it cannot be measured.
const CHARACTER_WIDTH: u32 = 7;
/// The most characters in the name of a tick or a series.
pub(super) const LONGEST_NAME: usize = 28;

/// A tick shows enough digits to resolve this many parts of its axis.
const PARTS_OF_AXIS: f64 = 100.0;
/// Axes of these magnitudes are marked without an exponent.
const PLAIN_MAGNITUDES: Range<f64> = 1e-3..1e7;
/// Ticks are sums of steps, so one this near a whole number is meant to be whole.
const WHOLE_WITHIN: f64 = 1e-6;

pub(super) fn font(size: u32, across: HPos, down: VPos) -> TextStyle<'static> {
    TextStyle::from((FONT, size).into_font()).pos(Pos::new(across, down))
}

/// The user's words, short enough to fit, and without the characters that XML forbids.
pub(super) fn printable(text: &str, longest: usize) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let characters = text.chars().map(|c| if is_forbidden(c) { ' ' } else { c });
    if text.chars().count() > longest {
        characters.take(longest - 1).chain(['…']).collect()
    } else {
        characters.collect()
    }
}

/// The pixels that the longest of some names takes.
pub(super) fn width_of<'a>(names: impl Iterator<Item = &'a String>) -> u32 {
    let longest = names.map(|name| name.chars().count()).max().unwrap_or(0);
    CHARACTER_WIDTH * longest.min(LONGEST_NAME) as u32
}

/// A tick's number, with the digits that tell it from its neighbours.
pub(super) fn tick_label(value: f64, axis: &Range<f64>) -> String {
    let magnitude = axis.start.abs().max(axis.end.abs());
    let resolution = (axis.end - axis.start) / PARTS_OF_AXIS;
    let decimals =
        |unit: f64| (unit / resolution).log10().ceil().clamp(0.0, f64::DIGITS.into()) as usize;
    if value.abs() < resolution {
        return "0".to_owned();
    }
    if PLAIN_MAGNITUDES.contains(&magnitude) {
        return without_trailing_zeros(&format!("{value:.*}", decimals(1.0))).to_owned();
    }
    let text = format!("{value:.*e}", decimals(magnitude));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{}e{exponent}", without_trailing_zeros(mantissa))
}

/// The same on an axis of counts, where only whole numbers are shown.
pub(super) fn count_label(value: f64, axis: &Range<f64>) -> String {
    let is_whole = (value - value.round()).abs() <= WHOLE_WITHIN;
    if is_whole { tick_label(value, axis) } else { String::new() }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_has_the_digits_that_its_axis_needs() {
        assert_eq!(tick_label(0.1 + 0.2, &(0.0..1.0)), "0.3");
        assert_eq!(tick_label(100.0, &(0.0..900.0)), "100");
        assert_eq!(tick_label(1e-17, &(-1.0..1.0)), "0");
        assert_eq!(tick_label(1000.002, &(1000.0..1000.01)), "1000.002");
        assert_eq!(tick_label(2.5e9, &(0.0..1e10)), "2.5e9");
        assert_eq!(count_label(1.5, &(1.0..3.0)), "");
    }
}
