//! Sets finished drawings out in a grid.

use plotters::prelude::*;
use statlearn_core::Result;

use super::chart::{cannot_draw, draw_title};
use super::layout::TITLE_HEIGHT;

/// One document that holds these, each of the given size.
pub(crate) fn side_by_side(
    panels: &[String],
    n_columns: usize,
    (width, height): (u32, u32),
    heading: Option<&str>,
) -> Result<String> {
    let n_columns = n_columns.min(panels.len());
    let top = if heading.is_some() { TITLE_HEIGHT } else { 0 };
    let whole = (width * n_columns as u32, top + height * panels.len().div_ceil(n_columns) as u32);
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, whole).into_drawing_area();
    draw_title(&canvas, heading.unwrap_or_default(), whole.0)
        .and_then(|()| canvas.present())
        .map_err(cannot_draw)?;
    drop(canvas);

    // An SVG document can stand inside another, at a place of its own.
    let placed = |(index, panel): (usize, &String)| {
        let x = width * (index % n_columns) as u32;
        let y = top + height * (index / n_columns) as u32;
        panel.replacen("<svg ", &format!(r#"<svg x="{x}" y="{y}" "#), 1)
    };
    let end = svg.rfind("</svg>").unwrap_or(svg.len());
    svg.insert_str(end, &String::from_iter(panels.iter().enumerate().map(placed)));
    Ok(svg)
}
