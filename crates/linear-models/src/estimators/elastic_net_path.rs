//! The lasso and the elastic net along a grid of penalties.

use std::fmt::Debug;

use statlearn_core::{
    Data, Error, ErrorKind, Features, Label, Monitor, Names, Number, Result, Splits, impl_fit,
};
use statlearn_linalg_utils::Moments;

use super::elastic_net::class_loss;
use crate::fast::lasso::{moments_path, route};
use crate::objective::loss::Loss;
use crate::settings::{linear_step, setters};
use crate::solvers::path::continuation;
use crate::solvers::path::folds::HeldOut;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::settings::{ACCEPTS, Settings, penalty_setters};
use crate::solvers::path::solutions::SparsePath;
use crate::{Family, LinearModel, LogisticModel, Path, PathCv};

/// The [`ElasticNet`](crate::ElasticNet) at every λ of a grid, each fit starting from the last.
///
/// A whole path costs little more than its last fit. It matches `glmnet` and `cv.glmnet` with
/// `standardize = FALSE`, and scikit-learn's `ElasticNetCV`. Its `enet_path` fits no intercept, and
/// matches `intercept(false)`.
///
/// ```
/// use statlearn_linear_models::{Data, ElasticNetPath, KFold};
///
/// let x: Vec<[f64; 2]> = (0..30).map(|i| [f64::from(i), f64::from(i * i % 7)]).collect();
/// let y: Vec<f64> = x.iter().map(|row| 2.0 * row[0] + row[0].sin()).collect();
///
/// let path = ElasticNetPath::lasso().fit(&x, &y)?;
/// assert_eq!(path.n_nonzero()[0], 0);
///
/// let splits = KFold::new(5).split(x.len())?;
/// let cv = ElasticNetPath::lasso().cross_validate(Data::new(&x, &y), &splits)?;
/// assert!((cv.best().coefficients()[0] - 2.0).abs() < 0.1);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ElasticNetPath {
    pub(super) settings: Settings,
    pub(super) grid: Grid,
}

impl ElasticNetPath {
    /// A path whose penalty has the share `l1_ratio` of lasso.
    ///
    /// Its grid falls geometrically from the least λ that makes every penalised slope 0.
    pub fn new(l1_ratio: f64) -> Self {
        Self {
            settings: Settings::new(l1_ratio),
            grid: Grid { given: None, count: 100, min_ratio: None },
        }
    }

    /// The lasso's path.
    pub fn lasso() -> Self {
        Self::new(1.0)
    }

    setters! {
        /// Sets the penalties, each above 0. Results come in this order.
        lambdas(lambdas: &[f64]) => grid.given = Some(lambdas.to_vec());
        /// The number of penalties in the automatic grid, up to a million. The default is 100.
        n_lambdas(count: usize) => grid.count = count;
        /// The automatic grid's last penalty over its first. The default is 1e-4, or 1e-2 with more
        /// columns than rows; a cross-validation goes further where it must, unless this is set.
        min_ratio(ratio: f64) => grid.min_ratio = Some(ratio);
    }
    penalty_setters!(settings);

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<Path> {
        ACCEPTS.supervised(&data)?;
        let y = Y::widen(data.y());
        let loss = Loss::new(self.settings.family, data.with_y(&y))?;
        let path = self.solve(data.x(), &loss, data.monitor())?;
        Ok(self.regression(path, data.x().column_names()))
    }

    /// Fits the logistic or multinomial path to labels of any type.
    pub fn fit_classes<L: Label>(&self, data: Data<'_, L>) -> Result<Path<LogisticModel<L>>> {
        let (classes, loss) = class_loss(&self.settings, data)?;
        let path = self.solve(data.x(), &loss, data.monitor())?;
        Ok(classification(path, data.x().column_names(), classes))
    }

    /// Fits the path for squared loss to the rows behind `moments`.
    pub fn fit_moments(&self, moments: &Moments) -> Result<Path> {
        self.check(moments.n_features())?;
        if self.settings.family != Family::gaussian() {
            return Err(Error::setting(
                "family",
                self.settings.family,
                "the Gaussian, to fit from moments",
            ));
        }
        let path = moments_path::solve(&self.settings, moments, &self.grid, Monitor::default())?;
        Ok(self.regression(self.ordered(path), &Names::default()))
    }

    /// Fits the path to all rows, and scores each penalty by the mean deviance of held-out rows.
    /// Each split standardises by its own training rows.
    ///
    /// The automatic grid goes on past its usual end while the error still falls, or while a column
    /// in small units has yet to be given its chance.
    pub fn cross_validate<Y: Number>(&self, data: Data<'_, Y>, splits: &Splits) -> Result<PathCv> {
        ACCEPTS.supervised(&data)?;
        let y = Y::widen(data.y());
        let loss = Loss::new(self.settings.family, data.with_y(&y))?;
        let (path, errors) = self.solve_splits(data.x(), &loss, splits, data.monitor())?;
        Ok(PathCv::new(self.regression(path, data.x().column_names()), &errors))
    }

    /// As [`cross_validate`](Self::cross_validate), for labels of any type. A split is scored on
    /// the classes that its training rows have, of which there must be two.
    pub fn cross_validate_classes<L: Label + Debug>(
        &self,
        data: Data<'_, L>,
        splits: &Splits,
    ) -> Result<PathCv<LogisticModel<L>>> {
        let (classes, loss) = class_loss(&self.settings, data)?;
        splits.check_rows(data.n_rows())?;
        require_two_classes(&classes, &loss, splits)?;
        let (path, errors) = self.solve_splits(data.x(), &loss, splits, data.monitor())?;
        Ok(PathCv::new(classification(path, data.x().column_names(), classes), &errors))
    }

    fn check(&self, n_columns: usize) -> Result<()> {
        self.grid.check()?;
        self.settings.check(n_columns)
    }

    fn solve(&self, x: Features<'_>, loss: &Loss<'_>, monitor: Monitor<'_>) -> Result<SparsePath> {
        self.check(x.n_columns())?;
        Ok(self.ordered(route::solve(&self.settings, x, loss, &self.grid, monitor)?))
    }

    fn solve_splits(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        splits: &Splits,
        monitor: Monitor<'_>,
    ) -> Result<(SparsePath, Vec<HeldOut>)> {
        self.check(x.n_columns())?;
        splits.check_rows(x.n_rows())?;
        let (path, errors) = continuation::cross_validate(
            &self.settings,
            x.without_offsets(),
            loss,
            &self.grid,
            splits,
            monitor,
        )?;
        Ok((self.ordered(path), errors))
    }

    pub(super) fn ordered(&self, mut path: SparsePath) -> SparsePath {
        self.grid.given.iter().for_each(|lambdas| path.reorder(lambdas));
        path
    }

    pub(super) fn regression(&self, path: SparsePath, names: &Names) -> Path {
        Path::new(path, names, |fitted| LinearModel { fitted, family: self.settings.family })
    }
}

impl_fit!(ElasticNetPath, Y: Number => Path);
linear_step!(ElasticNetPath: f64, settings.intercept);

fn require_two_classes<L: Debug>(classes: &[L], loss: &Loss<'_>, splits: &Splits) -> Result<()> {
    for (index, split) in splits.iter().enumerate() {
        let codes = loss.select(&split.train).present_classes();
        if codes.iter().flatten().count() < 2 {
            let absent = classes.iter().zip(codes).filter(|(_, code)| code.is_none());
            let absent: Vec<String> = absent.map(|(class, _)| format!("{class:?}")).collect();
            let message = format!(
                "fold {index} has no training row of class {}, which leaves too few classes to fit; \
                 each class needs two rows or more, and stratified splits",
                absent.join(" or ")
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
    }
    Ok(())
}

fn classification<L: Label>(
    path: SparsePath,
    names: &Names,
    classes: Vec<L>,
) -> Path<LogisticModel<L>> {
    Path::new(path, names, |fitted| LogisticModel { classes, fitted, threshold: 0.5 })
}
