//! The fitted model of an ordinal regression.

use std::fmt;

use statlearn_compute::{arg_max, parallel, try_huge_mat};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Label, Names, Report, Result, impl_model};

use super::coefficients::Coefficients;
use crate::objective::cumulative::ClassLoss;
use crate::objective::family::Link;

/// What one probability costs, in multiply-adds.
const CLASS_WORK: usize = 256;

/// The fit of an [`Ordinal`](crate::Ordinal) regression: P(y ≤ class k) = F(thresholdₖ − x·coefficients − offset).
#[derive(Debug, Clone, PartialEq)]
pub struct OrdinalModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) fitted: Fitted,
}

/// All but the labels.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fitted {
    /// Its intercept is 0.
    pub linear: Coefficients,
    pub thresholds: Vec<f64>,
    pub link: Link,
}

impl Fitted {
    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        let eta = self.linear.predictors(x)?;
        let n_classes = self.thresholds.len() + 1;
        let mut probabilities = try_huge_mat("the probabilities", eta.len(), n_classes)?;
        parallel::sum_over_bands(
            probabilities.as_mut(),
            parallel::block_length(CLASS_WORK * n_classes),
            |rows, band| {
                for (class, values) in band.chunks_mut(rows.len().max(1)).enumerate() {
                    for (value, &eta) in values.iter_mut().zip(&eta[rows.clone()]) {
                        // Far in a tail, both ends of a class can round to one value.
                        *value = (-ClassLoss::new(self.link, &self.thresholds, class, eta).loss)
                            .exp()
                            .max(0.0);
                    }
                }
                []
            },
        );
        Ok(probabilities)
    }
}

impl<L: Label> OrdinalModel<L> {
    /// The labels, from the lowest to the highest.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.fitted.linear.names
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.fitted.linear.n_features()
    }

    /// The slope of each column. A positive one favours the higher classes.
    pub fn coefficients(&self) -> &[f64] {
        &self.fitted.linear.slopes
    }

    /// The threshold between each class and the next.
    pub fn thresholds(&self) -> &[f64] {
        &self.fitted.thresholds
    }

    /// The inverse of F.
    pub fn link(&self) -> Link {
        self.fitted.link
    }

    /// The columns that are combinations of a constant and the others. Their slopes are 0.
    pub fn dependent_columns(&self) -> &[usize] {
        &self.fitted.linear.dependent
    }

    /// How the solver ended.
    pub fn report(&self) -> &Report {
        &self.fitted.linear.report
    }

    /// x·coefficients + offset, for each row.
    pub fn linear_predictor<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.fitted.linear.predictors(x.into())
    }

    /// A row for each row of `x`, and a column for each class.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        self.fitted.probabilities(x.into())
    }

    /// The likeliest class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        Ok(likeliest(&self.probabilities(x)?, &self.classes))
    }
}

/// For each row, the class of the largest score.
pub(crate) fn likeliest<L: Clone>(scores: &Mat<f64>, classes: &[L]) -> Vec<L> {
    scores.row_iter().map(|row| classes[arg_max(row.iter().copied())].clone()).collect()
}

impl_model!(Predict<Vec<L>> for OrdinalModel<L: Label>);
impl_model!(Probabilities for OrdinalModel<L: Label>);

impl<L> fmt::Display for OrdinalModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fitted { linear, link, .. } = &self.fitted;
        write!(
            f,
            "ordinal {} regression of {} classes {}",
            link.name(),
            self.classes.len(),
            linear.summary()
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use serde::de::DeserializeOwned;
    use statlearn_core::saved::{Classes, ClassesV1};
    use statlearn_core::{Error, ErrorKind, check};

    use super::{Coefficients, Fitted, Label, Link, OrdinalModel, Result};
    use crate::models::coefficients::wire::CoefficientsV2;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<C> {
        classes: C,
        link: String,
        thresholds: Vec<f64>,
        coefficients: CoefficientsV2,
    }

    impl<L: Label> OrdinalModel<L> {
        fn to_wire(&self) -> V1<Classes<'_, L>> {
            V1 {
                classes: Classes(&self.classes),
                link: self.link().name().to_owned(),
                thresholds: self.thresholds().to_vec(),
                coefficients: self.fitted.linear.to_wire(),
            }
        }

        fn from_wire(V1 { classes, link, thresholds, coefficients }: V1<ClassesV1>) -> Result<Self>
        where
            L: DeserializeOwned,
        {
            let classes: Vec<L> = classes.labels()?;
            let linear = Coefficients::from_wire(coefficients)?;
            let known =
                Link::ALL.into_iter().find(|known| known.is_sigmoid() && known.name() == link);
            let link = known.ok_or_else(|| Error::setting("the link", link, "a known one"))?;
            check::length("intercepts", linear.n_outputs(), 1)?;
            check::length("classes", classes.len(), thresholds.len() + 1)?;
            check::finite("thresholds", &thresholds)?;
            if !(classes.is_sorted_by(|a, b| a < b) && thresholds.is_sorted()) {
                return Err(Error::new(
                    ErrorKind::InvalidData,
                    "the classes and the thresholds must be in order",
                ));
            }
            Ok(Self { classes, fitted: Fitted { linear, thresholds, link } })
        }
    }

    statlearn_core::saved_model!(OrdinalModel<L: Label> as "OrdinalModel", version 1 as V1<ClassesV1>);
}
