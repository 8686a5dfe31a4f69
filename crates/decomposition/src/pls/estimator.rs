//! The PLS estimator: its settings and its checks.

use statlearn_compute::{arg_min, as_column};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, DEFAULT_SEED, Data, Error, ErrorKind, Features, KFold, Number, Result, Splits, check,
    impl_fit, impl_step,
};

use super::choosing::held_out_errors;
use super::components::extract;
use super::model::PlsModel;

const ACCEPTS: Accepts = Accepts::any_layout("Pls");

#[derive(Debug, Clone)]
enum Validation {
    None,
    Folds(usize),
    Splits(Splits),
}

/// Partial least squares regression, for many correlated columns, with one response or several.
///
/// Each component is the direction w of length 1 that maximises the covariance of X·w with the responses,
/// once the earlier components are removed from X. The responses are then regressed on the components'
/// scores. With all p components, that is least squares.
///
/// It matches R's `pls::plsr` and scikit-learn's `PLSRegression(k, scale=False)`. A component takes one
/// pass over X, which is not copied, and may be sparse. Memory is O((p + m)·k + n·m) for m responses.
///
/// ```
/// use statlearn_decomposition::Pls;
///
/// // The two columns are one, and least squares could not tell them apart.
/// let model = Pls::new(1).fit(&[[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], &[1.0, 3.0, 5.0])?;
/// assert!((model.coefficients()[(0, 1)] - 1.0).abs() < 1e-12);
/// assert!((model.predict(&[[3.0, 3.0]])?[0] - 7.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Pls {
    n_components: usize,
    standardize: bool,
    validation: Validation,
    seed: u64,
}

impl_fit!(Pls, Y: Number => PlsModel);
impl_step!(Pls: f64 => SparseUncentered);

impl Pls {
    /// Keeps `n_components`, which may be at most min(n, p).
    pub fn new(n_components: usize) -> Self {
        Self { n_components, standardize: false, validation: Validation::None, seed: DEFAULT_SEED }
    }

    /// Whether to give each column of X variance 1 first. The default is not to.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// Keeps only as many of the components as give the least squared error, in cross-validation with
    /// this many shuffled folds.
    #[must_use]
    pub fn cross_validate(self, n_folds: usize) -> Self {
        Self { validation: Validation::Folds(n_folds), ..self }
    }

    /// As [`cross_validate`](Self::cross_validate), on these splits.
    #[must_use]
    pub fn cross_validate_on(self, splits: &Splits) -> Self {
        Self { validation: Validation::Splits(splits.clone()), ..self }
    }

    /// Sets the seed of the folds.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits one response, to data that may have weights and a progress callback.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<PlsModel> {
        ACCEPTS.supervised(&data)?;
        let y = Y::widen(data.y());
        check::finite("y", &y)?;
        self.fit_matrix(data.without_y(), &as_column(&y).to_owned())
    }

    /// Fits several responses at once: the columns of `y`. They count by their variances, so give them
    /// like units.
    pub fn fit_many<'a>(
        &self,
        x: impl Into<Features<'a>>,
        y: impl Into<Features<'a>>,
    ) -> Result<PlsModel> {
        self.fit_many_with(Data::unlabeled(x), y)
    }

    /// The same, for data that may have weights and a progress callback.
    pub fn fit_many_with<'a>(
        &self,
        data: Data<'_>,
        y: impl Into<Features<'a>>,
    ) -> Result<PlsModel> {
        let y = y.into();
        ACCEPTS.unsupervised(&data)?;
        check::length("y", y.n_rows(), data.n_rows())?;
        if y.n_columns() == 0 {
            return Err(Error::new(ErrorKind::Shape, "y has no columns; Pls needs at least one"));
        }
        let y = y.to_mat()?;
        for c in 0..y.ncols() {
            check::finite("y", y.col_as_slice(c))
                .map_err(|error| error.within(format_args!("response {c}")))?;
        }
        self.fit_matrix(data, &y)
    }

    fn fit_matrix(&self, data: Data<'_>, y: &Mat<f64>) -> Result<PlsModel> {
        let (n, p) = data.x().shape();
        check::at_least("n_components", self.n_components, 1)?;
        let splits = match &self.validation {
            Validation::None => None,
            Validation::Folds(n_folds) => Some(KFold::new(*n_folds).seed(self.seed).split(n)?),
            Validation::Splits(splits) => Some(splits.clone()),
        };
        let k = self.n_components.min(n).min(p);
        if k < self.n_components && splits.is_none() {
            let must_be = format!("at most {k}, the lesser of the rows and columns");
            return Err(Error::setting("n_components", self.n_components, must_be));
        }
        let mut components = extract(data, y, k, self.standardize)?;
        let mut errors = Vec::new();
        if let Some(splits) = splits {
            errors = held_out_errors(data, y, k, self.standardize, &splits)?;
            components.truncate(1 + arg_min(errors[1..].iter().copied()));
        }
        PlsModel::new(components, errors, data.x().column_names())
    }
}
