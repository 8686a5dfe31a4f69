//! Kernels, feature maps and support vector machines.
//!
//! ```
//! use statlearn_kernels_svm::{Kernel, Svc};
//!
//! // No line separates these classes, but a parabola does.
//! let (x, y) = ([[-1.0], [0.0], [1.0]], ["out", "in", "out"]);
//! let kernel = Kernel::polynomial(2).gamma(1.0);
//! let model = Svc::new().kernel(kernel).hard_margin().tolerance(1e-9).fit(&x, &y)?;
//! assert_eq!(model.predict(&[[0.5], [2.0]])?, ["in", "out"]);
//!
//! let machine = model.machine()?;
//! assert!((machine.intercept() + 1.0).abs() < 1e-8);
//! assert!((machine.margin()? - 0.5).abs() < 1e-8);
//! # Ok::<(), statlearn_kernels_svm::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | classify with a kernel | [`Svc`], and [`Svc::calibrated`] for probabilities |
//! | classify many rows or columns with a hyperplane | [`LinearSvc`] |
//! | predict numbers | [`Svr`] |
//! | flag unusual rows | [`OneClassSvm`] |
//! | work with a kernel itself | [`Kernel`], [`KernelFunction`], [`PolynomialFeatures`] |
//!
//! None of them scales the columns. Put `Standardize` before them in a [`Pipeline`].

mod bulk;
mod classes;
mod expansion;
mod function;
mod hyperplanes;
mod kernel;
mod linear;
mod machine;
mod one_class;
mod output;
mod polynomial;
#[cfg(feature = "serde")]
mod saved_form;
mod settings;
mod shrunk;
mod smo;
mod space;
mod svc;
mod svr;
mod training;

pub use function::KernelFunction;
pub use kernel::Kernel;
pub use linear::{LinearSvc, LinearSvcModel, Loss};
pub use machine::Machine;
pub use one_class::{OneClassModel, OneClassSvm};
pub use polynomial::{PolynomialFeatures, PolynomialMap};
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, Label, OwnedFeatures, Pipeline, PipelineModel,
    Predict, Probabilities, Progress, Report, Result, Transform, faer,
};
pub use statlearn_linalg_utils::{Standardize, StandardizeModel};
pub use svc::{CalibratedSvc, CalibratedSvcModel, Svc, SvcModel};
pub use svr::{Svr, SvrModel};
