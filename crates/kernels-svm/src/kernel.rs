//! Kernel functions and their Gram matrices.

use std::fmt;
use std::sync::Arc;

use statlearn_compute::ByRows;
use statlearn_core::faer::Mat;
use statlearn_core::{Accepts, Data, Error, ErrorKind, Features, Result, check};
use statlearn_linalg_utils::ColumnSummary;

use crate::space::Space;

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
/// from their mean. Without such rows, on centred columns, it is scikit-learn's `gamma="scale"`.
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

    /// K(xᵢ, xⱼ) for all pairs of rows, in O(n²p).
    pub fn gram<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        let x = x.into();
        self.gram_between(x, x)
    }

    /// K(aᵢ, bⱼ), with a row for each row of `a`. The default γ follows `b`, so pass new rows first
    /// and training rows second, as [`precomputed`](Self::precomputed) wants them.
    pub fn gram_between<'a>(
        &self,
        a: impl Into<Features<'a>>,
        b: impl Into<Features<'a>>,
    ) -> Result<Mat<f64>> {
        let (a, b) = (a.into(), b.into());
        let space = self.space_of_rows(b)?;
        ACCEPTS.prediction(a, b.n_columns())?;
        space.gram(ByRows::new(a)?.view(), ByRows::new(b)?.view())
    }

    /// The space in which rows like these have their true kernel values.
    pub(crate) fn space_of_rows(&self, x: Features<'_>) -> Result<Space> {
        if self.form == Form::Precomputed {
            return Err(Error::setting("the kernel", "precomputed", "a function of rows"));
        }
        ACCEPTS.unsupervised(&Data::unlabeled(x))?;
        self.space(ByRows::new(x)?.view(), None, false)
    }

    /// Fixes γ and the origin for tidy training rows. A linear kernel's origin moves only if the
    /// fit `is_shift_free`.
    pub(crate) fn space(
        &self,
        x: Features<'_>,
        weights: Option<&[f64]>,
        is_shift_free: bool,
    ) -> Result<Space> {
        self.check()?;
        if matches!(self.form, Form::Custom(_) | Form::Precomputed) {
            x.check_finite()?;
            Accepts::dense("a custom or precomputed kernel").prediction(x, x.n_columns())?;
            return Ok(Space::new(self.clone(), x.n_columns(), Some(vec![0.0; x.n_columns()])));
        }
        let ColumnSummary { means, deviations, .. } = crate::bulk::summary(x, weights)?;
        let mut kernel = self.clone();
        if self.gamma.is_none() && self.has_gamma() {
            let is_laplacian = self.form == Form::Laplacian;
            let spread: f64 =
                deviations.iter().map(|&d| if is_laplacian { d } else { d * d }).sum();
            let gamma = if spread == 0.0 { 1.0 } else { spread.recip() };
            if !gamma.is_normal() {
                return Err(x.non_finite_error());
            }
            kernel.gamma = Some(gamma);
        }
        let moves = self.is_radial() || (is_shift_free && self.form == Form::Linear);
        let origin = if moves { means } else { vec![0.0; x.n_columns()] };
        Ok(Space::new(kernel, x.n_columns(), crate::space::packs_densely(x).then_some(origin)))
    }

    pub(crate) fn is_radial(&self) -> bool {
        matches!(self.form, Form::Rbf | Form::Laplacian)
    }

    pub(crate) fn has_gamma(&self) -> bool {
        self.is_radial() || self.has_offset()
    }

    fn has_offset(&self) -> bool {
        matches!(self.form, Form::Polynomial(_) | Form::Sigmoid)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.gamma.map_or(Ok(()), |gamma| check::positive("gamma", gamma))?;
        check::number("the kernel's offset", self.offset)?;
        let unused = match self.form {
            Form::Polynomial(degree) if !(1..=1000).contains(&degree) => {
                return Err(Error::setting("the degree", degree, "from 1 to 1,000"));
            }
            _ if self.gamma.is_some() && !self.has_gamma() => "gamma",
            _ if self.offset != 0.0 && !self.has_offset() => "offset",
            _ => return Ok(()),
        };
        let message = format!("the {:?} kernel has no {unused}; leave it out", self.form);
        Err(Error::new(ErrorKind::InvalidSetting, message))
    }
}

const ACCEPTS: Accepts = Accepts::any_layout("Kernel");
