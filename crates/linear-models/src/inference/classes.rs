//! Inference for a classifier of two classes.

use std::fmt::Debug;

use statlearn_core::{Data, Error, ErrorKind, Label, Result};

use super::assumptions::{Assumptions, WithClusters};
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
    pub fn inference_with<'a>(
        &self,
        data: Data<'_, L>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Inference> {
        if self.fitted.n_outputs() > 1 {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "inference needs a model of two classes with one linear predictor; use multinomial_inference",
            ));
        }
        let y = class_codes(&self.classes, data)?;
        let other = &self.classes[0];
        let modelled = &self.classes[1];
        let model = LinearModel { fitted: self.fitted.clone(), family: Family::binomial() };
        let inference = model.inference_with(data.with_y(&y), assumptions)?;
        Ok(inference.with_note(&format!("Log-odds of {modelled:?} against {other:?}")))
    }
}

/// The place of each row's label among a model's classes. A row of weight 0 may have any label.
pub(super) fn class_codes<L: Label + Debug>(classes: &[L], data: Data<'_, L>) -> Result<Vec<f64>> {
    let code = |(row, label): (usize, &L)| match classes.binary_search(label) {
        Ok(code) => Ok(code as f64),
        Err(_) if data.sample_weights().and_then(|w| w.get(row)) == Some(&0.0) => Ok(0.0),
        Err(_) => {
            let message = format!("y[{row}] is {label:?}, but the model's classes are {classes:?}");
            Err(Error::new(ErrorKind::InvalidData, message))
        }
    };
    data.y().iter().enumerate().map(code).collect()
}

/// A label as a table shows it, without the quotes of a string.
pub(super) fn class_name(label: &impl Debug) -> String {
    format!("{label:?}").trim_matches('"').to_owned()
}
