//! The numerical kernels that statlearn's algorithms share.

pub mod dense;
pub mod distance;
pub mod distributions;
mod gram;
mod pack;
mod pages;
pub mod parallel;
pub mod selection;
pub mod simd;
pub mod slices;

pub use gram::{FillTile, gram, mirror_lower};
pub use pack::{ByRows, Frame};
pub use pages::{prefer_huge_pages, try_huge_zeros};
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, OwnedFeatures, Result, Transform, faer,
};
