//! Colours and shapes that stay apart for the colour-blind.

use plotters::style::RGBColor;

/// Okabe and Ito's palette, without the yellow, which is lost on white.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Circle,
    Triangle,
    Square,
    Diamond,
    Cross,
    Ring,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Style {
    pub colour: RGBColor,
    pub shape: Shape,
    /// A marker's radius, or a line's width.
    pub size: i32,
    /// The lengths of a line's dashes and gaps.
    pub dashes: Option<(i32, i32)>,
    /// Which of several series it marks, and the strength of its tint.
    pub series: Option<(usize, f64)>,
}

impl Style {
    pub(crate) const INK: Self = Self {
        colour: RGBColor(0, 0, 0),
        shape: Shape::Circle,
        size: 1,
        dashes: None,
        series: None,
    };
    pub(crate) const GUIDE: Self =
        Self { colour: RGBColor(130, 130, 130), shape: Shape::Cross, ..Self::INK };

    /// The style of one of several series. The first 28 all differ.
    pub(crate) fn series(index: usize) -> Self {
        let shape = [Shape::Circle, Shape::Triangle, Shape::Square, Shape::Diamond][index % 4];
        let dashes = [None, Some((9, 4)), Some((3, 3)), Some((15, 4))][index % 4];
        Self {
            colour: COLOURS[index % COLOURS.len()],
            shape,
            size: 2,
            dashes,
            series: Some((index, 1.0)),
        }
    }

    /// The same mark, for the series that comes `count` later. Guides stay as they are.
    pub(crate) fn shifted(self, count: usize) -> Self {
        let Some((index, strength)) = self.series else { return self };
        let later = Self::series(index + count).tinted(strength).sized(self.size);
        if self.dashes == Self::series(index).dashes {
            later
        } else {
            Self { dashes: self.dashes, ..later }
        }
    }

    pub(crate) fn ring(radius: i32) -> Self {
        Self { shape: Shape::Ring, size: radius, ..Self::INK }
    }

    pub(crate) fn solid(self) -> Self {
        Self { dashes: None, ..self }
    }

    pub(crate) fn sized(self, size: i32) -> Self {
        Self { size, ..self }
    }

    pub(crate) fn dashed(self) -> Self {
        Self { dashes: Some((5, 4)), ..self }
    }

    /// The colour, at a `strength` from 0, which is white, to 1.
    pub(crate) fn tinted(self, strength: f64) -> Self {
        let RGBColor(r, g, b) = self.colour;
        let [r, g, b] = [r, g, b].map(|part| (255.0 - strength * f64::from(255 - part)) as u8);
        let series = self.series.map(|(index, before)| (index, before * strength));
        Self { colour: RGBColor(r, g, b), series, ..self }
    }
}
