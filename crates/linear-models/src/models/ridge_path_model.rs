//! The models of a ridge path.

use std::fmt;

use statlearn_core::{Features, Names, Result, impl_model};

use super::linear_model::LinearModel;
use super::path_cv::least_error;

/// The fits of a [`RidgePath`](crate::RidgePath). It predicts with the one of least leave-one-out error.
#[derive(Clone, PartialEq)]
pub struct RidgePathModel {
    pub(crate) lambdas: Vec<f64>,
    pub(crate) models: Vec<LinearModel>,
    pub(crate) degrees_of_freedom: Vec<f64>,
    pub(crate) leave_one_out: Vec<f64>,
    pub(crate) gcv: Vec<Option<f64>>,
}

statlearn_core::brief_debug!(RidgePathModel {
    lambdas,
    models,
    degrees_of_freedom,
    leave_one_out,
    gcv
});

impl RidgePathModel {
    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.models[0].names()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.models[0].n_features()
    }

    /// The penalties.
    pub fn lambdas(&self) -> &[f64] {
        &self.lambdas
    }

    /// The model at each penalty.
    pub fn models(&self) -> &[LinearModel] {
        &self.models
    }

    /// The trace of each fit's hat matrix, which counts the intercept.
    pub fn degrees_of_freedom(&self) -> &[f64] {
        &self.degrees_of_freedom
    }

    /// The mean squared error of predicting each row from the others, at each penalty.
    pub fn leave_one_out_errors(&self) -> &[f64] {
        &self.leave_one_out
    }

    /// (RSS/n)/(1 − df/n)² at each penalty, where n is the total weight; `None` where df ≥ n.
    pub fn gcv_scores(&self) -> &[Option<f64>] {
        &self.gcv
    }

    /// The position of the least leave-one-out error.
    pub fn best_index(&self) -> usize {
        least_error(&self.leave_one_out, &self.lambdas)
    }

    /// The penalty of least leave-one-out error.
    pub fn best_lambda(&self) -> f64 {
        self.lambdas[self.best_index()]
    }

    /// The model of least leave-one-out error.
    pub fn best(&self) -> &LinearModel {
        &self.models[self.best_index()]
    }

    /// The predictions of [`best`](Self::best).
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.best().predict(x)
    }
}

impl fmt::Display for RidgePathModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let best = self.best_index();
        write!(
            f,
            "ridge path on {} columns, at {} penalties; the least leave-one-out error is {:.3e}, at {:.3e}",
            self.n_features(),
            self.lambdas.len(),
            self.leave_one_out[best],
            self.lambdas[best]
        )
    }
}

impl_model!(Predict<Vec<f64>> for RidgePathModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::check;

    use super::{LinearModel, Names, Result, RidgePathModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        lambdas: Vec<f64>,
        models: Vec<LinearModel>,
        degrees_of_freedom: Vec<f64>,
        leave_one_out: Vec<f64>,
        gcv: Vec<Option<f64>>,
    }

    impl RidgePathModel {
        fn to_wire(&self) -> V1 {
            let Self { lambdas, mut models, degrees_of_freedom, leave_one_out, gcv } = self.clone();
            // The first model holds the names for all.
            models[1..].iter_mut().for_each(|model| model.fitted.names = Names::default());
            V1 { lambdas, models, degrees_of_freedom, leave_one_out, gcv }
        }

        fn from_wire(
            V1 { lambdas, mut models, degrees_of_freedom, leave_one_out, gcv }: V1,
        ) -> Result<Self> {
            check::at_least("the number of lambdas", lambdas.len(), 1)?;
            for length in [models.len(), degrees_of_freedom.len(), leave_one_out.len(), gcv.len()] {
                check::length("a column of the path", length, lambdas.len())?;
            }
            check::finite(
                "the path",
                &[&lambdas[..], &degrees_of_freedom, &leave_one_out].concat(),
            )?;
            let names = models[0].names().clone();
            for model in &mut models {
                names.check_length(model.n_features())?;
                model.fitted.names = names.clone();
            }
            Ok(Self { lambdas, models, degrees_of_freedom, leave_one_out, gcv })
        }
    }

    statlearn_core::saved_model!(RidgePathModel as "RidgePathModel", version 1 as V1);
}
