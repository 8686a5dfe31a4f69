//! The kernel machines: their estimators and their models.

pub(crate) mod calibrated;
mod leave_one_out;
pub(crate) mod machine;
pub(crate) mod one_class;
mod one_vs_one;
mod settings;
pub(crate) mod svc;
pub(crate) mod svc_model;
pub(crate) mod svr;
mod training;
