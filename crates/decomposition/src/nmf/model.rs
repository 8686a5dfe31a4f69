//! A fitted non-negative factorisation.

use std::fmt;

use statlearn_compute::ByRows;
use statlearn_compute::slices::all_finite;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Features, Names, OwnedFeatures, Report, Result, brief_debug, impl_model};

use super::estimator::{ACCEPTS, NmfLoss, check_entries};
use super::{divergence, squared};
use crate::loadings::Loadings;
use crate::naming::Naming;
use crate::projection::Affine;

const PREFIX: &str = "NMF";

/// The components H that [`Nmf`](crate::Nmf) found. [`transform`](Self::transform) gives W.
#[derive(Clone, PartialEq)]
pub struct NmfModel {
    /// A column for each component.
    components: Mat<f64>,
    loss: NmfLoss,
    objective: f64,
    report: Report,
    naming: Naming,
}

brief_debug!(NmfModel { components, loss, objective, report });
impl_model!(Transform for NmfModel);

impl NmfModel {
    pub(super) fn new(
        components: Mat<f64>,
        loss: NmfLoss,
        objective: f64,
        report: Report,
        names: &Names,
    ) -> Result<Self> {
        let naming = Naming::new(names, PREFIX, components.shape())?;
        Ok(Self { components, loss, objective, report, naming })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.naming.features
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.components.nrows()
    }

    /// The number of components.
    pub fn n_components(&self) -> usize {
        self.components.ncols()
    }

    /// H, with a component in each row. The one of the greatest total score comes first.
    pub fn components(&self) -> MatRef<'_, f64> {
        self.components.transpose()
    }

    /// The components as a table, by the features' names.
    pub fn loading_table(&self) -> Loadings {
        Loadings::new(self.components.clone(), self.names(), PREFIX)
    }

    /// The loss on the training rows, in the last iteration.
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// How the search ended.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// W: for each row, the scores of least loss, found exactly. Under Kullback-Leibler loss, a column
    /// that was all 0 in training is passed over.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        ACCEPTS.prediction(x, self.n_features())?;
        self.names().check(x)?;
        let by_rows = ByRows::new(x)?;
        check_entries(by_rows.view())?;
        let scores = match self.loss {
            NmfLoss::Squared => squared::best_scores(by_rows.view(), &self.components),
            NmfLoss::KullbackLeibler => divergence::best_scores(by_rows.view(), &self.components),
        }?;
        let k = self.n_components();
        let (are_finite, scores) = if x.is_f32() {
            let narrow: Vec<f32> = scores.iter().map(|&score| score as f32).collect();
            (all_finite(&narrow), OwnedFeatures::row_major(narrow, k)?)
        } else {
            (all_finite(&scores), OwnedFeatures::row_major(scores, k)?)
        };
        if !are_finite {
            return Err(x.non_finite_error());
        }
        Ok(scores.with_names(self.naming.components.clone()))
    }

    /// W·H, for the given scores W.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine::reconstructing(self.components().to_owned().as_ref(), &[], &self.naming)
            .apply(scores.into())
    }
}

impl fmt::Display for NmfModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (p, k) = self.components.shape();
        write!(
            f,
            "NMF: {k} components of {p} features, with loss {:.4e}; {}",
            self.objective, self.report
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};
    use statlearn_core::check;
    use statlearn_core::saved::Named;

    use super::{NmfLoss, NmfModel, Report, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    enum LossV1 {
        Squared,
        KullbackLeibler,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        n_features: usize,
        components: Vec<f64>,
        loss: LossV1,
        objective: f64,
        report: Report,
    }

    impl NmfModel {
        fn to_wire(&self) -> Named<V1> {
            let fitted = V1 {
                n_features: self.n_features(),
                components: flatten(self.components.as_ref()),
                loss: match self.loss {
                    NmfLoss::Squared => LossV1::Squared,
                    NmfLoss::KullbackLeibler => LossV1::KullbackLeibler,
                },
                objective: self.objective,
                report: self.report.clone(),
            };
            Named::new(self.names(), fitted)
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { n_features, components, loss, objective, report }) = wire.split()?;
            check::at_least("n_features", n_features, 1)?;
            check::non_negative("objective", objective)?;
            crate::projection::check_sizes("components", &components)?;
            let k = components.len() / n_features;
            let loss = match loss {
                LossV1::Squared => NmfLoss::Squared,
                LossV1::KullbackLeibler => NmfLoss::KullbackLeibler,
            };
            Self::new(
                unflatten("components", &components, n_features, k)?,
                loss,
                objective,
                report,
                &names,
            )
        }
    }

    statlearn_core::saved_model!(NmfModel as "NmfModel", version 1 as Named<V1>);
}
