//! The saved form of the linear classifier.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use statlearn_core::saved::{Classes, ClassesV1, Named};
use statlearn_core::{Label, Report, Result, check, saved_model};

use super::mostly_zero::MostlyZero;
use crate::fast::hyperplanes::Hyperplanes;
use crate::linear::model::LinearSvcModel;

/// The classes are bare labels in version 1, and [`ClassesV1`] after it. Up to version 2, every
/// number is written.
#[derive(Serialize, Deserialize)]
struct LinearLayout<C, V = MostlyZero> {
    classes: C,
    weights: V,
    intercepts: Vec<f64>,
    origin: V,
    objectives: Vec<f64>,
    report: Report,
}

impl<C> LinearLayout<C, Vec<f64>> {
    fn migrate(
        self,
        convert: impl FnOnce(C) -> Result<ClassesV1>,
    ) -> Result<Named<LinearLayout<ClassesV1>>> {
        let Self { classes, weights, intercepts, origin, objectives, report } = self;
        let classes = convert(classes)?;
        let weights = MostlyZero::All(weights);
        let origin = MostlyZero::All(origin);
        Named::unnamed(LinearLayout { classes, weights, intercepts, origin, objectives, report })
    }
}

impl<L: Label> LinearSvcModel<L> {
    fn to_wire(&self) -> Named<LinearLayout<Classes<'_, L>>> {
        let layout = LinearLayout {
            classes: Classes(&self.classes),
            weights: MostlyZero::new(&self.planes.weights),
            intercepts: self.planes.intercepts.clone(),
            origin: MostlyZero::new(&self.planes.origin),
            objectives: self.objectives.clone(),
            report: self.report.clone(),
        };
        Named::new(self.names(), layout)
    }

    fn from_wire(wire: Named<LinearLayout<ClassesV1>>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let (names, wire) = wire.split()?;
        let origin = Some(wire.origin.into_all()?);
        let planes = Hyperplanes::new(wire.weights.into_all()?, wire.intercepts, origin)?;
        check::finite("the objectives", &wire.objectives)?;
        Self::assemble(wire.classes.labels()?, planes, wire.objectives, wire.report, &names)
    }
}

saved_model!(
    LinearSvcModel<L: Label> as "LinearSvcModel",
    version 3 as Named<LinearLayout<ClassesV1>>,
    version 2 as LinearLayout<ClassesV1, Vec<f64>> => |old| LinearLayout::migrate(old, Ok),
    version 1 as LinearLayout<Vec<L>, Vec<f64>> =>
        |old| LinearLayout::migrate(old, |labels: Vec<L>| ClassesV1::new(&labels)),
);
