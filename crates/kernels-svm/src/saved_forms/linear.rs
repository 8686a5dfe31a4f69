//! The saved form of the linear classifier.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use statlearn_core::saved::{Classes, ClassesV1};
use statlearn_core::{Label, Report, Result, check, saved_model};

use crate::fast::hyperplanes::Hyperplanes;
use crate::linear::model::LinearSvcModel;

/// The classes are bare labels in version 1, and [`ClassesV1`] after it.
#[derive(Serialize, Deserialize)]
struct LinearLayout<C> {
    classes: C,
    weights: Vec<f64>,
    intercepts: Vec<f64>,
    origin: Vec<f64>,
    objectives: Vec<f64>,
    report: Report,
}

impl<L: Serialize> LinearLayout<Vec<L>> {
    fn migrate(self) -> Result<LinearLayout<ClassesV1>> {
        let Self { classes, weights, intercepts, origin, objectives, report } = self;
        let classes = ClassesV1::new(&classes)?;
        Ok(LinearLayout { classes, weights, intercepts, origin, objectives, report })
    }
}

impl<L: Label> LinearSvcModel<L> {
    fn to_wire(&self) -> LinearLayout<Classes<'_, L>> {
        LinearLayout {
            classes: Classes(&self.classes),
            weights: self.planes.weights.clone(),
            intercepts: self.planes.intercepts.clone(),
            origin: self.planes.origin.clone(),
            objectives: self.objectives.clone(),
            report: self.report.clone(),
        }
    }

    fn from_wire(wire: LinearLayout<ClassesV1>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let planes = Hyperplanes::new(wire.weights, wire.intercepts, Some(wire.origin))?;
        check::finite("the objectives", &wire.objectives)?;
        Self::assemble(wire.classes.labels()?, planes, wire.objectives, wire.report)
    }
}

saved_model!(
    LinearSvcModel<L: Label> as "LinearSvcModel",
    version 2 as LinearLayout<ClassesV1>,
    version 1 as LinearLayout<Vec<L>> => LinearLayout::migrate,
);
