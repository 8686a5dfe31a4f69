//! Support vector classification.

use statlearn_core::{Class, Data, Label, Result, Step, Takes, impl_fit};

use super::one_vs_one::{Margin, OneVsOne};
use super::settings::{Settings, kernel_machine_settings};
use super::svc_model::SvcModel;
use crate::classes::{ClassWeights, Coded, class_weight_settings};

/// The support vector classifier: it minimises ½‖w‖² + C·Σ vᵢ·max(0, 1 − yᵢf(xᵢ)), for
/// f(x) = w·φ(x) + b, yᵢ = ±1 and weights v. Of two classes, the later in sorted order is positive.
///
/// Many classes get a machine for each pair, and vote. The pairs share one kernel matrix where it
/// fits in half the cache, and always share the kernel's values when predicting.
///
/// At the same γ it matches scikit-learn's `SVC` and e1071's `svm(scale = FALSE)`; each has its own
/// default (see [`Kernel`](crate::Kernel)). For s support vectors, a fit
/// takes a few times n·s·p operations. It copies x; beyond that and the cache, memory is linear in
/// n. Sparse features stay sparse unless they are at least a quarter full.
///
/// ```
/// use statlearn_kernels_svm::Svc;
///
/// let x = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
/// let y = ["even", "even", "odd", "odd"];
/// let model = Svc::new().c(10.0).gamma(0.7).fit(&x, &y)?;
/// assert_eq!(model.predict(&x)?, y);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Svc {
    settings: Settings,
    margin: Margin,
    class_weights: ClassWeights,
}

kernel_machine_settings!(Svc);
impl_fit!(Svc, L: Label => SvcModel<L>);

impl Step for Svc {
    type Target = Class;

    fn takes(&self, _next: Takes) -> Takes {
        self.settings.kernel.takes_with_intercept()
    }
}

impl Svc {
    /// An RBF kernel and C = 1.
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            margin: Margin::Soft(1.0),
            class_weights: ClassWeights::Equal,
        }
    }

    /// Sets C, the cost of a row inside the margin. Lower is smoother.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { margin: Margin::Soft(c), ..self }
    }

    /// Allows no row inside the margin, which is C = ∞. Classes that the kernel cannot separate are
    /// then an error.
    #[must_use]
    pub fn hard_margin(self) -> Self {
        Self { margin: Margin::Hard, ..self }
    }

    class_weight_settings!();

    /// Fits a model to data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if y has one class, and
    /// [`TooLarge`](crate::ErrorKind::TooLarge) if it has so many that it may be a column of numbers.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<SvcModel<L>> {
        let (coded, classes) = Coded::new("Svc", data)?;
        let machines = self.one_vs_one(&coded)?.fit()?;
        Ok(SvcModel::new(classes, machines, &coded))
    }

    pub(super) fn one_vs_one<'a>(&'a self, coded: &'a Coded<'a>) -> Result<OneVsOne<'a>> {
        OneVsOne::new(&self.settings, self.margin, &self.class_weights, coded)
    }
}
