//! A kernel fitted to some rows: its γ, and the coordinates in which it is evaluated.

use statlearn_compute::{ByRows, Frame};
use statlearn_core::{Accepts, Data, Error, ErrorKind, Features, Names, Result};

use super::formula::{Form, Kernel};
use super::wild_rows::summary_without_wild_rows;
use crate::fast::layout::packs_densely;

/// Where a linear kernel's origin lies. Products about the mean keep more digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinearOrigin {
    Zero,
    /// Only for fits whose coefficients sum to 0, since a shift then changes the intercept alone.
    Mean,
}

#[derive(Debug, Clone)]
pub(crate) struct Space {
    /// Its γ is set, if it has one.
    pub kernel: Kernel,
    pub n_features: usize,
    pub names: Names,
    /// The coordinates of dense points; `None` if points stay sparse.
    pub frame: Option<Frame>,
    /// A radial kernel's γ goes into the coordinates, so that no square leaves the range of floats.
    /// The RBF kernel is then exp(−½‖a − b‖²), and the Laplacian exp(−‖a − b‖₁).
    pub scale: f64,
}

impl Space {
    /// Without an origin, points stay sparse.
    pub fn new(kernel: Kernel, n_features: usize, origin: Option<Vec<f64>>) -> Self {
        let scale = match (&kernel.form, kernel.gamma) {
            (Form::Rbf, Some(gamma)) => std::f64::consts::SQRT_2 * gamma.sqrt(),
            (Form::Laplacian, Some(gamma)) => gamma,
            _ => 1.0,
        };
        let frame = origin.map(|shift| Frame { scale: vec![scale; shift.len()], shift });
        Self { kernel, n_features, names: Names::default(), frame, scale }
    }

    pub fn named(self, names: &Names) -> Result<Self> {
        names.check_length(self.n_features)?;
        Ok(Self { names: names.clone(), ..self })
    }

    /// Fixes γ and the origin for training rows that have been through [`ByRows`].
    pub fn fit(
        kernel: &Kernel,
        x: Features<'_>,
        weights: Option<&[f64]>,
        linear_origin: LinearOrigin,
    ) -> Result<Self> {
        kernel.check()?;
        let mut kernel = kernel.clone();
        let n_features = x.n_columns();
        if !kernel.is_built_in() {
            x.check_finite()?;
            Accepts::dense("a custom or precomputed kernel").prediction(x, n_features)?;
            return Self::new(kernel, n_features, Some(vec![0.0; n_features]))
                .named(x.column_names());
        }
        let summary = summary_without_wild_rows(x, weights)?;
        if kernel.gamma.is_none() && kernel.has_gamma() {
            let gamma = default_gamma(&kernel.form, &summary.deviations);
            if !gamma.is_normal() {
                return Err(x.non_finite_error());
            }
            kernel.gamma = Some(gamma);
        }
        let is_centered = kernel.is_radial()
            || (kernel.form == Form::Linear && linear_origin == LinearOrigin::Mean);
        let origin = if is_centered { summary.means } else { vec![0.0; n_features] };
        Self::new(kernel, n_features, packs_densely(x).then_some(origin)).named(x.column_names())
    }

    /// The space in which rows like these have their true kernel values. It checks them.
    pub fn of_rows(kernel: &Kernel, x: Features<'_>) -> Result<Self> {
        if kernel.form == Form::Precomputed {
            return Err(Error::setting("the kernel", "precomputed", "a function of rows"));
        }
        Accepts::any_layout("Kernel").unsupervised(&Data::unlabeled(x))?;
        Self::fit(kernel, ByRows::new(x)?.view(), None, LinearOrigin::Zero)
    }

    pub fn origin(&self) -> Option<&[f64]> {
        self.frame.as_ref().map(|frame| frame.shift.as_slice())
    }

    pub fn is_precomputed(&self) -> bool {
        self.kernel.form == Form::Precomputed
    }

    /// The error for kernel values that are not finite.
    pub fn overflow(&self) -> Error {
        let message = match self.kernel.form {
            Form::Custom(_) => "the custom kernel gave NaN, or values so large that they overflow",
            _ => "the kernel's values overflow; standardise the columns, or lower gamma or c",
        };
        Error::new(ErrorKind::Numerical, message)
    }
}

/// The γ at which the exponent between two typical rows is of order 1.
fn default_gamma(form: &Form, deviations: &[f64]) -> f64 {
    let spread: f64 = match form {
        Form::Laplacian => deviations.iter().sum(),
        _ => deviations.iter().map(|deviation| deviation * deviation).sum(),
    };
    if spread == 0.0 { 1.0 } else { spread.recip() }
}
