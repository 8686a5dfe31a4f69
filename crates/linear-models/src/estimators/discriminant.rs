//! Linear and quadratic discriminant analysis.

use statlearn_compute::slices::sum;
use statlearn_core::{
    Accepts, Class, Data, EncodedLabels, Error, ErrorKind, Result, check, impl_fit, impl_step,
};

use super::DebugLabel;
use crate::fast::cost::MOST_HELD;
use crate::models::discriminant_model::{DiscriminantModel, Normals};
use crate::settings::setters;
use crate::solvers::discriminant::{Fit, class_moments};

/// Discriminant analysis: Bayes's rule for classes that are normal, with one covariance or with one each.
///
/// Weights count observations. A column that is constant or a combination of others is ignored. It
/// takes one pass, at O(np²). It matches R's `MASS::lda` and `MASS::qda`.
///
/// ```
/// use statlearn_linear_models::Discriminant;
///
/// let x = [[0.0], [1.0], [2.0], [6.0], [7.0], [8.0]];
/// let model = Discriminant::linear().fit(&x, &["a", "a", "a", "b", "b", "b"])?;
/// assert_eq!(model.predict(&[[3.9], [4.1]])?, ["a", "b"]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Discriminant {
    is_quadratic: bool,
    shrinkage: f64,
    priors: Option<Vec<f64>>,
}

impl Discriminant {
    /// The classes share one covariance, so the boundaries are flat.
    pub fn linear() -> Self {
        Self { is_quadratic: false, shrinkage: 0.0, priors: None }
    }

    /// Each class has its own covariance.
    pub fn quadratic() -> Self {
        Self { is_quadratic: true, ..Self::linear() }
    }

    setters! {
        /// Replaces each covariance Σ with (1 − γ)·Σ + γ·D, where D is the diagonal of the pooled one,
        /// so that the columns' units do not matter. It helps with few rows. The default is 0.
        shrinkage(gamma: f64) => shrinkage = gamma;
        /// Sets the classes' probabilities, in the order of their labels and up to a common factor. The
        /// default is their shares of the weight.
        priors(priors: &[f64]) => priors = Some(priors.to_vec());
    }

    /// Fits data with weights.
    ///
    /// # Errors
    ///
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if y has one class, or if a covariance is singular
    /// within the classes.
    pub fn fit_with<L: DebugLabel>(&self, data: Data<'_, L>) -> Result<DiscriminantModel<L>> {
        check::probability("shrinkage", self.shrinkage)?;
        Accepts::any_layout("Discriminant").supervised(&data)?;
        let EncodedLabels { classes, codes } =
            EncodedLabels::weighted(data.y(), data.sample_weights());
        let normals =
            self.solve(data.without_y(), &codes, classes.len(), &|k| format!("{:?}", classes[k]))?;
        Ok(DiscriminantModel { classes, normals })
    }

    fn solve(
        &self,
        data: Data<'_>,
        codes: &[u32],
        n_classes: usize,
        mention: &dyn Fn(usize) -> String,
    ) -> Result<Normals> {
        let p = data.x().n_columns();
        if n_classes < 2 {
            return Err(Error::new(
                ErrorKind::Degenerate,
                "y holds only one class; a classifier needs at least two",
            ));
        }
        if p > MOST_HELD {
            let message = format!(
                "x has {p} columns, and the limit for a discriminant analysis is {MOST_HELD}"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        if let Some(priors) = &self.priors {
            check::length("priors", priors.len(), n_classes)?;
            priors.iter().try_for_each(|&prior| check::positive("each of priors", prior))?;
        }
        statlearn_core::try_zeros::<f64>("the classes' covariances", n_classes * p, p)?;
        let classes = class_moments(data, codes, n_classes)?;
        let sizes = self
            .priors
            .clone()
            .unwrap_or_else(|| classes.iter().map(|class| class.total_weight()).collect());
        let total = sum(&sizes);
        let priors = sizes.iter().map(|size| size / total).collect();
        Fit {
            is_quadratic: self.is_quadratic,
            shrinkage: self.shrinkage,
            priors,
            x: data.x(),
            mention,
        }
        .normals(&classes)
    }
}

impl_fit!(Discriminant, L: DebugLabel => DiscriminantModel<L>);
impl_step!(Discriminant: Class => SparseUncentered);
