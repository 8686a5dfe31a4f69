//! Draws layers, lines and markers.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::labels::Room;
use super::text::{LONGEST_NAME, MEDIUM, SMALL, font, printable, width_of};
use super::thinning::{self, Pixel};
use crate::figure::{AREA_OPACITY, Layer, Point};
use crate::style::{Shape, Style};

pub(super) const MARKER_OPACITY: f64 = 0.8;
/// A crowd of markers is fainter, so that its depth shows.
const CROWD_OPACITY: f64 = 0.45;
const CROWD: usize = 1000;
/// Far more than any chart has room for.
const MAX_LABELS: usize = 2000;

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) fn draw_layer(
    canvas: &Canvas<'_>,
    layer: &Layer,
    pixel: &dyn Fn(Point) -> Pixel,
    room: &mut Room,
) -> Drawn {
    let outline = || thinning::line(&Vec::from_iter(layer.points().map(pixel)));
    match layer {
        Layer::Line(_, style) => draw_line(canvas, outline(), *style),
        Layer::Area(_, style) => {
            canvas.draw(&Polygon::new(outline(), style.colour.mix(AREA_OPACITY)))
        }
        Layer::Block(corners, style) => {
            let [(x0, y0), (x1, y1)] = corners.map(pixel);
            let top_left = (x0.min(x1), y0.min(y1));
            let bottom_right = (x0.max(x1), y0.max(y1));
            canvas.draw(&Rectangle::new([top_left, bottom_right], style.colour.filled()))
        }
        Layer::Text(at, text, style) => {
            let centered = font(MEDIUM, HPos::Center, VPos::Center);
            canvas.draw_text(text, &centered.color(&style.colour), pixel(*at))
        }
        Layer::Labels(labels, style) => {
            let words = font(SMALL, HPos::Left, VPos::Center).color(&style.colour);
            for (at, label) in labels.iter().take(MAX_LABELS) {
                if let Some(place) = room.take(pixel(*at), width_of([label].into_iter()) as i32) {
                    canvas.draw_text(&printable(label, LONGEST_NAME), &words, place)?;
                }
            }
            Ok(())
        }
        Layer::Markers(points, styles) => {
            let all = points.iter().map(|&(point, style)| (pixel(point), style)).collect();
            let opacity = if points.len() > CROWD { CROWD_OPACITY } else { MARKER_OPACITY };
            for (at, style) in thinning::markers(all) {
                draw_marker(canvas, at, styles[style], opacity)?;
            }
            Ok(())
        }
    }
}

pub(super) fn draw_line(canvas: &Canvas<'_>, pixels: Vec<Pixel>, style: Style) -> Drawn {
    let pieces = match style.dashes {
        Some((dash, gap)) => thinning::dashes(&pixels, dash, gap),
        None => vec![pixels],
    };
    let stroke = style.colour.stroke_width(style.size as u32);
    pieces.into_iter().try_for_each(|piece| canvas.draw(&PathElement::new(piece, stroke)))
}

pub(super) fn draw_marker(canvas: &Canvas<'_>, at: Pixel, style: Style, opacity: f64) -> Drawn {
    let (x, y) = at;
    let Style { colour, shape, size, .. } = style;
    let fill = colour.mix(opacity).filled();
    // A pointed shape must be a little larger to look as large.
    let tip = size + 1;
    match shape {
        Shape::Circle => canvas.draw(&Circle::new(at, size, fill)),
        Shape::Ring => canvas.draw(&Circle::new(at, size, colour)),
        Shape::Square => {
            let corners = [(x - size, y - size), (x + size, y + size)];
            canvas.draw(&Rectangle::new(corners, fill))
        }
        Shape::Triangle => {
            let corners = [(x, y - tip), (x + tip, y + size), (x - tip, y + size)];
            canvas.draw(&Polygon::new(corners, fill))
        }
        Shape::Diamond => {
            let corners = [(x, y - tip), (x + tip, y), (x, y + tip), (x - tip, y)];
            canvas.draw(&Polygon::new(corners, fill))
        }
        Shape::Cross => {
            let stroke = colour.stroke_width(size.unsigned_abs().div_ceil(3));
            canvas.draw(&Cross::new(at, size, stroke))
        }
    }
}
