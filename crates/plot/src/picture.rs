//! The picture that users get.

use std::fmt::Display;
use std::path::Path;

use statlearn_core::{Error, ErrorKind, Result, brief_debug};

use crate::figure::Figure;
use crate::render::chart::to_svg;

const DEFAULT_WIDTH: u32 = 720;
pub(crate) const DEFAULT_HEIGHT: u32 = 480;

/// A finished picture, whose words and size can still be changed.
#[derive(Clone)]
#[must_use]
pub struct Picture {
    figure: Figure,
    width: u32,
    height: u32,
}

brief_debug!(Picture { width, height, figure });

impl Picture {
    pub(crate) fn new(figure: Figure) -> Self {
        Self { figure, width: DEFAULT_WIDTH, height: DEFAULT_HEIGHT }
    }

    /// Sets the title.
    pub fn title(mut self, title: impl Display) -> Self {
        self.figure.title = title.to_string();
        self
    }

    /// Sets the labels of the horizontal and the vertical axis.
    pub fn labels(mut self, x: impl Display, y: impl Display) -> Self {
        self.figure.x_axis.label = x.to_string();
        self.figure.y_axis.label = y.to_string();
        self
    }

    /// Sets the width and height, each from 400 to 4,000 pixels. The default is 720 × 480.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { width, height, ..self }
    }

    /// The picture as an SVG document.
    pub fn to_svg(&self) -> Result<String> {
        to_svg(&self.figure, self.width, self.height)
    }

    /// Writes the picture to an SVG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::write(path, self.to_svg()?).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
        })
    }
}
