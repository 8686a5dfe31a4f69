//! The explicit feature map of the polynomial kernel.

use std::fmt;

use statlearn_compute::ByRows;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Names, OwnedFeatures, Result, Step, Takes, check,
    impl_fit, impl_model,
};

use super::formula::Kernel;
use super::monomial_names::monomial_names;
use super::space::{LinearOrigin, Space};
use crate::fast::monomials::{Monomials, n_monomials};

const ACCEPTS: Accepts = Accepts::any_layout("PolynomialFeatures");

/// The map φ with φ(a)·φ(b) = (γ a·b + c)ᵈ, as a step for pipelines.
///
/// Its columns are the monomials, by degree and then in dictionary order, as in scikit-learn's
/// `PolynomialFeatures`; but each is scaled by the root of its coefficient in the kernel. With
/// c = 0, only those of degree d remain. Time is linear in the output, and sparse stays sparse.
/// [`plain`](Self::plain) gives the monomials unscaled.
///
/// Named features give columns such as `age^2*dose`, if there are at most 262,144 of them.
///
/// ```
/// use statlearn_kernels_svm::PolynomialFeatures;
///
/// let map = PolynomialFeatures::new(2).gamma(1.0).fit(&[[3.0]])?;
/// let row = map.transform(&[[3.0]])?.to_mat()?;
/// assert_eq!(map.dimension(), 3);
/// assert!((row[(0, 1)] - 3.0 * 2_f64.sqrt()).abs() < 1e-14 && (row[(0, 2)] - 9.0).abs() < 1e-14);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct PolynomialFeatures {
    degree: u32,
    kernel: Kernel,
    is_plain: bool,
}

impl_fit!(PolynomialFeatures => PolynomialMap);

impl Step for PolynomialFeatures {
    type Target = ();

    fn takes(&self, next: Takes) -> Takes {
        next.min(Takes::Sparse)
    }
}

impl PolynomialFeatures {
    /// The map of [`Kernel::polynomial`], with the same defaults: c = 1, and a γ that follows the
    /// data's variance.
    pub fn new(degree: u32) -> Self {
        Self { degree, kernel: Kernel::polynomial(degree), is_plain: false }
    }

    /// The unscaled monomials of degrees 1 to `degree`: scikit-learn's
    /// `PolynomialFeatures(degree, include_bias=False)`. They have no γ or c.
    ///
    /// ```
    /// use statlearn_kernels_svm::{Features, Names, PolynomialFeatures};
    ///
    /// let names = Names::new(["age", "dose"]);
    /// let x = Features::from(&[[3.0, 5.0]]).names(&names);
    /// let row = PolynomialFeatures::plain(2).fit(x)?.transform(x)?;
    /// assert_eq!(row.names().columns().unwrap(), ["age", "dose", "age^2", "age*dose", "dose^2"]);
    /// assert_eq!(row.get(0, 3), Some(15.0));
    /// # Ok::<(), statlearn_kernels_svm::Error>(())
    /// ```
    pub fn plain(degree: u32) -> Self {
        Self { is_plain: true, ..Self::new(degree) }
    }

    /// Sets γ.
    #[must_use]
    pub fn gamma(self, gamma: f64) -> Self {
        Self { kernel: self.kernel.gamma(gamma), ..self }
    }

    /// Sets c, which must be at least 0.
    #[must_use]
    pub fn offset(self, offset: f64) -> Self {
        Self { kernel: self.kernel.offset(offset), ..self }
    }

    /// Fixes the number of columns and γ.
    pub fn fit_with(&self, data: Data<'_>) -> Result<PolynomialMap> {
        ACCEPTS.unsupervised(&data)?;
        let names = data.x().column_names();
        if self.is_plain {
            if self.kernel != Kernel::polynomial(self.degree) {
                let message = "plain monomials have no gamma or offset; leave them out";
                return Err(Error::new(ErrorKind::InvalidSetting, message));
            }
            data.x().check_finite()?;
            return PolynomialMap::plain(data.x().n_columns(), self.degree)?.named(names);
        }
        let x = ByRows::new(data.x())?;
        let space = Space::fit(&self.kernel, x.view(), data.sample_weights(), LinearOrigin::Zero)?;
        let gamma = space.kernel.gamma.unwrap_or(1.0);
        PolynomialMap::new(space.n_features, self.degree, gamma, self.kernel.offset)?.named(names)
    }
}

/// A fitted [`PolynomialFeatures`].
#[derive(Debug, Clone, PartialEq)]
pub struct PolynomialMap {
    pub(crate) monomials: Monomials,
    names: Names,
    monomial_names: Names,
}

impl_model!(Transform for PolynomialMap);

impl PolynomialMap {
    /// The map for rows of `n_features` columns. Its dimension must be under 2³².
    pub fn new(n_features: usize, degree: u32, gamma: f64, offset: f64) -> Result<Self> {
        Kernel::polynomial(degree).gamma(gamma).check()?;
        check::non_negative("the kernel's offset", offset)?;
        check::at_least("the number of features", n_features, 1)?;
        // The offset acts as one more variable.
        let n_variables = n_features.saturating_add(usize::from(offset > 0.0));
        let Ok(dimension) = u32::try_from(n_monomials(n_variables, degree)) else {
            let message = format!(
                "{n_features} features of degree {degree} make over 2³² columns; use the kernel itself"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        };
        let dimension = dimension as usize;
        let monomials = Monomials { n_features, degree, gamma, offset, is_plain: false, dimension };
        Ok(Self { monomials, names: Names::default(), monomial_names: Names::default() })
    }

    /// The map to the unscaled monomials of degrees 1 to `degree`.
    pub fn plain(n_features: usize, degree: u32) -> Result<Self> {
        let mut map = Self::new(n_features, degree, 1.0, 1.0)?;
        map.monomials.is_plain = true;
        map.monomials.dimension -= 1;
        Ok(map)
    }

    pub(crate) fn named(self, names: &Names) -> Result<Self> {
        names.check_length(self.n_features())?;
        let monomial_names = monomial_names(&self.monomials, names);
        Ok(Self { names: names.clone(), monomial_names, ..self })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.monomials.n_features
    }

    /// The number of columns that it gives: C(p + d, d), or one fewer if plain, or C(p + d − 1, d) with
    /// c = 0.
    pub fn dimension(&self) -> usize {
        self.monomials.dimension
    }

    /// The kernel whose map it is. For plain monomials, the one whose map has the same span.
    pub fn kernel(&self) -> Kernel {
        let Monomials { degree, gamma, offset, .. } = self.monomials;
        Kernel::polynomial(degree).gamma(gamma).offset(offset)
    }

    /// φ of each row.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        ACCEPTS.prediction(x, self.n_features())?;
        self.names.check(x)?;
        Ok(self.monomials.of_rows(x)?.with_names(self.monomial_names.clone()))
    }
}

impl fmt::Display for PolynomialMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = self.n_features();
        let to = self.dimension();
        write!(f, "polynomial map: {from} features to {to}, ")?;
        if self.monomials.is_plain {
            write!(f, "plain monomials up to degree {}", self.monomials.degree)
        } else {
            write!(f, "{}", self.kernel())
        }
    }
}
