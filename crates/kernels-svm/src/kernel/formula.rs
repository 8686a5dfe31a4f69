//! The kernels and their parameters.

use std::fmt;
use std::sync::Arc;

use statlearn_core::{Error, ErrorKind, Result, Takes, check};

/// At this degree, any base above 2.04 overflows.
const MAX_DEGREE: u32 = 1000;

type Function = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;

/// A user's function. Two are equal if one is a clone of the other.
#[derive(Clone)]
pub(crate) struct Custom(pub Arc<Function>);

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    Linear,
    Polynomial(u32),
    Rbf,
    Laplacian,
    Sigmoid,
    Custom(Custom),
    Precomputed,
}

/// A similarity K(a, b) between rows.
///
/// | kernel | K(a, b) | default γ | default c |
/// |---|---|---|---|
/// | [`linear`](Self::linear) | a·b | | |
/// | [`polynomial`](Self::polynomial) | (γ a·b + c)ᵈ | 1/Σ variances | 1 |
/// | [`rbf`](Self::rbf) | exp(−γ‖a − b‖²) | 1/Σ variances | |
/// | [`laplacian`](Self::laplacian) | exp(−γ‖a − b‖₁) | 1/Σ standard deviations | |
/// | [`sigmoid`](Self::sigmoid) | tanh(γ a·b + c) | 1/Σ variances | 0 |
///
/// The sums run over the columns of the training data, so the default does not depend on their
/// unit or origin. They leave out wild rows: those 30 times farther from the nearest 90% than these are
/// from their mean. Without such rows, on centered columns, it is scikit-learn's `gamma="scale"`.
/// `e1071::svm` takes γ = 1/p.
///
/// ```
/// let gram = statlearn_kernels_svm::Kernel::polynomial(2).gamma(1.0).gram(&[[-1.0], [1.0]])?;
/// assert_eq!((gram[(0, 0)], gram[(0, 1)]), (4.0, 0.0));
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    pub(crate) form: Form,
    pub(crate) gamma: Option<f64>,
    pub(crate) offset: f64,
}

impl Default for Kernel {
    fn default() -> Self {
        Self::rbf()
    }
}

impl Kernel {
    fn of(form: Form) -> Self {
        Self { form, gamma: None, offset: 0.0 }
    }

    /// a·b. For many rows, [`LinearSvc`](crate::LinearSvc) is much faster than a kernel machine.
    pub fn linear() -> Self {
        Self::of(Form::Linear)
    }

    /// (γ a·b + c)ᵈ, for a degree from 1 to 1,000. LIBSVM's and scikit-learn's default c is 0.
    pub fn polynomial(degree: u32) -> Self {
        Self::of(Form::Polynomial(degree)).offset(1.0)
    }

    /// The Gaussian kernel, exp(−γ‖a − b‖²).
    pub fn rbf() -> Self {
        Self::of(Form::Rbf)
    }

    /// exp(−γ‖a − b‖₁), as in scikit-learn.
    pub fn laplacian() -> Self {
        Self::of(Form::Laplacian)
    }

    /// tanh(γ a·b + c). It is not positive semidefinite, so a fit finds a local optimum.
    pub fn sigmoid() -> Self {
        Self::of(Form::Sigmoid)
    }

    /// Your own symmetric, positive semidefinite function. It gets dense rows, so sparse features
    /// are an error; and a model that holds it cannot be saved.
    pub fn custom(function: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::of(Form::Custom(Custom(Arc::new(function))))
    }

    /// The features are the kernel's values: the dense n × n Gram matrix to fit, and a column for
    /// each of those n rows to predict.
    pub fn precomputed() -> Self {
        Self::of(Form::Precomputed)
    }

    /// Sets γ.
    #[must_use]
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma: Some(gamma), ..self }
    }

    /// Sets c, which LIBSVM calls `coef0`.
    #[must_use]
    pub fn offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }

    /// γ, if it is set. It always is in the kernel of a model that uses one.
    pub fn gamma_value(&self) -> Option<f64> {
        self.gamma
    }

    pub(crate) fn is_radial(&self) -> bool {
        matches!(self.form, Form::Rbf | Form::Laplacian)
    }

    /// Whether the library evaluates it, rather than the user.
    pub(crate) fn is_built_in(&self) -> bool {
        !matches!(self.form, Form::Custom(_) | Form::Precomputed)
    }

    /// The features that it takes, for a method that sees the rows through it alone.
    pub(crate) fn takes(&self) -> Takes {
        match self.form {
            Form::Rbf | Form::Laplacian => Takes::SparseUncentered,
            Form::Linear | Form::Polynomial(_) | Form::Sigmoid => Takes::Sparse,
            Form::Custom(_) | Form::Precomputed => Takes::Dense,
        }
    }

    /// The same for a machine with a free intercept, which absorbs a shift under a linear kernel.
    pub(crate) fn takes_with_intercept(&self) -> Takes {
        if self.form == Form::Linear { Takes::SparseUncentered } else { self.takes() }
    }

    pub(crate) fn has_gamma(&self) -> bool {
        self.is_radial() || self.has_offset()
    }

    fn has_offset(&self) -> bool {
        matches!(self.form, Form::Polynomial(_) | Form::Sigmoid)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(gamma) = self.gamma {
            check::positive("gamma", gamma)?;
        }
        check::number("the kernel's offset", self.offset)?;
        if let Form::Polynomial(degree) = self.form
            && !(1..=MAX_DEGREE).contains(&degree)
        {
            return Err(Error::setting("the degree", degree, "from 1 to 1,000"));
        }
        if self.gamma.is_some() && !self.has_gamma() {
            return Err(self.unused_setting("gamma"));
        }
        if self.offset != 0.0 && !self.has_offset() {
            return Err(self.unused_setting("offset"));
        }
        Ok(())
    }

    fn unused_setting(&self, name: &str) -> Error {
        let message = format!("the {:?} kernel has no {name}; leave it out", self.form);
        Error::new(ErrorKind::InvalidSetting, message)
    }
}

/// Its name and parameters, as in `RBF kernel (γ = 5.000e-1)`.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Linear => f.write_str("linear kernel"),
            Form::Polynomial(degree) => write!(f, "polynomial kernel of degree {degree}"),
            Form::Rbf => f.write_str("RBF kernel"),
            Form::Laplacian => f.write_str("Laplacian kernel"),
            Form::Sigmoid => f.write_str("sigmoid kernel"),
            Form::Custom(_) => f.write_str("custom kernel"),
            Form::Precomputed => f.write_str("precomputed kernel"),
        }?;
        match self.gamma {
            Some(gamma) if self.has_offset() => {
                write!(f, " (γ = {gamma:.3e}, c = {})", self.offset)
            }
            Some(gamma) => write!(f, " (γ = {gamma:.3e})"),
            None => Ok(()),
        }
    }
}
