//! The saved form of every model. A released wire type never changes.

mod classifiers;
mod expansion;
mod linear;
mod machines;
mod mostly_zero;
mod polynomial;
