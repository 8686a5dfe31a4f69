//! Functions in a kernel's Hilbert space.

use std::fmt;

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Features, Names, Result, check};

use super::expansion::Expansion;
use super::formula::Kernel;
use super::space::Space;
use super::terms::Terms;

/// The function f = Σ cᵢK(xᵢ, ·), with the inner product ⟨f, g⟩ = Σ cᵢdⱼK(xᵢ, zⱼ).
///
/// ```
/// use statlearn_kernels_svm::{Kernel, KernelFunction};
///
/// let kernel = Kernel::polynomial(2).gamma(1.0);
/// let f = KernelFunction::new(&kernel, &[[-1.0], [0.0], [1.0]], &[1.0, -2.0, 1.0])?;
/// assert_eq!(f.evaluate(&[[3.0]])?, [18.0]);
/// assert_eq!(f.norm()?, 2.0);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KernelFunction {
    pub(crate) expansion: Expansion,
}

impl KernelFunction {
    /// Copies the centers xᵢ, with a coefficient for each. A default γ follows the centers.
    pub fn new<'a>(
        kernel: &Kernel,
        centers: impl Into<Features<'a>>,
        coefficients: &[f64],
    ) -> Result<Self> {
        let centers = centers.into();
        let space = Space::of_rows(kernel, centers)?;
        check::length("coefficients", coefficients.len(), centers.n_rows())?;
        check::finite("coefficients", coefficients)?;
        let rows: Vec<usize> = (0..centers.n_rows()).collect();
        let terms = Terms {
            vectors: rows.clone(),
            coefficients: coefficients.to_vec(),
            intercept: 0.0,
            plane: None,
        };
        let vectors = centers.select(&rows)?;
        Ok(Self { expansion: Expansion::new(space, Some(vectors), rows, vec![terms])? })
    }

    /// The names of the features, if the centers had any.
    pub fn names(&self) -> &Names {
        &self.expansion.space.names
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.expansion.space.n_features
    }

    /// The kernel, with the γ that is used.
    pub fn kernel(&self) -> &Kernel {
        &self.expansion.space.kernel
    }

    /// f at each row.
    pub fn evaluate<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.expansion.evaluate(x.into())
    }

    /// ⟨f, g⟩, for a function of the same kernel.
    pub fn inner_product(&self, other: &Self) -> Result<f64> {
        let centers = match &other.expansion.vectors {
            Some(centers) if self.kernel() == other.kernel() => centers,
            _ => {
                let message =
                    "an inner product needs functions of one kernel; give both the same gamma";
                return Err(Error::new(ErrorKind::InvalidSetting, message));
            }
        };
        let product = dot(&self.evaluate(centers)?, &other.expansion.functions[0].coefficients);
        if product.is_finite() { Ok(product) } else { Err(self.expansion.space.overflow()) }
    }

    /// ‖f‖² = ⟨f, f⟩. It can be negative only if the kernel is not positive semidefinite.
    pub fn squared_norm(&self) -> Result<f64> {
        self.inner_product(self)
    }

    /// ‖f‖, taken as 0 where its square is negative.
    pub fn norm(&self) -> Result<f64> {
        Ok(self.squared_norm()?.max(0.0).sqrt())
    }
}

impl fmt::Display for KernelFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n_terms = self.expansion.rows.len();
        write!(
            f,
            "kernel function: {n_terms} terms, {} features, {}",
            self.n_features(),
            self.kernel()
        )
    }
}
