//! Draws a [`Picture`] with plotters.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use statlearn_core::{Error, ErrorKind, Result};

use crate::picture::{Key, Layer, Picture, Point};
use crate::style::{Shape, Style};
use crate::thinning::{self, Pixel};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

const LONGEST_NAME: usize = 28;
const LEGEND_ROW: i32 = 19;
const CHARACTER_WIDTH: usize = 7;

pub(crate) fn to_svg(picture: &Picture) -> Result<String> {
    for (name, pixels) in [("the width", picture.size.0), ("the height", picture.size.1)] {
        if !(400..=4000).contains(&pixels) {
            return Err(Error::setting(name, pixels, "from 400 to 4000"));
        }
    }
    let (ranges, mut svg) = ([range(picture, 0)?, range(picture, 1)?], String::new());
    draw(picture, ranges, &SVGBackend::with_string(&mut svg, picture.size).into_drawing_area())
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot draw the picture: {cause}")))?;
    Ok(svg)
}

/// The span of one axis. plotters cannot mark one that is empty, or lost in rounding.
fn range(picture: &Picture, axis: usize) -> Result<Range<f64>> {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for value in picture.layers.iter().flat_map(Layer::points).map(|point| point[axis]) {
        if value.is_nan() || value.abs() > 1e300 {
            return Err(Error::new(
                ErrorKind::InvalidData,
                format!("{value:?} cannot be drawn; drop or rescale it"),
            ));
        }
        (low, high) = (low.min(value), high.max(value));
    }
    if low > high {
        return Err(Error::new(ErrorKind::Shape, "there is nothing to draw"));
    }
    let least = (1e-12 * low.abs().max(high.abs())).max(1e-290);
    let margin = if high - low < least {
        (0.05 * low.abs()).max(0.5)
    } else {
        f64::from(!picture.axes[axis].tight) * 0.04 * (high - low)
    };
    Ok(low - margin..high + margin)
}

/// The user's words, short enough to fit, and without the characters that XML forbids.
fn printable(text: &str, longest: usize) -> String {
    let allowed =
        |c: char| if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') { ' ' } else { c };
    let is_long = text.chars().count() > longest;
    text.chars()
        .map(allowed)
        .take(longest - usize::from(is_long))
        .chain(is_long.then_some('…'))
        .collect()
}

fn width_of<'a>(names: impl Iterator<Item = &'a String>) -> u32 {
    (CHARACTER_WIDTH * names.map(|name| name.chars().count().min(LONGEST_NAME)).max().unwrap_or(0))
        as u32
}

/// A tick's number, with the digits that tell it from its neighbours.
fn number(value: f64, range: &Range<f64>, counts: bool) -> String {
    let (size, step) = (range.start.abs().max(range.end.abs()), (range.end - range.start) / 100.0);
    let digits = |scale: f64| (scale / step).log10().ceil().clamp(0.0, 15.0) as usize;
    let trimmed = |text: String| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text
        }
    };
    if counts && (value - value.round()).abs() > 1e-6 {
        String::new()
    } else if value.abs() < step {
        "0".to_owned()
    } else if (1e-3..1e7).contains(&size) {
        trimmed(format!("{value:.*}", digits(1.0)))
    } else {
        let text = format!("{value:.*e}", digits(size));
        text.split_once('e').map_or(text.clone(), |(mantissa, exponent)| {
            format!("{}e{exponent}", trimmed(mantissa.into()))
        })
    }
}

fn font(size: u32, across: HPos, down: VPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size).into_font()).pos(Pos::new(across, down))
}

fn draw(picture: &Picture, ranges: [Range<f64>; 2], area: &Area<'_>) -> Drawn {
    let ((width, height), [x_axis, y_axis]) = (picture.size, &picture.axes);
    let tick_width = |axis: usize| {
        picture.axes[axis].ticks.as_ref().map(|ticks| width_of(ticks.iter().map(|(_, name)| name)))
    };
    let legend_width = if picture.legend.is_empty() {
        0
    } else {
        (48 + width_of(picture.legend.iter().map(|entry| &entry.0))).min(width / 3)
    };
    let sample = [0.13, 0.87].map(|share| {
        number(ranges[1].start + share * (ranges[1].end - ranges[1].start), &ranges[1], false)
    });
    let left = (40 + tick_width(1).unwrap_or(width_of(sample.iter()))).min(width / 3);
    let n_ticks = x_axis.ticks.as_ref().map_or(0, Vec::len) as u32;
    let turns_names =
        tick_width(0).is_some_and(|name| (name + 8) * n_ticks > width - left - legend_width - 30);
    let bottom = if turns_names { (36 + tick_width(0).unwrap_or(0)).min(height / 2) } else { 46 };

    area.fill(&WHITE)?;
    area.draw_text(
        &printable(&picture.title, width as usize / 10),
        &font(21, HPos::Center, VPos::Center),
        (width as i32 / 2, 20),
    )?;
    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .margin_top(42)
        .margin_right(20 + legend_width)
        .x_label_area_size(bottom)
        .y_label_area_size(left)
        .build_cartesian_2d(ranges[0].clone(), ranges[1].clone())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(235, 235, 235))
        .x_labels(if x_axis.ticks.is_some() { 0 } else { 9 })
        .y_labels(if y_axis.ticks.is_some() { 0 } else { 9 })
        .x_label_formatter(&|&value| number(value, &ranges[0], x_axis.counts))
        .y_label_formatter(&|&value| number(value, &ranges[1], y_axis.counts))
        .x_desc(printable(&x_axis.label, 70))
        .y_desc(printable(&y_axis.label, 50))
        .label_style(("sans-serif", 15))
        .axis_desc_style(("sans-serif", 17))
        .draw()?;

    let pixel = |[x, y]: Point| chart.backend_coord(&(x, y));
    for (at, name) in x_axis.ticks.iter().flatten() {
        let ((x, y), name) = (pixel([*at, ranges[1].start]), printable(name, LONGEST_NAME));
        let turned = font(15, HPos::Right, VPos::Center).transform(FontTransform::Rotate270);
        area.draw_text(
            &name,
            &if turns_names { turned } else { font(15, HPos::Center, VPos::Top) },
            (x, y + 8),
        )?;
    }
    for (at, name) in y_axis.ticks.iter().flatten() {
        let (x, y) = pixel([ranges[0].start, *at]);
        area.draw_text(
            &printable(name, LONGEST_NAME),
            &font(15, HPos::Right, VPos::Center),
            (x - 8, y),
        )?;
    }
    picture.layers.iter().try_for_each(|layer| draw_layer(area, layer, &pixel))?;
    draw_legend(picture, area, (width - legend_width - 8) as i32)?;
    area.present()
}

fn draw_layer(area: &Area<'_>, layer: &Layer, pixel: &dyn Fn(Point) -> Pixel) -> Drawn {
    let thinned = || thinning::line(&layer.points().map(pixel).collect::<Vec<_>>());
    match layer {
        Layer::Line(_, style) => draw_line(area, thinned(), *style),
        Layer::Area(_, style) => area.draw(&Polygon::new(thinned(), style.colour.mix(0.5))),
        Layer::Block(corners, style) => {
            let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
                let [a, b] = corners.map(|corner| <[i32; 2]>::from(pixel(corner))[axis]);
                (a.min(b), a.max(b))
            });
            area.draw(&Rectangle::new([(left, top), (right, bottom)], style.colour.filled()))
        }
        Layer::Text(at, text, style) => area.draw_text(
            text,
            &font(17, HPos::Center, VPos::Center).color(&style.colour),
            pixel(*at),
        ),
        Layer::Markers(points, styles) => {
            let markers = thinning::markers(
                points.iter().map(|&(point, style)| (pixel(point), style)).collect(),
            );
            markers.into_iter().try_for_each(|(at, style)| draw_marker(area, at, styles[style]))
        }
    }
}

fn draw_line(area: &Area<'_>, pixels: Vec<Pixel>, style: Style) -> Drawn {
    let pieces = style
        .dashes
        .map_or_else(|| vec![pixels.clone()], |pattern| thinning::dashes(&pixels, pattern));
    pieces.into_iter().try_for_each(|piece| {
        area.draw(&PathElement::new(piece, style.colour.stroke_width(style.size as u32)))
    })
}

fn draw_marker(area: &Area<'_>, (x, y): Pixel, Style { colour, shape, size, .. }: Style) -> Drawn {
    let (fill, reach) = (colour.mix(0.8).filled(), size + 1);
    match shape {
        Shape::Circle => area.draw(&Circle::new((x, y), size, fill)),
        Shape::Ring => area.draw(&Circle::new((x, y), size, colour)),
        Shape::Square => {
            area.draw(&Rectangle::new([(x - size, y - size), (x + size, y + size)], fill))
        }
        Shape::Triangle => area.draw(&Polygon::new(
            [(x, y - reach), (x + reach, y + size), (x - reach, y + size)],
            fill,
        )),
        Shape::Diamond => area.draw(&Polygon::new(
            [(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)],
            fill,
        )),
        Shape::Cross => area.draw(&Cross::new(
            (x, y),
            size,
            colour.stroke_width(size.unsigned_abs().div_ceil(3)),
        )),
    }
}

/// Draws the legend beside the chart, where it hides nothing.
fn draw_legend(picture: &Picture, area: &Area<'_>, left: i32) -> Drawn {
    let room = ((picture.size.1 as i32 - 90) / LEGEND_ROW) as usize;
    let words = font(15, HPos::Left, VPos::Center);
    for (row, (name, key, style)) in picture.legend.iter().enumerate() {
        let y = 52 + LEGEND_ROW * row as i32;
        if row == room {
            return area.draw_text(
                &format!("and {} more", picture.legend.len() - row),
                &words,
                (left, y),
            );
        }
        match key {
            Key::Line => draw_line(area, vec![(left, y), (left + 28, y)], *style)?,
            Key::Marker => draw_marker(area, (left + 14, y), style.sized(style.size.max(4)))?,
        }
        area.draw_text(&printable(name, LONGEST_NAME), &words, (left + 36, y))?;
    }
    Ok(())
}
