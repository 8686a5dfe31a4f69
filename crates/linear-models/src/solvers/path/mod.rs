//! The lasso and the elastic net along a grid of penalties, and their cross-validation.

pub(crate) mod continuation;
pub(crate) mod folds;
pub(crate) mod grid;
pub(crate) mod scale;
pub(crate) mod settings;
pub(crate) mod solutions;
