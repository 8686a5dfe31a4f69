//! The support vector classifier with probabilities.

use std::fmt;

use statlearn_compute::arg_max;
use statlearn_core::faer::Mat;
use statlearn_core::{
    Class, DEFAULT_SEED, Data, Features, KFold, Label, Names, Result, Step, Takes, brief_debug,
    check, impl_fit, impl_model,
};
use statlearn_linalg_utils::calibration::Sigmoid;
use statlearn_linalg_utils::calibration::couple;

use super::svc::Svc;
use super::svc_model::SvcModel;
use super::training::{Fitted, Solver};
use crate::classes::{Coded, to_matrix};
use crate::fast::kernel_cache::Reuse;
use crate::fast::output::Output;
use crate::solvers::smo::problem::{Problem, Solution};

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
    folds: usize,
    seed: u64,
}

impl_fit!(CalibratedSvc, L: Label => CalibratedSvcModel<L>);

impl Step for CalibratedSvc {
    type Target = Class;

    fn takes(&self, next: Takes) -> Takes {
        self.svc.takes(next)
    }
}

impl Svc {
    /// The same classifier, with probabilities.
    pub fn calibrated(self) -> CalibratedSvc {
        CalibratedSvc::new(self)
    }
}

impl CalibratedSvc {
    /// Calibrates `svc` on 5 stratified folds.
    pub fn new(svc: Svc) -> Self {
        Self { svc, folds: 5, seed: DEFAULT_SEED }
    }

    /// Sets the number of folds, at least 2.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the seed of the folds.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// Those of [`Svc::fit_with`].
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<CalibratedSvcModel<L>> {
        check::at_least("folds", self.folds, 2)?;
        let (coded, classes) = Coded::new("Svc", data)?;
        let one_vs_one = self.svc.one_vs_one(&coded)?;
        let fits = one_vs_one.training.with_solver(Reuse::ManyProblems, |solver| {
            one_vs_one.solve_pairs(solver, |_, problem, solution| {
                let sigmoid = self.calibrate(&coded, solver, &problem, &solution)?;
                Ok((Fitted::new(&problem, &solution), sigmoid))
            })
        })?;
        let (fits, sigmoids) = fits.into_iter().unzip();
        let svc = SvcModel::new(classes, one_vs_one.machines(fits)?, &coded);
        Ok(CalibratedSvcModel { svc, sigmoids })
    }

    /// Fits one pair's sigmoid to held-out decision values.
    fn calibrate(
        &self,
        coded: &Coded<'_>,
        solver: &Solver<'_>,
        problem: &Problem,
        solution: &Solution,
    ) -> Result<Sigmoid> {
        // Folds are drawn on the rows in their own order, so the classes' names do not matter.
        let mut variables = Vec::from_iter(0..problem.points.len());
        variables.sort_unstable_by_key(|&index| problem.points[index]);
        let rows = Vec::from_iter(variables.iter().map(|&index| problem.points[index]));
        let is_positive =
            Vec::from_iter(variables.iter().map(|&index| problem.targets[index] > 0.0));
        let weights = Vec::from_iter(rows.iter().map(|&row| coded.weight(row)));

        let n_positive = is_positive.iter().filter(|&&positive| positive).count();
        if n_positive.min(rows.len() - n_positive) < 2 {
            // A class of one row cannot be held out, so the fitted values serve.
            let values = solver.decision_values(problem, solution, &rows)?;
            return Ok(Sigmoid::fit(&values, &is_positive, &weights));
        }
        let splits =
            KFold::new(self.folds.min(rows.len())).seed(self.seed).stratified(&is_positive)?;
        let mut values = vec![0.0; rows.len()];
        for split in splits.iter() {
            let held_out = |all: &[usize]| Vec::from_iter(split.test.iter().map(|&at| all[at]));
            let mut fold = problem.clone();
            fold.scale_bounds(&held_out(&variables), 0.0);
            let fold_values =
                solver.decision_values(&fold, &solver.solve(&fold)?, &held_out(&rows))?;
            for (&at, value) in split.test.iter().zip(fold_values) {
                values[at] = value;
            }
        }
        Ok(Sigmoid::fit(&values, &is_positive, &weights))
    }
}

/// A fitted [`CalibratedSvc`]. It predicts the likeliest class, which near a boundary can differ
/// from the vote of its [`svc`](Self::svc).
#[derive(Clone)]
pub struct CalibratedSvcModel<L> {
    pub(crate) svc: SvcModel<L>,
    pub(crate) sigmoids: Vec<Sigmoid>,
}

brief_debug!(CalibratedSvcModel<L> { svc, sigmoids });
impl_model!(Predict<Vec<L>> for CalibratedSvcModel<L: Label>);
impl_model!(Probabilities for CalibratedSvcModel<L: Label>);

impl<L: Label> CalibratedSvcModel<L> {
    /// The likeliest class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let probabilities = self.probabilities_by_row(x.into())?;
        let likeliest = |row: &[f64]| self.classes()[arg_max(row.iter().copied())].clone();
        Ok(probabilities.chunks_exact(self.classes().len()).map(likeliest).collect())
    }

    /// A row for each row of `x`, and a column for each of [`classes`](Self::classes).
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        to_matrix(&self.probabilities_by_row(x.into())?, self.classes().len())
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        self.svc.classes()
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.svc.names()
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.svc.n_features()
    }

    /// The classifier, fitted on all rows.
    pub fn svc(&self) -> &SvcModel<L> {
        &self.svc
    }

    /// For each machine, the (slope, intercept) that turn its value into its second class's log-odds.
    pub fn sigmoids(&self) -> Vec<(f64, f64)> {
        self.sigmoids.iter().map(|sigmoid| (sigmoid.slope, sigmoid.intercept)).collect()
    }

    fn probabilities_by_row(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let convert = |values: &[f64], probabilities: &mut [f64]| {
            let log_odds =
                self.sigmoids.iter().zip(values).map(|(sigmoid, &f)| sigmoid.log_odds(f));
            couple(log_odds, probabilities);
        };
        let output = Output::Converted { width: self.classes().len(), convert: &convert };
        self.svc.machines.expansion.map_rows(x, output)
    }
}

impl<L> fmt::Display for CalibratedSvcModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "calibrated support vector classifier: {} classes, {}",
            self.svc.classes.len(),
            self.svc.machines
        )
    }
}
