//! The fitted support vector classifier.

use statlearn_core::faer::Mat;
use statlearn_core::{Features, Label, Result, impl_model};

use super::pairs::{pairs, vote};
use crate::Machine;
use crate::classes::{decode, require_two_classes, to_matrix};
use crate::machine::{Machines, kernel_machine_methods};
use crate::output::Output;

/// A fitted [`Svc`](crate::Svc). Its support vectors are ordered by class, and then by row.
#[derive(Debug, Clone)]
pub struct SvcModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) machines: Machines,
    pub(crate) support_share: f64,
}

impl_model!(Predict<Vec<L>> for SvcModel<L: Label>);

impl<L: Label> SvcModel<L> {
    /// The class of each row: the one that wins the most pairs, or the first of those that tie.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let n_classes = self.classes.len();
        let elect = |values: &[f64]| vote(values, n_classes);
        Ok(decode(
            self.machines.expansion.map_rows(x.into(), Output::Winner(&elect))?,
            &self.classes,
        ))
    }

    /// f for each row, positive for the second of two classes.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        require_two_classes(self.classes.len(), "pairwise_decision_values")?;
        self.machines.expansion.evaluate(x.into())
    }

    /// A column for each of [`machines`](Self::machines), positive for the pair's second class.
    pub fn pairwise_decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        to_matrix(&self.machines.expansion.evaluate(x.into())?, self.machines.figures.len())
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The one machine of two classes: its multipliers, b, w, margin and objectives.
    pub fn machine(&self) -> Result<Machine<'_>> {
        require_two_classes(self.classes.len(), "machines")?;
        Ok(self.machines.get(0))
    }

    /// Each (negative class, positive class, machine), in the order (0, 1), (0, 2), …, (1, 2), ….
    pub fn machines(&self) -> impl Iterator<Item = (&L, &L, Machine<'_>)> {
        pairs(self.classes.len()).enumerate().map(|(index, (first, second))| {
            (&self.classes[first], &self.classes[second], self.machines.get(index))
        })
    }

    /// The share of the training rows that are support vectors, which bounds the
    /// [leave-one-out error](crate::Svc::leave_one_out_error).
    pub fn leave_one_out_bound(&self) -> f64 {
        self.support_share
    }

    kernel_machine_methods!();
}
