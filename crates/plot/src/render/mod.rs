//! Draws a [`Figure`](crate::figure::Figure) as SVG, with plotters.

pub(crate) mod chart;
mod layout;
mod legend;
mod marks;
mod text;
mod thinning;
