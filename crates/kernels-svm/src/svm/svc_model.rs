//! The fitted support vector classifier.

use std::fmt;

use statlearn_core::faer::Mat;
use statlearn_core::{
    DecisionValues, Error, ErrorKind, Features, Label, Result, brief_debug, impl_model,
};
use statlearn_linalg_utils::calibration::{Pair, pairs, vote};

use super::machine::{Machine, Machines, kernel_machine_methods};
use crate::classes::{Coded, decode};
use crate::fast::output::Output;

/// A fitted [`Svc`](crate::Svc). Its support vectors are ordered by class, and then by row.
#[derive(Clone)]
pub struct SvcModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) machines: Machines,
    pub(crate) support_fraction: f64,
}

brief_debug!(SvcModel<L> { classes, machines });
impl_model!(Predict<Vec<L>> for SvcModel<L: Label>);

impl<L: Label> SvcModel<L> {
    pub(super) fn new(classes: Vec<L>, machines: Machines, coded: &Coded<'_>) -> Self {
        let support_weight: f64 =
            machines.expansion.rows.iter().map(|&row| coded.weight(row)).sum();
        let support_fraction = (support_weight / coded.data.total_weight()).min(1.0);
        Self { classes, machines, support_fraction }
    }

    /// The class of each row: the one that wins the most pairs, or the first of those that tie.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let n_classes = self.classes.len();
        let elect = |values: &[f64]| vote(values, n_classes);
        Ok(decode(
            self.machines.expansion.map_rows(x.into(), Output::Class(&elect))?,
            &self.classes,
        ))
    }

    /// f, with a column for each of [`machines`](Self::machines), positive for the pair's second class.
    /// Two classes have one column.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        self.machines.decision_values(x.into())
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The one machine of two classes: its multipliers, b, w, margin and objectives.
    pub fn machine(&self) -> Result<Machine<'_>> {
        let n_classes = self.classes.len();
        if n_classes > 2 {
            let message = format!(
                "the model has {n_classes} classes, and so several functions; use machines"
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(self.machines.get(0))
    }

    /// Each (negative class, positive class, machine), in the order (0, 1), (0, 2), …, (1, 2), ….
    pub fn machines(&self) -> impl Iterator<Item = (&L, &L, Machine<'_>)> {
        pairs(self.classes.len()).enumerate().map(|(index, Pair { first, second })| {
            (&self.classes[first], &self.classes[second], self.machines.get(index))
        })
    }

    /// The share of the training rows that are support vectors, which bounds the
    /// [leave-one-out error](crate::Svc::leave_one_out_error).
    pub fn leave_one_out_bound(&self) -> f64 {
        self.support_fraction
    }

    kernel_machine_methods!();
}

impl<L: Label> DecisionValues for SvcModel<L> {
    fn decision_values(&self, x: Features<'_>) -> Result<Mat<f64>> {
        SvcModel::decision_values(self, x)
    }

    fn is_pairwise(&self) -> bool {
        true
    }
}

impl<L> fmt::Display for SvcModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "support vector classifier: {} classes, {}", self.classes.len(), self.machines)
    }
}
