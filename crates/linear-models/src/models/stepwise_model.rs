//! The fitted model of a stepwise selection.

use std::fmt;
use std::ops::Deref;

use statlearn_core::{
    Data, DesignTerm, Error, Features, Names, Number, Predict, Result, check, try_zeros,
};

use super::coefficients::{Coefficients, Origin};
use super::linear_model::LinearModel;
use super::resistant_models::like_linear_model;
use crate::inference::anova::design_terms;
use crate::inference::refits::SomeColumns;
use crate::inference::{Assumptions, Inference, WithClusters};

/// A copy of the columns of some whole terms, with their names.
pub(crate) struct Selected {
    columns: SomeColumns,
    names: Names,
}

impl Selected {
    pub(crate) fn new(x: Features<'_>, columns: &[usize]) -> Result<Self> {
        let all = x.column_names();
        let mut terms = Vec::new();
        for term in
            design_terms(all, x.n_columns()).into_iter().filter(|term| !term.columns.is_empty())
        {
            if let Ok(first) = columns.binary_search(&term.columns.start) {
                terms.push(DesignTerm { columns: first..first + term.columns.len(), ..term });
            }
        }
        let names =
            Names::with_terms(columns.iter().map(|&j| all.label(j).into_owned()).collect(), terms)?;
        Ok(Self { columns: SomeColumns::new(x, columns)?, names })
    }

    /// With the offsets and the absorbed factors of `x`.
    pub(crate) fn view<'a>(&'a self, x: Features<'a>) -> Features<'a> {
        let view = self.columns.view(x).names(&self.names);
        x.row_offsets().map_or(view, |offsets| view.offsets(offsets))
    }
}

/// The fit of a [`Stepwise`](crate::Stepwise) selection. It has the coefficients and the predictions of
/// a [`LinearModel`] on all the columns, in which those that were left out have slopes of 0.
#[derive(Debug, Clone, PartialEq)]
pub struct StepwiseModel {
    linear: LinearModel,
    selected: LinearModel,
    columns: Vec<usize>,
    steps: Vec<(String, f64)>,
}

impl StepwiseModel {
    pub(crate) fn new(
        selected: LinearModel,
        columns: Vec<usize>,
        n_features: usize,
        names: Names,
        steps: Vec<(String, f64)>,
    ) -> Result<Self> {
        check::length("columns", columns.len(), selected.n_features())?;
        if !columns.is_sorted_by(|a, b| a < b)
            || columns.last().is_some_and(|&last| last >= n_features)
        {
            return Err(Error::setting(
                "the selected columns",
                format_args!("{columns:?}"),
                "columns of the model, in order",
            ));
        }
        let mut slopes = try_zeros("the coefficients", n_features, 1)?;
        columns.iter().zip(selected.coefficients()).for_each(|(&j, &slope)| slopes[j] = slope);
        let fitted = Coefficients {
            slopes,
            names,
            dependent: Vec::new(),
            origin: Origin::Other,
            ..selected.fitted.clone()
        };
        Ok(Self {
            linear: LinearModel { fitted: fitted.checked()?, family: selected.family },
            selected,
            columns,
            steps,
        })
    }

    /// The columns that were selected.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The names of the terms that were selected.
    pub fn selected_terms(&self) -> Vec<&str> {
        self.selected.names().terms().iter().map(|term| &*term.name).collect()
    }

    /// `start` and then each step, such as `- age`, with the criterion after it.
    pub fn steps(&self) -> &[(String, f64)] {
        &self.steps
    }

    /// The table of the selected model, from all the columns that it was selected from. As in R, it
    /// takes those terms as given, so its p-values are too small; test them on new rows.
    pub fn inference<Y: Number>(&self, data: Data<'_, Y>) -> Result<Inference> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
    pub fn inference_with<'a, Y: Number>(
        &self,
        data: Data<'_, Y>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Inference> {
        self.linear.fitted.check_rows(data.x())?;
        let selected = Selected::new(data.x().names(self.linear.names()), &self.columns)?;
        let inference =
            self.selected.inference_with(data.with_x(selected.view(data.x())), assumptions)?;
        Ok(inference
            .with_note("The terms were selected on these rows, so the p-values are too small"))
    }
}

like_linear_model!(StepwiseModel);

impl fmt::Display for StepwiseModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, after {} steps of selection",
            self.linear,
            self.steps.len().saturating_sub(1)
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::saved::Named;

    use super::{LinearModel, Result, StepwiseModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        selected: LinearModel,
        columns: Vec<usize>,
        n_features: usize,
        steps: Vec<(String, f64)>,
    }

    impl StepwiseModel {
        fn to_wire(&self) -> Named<V1> {
            let Self { selected, columns, steps, .. } = self.clone();
            Named::new(self.names(), V1 { selected, columns, n_features: self.n_features(), steps })
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { selected, columns, n_features, steps }) = wire.split()?;
            Self::new(selected, columns, n_features, names, steps)
        }
    }

    statlearn_core::saved_model!(StepwiseModel as "StepwiseModel", version 1 as Named<V1>);
}
