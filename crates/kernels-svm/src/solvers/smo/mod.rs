//! The one solver behind every kernel machine.
//!
//! | file | its job |
//! |---|---|
//! | `problem` | the dual problem, and its KKT conditions |
//! | `decomposition` | the main loop, over working sets |
//! | `pairs` | SMO on one working set |
//! | `active_set` | the exact method for a working set on which SMO stalls |

pub(crate) mod active_set;
pub(crate) mod decomposition;
mod hard_margin;
pub(crate) mod iterate;
pub(crate) mod objectives;
pub(crate) mod pairs;
pub(crate) mod problem;
pub(crate) mod rescaled;
pub(crate) mod subproblem;
