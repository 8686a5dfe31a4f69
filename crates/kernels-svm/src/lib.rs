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
//! | fit a kernel model to millions of rows | [`Nystrom`], before any linear model |
//! | predict numbers | [`Svr`] |
//! | flag unusual rows | [`OneClassSvm`] |
//! | work with a kernel itself | [`Kernel`], [`KernelFunction`], [`PolynomialFeatures`] |
//!
//! None of them scales the columns. Put `Standardize` before them in a [`Pipeline`].

mod classes;
#[cfg(feature = "serde")]
mod config;
mod fast;
mod heartbeat;
mod kernel;
mod linear;
#[cfg(feature = "serde")]
mod saved_forms;
mod solvers;
mod svm;
#[cfg(test)]
mod testing;

pub use kernel::formula::Kernel;
pub use kernel::function::KernelFunction;
pub use kernel::nystrom::{Nystrom, NystromMap};
pub use kernel::polynomial::{PolynomialFeatures, PolynomialMap};
pub use linear::estimator::LinearSvc;
pub use linear::model::LinearSvcModel;
pub use solvers::linear::loss::Loss;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, DecisionValues, Error, ErrorKind, Features, Fit, Float, Label, Names, Number,
    OwnedFeatures, Pipeline, PipelineModel, Predict, Probabilities, Progress, Report, Result,
    Transform, faer,
};
pub use statlearn_linalg_utils::{Standardize, StandardizeModel};
pub use svm::calibrated::{CalibratedSvc, CalibratedSvcModel};
pub use svm::machine::Machine;
pub use svm::one_class::{OneClassModel, OneClassSvm};
pub use svm::svc::Svc;
pub use svm::svc_model::SvcModel;
pub use svm::svr::{Svr, SvrModel};
