//! The numerical kernels that statlearn's algorithms share.

pub mod distance;
mod pack;
pub mod parallel;
pub mod simd;
pub mod slices;

pub use pack::{ByRows, Frame};
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, OwnedFeatures, Result, Transform, faer,
};
