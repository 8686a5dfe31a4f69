//! A classifier with its sigmoids.

use std::fmt;

use statlearn_compute::arg_max;
use statlearn_core::faer::Mat;
use statlearn_core::{
    DecisionValues, Features, Label, Predict, Probabilities, Result, check, try_mat,
};
use statlearn_linalg_utils::calibration::{Sigmoid, couple, logistic};

/// A fitted [`Calibrated`](crate::Calibrated). It predicts the likeliest class, which near a boundary can differ from
/// that of its [`classifier`](Self::classifier).
#[derive(Debug, Clone)]
pub struct CalibratedModel<L, M> {
    pub(super) classifier: M,
    pub(super) classes: Vec<L>,
    pub(super) sigmoids: Vec<Sigmoid>,
}

impl<L: Label, M: DecisionValues> CalibratedModel<L, M> {
    /// The classifier, fitted on all rows.
    pub fn classifier(&self) -> &M {
        &self.classifier
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// A row for each row of `x`, and a column for each class.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        let values = self.classifier.decision_values(x.into())?;
        check::length("each row of decision values", values.ncols(), self.sigmoids.len())?;
        let mut all = try_mat("the probabilities", values.nrows(), self.classes.len())?;
        let mut probabilities = vec![0.0; self.classes.len()];
        for (row, values) in values.row_iter().enumerate() {
            let log_odds = self
                .sigmoids
                .iter()
                .zip(values.iter())
                .map(|(sigmoid, &value)| sigmoid.log_odds(value));
            if self.classifier.is_pairwise() || self.classes.len() == 2 {
                couple(log_odds, &mut probabilities);
            } else {
                normalize(log_odds, &mut probabilities);
            }
            probabilities
                .iter()
                .enumerate()
                .for_each(|(class, &probability)| all[(row, class)] = probability);
        }
        Ok(all)
    }

    /// The likeliest class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let probabilities = self.probabilities(x)?;
        Ok(probabilities
            .row_iter()
            .map(|row| self.classes[arg_max(row.iter().copied())].clone())
            .collect())
    }
}

/// From each class's log-odds against the rest, to probabilities that sum to 1.
fn normalize(log_odds: impl Iterator<Item = f64>, probabilities: &mut [f64]) {
    for (probability, log_odds) in probabilities.iter_mut().zip(log_odds) {
        // Far from every class, all would round to 0.
        *probability = logistic(log_odds).max(f64::MIN_POSITIVE);
    }
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|probability| *probability /= total);
}

impl<L: Label, M: DecisionValues> Predict for CalibratedModel<L, M> {
    type Output = Vec<L>;

    fn predict(&self, x: Features<'_>) -> Result<Vec<L>> {
        CalibratedModel::predict(self, x)
    }
}

impl<L: Label, M: DecisionValues> Probabilities for CalibratedModel<L, M> {
    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        CalibratedModel::probabilities(self, x)
    }
}

impl<L, M: fmt::Display> fmt::Display for CalibratedModel<L, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "calibrated {}", self.classifier)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Serialize};
    use statlearn_core::saved::{Classes, ClassesV1};

    use super::{CalibratedModel, Label, Result, Sigmoid, check};

    #[derive(Serialize, Deserialize)]
    struct Layout<C, M> {
        classes: C,
        /// Each one's slope and intercept.
        sigmoids: Vec<[f64; 2]>,
        classifier: M,
    }

    type V1<M> = Layout<ClassesV1, M>;

    impl<L: Label, M> CalibratedModel<L, M> {
        fn to_wire(&self) -> Layout<Classes<'_, L>, &M> {
            let sigmoids =
                self.sigmoids.iter().map(|sigmoid| [sigmoid.slope, sigmoid.intercept]).collect();
            Layout { classes: Classes(&self.classes), sigmoids, classifier: &self.classifier }
        }

        fn from_wire(V1 { classes, sigmoids, classifier }: V1<M>) -> Result<Self>
        where
            L: DeserializeOwned,
        {
            let classes: Vec<L> = classes.labels()?;
            check::at_least("the number of classes", classes.len(), 2)?;
            check::finite("the sigmoids", sigmoids.as_flattened())?;
            let sigmoids = sigmoids
                .into_iter()
                .map(|[slope, intercept]| Sigmoid { slope, intercept })
                .collect();
            Ok(Self { classifier, classes, sigmoids })
        }
    }

    statlearn_core::saved_model!(CalibratedModel<L: Label, M> as "CalibratedModel", version 1 as V1<M>);
}
