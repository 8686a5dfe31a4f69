//! A picture as layers in the data's coordinates.

use std::fmt::Display;
use std::path::Path;

use statlearn_core::{Error, ErrorKind, Result};

use crate::style::Style;

pub(crate) type Point = [f64; 2];

#[derive(Debug, Clone)]
pub(crate) enum Layer {
    Line(Vec<Point>, Style),
    /// Points with the index of each one's style.
    Markers(Vec<(Point, usize)>, Vec<Style>),
    Area(Vec<Point>, Style),
    /// A rectangle by two opposite corners.
    Block([Point; 2], Style),

    Text(Point, String, Style),
}

impl Layer {
    pub(crate) fn points(&self) -> Box<dyn Iterator<Item = Point> + '_> {
        match self {
            Self::Line(points, _) | Self::Area(points, _) => Box::new(points.iter().copied()),
            Self::Markers(points, _) => Box::new(points.iter().map(|(point, _)| *point)),
            Self::Block(corners, _) => Box::new(corners.iter().copied()),
            Self::Text(point, ..) => Box::new([*point].into_iter()),
        }
    }
}

/// How a series shows in the legend.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Key {
    Line,
    Marker,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Axis {
    pub label: String,
    /// Names at given places, instead of numbers.
    pub ticks: Option<Vec<(f64, String)>>,
    /// Whether only whole numbers are marked.
    pub counts: bool,
    /// Whether the axis ends where the data do, without a margin.
    pub tight: bool,
}

/// A finished picture, whose words and size can still be changed.
#[derive(Debug, Clone)]
#[must_use]
pub struct Picture {
    pub(crate) title: String,
    pub(crate) axes: [Axis; 2],
    pub(crate) size: (u32, u32),
    pub(crate) layers: Vec<Layer>,
    pub(crate) legend: Vec<(String, Key, Style)>,
}

impl Picture {
    pub(crate) fn new(title: impl Display, x_label: impl Display, y_label: impl Display) -> Self {
        let axes = [x_label.to_string(), y_label.to_string()]
            .map(|label| Axis { label, ..Axis::default() });
        Self {
            title: title.to_string(),
            axes,
            size: (720, 480),
            layers: Vec::new(),
            legend: Vec::new(),
        }
    }

    /// Sets the title.
    pub fn title(self, title: impl Display) -> Self {
        Self { title: title.to_string(), ..self }
    }

    /// Sets the labels of the horizontal and the vertical axis.
    pub fn labels(mut self, x: impl Display, y: impl Display) -> Self {
        (self.axes[0].label, self.axes[1].label) = (x.to_string(), y.to_string());
        self
    }

    /// Sets the width and height, each from 400 to 4,000 pixels. The default is 720 × 480.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: (width, height), ..self }
    }

    /// The picture as an SVG document.
    pub fn to_svg(&self) -> Result<String> {
        crate::render::to_svg(self)
    }

    /// Writes the picture to an SVG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::write(path, self.to_svg()?).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
        })
    }

    pub(crate) fn line(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        style: Style,
    ) -> &mut Self {
        self.layers.push(Layer::Line(points.into_iter().collect(), style));
        self
    }

    pub(crate) fn markers(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        style: Style,
    ) -> &mut Self {
        self.layers.push(Layer::Markers(
            points.into_iter().map(|point| (point, 0)).collect(),
            vec![style],
        ));
        self
    }

    /// Puts the last layer in the legend.
    pub(crate) fn named(&mut self, name: impl Display) {
        let entry = match self.layers.last() {
            Some(Layer::Line(_, style)) => (Key::Line, *style),
            Some(Layer::Markers(_, styles)) => (Key::Marker, styles[0]),
            Some(Layer::Area(_, style)) => {
                (Key::Line, Style { dashes: None, ..style.tinted(0.5).sized(10) })
            }
            _ => return,
        };
        self.legend.push((name.to_string(), entry.0, entry.1));
    }
}
