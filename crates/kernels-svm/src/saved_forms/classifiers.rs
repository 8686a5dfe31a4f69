//! The saved forms of the kernel classifiers.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use statlearn_core::saved::{Classes, ClassesV1, Named};
use statlearn_core::{Label, Names, Result, check, saved_model};
use statlearn_linalg_utils::calibration::Sigmoid;

use super::expansion::require;
use super::machines::{MachinesV1, MachinesV2};
use crate::svm::calibrated::CalibratedSvcModel;
use crate::svm::machine::Machines;
use crate::svm::svc_model::SvcModel;

/// In each classifier's layout, the classes are bare labels in version 1, and [`ClassesV1`] after it.
/// The machines are [`MachinesV1`] up to version 2. From version 4, it stands beside the names.
#[derive(Serialize, Deserialize)]
struct SvcLayout<C, M = MachinesV2> {
    classes: C,
    machines: M,
    support_share: f64,
}

impl<L: Serialize> SvcLayout<Vec<L>, MachinesV1> {
    fn migrate_v1(self) -> Result<SvcLayout<ClassesV1>> {
        let Self { classes, machines, support_share } = self;
        SvcLayout { classes: ClassesV1::new(&classes)?, machines, support_share }.migrate_v2()
    }
}

impl SvcLayout<ClassesV1, MachinesV1> {
    fn migrate_v2(self) -> Result<SvcLayout<ClassesV1>> {
        let Self { classes, machines, support_share } = self;
        Ok(SvcLayout { classes, machines: machines.migrate()?, support_share })
    }
}

impl<L: Label> SvcModel<L> {
    fn to_wire(&self) -> Named<SvcLayout<Classes<'_, L>>> {
        Named::new(self.names(), self.to_layout())
    }

    fn from_wire(wire: Named<SvcLayout<ClassesV1>>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let (names, layout) = wire.split()?;
        Self::from_layout(layout, &names)
    }

    fn to_layout(&self) -> SvcLayout<Classes<'_, L>> {
        SvcLayout {
            classes: Classes(&self.classes),
            machines: self.machines.to_wire(),
            support_share: self.support_fraction,
        }
    }

    fn from_layout(layout: SvcLayout<ClassesV1>, names: &Names) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let SvcLayout { classes, machines, support_share } = layout;
        let classes: Vec<L> = classes.labels()?;
        require(classes.len() >= 2 && classes.is_sorted_by(|a, b| a < b), "the classes")?;
        check::probability("the share of support vectors", support_share)?;
        let machines =
            Machines::from_wire(machines, classes.len() * (classes.len() - 1) / 2, names)?;
        Ok(Self { classes, machines, support_fraction: support_share })
    }
}

saved_model!(
    SvcModel<L: Label> as "SvcModel",
    version 4 as Named<SvcLayout<ClassesV1>>,
    version 3 as SvcLayout<ClassesV1> => Named::unnamed,
    version 2 as SvcLayout<ClassesV1, MachinesV1> =>
        |old| Named::unnamed(SvcLayout::migrate_v2(old)?),
    version 1 as SvcLayout<Vec<L>, MachinesV1> =>
        |old| Named::unnamed(SvcLayout::migrate_v1(old)?),
);

#[derive(Serialize, Deserialize)]
struct SigmoidV1 {
    slope: f64,
    intercept: f64,
}

#[derive(Serialize, Deserialize)]
struct CalibratedLayout<C, M = MachinesV2> {
    svc: SvcLayout<C, M>,
    sigmoids: Vec<SigmoidV1>,
}

impl<L: Serialize> CalibratedLayout<Vec<L>, MachinesV1> {
    fn migrate_v1(self) -> Result<CalibratedLayout<ClassesV1>> {
        Ok(CalibratedLayout { svc: self.svc.migrate_v1()?, sigmoids: self.sigmoids })
    }
}

impl CalibratedLayout<ClassesV1, MachinesV1> {
    fn migrate_v2(self) -> Result<CalibratedLayout<ClassesV1>> {
        Ok(CalibratedLayout { svc: self.svc.migrate_v2()?, sigmoids: self.sigmoids })
    }
}

impl<L: Label> CalibratedSvcModel<L> {
    fn to_wire(&self) -> Named<CalibratedLayout<Classes<'_, L>>> {
        let save = |&Sigmoid { slope, intercept }| SigmoidV1 { slope, intercept };
        let sigmoids = self.sigmoids.iter().map(save).collect();
        Named::new(self.names(), CalibratedLayout { svc: self.svc.to_layout(), sigmoids })
    }

    fn from_wire(wire: Named<CalibratedLayout<ClassesV1>>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let (names, CalibratedLayout { svc, sigmoids }) = wire.split()?;
        let svc = SvcModel::from_layout(svc, &names)?;
        let are_finite = sigmoids
            .iter()
            .all(|sigmoid| sigmoid.slope.is_finite() && sigmoid.intercept.is_finite());
        require(are_finite && sigmoids.len() == svc.machines.objectives.len(), "the sigmoids")?;
        let load = |SigmoidV1 { slope, intercept }| Sigmoid { slope, intercept };
        Ok(Self { svc, sigmoids: sigmoids.into_iter().map(load).collect() })
    }
}

saved_model!(
    CalibratedSvcModel<L: Label> as "CalibratedSvcModel",
    version 4 as Named<CalibratedLayout<ClassesV1>>,
    version 3 as CalibratedLayout<ClassesV1> => Named::unnamed,
    version 2 as CalibratedLayout<ClassesV1, MachinesV1> =>
        |old| Named::unnamed(CalibratedLayout::migrate_v2(old)?),
    version 1 as CalibratedLayout<Vec<L>, MachinesV1> =>
        |old| Named::unnamed(CalibratedLayout::migrate_v1(old)?),
);
