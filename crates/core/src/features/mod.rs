//! Feature matrices: borrowed and owned, dense and sparse.

mod compressed;
mod convert;
mod copies;
mod factors;
mod owned;
mod sparse;
mod view;

pub use compressed::Compressed;
pub(crate) use copies::pick;
pub use factors::Factors;
pub use owned::OwnedFeatures;
pub use sparse::{Axis, Sparse};
pub use view::{Features, Storage};
