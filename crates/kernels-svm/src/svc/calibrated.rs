//! The support vector classifier with probabilities.

use statlearn_core::faer::Mat;
use statlearn_core::{DEFAULT_SEED, Data, Features, Label, Result, check, impl_fit, impl_model};

use super::pairs::Pairs;
use super::platt::{Folds, Sigmoid, couple};
use super::{Svc, SvcModel};
use crate::classes::{Coded, decode, first_greatest, to_matrix};
use crate::output::Output;

/// An [`Svc`] with probabilities, from [`Svc::calibrated`].
///
/// For each pair of classes, it fits a sigmoid to cross-validated decision values by Platt's
/// method, and it couples the pairs as LIBSVM does with `-b 1`. That costs one more fit for each
/// fold. Folds hold whole rows, whatever their weights.
///
/// ```
/// use statlearn_kernels_svm::Svc;
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0], [10.0]];
/// let model = Svc::new().calibrated().fit(&x, &[0, 0, 0, 0, 1, 1, 1, 1])?;
/// assert!(model.probabilities(&[[9.0]])?[(0, 1)] > 0.7);
/// assert_eq!(model.predict(&[[9.0]])?, [1]);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CalibratedSvc {
    svc: Svc,
    folds: Folds,
}

impl_fit!(CalibratedSvc, L: Label => CalibratedSvcModel<L>);

impl CalibratedSvc {
    /// Calibrates `svc` on 5 stratified folds.
    pub fn new(svc: Svc) -> Self {
        Self { svc, folds: Folds { count: 5, seed: DEFAULT_SEED } }
    }

    /// Sets the number of folds, at least 2.
    #[must_use]
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds.count = folds;
        self
    }

    /// Sets the seed of the folds.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.folds.seed = seed;
        self
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<CalibratedSvcModel<L>> {
        check::at_least("folds", self.folds.count, 2)?;
        let (coded, classes) = Coded::new("Svc", data)?;
        let (vote, sigmoids) = Pairs::new(&self.svc, &coded)?.fit(Some(self.folds))?;
        let svc = SvcModel { classes, machines: vote.machines, support_share: vote.support_share };
        Ok(CalibratedSvcModel { svc, sigmoids })
    }
}

/// A fitted [`CalibratedSvc`]. It predicts the likeliest class, which near a boundary can differ
/// from the vote of its [`svc`](Self::svc).
#[derive(Debug, Clone)]
pub struct CalibratedSvcModel<L> {
    pub(crate) svc: SvcModel<L>,
    pub(crate) sigmoids: Vec<Sigmoid>,
}

impl_model!(Predict<Vec<L>> for CalibratedSvcModel<L: Label>);
impl_model!(Probabilities for CalibratedSvcModel<L: Label>);

impl<L: Label> CalibratedSvcModel<L> {
    /// The likeliest class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let probabilities = self.by_rows(x.into())?;
        let likeliest =
            probabilities.chunks_exact(self.classes().len()).map(|row| first_greatest(row) as f64);
        Ok(decode(likeliest.collect(), self.classes()))
    }

    /// A row for each row of `x`, and a column for each of [`classes`](Self::classes).
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        to_matrix(&self.by_rows(x.into())?, self.classes().len())
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        self.svc.classes()
    }

    /// The classifier, fitted on all rows.
    pub fn svc(&self) -> &SvcModel<L> {
        &self.svc
    }

    /// For each machine, the (slope, intercept) that turn its value into its second class's log-odds.
    pub fn sigmoids(&self) -> Vec<(f64, f64)> {
        self.sigmoids.iter().map(|sigmoid| (sigmoid.slope, sigmoid.intercept)).collect()
    }

    fn by_rows(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let convert = |values: &[f64], probabilities: &mut [f64]| {
            couple(values, &self.sigmoids, probabilities)
        };
        self.svc.machines.expansion.map_rows(x, Output::Converted(self.classes().len(), &convert))
    }
}
