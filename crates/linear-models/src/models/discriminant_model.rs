//! The fitted model of a discriminant analysis.

use std::fmt;

use statlearn_compute::slices::{add_scaled, all_finite, dot};
use statlearn_compute::{Design, column, flatten, parallel, product};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Error, ErrorKind, Features, Label, Names, OwnedFeatures, Result, check, impl_model,
    try_zeros,
};
use statlearn_linalg_utils::Svd;

use super::ordinal_model::likeliest;
use crate::objective::softmax::to_probabilities;

/// What one probability costs, in multiply-adds.
const SOFTMAX_WORK: usize = 32;

/// Normal classes, with one covariance or with one each.
#[derive(Clone, PartialEq)]
pub(crate) struct Normals {
    priors: Vec<f64>,
    /// A column for each class.
    means: Mat<f64>,
    /// For each covariance Σ, a T with TTᵀ = Σ⁻¹, and log det Σ.
    whitenings: Vec<Mat<f64>>,
    log_determinants: Vec<f64>,
    names: Names,
    /// The mean of the means under the priors.
    center: Vec<f64>,
    /// A centered row is multiplied by this: with one covariance, Σ⁻¹·(mean − center) for each class;
    /// otherwise each class's T.
    map: Mat<f64>,
    /// Tᵀ·(mean − center), in a column for each class.
    whitened_means: Mat<f64>,
}

statlearn_core::brief_debug!(Normals { priors, means, names });

impl Normals {
    pub(crate) fn new(
        priors: Vec<f64>,
        means: Mat<f64>,
        whitenings: Vec<Mat<f64>>,
        log_determinants: Vec<f64>,
        names: Names,
    ) -> Result<Self> {
        let (p, n_classes) = means.shape();
        check::at_least("the number of classes", n_classes, 2)?;
        check::each("priors", &priors, "positive", |prior| prior > 0.0 && prior <= 1.0)?;
        if whitenings.len() != 1 {
            check::length("covariances", whitenings.len(), n_classes)?;
        }
        check::length("log_determinants", log_determinants.len(), whitenings.len())?;
        check::finite("log_determinants", &log_determinants)?;
        names.check_length(p)?;

        let mut center = vec![0.0; p];
        (0..n_classes).for_each(|k| add_scaled(&mut center, priors[k], means.col_as_slice(k)));
        let centered = Mat::from_fn(p, n_classes, |j, k| means[(j, k)] - center[j]);
        let rank = whitenings[0].ncols();
        let whitening = |k: usize| &whitenings[k % whitenings.len()];
        let whitened_means = Mat::from_fn(rank, n_classes, |i, k| {
            dot(whitening(k).col_as_slice(i), centered.col_as_slice(k))
        });
        let map = match &whitenings[..] {
            [shared] => product(shared.as_ref(), whitened_means.as_ref()),
            _ => Mat::from_fn(p, rank * n_classes, |j, c| whitenings[c / rank][(j, c % rank)]),
        };
        if !(map.is_all_finite() && whitened_means.is_all_finite() && all_finite(&center)) {
            return Err(Error::new(ErrorKind::Numerical, "the covariance overflows; rescale x"));
        }
        Ok(Self { priors, means, whitenings, log_determinants, names, center, map, whitened_means })
    }

    fn is_quadratic(&self) -> bool {
        self.whitenings.len() > 1
    }

    /// Lets `fill` turn each band of the centered rows times `map` into `width` values for each row.
    fn rows_from(
        &self,
        x: Features<'_>,
        map: MatRef<'_, f64>,
        width: usize,
        fill: impl Fn(MatRef<'_, f64>, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        Accepts::any_layout("discriminant").prediction(x, self.center.len())?;
        self.names.check(x)?;
        let mut values = try_zeros("the discriminants", x.n_rows(), width)?;
        if map.ncols() == 0 {
            x.check_finite()?;
            fill(Mat::zeros(x.n_rows(), 0).as_ref(), &mut values);
        } else {
            Design::about(x, &self.center).fill_from_bands(
                map,
                &mut values,
                |_, band, values| fill(band, values),
            )?;
        }
        if all_finite(&values) { Ok(values) } else { Err(x.non_finite_error()) }
    }

    /// The log of each class's prior times its density, up to a term that is the same for all.
    fn discriminants(&self, x: Features<'_>) -> Result<Mat<f64>> {
        let (rank, n_classes) = self.whitened_means.shape();
        let by_rows = self.rows_from(x, self.map.as_ref(), n_classes, |band, values| {
            let mut scores = vec![0.0; band.nrows()];
            for k in 0..n_classes {
                let mean = self.whitened_means.col_as_slice(k);
                if self.is_quadratic() {
                    scores.fill(self.priors[k].ln() - 0.5 * self.log_determinants[k]);
                    for (i, mean) in mean.iter().enumerate() {
                        let whitened = column(band, k * rank + i);
                        scores
                            .iter_mut()
                            .zip(whitened)
                            .for_each(|(score, z)| *score -= 0.5 * (z - mean).powi(2));
                    }
                } else {
                    scores.fill(self.priors[k].ln() - 0.5 * dot(mean, mean));
                    add_scaled(&mut scores, 1.0, column(band, k));
                }
                values
                    .iter_mut()
                    .skip(k)
                    .step_by(n_classes)
                    .zip(&scores)
                    .for_each(|(value, score)| *value = *score);
            }
        })?;
        Ok(MatRef::from_row_major_slice(&by_rows, x.n_rows(), n_classes).to_owned())
    }

    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        let mut scores = self.discriminants(x)?;
        let block = parallel::block_length(SOFTMAX_WORK * scores.ncols());
        parallel::sum_over_bands(scores.as_mut(), block, |rows, band| {
            to_probabilities(band, rows.len());
            []
        });
        Ok(scores)
    }

    /// The principal directions of the whitened means, each pointing towards the last class.
    fn directions(&self) -> Result<Mat<f64>> {
        let (rank, n_classes) = self.whitened_means.shape();
        if self.is_quadratic() || rank == 0 {
            let message = "only a linear discriminant analysis, of columns that vary, has Fisher's directions";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let spread = Mat::from_fn(n_classes, rank, |k, i| {
            self.priors[k].sqrt() * self.whitened_means[(i, k)]
        });
        let right = Svd::new(spread.as_ref())?.right;
        let sign = |d: usize| {
            1.0_f64.copysign(dot(
                right.col_as_slice(d),
                self.whitened_means.col_as_slice(n_classes - 1),
            ))
        };
        let axes = Mat::from_fn(rank, rank.min(n_classes - 1), |i, d| sign(d) * right[(i, d)]);
        Ok(product(self.whitenings[0].as_ref(), axes.as_ref()))
    }

    fn coordinates(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let directions = self.directions()?;
        let width = directions.ncols();
        let copy = |band: MatRef<'_, f64>, values: &mut [f64]| {
            values.copy_from_slice(&flatten(band.transpose()))
        };
        let values = self.rows_from(x, directions.as_ref(), width, copy)?;
        Ok(OwnedFeatures::row_major(values, width)?.with_names(self.names.numbered("LD", width)))
    }
}

/// The fit of a [`Discriminant`](crate::Discriminant) analysis.
#[derive(Debug, Clone, PartialEq)]
pub struct DiscriminantModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) normals: Normals,
}

impl<L: Label> DiscriminantModel<L> {
    /// The labels, sorted. They order the columns of [`probabilities`](Self::probabilities).
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.normals.names
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.normals.center.len()
    }

    /// Each class's probability before its features are seen.
    pub fn priors(&self) -> &[f64] {
        &self.normals.priors
    }

    /// A row for each class.
    pub fn means(&self) -> MatRef<'_, f64> {
        self.normals.means.transpose()
    }

    /// For a linear analysis, a column for each of Fisher's directions, along which the classes have
    /// variance 1: the `scaling` of R's `lda`, up to sign.
    pub fn directions(&self) -> Result<Mat<f64>> {
        self.normals.directions()
    }

    /// The rows' coordinates along the [`directions`](Self::directions).
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        self.normals.coordinates(x.into())
    }

    /// A row for each row of `x`, and a column for each class.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        self.normals.probabilities(x.into())
    }

    /// The likeliest class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        Ok(likeliest(&self.normals.discriminants(x.into())?, &self.classes))
    }
}

impl_model!(Predict<Vec<L>> for DiscriminantModel<L: Label>);
impl_model!(Probabilities for DiscriminantModel<L: Label>);

impl<L: Label> statlearn_core::Transform for DiscriminantModel<L> {
    fn transform(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        self.normals.coordinates(x)
    }
}

impl<L> fmt::Display for DiscriminantModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.normals.is_quadratic() { "quadratic" } else { "linear" };
        write!(
            f,
            "{kind} discriminant analysis of {} classes on {} columns",
            self.classes.len(),
            self.normals.center.len()
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use serde::de::DeserializeOwned;
    use statlearn_compute::unflatten;
    use statlearn_core::saved::{Classes, ClassesV1, Named};

    use super::{DiscriminantModel, Error, ErrorKind, Label, Normals, Result, check, flatten};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<C> {
        classes: C,
        priors: Vec<f64>,
        means: Vec<f64>,
        rank: usize,
        whitenings: Vec<Vec<f64>>,
        log_determinants: Vec<f64>,
    }

    impl<L: Label> DiscriminantModel<L> {
        fn to_wire(&self) -> Named<V1<Classes<'_, L>>> {
            let normals = &self.normals;
            let fitted = V1 {
                classes: Classes(&self.classes),
                priors: normals.priors.clone(),
                means: flatten(normals.means.as_ref()),
                rank: normals.whitened_means.nrows(),
                whitenings: normals
                    .whitenings
                    .iter()
                    .map(|whitening| flatten(whitening.as_ref()))
                    .collect(),
                log_determinants: normals.log_determinants.clone(),
            };
            Named::new(&normals.names, fitted)
        }

        fn from_wire(wire: Named<V1<ClassesV1>>) -> Result<Self>
        where
            L: DeserializeOwned,
        {
            let (names, V1 { classes, priors, means, rank, whitenings, log_determinants }) =
                wire.split()?;
            let classes: Vec<L> = classes.labels()?;
            if !classes.is_sorted_by(|a, b| a < b) {
                return Err(Error::new(
                    ErrorKind::InvalidData,
                    "the classes must be sorted and distinct",
                ));
            }
            check::length("priors", priors.len(), classes.len())?;
            let p = means.len() / classes.len().max(1);
            check::at_least("the number of columns", p, rank.max(1))?;
            let means = unflatten("means", &means, p, classes.len())?;
            let whitenings = whitenings
                .iter()
                .map(|values| unflatten("a covariance", values, p, rank))
                .collect::<Result<_>>()?;
            Ok(Self {
                classes,
                normals: Normals::new(priors, means, whitenings, log_determinants, names)?,
            })
        }
    }

    statlearn_core::saved_model!(DiscriminantModel<L: Label> as "DiscriminantModel", version 1 as Named<V1<ClassesV1>>);
}
