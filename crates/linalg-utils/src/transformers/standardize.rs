//! Columns of mean 0 and variance 1.

use statlearn_compute::simd::Element;
use statlearn_compute::{Frame, parallel, slices};
use statlearn_core::{
    Accepts, Compressed, Data, Error, ErrorKind, Features, Names, OwnedFeatures, Result, Step,
    Storage, Takes, check, impl_fit, impl_model, try_zeros,
};

use crate::{ColumnSummary, Moments};

const ACCEPTS: Accepts = Accepts::any_layout("Standardize");

/// Gives each column mean 0 and variance 1, where the variance divides by the total weight.
///
/// A constant column is centered but not scaled. Centering would make sparse features dense, so they
/// need [`center(false)`](Self::center).
///
/// A fit takes one pass and O(p) memory. It matches scikit-learn's `StandardScaler`; R's `scale`
/// divides by n − 1.
///
/// ```
/// use statlearn_linalg_utils::Standardize;
///
/// let model = Standardize::new().fit(&[[1.0], [5.0]])?;
/// assert_eq!(model.transform(&[[7.0]])?.get(0, 0), Some(2.0));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standardize {
    center: bool,
    scale: bool,
}

impl Default for Standardize {
    fn default() -> Self {
        Self::new()
    }
}

impl Standardize {
    /// Centers and scales.
    pub fn new() -> Self {
        Self { center: true, scale: true }
    }

    /// Whether to subtract each column's mean. The default is to.
    #[must_use]
    pub fn center(self, center: bool) -> Self {
        Self { center, ..self }
    }

    /// Whether to divide by each column's standard deviation. The default is to.
    #[must_use]
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// Learns each column's weighted mean and standard deviation.
    pub fn fit_with(&self, data: Data<'_>) -> Result<StandardizeModel> {
        ACCEPTS.unsupervised(&data)?;
        if self.center && data.x().is_sparse() {
            return Err(cannot_center());
        }
        self.model(ColumnSummary::new(data.x(), data.sample_weights())?)?
            .named(data.x().column_names().clone())
    }

    /// Learns them from moments.
    pub fn fit_moments(&self, moments: &Moments) -> Result<StandardizeModel> {
        self.model(moments.summary()?)
    }

    fn model(
        &self,
        ColumnSummary { mut means, mut deviations, .. }: ColumnSummary,
    ) -> Result<StandardizeModel> {
        if !self.center {
            means.fill(0.0);
        }
        deviations
            .iter_mut()
            .filter(|value| !self.scale || **value == 0.0)
            .for_each(|value| *value = 1.0);
        StandardizeModel::new(means, deviations)
    }
}

impl_fit!(Standardize => StandardizeModel);

impl Step for Standardize {
    type Target = ();

    fn takes(&self, next: Takes) -> Takes {
        if self.center && next != Takes::SparseUncentered { Takes::Dense } else { next }
    }

    fn for_sparse(&self, next: Takes) -> Self {
        self.center(self.center && next != Takes::SparseUncentered)
    }
}

#[cfg(feature = "serde")]
statlearn_core::configurable!(Standardize::new(), center: bool, scale: bool);

fn cannot_center() -> Error {
    let message =
        "centering would make sparse features dense; set center(false), or call to_dense()";
    Error::new(ErrorKind::Unsupported, message)
}

/// A fitted [`Standardize`], [`RobustScale`](crate::RobustScale) or [`MinMaxScale`](crate::MinMaxScale), which maps x to (x − mean)/scale.
#[derive(Clone, PartialEq)]
pub struct StandardizeModel {
    frame: Frame,
    scales: Vec<f64>,
    names: Names,
}

statlearn_core::brief_debug!(StandardizeModel { frame, scales, names });

impl StandardizeModel {
    /// From known means and positive scales.
    pub fn new(means: Vec<f64>, scales: Vec<f64>) -> Result<Self> {
        check::at_least("the number of means", means.len(), 1)?;
        check::length("scales", scales.len(), means.len())?;
        check::finite("means", &means)?;
        check::each("scales", &scales, "positive and finite", |s| s > 0.0 && s.is_normal())?;
        let frame =
            Frame { shift: means, scale: scales.iter().map(|scale| scale.recip()).collect() };
        Ok(Self { frame, scales, names: Names::default() })
    }

    pub(crate) fn named(self, names: Names) -> Result<Self> {
        names.check_length(self.n_features())?;
        Ok(Self { names, ..self })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.scales.len()
    }

    /// What is subtracted from each column.
    pub fn means(&self) -> &[f64] {
        &self.frame.shift
    }

    /// What each column is then divided by.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The standardised rows. CSR stays CSR, and CSC stays CSC.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        self.apply(&self.frame, x.into())
    }

    /// Takes standardised rows back to the original units.
    pub fn inverse_transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let shift =
            self.means().iter().zip(&self.scales).map(|(mean, scale)| -mean / scale).collect();
        self.apply(&Frame { shift, scale: self.scales.clone() }, x.into())
    }

    fn apply(&self, frame: &Frame, x: Features<'_>) -> Result<OwnedFeatures> {
        ACCEPTS.prediction(x, self.scales.len())?;
        self.names.check(x)?;
        let scaled = match x.storage() {
            Storage::Dense(_) if x.is_f32() => apply_dense::<f32>(frame, x),
            Storage::Dense(_) => apply_dense::<f64>(frame, x),
            Storage::Sparse(_) if frame.shift.iter().any(|&shift| shift != 0.0) => {
                Err(cannot_center())
            }
            Storage::Sparse(sparse) => {
                let mut copy = Compressed::new(x, sparse.axis())?;
                copy.map_stored(|_, column, value| value * frame.scale[column]);
                Features::from(&copy).check_finite().map_err(|_| x.non_finite_error())?;
                Ok(copy.into())
            }
        };
        Ok(scaled?.with_names(self.names.clone()))
    }
}

impl std::fmt::Display for StandardizeModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Standardisation of {} features", self.n_features())
    }
}

impl_model!(Transform for StandardizeModel);

fn apply_dense<T: Element>(frame: &Frame, x: Features<'_>) -> Result<OwnedFeatures> {
    let (n, p) = x.shape();
    let mut values: Vec<T> = try_zeros("the standardised features", n, p)?;
    let height = parallel::block_length(16 * p).max(64);
    let finite = parallel::map(values.chunks_mut(height * p).enumerate(), |(index, block)| {
        frame.pack_rows(x, index * height..index * height + block.len() / p, block, p);
        slices::all_finite(block)
    });
    if finite.contains(&false) {
        return Err(x.non_finite_error());
    }
    OwnedFeatures::row_major(values, p)
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::saved::Named;

    use super::{Result, StandardizeModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        means: Vec<f64>,
        scales: Vec<f64>,
    }

    impl StandardizeModel {
        fn to_wire(&self) -> Named<V1> {
            Named::new(
                &self.names,
                V1 { means: self.means().to_vec(), scales: self.scales.clone() },
            )
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { means, scales }) = wire.split()?;
            Self::new(means, scales)?.named(names)
        }
    }

    statlearn_core::saved_model!(
        StandardizeModel as "StandardizeModel",
        version 2 as Named<V1>,
        version 1 as V1 => Named::unnamed,
    );
}
