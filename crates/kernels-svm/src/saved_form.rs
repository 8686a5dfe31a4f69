//! The saved form of every model. They share their support vectors' layout, so they share a file.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use statlearn_core::saved::{Classes, ClassesV1};
use statlearn_core::{
    Axis, Compressed, Error, ErrorKind, Label, OwnedFeatures, Report, Result, check, saved_model,
};

use crate::expansion::{Expansion, Terms};
use crate::hyperplanes::Hyperplanes;
use crate::kernel::{Form, Kernel};
use crate::machine::{Figures, Machines};
use crate::space::Space;
use crate::svc::Sigmoid;
use crate::{
    CalibratedSvcModel, KernelFunction, LinearSvcModel, OneClassModel, PolynomialMap, SvcModel,
    SvrModel,
};

fn require(holds: bool, what: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::SavedModel, format!("{what} are inconsistent")))
    }
}

#[derive(Serialize, Deserialize)]
enum FormV1 {
    Linear,
    Polynomial(u32),
    Rbf,
    Laplacian,
    Sigmoid,
    Precomputed,
    /// A user's function is the user's to save: this refuses.
    #[serde(skip)]
    CustomKernel,
}

#[derive(Serialize, Deserialize)]
enum VectorsV1 {
    None,
    Dense(Vec<f64>),
    Sparse(Vec<Vec<(usize, f64)>>),
}

#[derive(Serialize, Deserialize)]
struct TermsV1 {
    vectors: Vec<usize>,
    coefficients: Vec<f64>,
    intercept: f64,
}

#[derive(Serialize, Deserialize)]
struct ExpansionV1 {
    form: FormV1,
    gamma: Option<f64>,
    offset: f64,
    n_features: usize,
    origin: Option<Vec<f64>>,
    vectors: VectorsV1,
    rows: Vec<usize>,
    functions: Vec<TermsV1>,
}

/// A sparse model's index takes memory for each column, which its file does not show.
const MOST_SPARSE_FEATURES: usize = 1 << 27;

impl Expansion {
    fn to_wire(&self) -> ExpansionV1 {
        let Space { kernel, n_features, .. } = &self.space;
        let form = match kernel.form {
            Form::Linear => FormV1::Linear,
            Form::Polynomial(degree) => FormV1::Polynomial(degree),
            Form::Rbf => FormV1::Rbf,
            Form::Laplacian => FormV1::Laplacian,
            Form::Sigmoid => FormV1::Sigmoid,
            Form::Precomputed => FormV1::Precomputed,
            Form::Custom(_) => FormV1::CustomKernel,
        };
        let vectors = match self.vectors.as_ref().map(OwnedFeatures::view) {
            None => VectorsV1::None,
            Some(vectors) if vectors.is_sparse() => {
                let mut lines = vec![Vec::new(); vectors.n_rows()];
                vectors.for_each_stored(|row, column, value| lines[row].push((column, value)));
                VectorsV1::Sparse(lines)
            }
            Some(vectors) => {
                let mut values = vec![0.0; vectors.n_rows() * n_features];
                vectors.for_each_stored(|row, column, value| {
                    values[row * n_features + column] = value
                });
                VectorsV1::Dense(values)
            }
        };
        let save = |Terms { vectors, coefficients, intercept, .. }| TermsV1 {
            vectors,
            coefficients,
            intercept,
        };
        ExpansionV1 {
            form,
            gamma: kernel.gamma,
            offset: kernel.offset,
            n_features: *n_features,
            origin: self.space.origin().map(<[f64]>::to_vec),
            vectors,
            rows: self.rows.clone(),
            functions: self.functions.iter().cloned().map(save).collect(),
        }
    }

    /// `planes` has an entry for each function.
    fn from_wire(wire: ExpansionV1, planes: Vec<Option<Vec<f64>>>) -> Result<Self> {
        let n_functions = planes.len();
        let ExpansionV1 { gamma, offset, n_features, origin, rows, functions, .. } = wire;
        let form = match wire.form {
            FormV1::Linear => Form::Linear,
            FormV1::Polynomial(degree) => Form::Polynomial(degree),
            FormV1::Rbf => Form::Rbf,
            FormV1::Laplacian => Form::Laplacian,
            FormV1::Sigmoid => Form::Sigmoid,
            FormV1::Precomputed | FormV1::CustomKernel => Form::Precomputed,
        };
        let kernel = Kernel { form, gamma, offset };
        kernel.check()?;
        require(gamma.is_some() == kernel.has_gamma(), "the kernel's settings")?;
        let n_planes = if kernel.form == Form::Linear { n_functions } else { 1 };
        let fits =
            origin.as_ref().map_or(n_features <= MOST_SPARSE_FEATURES / n_planes, |origin| {
                origin.len() == n_features
            });
        require(n_features > 0 && fits, "the numbers of features")?;
        check::finite("the origin", origin.as_deref().unwrap_or_default())?;
        let space = Space::new(kernel, n_features, origin);

        let vectors = match wire.vectors {
            VectorsV1::None => None,
            VectorsV1::Dense(values) => Some(OwnedFeatures::row_major(values, n_features)?),
            VectorsV1::Sparse(lines) => {
                // Sparse vectors are packed densely only where the training rows were mostly full.
                let n_stored: usize = lines.iter().map(Vec::len).sum();
                let n_packed =
                    if space.frame.is_some() { lines.len().saturating_mul(n_features) } else { 0 };
                require(
                    n_packed <= (1 << 24) + 256 * n_stored,
                    "the support vectors and their origin",
                )?;
                let mut vectors = Compressed::empty(Axis::Rows, n_features)?;
                lines.into_iter().try_for_each(|line| vectors.push_line(line))?;
                Some(vectors.into())
            }
        };
        let has_rows = match &vectors {
            None => space.is_precomputed() && rows.iter().all(|&row| row < n_features),
            Some(vectors) => !space.is_precomputed() && vectors.n_rows() == rows.len(),
        };
        require(has_rows, "the support vectors and their rows")?;
        check::length("the machines", functions.len(), n_functions)?;
        for TermsV1 { vectors, coefficients, intercept } in &functions {
            let are_places =
                vectors.is_sorted_by(|a, b| a < b) && vectors.iter().all(|&at| at < rows.len());
            require(are_places && vectors.len() == coefficients.len(), "a machine's terms")?;
            check::finite("the coefficients", coefficients)?;
            check::number("the intercept", *intercept)?;
        }
        let is_plane = |w: &Vec<f64>| space.kernel.form == Form::Linear && w.len() == n_features;
        require(planes.iter().flatten().all(is_plane), "the kernel and the hyperplanes")?;
        let load = |(TermsV1 { vectors, coefficients, intercept }, plane)| Terms {
            vectors,
            coefficients,
            intercept,
            plane,
        };
        Self::new(space, vectors, rows, functions.into_iter().zip(planes).map(load).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct FiguresV1 {
    squared_norm: f64,
    primal: f64,
    dual: f64,
}

#[derive(Serialize, Deserialize)]
struct MachinesV1 {
    expansion: ExpansionV1,
    figures: Vec<FiguresV1>,
    report: Report,
}

#[derive(Serialize, Deserialize)]
struct MachinesV2 {
    machines: MachinesV1,
    /// For each machine under a linear kernel, w, if its terms would not give it accurately.
    planes: Vec<Option<Vec<f64>>>,
}

impl MachinesV1 {
    fn migrate(self) -> Result<MachinesV2> {
        Ok(MachinesV2 { planes: vec![None; self.figures.len()], machines: self })
    }
}

impl Machines {
    fn to_wire(&self) -> MachinesV2 {
        let save =
            |&Figures { squared_norm, primal, dual }| FiguresV1 { squared_norm, primal, dual };
        let machines = MachinesV1 {
            expansion: self.expansion.to_wire(),
            figures: self.figures.iter().map(save).collect(),
            report: self.report.clone(),
        };
        let planes = self.expansion.functions.iter().map(|terms| terms.plane.clone()).collect();
        MachinesV2 { machines, planes }
    }

    fn from_wire(MachinesV2 { machines, planes }: MachinesV2, count: usize) -> Result<Self> {
        let MachinesV1 { expansion, figures, report } = machines;
        check::length("the hyperplanes", planes.len(), count)?;
        let load =
            |FiguresV1 { squared_norm, primal, dual }| Figures { squared_norm, primal, dual };
        let figures: Vec<Figures> = figures.into_iter().map(load).collect();
        require(
            figures.len() == count && figures.iter().all(Figures::is_finite),
            "the objectives",
        )?;
        Ok(Self { expansion: Expansion::from_wire(expansion, planes)?, figures, report })
    }
}

macro_rules! one_machine {
    ($($model:ident as $name:literal),*) => {$(
        impl $model {
            fn to_wire(&self) -> MachinesV2 {
                self.machines.to_wire()
            }

            fn from_wire(wire: MachinesV2) -> Result<Self> {
                Ok(Self { machines: Machines::from_wire(wire, 1)? })
            }
        }

        saved_model!(
            $model as $name,
            version 2 as MachinesV2,
            version 1 as MachinesV1 => MachinesV1::migrate,
        );
    )*};
}

one_machine!(SvrModel as "SvrModel", OneClassModel as "OneClassModel");

impl KernelFunction {
    fn to_wire(&self) -> ExpansionV1 {
        self.expansion.to_wire()
    }

    fn from_wire(wire: ExpansionV1) -> Result<Self> {
        let expansion = Expansion::from_wire(wire, vec![None])?;
        let is_whole = expansion.functions[0].vectors.len() == expansion.rows.len();
        require(is_whole && expansion.vectors.is_some(), "the centres and their coefficients")?;
        Ok(Self { expansion })
    }
}

saved_model!(KernelFunction as "KernelFunction", version 1 as ExpansionV1);

/// In each classifier's layout, the classes are bare labels in version 1, and [`ClassesV1`] after it.
/// The machines are [`MachinesV1`] up to version 2.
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
    fn to_wire(&self) -> SvcLayout<Classes<'_, L>> {
        SvcLayout {
            classes: Classes(&self.classes),
            machines: self.machines.to_wire(),
            support_share: self.support_share,
        }
    }

    fn from_wire(wire: SvcLayout<ClassesV1>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let SvcLayout { classes, machines, support_share } = wire;
        let classes: Vec<L> = classes.labels()?;
        require(classes.len() >= 2 && classes.is_sorted_by(|a, b| a < b), "the classes")?;
        check::probability("the share of support vectors", support_share)?;
        let machines = Machines::from_wire(machines, classes.len() * (classes.len() - 1) / 2)?;
        Ok(Self { classes, machines, support_share })
    }
}

saved_model!(
    SvcModel<L: Label> as "SvcModel",
    version 3 as SvcLayout<ClassesV1>,
    version 2 as SvcLayout<ClassesV1, MachinesV1> => SvcLayout::migrate_v2,
    version 1 as SvcLayout<Vec<L>, MachinesV1> => SvcLayout::migrate_v1,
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
    fn to_wire(&self) -> CalibratedLayout<Classes<'_, L>> {
        let save = |&Sigmoid { slope, intercept }| SigmoidV1 { slope, intercept };
        CalibratedLayout {
            svc: self.svc.to_wire(),
            sigmoids: self.sigmoids.iter().map(save).collect(),
        }
    }

    fn from_wire(CalibratedLayout { svc, sigmoids }: CalibratedLayout<ClassesV1>) -> Result<Self>
    where
        L: DeserializeOwned,
    {
        let svc = SvcModel::from_wire(svc)?;
        let are_finite = sigmoids
            .iter()
            .all(|sigmoid| sigmoid.slope.is_finite() && sigmoid.intercept.is_finite());
        require(are_finite && sigmoids.len() == svc.machines.figures.len(), "the sigmoids")?;
        let load = |SigmoidV1 { slope, intercept }| Sigmoid { slope, intercept };
        Ok(Self { svc, sigmoids: sigmoids.into_iter().map(load).collect() })
    }
}

saved_model!(
    CalibratedSvcModel<L: Label> as "CalibratedSvcModel",
    version 3 as CalibratedLayout<ClassesV1>,
    version 2 as CalibratedLayout<ClassesV1, MachinesV1> => CalibratedLayout::migrate_v2,
    version 1 as CalibratedLayout<Vec<L>, MachinesV1> => CalibratedLayout::migrate_v1,
);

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
            origin: self.planes.frame.shift.clone(),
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

#[derive(Serialize, Deserialize)]
struct PolynomialV1 {
    n_features: usize,
    degree: u32,
    gamma: f64,
    offset: f64,
}

impl PolynomialMap {
    fn to_wire(&self) -> PolynomialV1 {
        PolynomialV1 {
            n_features: self.n_features,
            degree: self.degree,
            gamma: self.gamma,
            offset: self.offset,
        }
    }

    fn from_wire(wire: PolynomialV1) -> Result<Self> {
        Self::new(wire.n_features, wire.degree, wire.gamma, wire.offset)
    }
}

saved_model!(PolynomialMap as "PolynomialMap", version 1 as PolynomialV1);
