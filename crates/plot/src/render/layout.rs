//! The room around the chart, in pixels, for ticks, labels and the legend.

use std::ops::Range;

use super::text::{tick_label, width_of};
use crate::figure::{Axis, Figure};

/// Around the whole picture, and between an axis and its ticks' names.
pub(super) const GAP: u32 = 8;
pub(super) const TITLE_HEIGHT: u32 = 42;
/// Between the chart and the legend.
pub(super) const RIGHT_MARGIN: u32 = 20;
/// What the legend takes beside its names: the keys, and the gaps around them.
const LEGEND_KEYS_WIDTH: u32 = 48;
/// What an axis takes beside its ticks' names: its label, and the gaps around that.
const Y_LABEL_WIDTH: u32 = 40;
const X_LABEL_HEIGHT: u32 = 36;
/// The horizontal axis with one line of ticks.
const X_AXIS_HEIGHT: u32 = 46;
/// The width that is left to neither the chart, its vertical axis nor the legend.
const SIDE_MARGINS: u32 = 30;
/// Places along an axis whose numbers are not round, and so are as long as any tick's.
const SAMPLE_FRACTIONS: [f64; 2] = [0.13, 0.87];

pub(super) struct Layout {
    pub width: u32,
    pub height: u32,
    pub y_axis_width: u32,
    pub x_axis_height: u32,
    pub legend_width: u32,
    /// Whether the names along the horizontal axis would overlap, and so are turned upright.
    pub turns_names: bool,
}

impl Layout {
    /// The vertical axis and the legend each take at most a third of the width, and the horizontal axis at
    /// most half of the height.
    pub fn new(figure: &Figure, y_range: &Range<f64>, width: u32, height: u32) -> Self {
        let legend_names = figure.legend.iter().map(|entry| &entry.name);
        let legend_width = if figure.legend.is_empty() {
            0
        } else {
            (LEGEND_KEYS_WIDTH + width_of(legend_names)).min(width / 3)
        };
        let y_ticks_width = names_width(&figure.y_axis).unwrap_or_else(|| numbers_width(y_range));
        let y_axis_width = (Y_LABEL_WIDTH + y_ticks_width).min(width / 3);

        let chart_width = width - y_axis_width - legend_width - SIDE_MARGINS;
        let n_names = figure.x_axis.ticks.as_ref().map_or(0, Vec::len) as u32;
        let name_width = names_width(&figure.x_axis).unwrap_or(0);
        let turns_names = (name_width + GAP) * n_names > chart_width;
        let x_axis_height =
            if turns_names { (X_LABEL_HEIGHT + name_width).min(height / 2) } else { X_AXIS_HEIGHT };
        Self { width, height, y_axis_width, x_axis_height, legend_width, turns_names }
    }
}

fn names_width(axis: &Axis) -> Option<u32> {
    axis.ticks.as_ref().map(|ticks| width_of(ticks.iter().map(|(_, name)| name)))
}

fn numbers_width(range: &Range<f64>) -> u32 {
    let label =
        |fraction: f64| tick_label(range.start + fraction * (range.end - range.start), range);
    width_of(SAMPLE_FRACTIONS.map(label).iter())
}
