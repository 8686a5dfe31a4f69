//! Inference for a classifier of two classes.

use std::fmt::Debug;

use statlearn_core::{Data, Error, ErrorKind, Label, Result};

use super::assumptions::Assumptions;
use super::table::Inference;
use crate::models::linear_model::LinearModel;
use crate::models::logistic_model::LogisticModel;
use crate::objective::family::Family;

impl<L: Label + Debug> LogisticModel<L> {
    /// Standard errors, tests and diagnostics of an unpenalised two-class fit, from its data. The
    /// table names the class whose log-odds are modelled, which is the greater label.
    pub fn inference(&self, data: Data<'_, L>) -> Result<Inference> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
    pub fn inference_with(
        &self,
        data: Data<'_, L>,
        assumptions: impl Into<Assumptions>,
    ) -> Result<Inference> {
        if self.fitted.n_outputs() > 1 {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "inference needs a model of two classes with one linear predictor",
            ));
        }
        let counts = |row: usize| data.sample_weights().and_then(|w| w.get(row)) != Some(&0.0);
        let is_unknown = |&(row, label): &(usize, &L)| counts(row) && !self.classes.contains(label);
        if let Some((row, label)) = data.y().iter().enumerate().find(is_unknown) {
            let message =
                format!("y[{row}] is {label:?}, but the model's classes are {:?}", self.classes);
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        let other = &self.classes[0];
        let modelled = &self.classes[1];
        let y: Vec<f64> = data.y().iter().map(|label| f64::from(label == modelled)).collect();
        let model = LinearModel { fitted: self.fitted.clone(), family: Family::binomial() };
        let inference = model.inference_with(data.with_y(&y), assumptions)?;
        Ok(inference.of_classes(format!("{modelled:?}"), format!("{other:?}")))
    }
}
