//! The solvers of the linear classifier.
//!
//! | file | its job |
//! |---|---|
//! | `problem` | the primal and dual objectives, whose gap ends every fit |
//! | `newton` | the main loop for tall data, on the `lagrangian` |
//! | `coordinate_descent` | the main loop for wide or sparse data |

pub(crate) mod bounds;
pub(crate) mod coordinate_descent;
pub(crate) mod iterate;
pub(crate) mod lagrangian;
mod line_search;
pub(crate) mod loss;
pub(crate) mod newton;
pub(crate) mod problem;
pub(crate) mod proximal;
