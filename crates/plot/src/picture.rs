//! The picture that users get.

use std::fmt::Display;
use std::path::Path;

use statlearn_core::{Error, ErrorKind, Result, brief_debug, check};

use crate::figure::Figure;
use crate::render::chart::to_svg;
use crate::render::panels::side_by_side;

pub(crate) const DEFAULT_WIDTH: u32 = 720;
pub(crate) const DEFAULT_HEIGHT: u32 = 480;
/// The size of each of several panels.
const PANEL_WIDTH: u32 = 520;
const PANEL_HEIGHT: u32 = 400;

/// A finished picture, whose words and size can still be changed.
#[derive(Clone)]
#[must_use]
pub struct Picture {
    /// One, or one for each panel.
    figures: Vec<Figure>,
    n_columns: usize,
    /// The title above several panels.
    heading: Option<String>,
    width: u32,
    height: u32,
}

brief_debug!(Picture { width, height, figures });

/// Several pictures as one, in rows of `n_columns`. Each keeps its own axes and title.
///
/// ```
/// use statlearn_plot::{line, panels, points};
///
/// let x = [1.0, 2.0, 3.0];
/// let both = panels([points(&x, &[1.0, 4.0, 9.0])?, line(&x, &[0.0, 0.7, 1.1])?], 2)?;
/// assert!(both.title("Two views").to_svg()?.contains("Two views"));
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn panels(pictures: impl IntoIterator<Item = Picture>, n_columns: usize) -> Result<Picture> {
    let figures = Vec::from_iter(pictures.into_iter().flat_map(|picture| picture.figures));
    check::at_least("the number of pictures", figures.len(), 1)?;
    check::at_least("the number of columns", n_columns, 1)?;
    Ok(Picture { figures, n_columns, heading: None, width: PANEL_WIDTH, height: PANEL_HEIGHT })
}

impl Picture {
    pub(crate) fn new(figure: Figure) -> Self {
        Self {
            figures: vec![figure],
            n_columns: 1,
            heading: None,
            width: DEFAULT_WIDTH,
            height: DEFAULT_HEIGHT,
        }
    }

    /// Sets the title. That of several panels stands above their own.
    pub fn title(mut self, title: impl Display) -> Self {
        match &mut self.figures[..] {
            [only] => only.title = title.to_string(),
            _ => self.heading = Some(title.to_string()),
        }
        self
    }

    /// Sets the labels of the horizontal and the vertical axis.
    pub fn labels(mut self, x: impl Display, y: impl Display) -> Self {
        for figure in &mut self.figures {
            figure.x_axis.label = x.to_string();
            figure.y_axis.label = y.to_string();
        }
        self
    }

    /// Names it in the legend, for an [`overlay`](Self::overlay). The name goes before those of its series.
    pub fn named(mut self, name: impl Display) -> Self {
        for figure in &mut self.figures {
            if figure.legend.is_empty() {
                figure.named(&name);
                continue;
            }
            for entry in figure.legend.iter_mut().filter(|entry| entry.style.series.is_some()) {
                entry.name = format!("{name}: {}", entry.name);
            }
        }
        self
    }

    /// Draws another picture on the same axes, in other colours, so that two fits can be compared.
    /// Panels are overlaid one by one, and any further ones are added.
    ///
    /// ```
    /// use statlearn_plot::{line, points};
    ///
    /// let x = [1.0, 2.0, 3.0];
    /// let picture = points(&x, &[1.2, 1.9, 3.1])?.named("observed").overlay(line(&x, &x)?.named("theory"));
    /// assert!(picture.to_svg()?.contains("theory"));
    /// # Ok::<(), statlearn_plot::Error>(())
    /// ```
    pub fn overlay(mut self, other: Self) -> Self {
        for (index, figure) in other.figures.into_iter().enumerate() {
            match self.figures.get_mut(index) {
                Some(under) => under.overlay(figure),
                None => self.figures.push(figure),
            }
        }
        self
    }

    /// Sets the width and height, each from 400 to 4,000 pixels. The default is 720 × 480. Of several
    /// panels, it sets each one's.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { width, height, ..self }
    }

    /// The picture as an SVG document, which can also stand inside HTML.
    ///
    /// # Errors
    ///
    /// If there is nothing to draw, a value is beyond 1e300, or the size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        let draw = |figure| to_svg(figure, self.width, self.height);
        match &self.figures[..] {
            [only] => draw(only),
            several => {
                let panels: Vec<String> = several.iter().map(draw).collect::<Result<_>>()?;
                side_by_side(
                    &panels,
                    self.n_columns,
                    (self.width, self.height),
                    self.heading.as_deref(),
                )
            }
        }
    }

    /// Writes the picture to an SVG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::write(path, self.to_svg()?).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
        })
    }
}
