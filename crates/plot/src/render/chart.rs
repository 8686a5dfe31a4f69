//! Draws a whole figure: its title, axes, layers and legend.

use std::ops::{Range, RangeInclusive};

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};
use statlearn_core::{Error, ErrorKind, Result};

use super::labels::Room;
use super::layout::{GAP, Layout, RIGHT_MARGIN, TITLE_HEIGHT};
use super::legend::draw_legend;
use super::marks::{Canvas, Drawn, draw_layer};
use super::text::{
    FONT, LARGE, LONGEST_NAME, MEDIUM, SMALL, count_label, font, printable, tick_label,
};
use crate::figure::{Axis, Figure, Layer, Point};
use crate::span::span;

const SIDES: RangeInclusive<u32> = 400..=4000;
/// A span of larger values could overflow.
const MAX_MAGNITUDE: f64 = 1e300;
/// The room at each end of an axis, as a fraction of the data's span.
const AXIS_MARGIN: f64 = 0.04;
const MAX_TICKS: usize = 9;
const GRID_COLOUR: RGBColor = RGBColor(235, 235, 235);
const TITLE_CHARACTER_WIDTH: u32 = 10;
const TITLE_MIDDLE: i32 = 20;
/// The characters that fit along each axis at the default size.
const LONGEST_X_LABEL: usize = 70;
const LONGEST_Y_LABEL: usize = 50;

pub(crate) fn to_svg(figure: &Figure, width: u32, height: u32) -> Result<String> {
    for (name, pixels) in [("the width", width), ("the height", height)] {
        if !SIDES.contains(&pixels) {
            return Err(Error::setting(name, pixels, "from 400 to 4000"));
        }
    }
    let points = || figure.layers.iter().flat_map(Layer::points);
    if let Some(value) =
        points().flatten().find(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE)
    {
        let message = format!("{value:?} cannot be drawn; drop or rescale it");
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    let x_range = axis_range(&figure.x_axis, points().map(|[x, _]| x))?;
    let y_range = axis_range(&figure.y_axis, points().map(|[_, y]| y))?;
    let layout = Layout::new(figure, &y_range, width, height);

    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area();
    draw(canvas, figure, &layout, &x_range, &y_range).map_err(cannot_draw)?;
    Ok(svg)
}

pub(super) fn cannot_draw(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot draw the picture: {cause}"))
}

/// Clears the canvas, and writes a title at its top.
pub(super) fn draw_title(canvas: &Canvas<'_>, title: &str, width: u32) -> Drawn {
    canvas.fill(&WHITE)?;
    let title = printable(title, (width / TITLE_CHARACTER_WIDTH) as usize);
    canvas.draw_text(
        &title,
        &font(LARGE, HPos::Center, VPos::Center),
        (width as i32 / 2, TITLE_MIDDLE),
    )
}

fn axis_range(axis: &Axis, values: impl Iterator<Item = f64>) -> Result<Range<f64>> {
    let margin = if axis.is_tight { 0.0 } else { AXIS_MARGIN };
    span(values, margin).ok_or_else(|| Error::new(ErrorKind::Shape, "there is nothing to draw"))
}

fn draw(
    canvas: Canvas<'_>,
    figure: &Figure,
    layout: &Layout,
    x_range: &Range<f64>,
    y_range: &Range<f64>,
) -> Drawn {
    let Figure { x_axis, y_axis, .. } = figure;
    draw_title(&canvas, &figure.title, layout.width)?;

    let mut chart = ChartBuilder::on(&canvas)
        .margin(GAP)
        .margin_top(TITLE_HEIGHT)
        .margin_right(RIGHT_MARGIN + layout.legend_width)
        .x_label_area_size(layout.x_axis_height)
        .y_label_area_size(layout.y_axis_width)
        .build_cartesian_2d(x_range.clone(), y_range.clone())?;
    let n_numbers = |axis: &Axis| if axis.ticks.is_some() { 0 } else { MAX_TICKS };
    let label = |axis: &Axis, value: f64, range: &Range<f64>| {
        if axis.is_count { count_label(value, range) } else { tick_label(value, range) }
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID_COLOUR)
        .x_labels(n_numbers(x_axis))
        .y_labels(n_numbers(y_axis))
        .x_label_formatter(&|&value| label(x_axis, value, x_range))
        .y_label_formatter(&|&value| label(y_axis, value, y_range))
        .x_desc(printable(&x_axis.label, LONGEST_X_LABEL))
        .y_desc(printable(&y_axis.label, LONGEST_Y_LABEL))
        .label_style((FONT, SMALL))
        .axis_desc_style((FONT, MEDIUM))
        .draw()?;

    let pixel = |[x, y]: Point| chart.backend_coord(&(x, y));
    let right_aligned = font(SMALL, HPos::Right, VPos::Center);
    let x_font = if layout.turns_names {
        right_aligned.transform(FontTransform::Rotate270)
    } else {
        font(SMALL, HPos::Center, VPos::Top)
    };
    for (at, name) in x_axis.ticks.iter().flatten() {
        let (x, y) = pixel([*at, y_range.start]);
        canvas.draw_text(&printable(name, LONGEST_NAME), &x_font, (x, y + GAP as i32))?;
    }
    for (at, name) in y_axis.ticks.iter().flatten() {
        let (x, y) = pixel([x_range.start, *at]);
        canvas.draw_text(&printable(name, LONGEST_NAME), &right_aligned, (x - GAP as i32, y))?;
    }
    let mut room =
        Room::new(pixel([x_range.start, y_range.end]), pixel([x_range.end, y_range.start]));
    for layer in &figure.layers {
        draw_layer(&canvas, layer, &pixel, &mut room)?;
    }
    draw_legend(&canvas, &figure.legend, layout)?;
    canvas.present()
}
