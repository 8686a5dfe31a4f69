//! Draws a [`Figure`](crate::figure::Figure) as SVG, with plotters.

pub(crate) mod chart;
mod labels;
mod layout;
mod legend;
mod marks;
pub(crate) mod panels;
mod text;
mod thinning;
