//! What makes Newton's method fast: Hessians that are kept, corrected or sampled.

pub(crate) mod curvature;
pub(crate) mod hessian_policy;
pub(crate) mod refreshed;
pub(crate) mod sampled_start;
pub(crate) mod secants;
pub(crate) mod softmax_hessian;
#[cfg(test)]
mod tests;
