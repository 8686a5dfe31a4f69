//! Functions in a kernel's Hilbert space.

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Features, Result, check};

use crate::Kernel;
use crate::expansion::{Expansion, Terms};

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
    /// Copies the centres xᵢ, with a coefficient for each. A default γ follows the centres.
    pub fn new<'a>(
        kernel: &Kernel,
        centres: impl Into<Features<'a>>,
        coefficients: &[f64],
    ) -> Result<Self> {
        let centres = centres.into();
        let space = kernel.space_of_rows(centres)?;
        check::length("coefficients", coefficients.len(), centres.n_rows())?;
        check::finite("coefficients", coefficients)?;
        let rows: Vec<usize> = (0..centres.n_rows()).collect();
        let terms = Terms {
            vectors: rows.clone(),
            coefficients: coefficients.to_vec(),
            intercept: 0.0,
            plane: None,
        };
        Ok(Self {
            expansion: Expansion::new(space, Some(centres.select(&rows)?), rows, vec![terms])?,
        })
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
        let Some(centres) =
            other.expansion.vectors.as_ref().filter(|_| self.kernel() == other.kernel())
        else {
            let message =
                "an inner product needs functions of one kernel; give both the same gamma";
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        };
        let product = dot(&self.evaluate(centres)?, &other.expansion.functions[0].coefficients);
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
