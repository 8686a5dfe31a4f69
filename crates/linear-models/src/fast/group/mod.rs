//! What makes the group lasso fast: moments of all columns where they are cheap, and otherwise a
//! working set of groups, through its Gram matrix or through the residuals.

mod descent;
mod model;
pub(crate) mod path;
#[cfg(test)]
mod tests;
mod window;
