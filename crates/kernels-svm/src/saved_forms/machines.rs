//! The saved form of a model's machines, and of the models that are one machine.

use serde::{Deserialize, Serialize};
use statlearn_core::saved::Named;
use statlearn_core::{Names, Report, Result, check, saved_model};

use super::expansion::{ExpansionV1, require};
use crate::kernel::expansion::Expansion;
use crate::solvers::smo::objectives::Objectives;
use crate::svm::machine::Machines;
use crate::svm::one_class::OneClassModel;
use crate::svm::svr::SvrModel;

#[derive(Serialize, Deserialize)]
struct FiguresV1 {
    squared_norm: f64,
    primal: f64,
    dual: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MachinesV1 {
    expansion: ExpansionV1,
    figures: Vec<FiguresV1>,
    report: Report,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MachinesV2 {
    machines: MachinesV1,
    /// For each machine under a linear kernel, w, if its terms would not give it accurately.
    planes: Vec<Option<Vec<f64>>>,
}

impl MachinesV1 {
    pub(super) fn migrate(self) -> Result<MachinesV2> {
        Ok(MachinesV2 { planes: vec![None; self.figures.len()], machines: self })
    }
}

impl Machines {
    pub(super) fn to_wire(&self) -> MachinesV2 {
        let save =
            |&Objectives { squared_norm, primal, dual }| FiguresV1 { squared_norm, primal, dual };
        let machines = MachinesV1 {
            expansion: self.expansion.to_wire(),
            figures: self.objectives.iter().map(save).collect(),
            report: self.report.clone(),
        };
        let planes = self.expansion.functions.iter().map(|terms| terms.plane.clone()).collect();
        MachinesV2 { machines, planes }
    }

    pub(super) fn from_wire(
        MachinesV2 { machines, planes }: MachinesV2,
        count: usize,
        names: &Names,
    ) -> Result<Self> {
        let MachinesV1 { expansion, figures, report } = machines;
        check::length("the hyperplanes", planes.len(), count)?;
        let load =
            |FiguresV1 { squared_norm, primal, dual }| Objectives { squared_norm, primal, dual };
        let figures: Vec<Objectives> = figures.into_iter().map(load).collect();
        require(
            figures.len() == count && figures.iter().all(Objectives::is_finite),
            "the objectives",
        )?;
        Ok(Self {
            expansion: Expansion::from_wire(expansion, planes, names)?,
            objectives: figures,
            report,
        })
    }
}

macro_rules! one_machine {
    ($($model:ident as $name:literal),*) => {$(
        impl $model {
            fn to_wire(&self) -> Named<MachinesV2> {
                Named::new(self.names(), self.machines.to_wire())
            }

            fn from_wire(wire: Named<MachinesV2>) -> Result<Self> {
                let (names, wire) = wire.split()?;
                Ok(Self { machines: Machines::from_wire(wire, 1, &names)? })
            }
        }

        saved_model!(
            $model as $name,
            version 3 as Named<MachinesV2>,
            version 2 as MachinesV2 => Named::unnamed,
            version 1 as MachinesV1 => |old: MachinesV1| Named::unnamed(old.migrate()?),
        );
    )*};
}

one_machine!(SvrModel as "SvrModel", OneClassModel as "OneClassModel");
