//! What a picture holds: layers in the data's coordinates, two axes and a legend.

use std::fmt::Display;

use crate::style::Style;

/// The legend shows an area as a line of this width.
const AREA_KEY_WIDTH: i32 = 10;
/// Areas are translucent, so that they can overlap.
pub(crate) const AREA_OPACITY: f64 = 0.5;

pub(crate) type Point = [f64; 2];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Layer {
    Line(Vec<Point>, Style),
    /// Points with the index of each one's style.
    Markers(Vec<(Point, usize)>, Vec<Style>),
    Area(Vec<Point>, Style),
    /// A rectangle by two opposite corners.
    Block([Point; 2], Style),
    Text(Point, String, Style),
    /// Words beside points. One that finds no room beside the earlier ones is left out.
    Labels(Vec<(Point, String)>, Style),
}

impl Layer {
    pub fn points(&self) -> Box<dyn Iterator<Item = Point> + '_> {
        match self {
            Self::Line(points, _) | Self::Area(points, _) => Box::new(points.iter().copied()),
            Self::Markers(points, _) => Box::new(points.iter().map(|(point, _)| *point)),
            Self::Block(corners, _) => Box::new(corners.iter().copied()),
            Self::Text(point, ..) => Box::new(std::iter::once(*point)),
            Self::Labels(labels, _) => Box::new(labels.iter().map(|(point, _)| *point)),
        }
    }

    fn styles(&mut self) -> &mut [Style] {
        match self {
            Self::Markers(_, styles) => styles,
            Self::Line(_, style)
            | Self::Area(_, style)
            | Self::Block(_, style)
            | Self::Text(.., style)
            | Self::Labels(_, style) => std::slice::from_mut(style),
        }
    }
}

/// How a series shows in the legend.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Key {
    Line,
    Marker,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LegendEntry {
    pub name: String,
    pub key: Key,
    pub style: Style,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Axis {
    pub label: String,
    /// Names at given places, instead of numbers.
    pub ticks: Option<Vec<(f64, String)>>,
    /// Whether only whole numbers are marked.
    pub is_count: bool,
    /// Whether the axis ends where the data do, without a margin.
    pub is_tight: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Figure {
    pub title: String,
    pub x_axis: Axis,
    pub y_axis: Axis,
    pub layers: Vec<Layer>,
    pub legend: Vec<LegendEntry>,
}

impl Figure {
    pub fn new(title: impl Display, x_label: impl Display, y_label: impl Display) -> Self {
        Self {
            title: title.to_string(),
            x_axis: Axis { label: x_label.to_string(), ..Axis::default() },
            y_axis: Axis { label: y_label.to_string(), ..Axis::default() },
            layers: Vec::new(),
            legend: Vec::new(),
        }
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, style: Style) -> &mut Self {
        self.layers.push(Layer::Line(points.into_iter().collect(), style));
        self
    }

    pub fn markers(&mut self, points: impl IntoIterator<Item = Point>, style: Style) -> &mut Self {
        let points = points.into_iter().map(|point| (point, 0)).collect();
        self.layers.push(Layer::Markers(points, vec![style]));
        self
    }

    /// Fills the polygon with these corners.
    pub fn area(&mut self, corners: impl IntoIterator<Item = Point>, style: Style) -> &mut Self {
        self.layers.push(Layer::Area(corners.into_iter().collect(), style));
        self
    }

    pub fn labels(&mut self, labels: impl IntoIterator<Item = (Point, String)>, style: Style) {
        self.layers.push(Layer::Labels(labels.into_iter().collect(), style));
    }

    /// Draws another figure over this one, in the series that follow its own. What both show is drawn once.
    pub fn overlay(&mut self, mut other: Self) {
        let used = self
            .layers
            .iter_mut()
            .flat_map(|layer| layer.styles().iter().filter_map(|style| style.series));
        let n_series = used.map(|(index, _)| index + 1).max().unwrap_or(0);
        other.layers.retain(|layer| !self.layers.contains(layer));
        other.legend.retain(|entry| entry.style.series.is_some() || !self.legend.contains(entry));
        let styles = other.layers.iter_mut().flat_map(Layer::styles);
        for style in styles.chain(other.legend.iter_mut().map(|entry| &mut entry.style)) {
            *style = style.shifted(n_series);
        }
        self.layers.extend(other.layers);
        self.legend.extend(other.legend);
    }

    /// Makes the axes reach a point, and draws nothing.
    pub fn include(&mut self, point: Point) {
        self.line([point], Style::INK);
    }

    /// Puts the last layer in the legend.
    pub fn named(&mut self, name: impl Display) {
        let (key, style) = match self.layers.last() {
            Some(Layer::Line(_, style)) => (Key::Line, *style),
            Some(Layer::Markers(_, styles)) => (Key::Marker, styles[0]),
            Some(Layer::Area(_, style)) => {
                (Key::Line, style.solid().tinted(AREA_OPACITY).sized(AREA_KEY_WIDTH))
            }
            Some(Layer::Block(..) | Layer::Text(..) | Layer::Labels(..)) | None => return,
        };
        self.legend.push(LegendEntry { name: name.to_string(), key, style });
    }

    /// Puts a shade in the legend.
    pub fn swatch(&mut self, name: impl Display, style: Style) {
        let style = style.solid().sized(AREA_KEY_WIDTH);
        self.legend.push(LegendEntry { name: name.to_string(), key: Key::Line, style });
    }

    /// Adds a curve over whole numbers, with a named ring at the `chosen` one.
    pub fn curve_over_counts(&mut self, points: &[Point], chosen: Option<usize>, name: &str) {
        self.line(points.iter().copied(), Style::series(0));
        self.markers(points.iter().copied(), Style::series(0).sized(4));
        if let Some(&point) = points.iter().find(|[count, _]| Some(*count as usize) == chosen) {
            self.markers([point], Style::ring(9)).named(name);
        }
        self.x_axis.is_count = true;
    }
}
