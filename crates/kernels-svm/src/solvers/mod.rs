//! The optimisers, each in the terms of its paper. What makes them fast is in `fast`.

pub(crate) mod linear;
pub(crate) mod smo;
