//! Draws the legend beside the chart, where it hides nothing. Lengths are in pixels.

use plotters::style::text_anchor::{HPos, VPos};

use super::layout::{GAP, Layout};
use super::marks::{Canvas, Drawn, MARKER_OPACITY, draw_line, draw_marker};
use super::text::{LONGEST_NAME, SMALL, font, printable};
use crate::figure::{Key, LegendEntry};

const FIRST_ROW: i32 = 52;
const ROW_HEIGHT: i32 = 19;
const BOTTOM_MARGIN: i32 = 38;
const KEY_WIDTH: i32 = 28;
/// A smaller marker's shape would be hard to tell.
const MIN_MARKER_SIZE: i32 = 4;

pub(super) fn draw_legend(canvas: &Canvas<'_>, legend: &[LegendEntry], layout: &Layout) -> Drawn {
    let left = (layout.width - layout.legend_width - GAP) as i32;
    let max_rows = ((layout.height as i32 - FIRST_ROW - BOTTOM_MARGIN) / ROW_HEIGHT) as usize;
    let words = font(SMALL, HPos::Left, VPos::Center);
    for (row, LegendEntry { name, key, style }) in legend.iter().enumerate() {
        let y = FIRST_ROW + ROW_HEIGHT * row as i32;
        if row == max_rows {
            return canvas.draw_text(
                &format!("and {} more", legend.len() - row),
                &words,
                (left, y),
            );
        }
        match key {
            Key::Line => draw_line(canvas, vec![(left, y), (left + KEY_WIDTH, y)], *style)?,
            Key::Marker => {
                let style = style.sized(style.size.max(MIN_MARKER_SIZE));
                draw_marker(canvas, (left + KEY_WIDTH / 2, y), style, MARKER_OPACITY)?;
            }
        }
        let name_start = (left + KEY_WIDTH + GAP as i32, y);
        canvas.draw_text(&printable(name, LONGEST_NAME), &words, name_start)?;
    }
    Ok(())
}
