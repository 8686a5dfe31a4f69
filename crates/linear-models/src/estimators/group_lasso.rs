//! The group lasso, at one penalty and along a grid.

use std::ops::Range;

use statlearn_compute::ByRows;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Monitor, Number, Result, Split, Splits, check,
    impl_fit,
};

use crate::fast::group::path::GroupPath;
use crate::inference::anova::design_terms;
use crate::models::coefficients::Coefficients;
use crate::models::linear_model::LinearModel;
use crate::models::path::Path;
use crate::models::path_cv::PathCv;
use crate::objective::family::Family;
use crate::objective::loss::Loss;
use crate::settings::{Stopping, intercept_setter, linear_step, setters, stopping_setters};
use crate::solvers::path::folds::{HeldOut, counted_folds};
use crate::solvers::path::grid::Grid;
use crate::solvers::path::solutions::SparsePath;

const ACCEPTS: Accepts = Accepts::any_layout("the group lasso").with_offsets().with_trials();

macro_rules! group_setters {
    ($($path:ident)?) => {
        intercept_setter!($($path.)?intercept);
        setters! {
            /// Sets the loss to half the family's deviance. The default is the Gaussian.
            family(family: Family) => $($path.)?family = family;
            /// Sets the number of adjacent columns in each group. By default each term of the
            /// features' names is a group, as a formula's factors and splines are.
            group_sizes(sizes: Vec<usize>) => $($path.)?sizes = Some(sizes);
        }
        stopping_setters!(
            $($path.)?stopping,
            "The fit stops once √(Σ vⱼ²/Hⱼⱼ / objective) is this small, where vⱼ is column j's violation of \
             optimality. The default is 1e-4. For squared loss on tall data, the fit goes much further.",
            "The most sweeps for each penalty. The default is 100,000."
        );
    };
}

/// The group lasso: minimises Σ wᵢ·dᵢ/(2Σwᵢ) + λ·Σ √size·‖β of the group‖, where dᵢ is a row's deviance.
/// A group's slopes are all 0, or none is.
///
/// It copies the groups that may enter. The columns are not scaled. It matches
/// `adelie.grpnet`.
///
/// ```
/// use statlearn_linear_models::GroupLasso;
///
/// let x = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
/// let model = GroupLasso::new(0.5).group_sizes(vec![2, 1]).fit(&x, &[3.5, 2.5, -3.1, -2.9])?;
/// assert!(model.coefficients()[1] > 0.0 && model.coefficients()[2] == 0.0);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct GroupLasso {
    lambda: f64,
    path: GroupLassoPath,
}

impl GroupLasso {
    /// With the penalty λ > 0.
    pub fn new(lambda: f64) -> Self {
        Self { lambda, path: GroupLassoPath::new() }
    }

    group_setters!(path);

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        check::positive("lambda", self.lambda)?;
        Ok(self.path.clone().lambdas(&[self.lambda]).fit_with(data)?.model_at(0))
    }
}

impl_fit!(GroupLasso, Y: Number => LinearModel);
linear_step!(GroupLasso: f64, path.intercept);

/// The [`GroupLasso`] at every λ of a grid, each fit starting from the last.
///
/// ```
/// use statlearn_linear_models::{Data, GroupLassoPath, KFold};
///
/// let x: Vec<[f64; 3]> = (0..30).map(f64::from).map(|i| [i.sin(), i.cos(), (i * i).sin()]).collect();
/// let y: Vec<f64> = x.iter().map(|row| 2.0 * row[0] + row[1]).collect();
/// let path = GroupLassoPath::new().group_sizes(vec![2, 1]);
/// let cv = path.cross_validate(Data::new(&x, &y), &KFold::new(5).split(30)?)?;
/// assert!((cv.best().coefficients()[0] - 2.0).abs() < 0.01);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct GroupLassoPath {
    family: Family,
    sizes: Option<Vec<usize>>,
    intercept: bool,
    stopping: Stopping,
    grid: Grid,
}

impl Default for GroupLassoPath {
    fn default() -> Self {
        Self::new()
    }
}

impl GroupLassoPath {
    /// A path whose grid falls geometrically from the least λ that makes every slope 0.
    pub fn new() -> Self {
        let grid = Grid { given: None, count: 100, min_ratio: None };
        Self {
            family: Family::gaussian(),
            sizes: None,
            intercept: true,
            stopping: Stopping::DESCENT,
            grid,
        }
    }

    setters! {
        /// Sets the penalties, each above 0. Results come in this order.
        lambdas(lambdas: &[f64]) => grid.given = Some(lambdas.to_vec());
        /// The number of penalties in the automatic grid. The default is 100.
        n_lambdas(count: usize) => grid.count = count;
        /// The automatic grid's last penalty over its first. The default is 1e-4, or 1e-2 with more
        /// columns than rows.
        min_ratio(ratio: f64) => grid.min_ratio = Some(ratio);
    }
    group_setters!();

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<Path> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<Path> {
        ACCEPTS.supervised(&data)?;
        let mut path =
            self.solve(data.x(), &Loss::new(self.family, data)?, &self.grid, data.monitor())?;
        self.grid.given.iter().for_each(|lambdas| path.reorder(lambdas));
        Ok(Path::new(path, data.x().column_names(), |fitted| LinearModel {
            fitted,
            family: self.family,
        }))
    }

    /// Fits the path to all rows, and scores each penalty by the mean deviance of held-out rows.
    pub fn cross_validate<Y: Number>(&self, data: Data<'_, Y>, splits: &Splits) -> Result<PathCv> {
        self.cross_validate_widened(data.with_y(&Y::widen(data.y())), splits)
    }

    fn cross_validate_widened(&self, data: Data<'_, f64>, splits: &Splits) -> Result<PathCv> {
        splits.check_rows(data.n_rows())?;
        let path = self.fit_widened(data)?;
        let grid = Grid::of(path.lambdas());
        let loss = Loss::new(self.family, data)?;
        let by_rows = ByRows::new(data.x().without_offsets())?;
        let x = by_rows.view().names(data.x().column_names());
        let held_out = |Split { train, test }: Split| {
            let trained =
                self.solve(x.select(&train)?.view(), &loss.select(&train), &grid, data.monitor())?;
            let (x, loss) = (x.select(&test)?, loss.select(&test));
            let weight = loss.total_weight();
            let error = |index: usize| {
                let fitted = Coefficients { needs_offsets: false, ..trained.coefficients(index) };
                // A mean outside its domain gives NaN, which `min` makes infinite.
                Ok((2.0 * loss.value(&fitted.predictors(x.view())?) / weight).min(f64::INFINITY))
            };
            Ok(HeldOut { weight, errors: (0..trained.len()).map(error).collect::<Result<_>>()? })
        };
        let in_fold = |(index, split)| {
            held_out(split).map_err(|error: Error| error.within(format_args!("fold {index}")))
        };
        let folds = splits.iter().enumerate().map(in_fold).collect::<Result<_>>()?;
        Ok(PathCv::new(path, &counted_folds(folds)?))
    }

    fn groups(&self, x: Features<'_>) -> Result<Vec<Range<usize>>> {
        let p = x.n_columns();
        let mut groups = Vec::new();
        if let Some(sizes) = &self.sizes {
            let mut end = 0_usize;
            for &size in sizes {
                groups.push(end..end.saturating_add(size));
                end = end.saturating_add(size);
            }
            if end != p {
                return Err(Error::new(
                    ErrorKind::Shape,
                    format!("group_sizes sum to {end}, but x has {p} columns"),
                ));
            }
        } else {
            groups.extend(design_terms(x.column_names(), p).into_iter().map(|term| term.columns));
        }
        groups.retain(|group| !group.is_empty());
        Ok(groups)
    }

    fn solve(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        grid: &Grid,
        monitor: Monitor<'_>,
    ) -> Result<SparsePath> {
        grid.check()?;
        self.stopping.check()?;
        if loss.total_weight() == 0.0 {
            return Err(Error::new(ErrorKind::Degenerate, "no training row has a positive weight"));
        }
        GroupPath {
            x,
            loss,
            groups: &self.groups(x)?,
            intercept: self.intercept,
            stopping: self.stopping,
            monitor,
        }
        .solve(grid)
    }
}

impl_fit!(GroupLassoPath, Y: Number => Path);
linear_step!(GroupLassoPath: f64, intercept);
