//! The fitted linear classifier.

use std::fmt;

use statlearn_compute::{arg_max, flatten};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Error, ErrorKind, Features, Label, Names, Report, Result, brief_debug, check,
    impl_model,
};

use crate::classes::{decode, to_matrix};
use crate::fast::hyperplanes::Hyperplanes;
use crate::fast::output::Output;

pub(super) fn n_planes(n_classes: usize) -> usize {
    if n_classes == 2 { 1 } else { n_classes }
}

/// A fitted [`LinearSvc`](crate::LinearSvc): one hyperplane for two classes, positive for the
/// second, and otherwise one for each class.
#[derive(Clone)]
pub struct LinearSvcModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) planes: Hyperplanes,
    pub(crate) objectives: Vec<f64>,
    pub(crate) report: Report,
    names: Names,
}

brief_debug!(LinearSvcModel<L> { classes, planes, objectives, report });
impl_model!(DecisionValues for LinearSvcModel<L: Label>);
impl_model!(Predict<Vec<L>> for LinearSvcModel<L: Label>);

impl<L: Label> LinearSvcModel<L> {
    /// A model from known parameters: sorted classes, and a row and an intercept for each hyperplane.
    pub fn new<'a>(
        classes: Vec<L>,
        coefficients: impl Into<Features<'a>>,
        intercepts: &[f64],
    ) -> Result<Self> {
        let coefficients = coefficients.into();
        check::length("intercepts", intercepts.len(), coefficients.n_rows())?;
        let weights = flatten(coefficients.transpose().to_mat()?.as_ref());
        Self::assemble(
            classes,
            Hyperplanes::new(weights, intercepts.to_vec(), None)?,
            Vec::new(),
            Report::new(0, true),
            coefficients.column_names(),
        )
    }

    pub(crate) fn assemble(
        classes: Vec<L>,
        planes: Hyperplanes,
        objectives: Vec<f64>,
        report: Report,
        names: &Names,
    ) -> Result<Self> {
        if classes.len() < 2 || !classes.is_sorted_by(|a, b| a < b) {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the classes must be two or more, sorted and distinct",
            ));
        }
        check::length("intercepts", planes.n_planes(), n_planes(classes.len()))?;
        names.check_length(planes.n_features())?;
        Ok(Self { classes, planes, objectives, report, names: names.clone() })
    }

    /// The class of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let greatest = |values: &[f64]| arg_max(values.iter().copied());
        Ok(decode(self.map_rows(x.into(), Output::Class(&greatest))?, &self.classes))
    }

    /// w·x + b, with a column for each hyperplane. Two classes have one, positive for the second.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        to_matrix(&self.map_rows(x.into(), Output::Values)?, self.planes.n_planes())
    }

    /// The sorted classes.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// w, with a row for each hyperplane.
    pub fn coefficients(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(
            &self.planes.weights,
            self.planes.n_planes(),
            self.n_features(),
        )
    }

    /// b for each hyperplane.
    pub fn intercepts(&self) -> Vec<f64> {
        self.planes.intercepts_at_zero().to_vec()
    }

    /// The objective of each hyperplane; empty if the model was not fitted.
    pub fn objectives(&self) -> &[f64] {
        &self.objectives
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.planes.n_features()
    }

    /// The passes over the rows, and the largest relative duality gap.
    pub fn report(&self) -> &Report {
        &self.report
    }

    fn map_rows(&self, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        Accepts::any_layout("LinearSvc").prediction(x, self.n_features())?;
        self.names.check(x)?;
        self.planes.map_rows(x, output)
    }
}

impl<L> fmt::Display for LinearSvcModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n_features = self.planes.n_features();
        write!(
            f,
            "linear support vector classifier: {} classes, {n_features} features",
            self.classes.len()
        )
    }
}
