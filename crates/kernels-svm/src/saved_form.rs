//! The saved form of every model. They share their support vectors' layout, so they share a file.

use serde::{Deserialize, Serialize};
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
struct ExpansionV1 {
    form: FormV1,
    gamma: Option<f64>,
    offset: f64,
    n_features: usize,
    origin: Option<Vec<f64>>,
    vectors: VectorsV1,
    rows: Vec<usize>,
    functions: Vec<Terms>,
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
        ExpansionV1 {
            form,
            gamma: kernel.gamma,
            offset: kernel.offset,
            n_features: *n_features,
            origin: self.space.origin().map(<[f64]>::to_vec),
            vectors,
            rows: self.rows.clone(),
            functions: self.functions.clone(),
        }
    }

    fn from_wire(wire: ExpansionV1, n_functions: usize) -> Result<Self> {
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
        for Terms { vectors, coefficients, intercept } in &functions {
            let are_places =
                vectors.is_sorted_by(|a, b| a < b) && vectors.iter().all(|&at| at < rows.len());
            require(are_places && vectors.len() == coefficients.len(), "a machine's terms")?;
            check::finite("the coefficients", coefficients)?;
            check::number("the intercept", *intercept)?;
        }
        Self::new(space, vectors, rows, functions)
    }
}

#[derive(Serialize, Deserialize)]
struct MachinesV1 {
    expansion: ExpansionV1,
    figures: Vec<Figures>,
    report: Report,
}

impl Machines {
    fn to_wire(&self) -> MachinesV1 {
        MachinesV1 {
            expansion: self.expansion.to_wire(),
            figures: self.figures.clone(),
            report: self.report.clone(),
        }
    }

    fn from_wire(
        MachinesV1 { expansion, figures, report }: MachinesV1,
        count: usize,
    ) -> Result<Self> {
        require(
            figures.len() == count && figures.iter().all(Figures::is_finite),
            "the objectives",
        )?;
        Ok(Self { expansion: Expansion::from_wire(expansion, count)?, figures, report })
    }
}

macro_rules! one_machine {
    ($($model:ident),*) => {$(
        impl $model {
            fn to_wire(&self) -> MachinesV1 {
                self.machines.to_wire()
            }

            fn from_wire(wire: MachinesV1) -> Result<Self> {
                Ok(Self { machines: Machines::from_wire(wire, 1)? })
            }
        }

        saved_model!($model, version 1 as MachinesV1);
    )*};
}

one_machine!(SvrModel, OneClassModel);

impl KernelFunction {
    fn to_wire(&self) -> ExpansionV1 {
        self.expansion.to_wire()
    }

    fn from_wire(wire: ExpansionV1) -> Result<Self> {
        let expansion = Expansion::from_wire(wire, 1)?;
        let is_whole = expansion.functions[0].vectors.len() == expansion.rows.len();
        require(is_whole && expansion.vectors.is_some(), "the centres and their coefficients")?;
        Ok(Self { expansion })
    }
}

saved_model!(KernelFunction, version 1 as ExpansionV1);

#[derive(Serialize, Deserialize)]
struct SvcV1<L> {
    classes: Vec<L>,
    machines: MachinesV1,
    support_share: f64,
}

impl<L: Label> SvcModel<L> {
    fn to_wire(&self) -> SvcV1<L> {
        SvcV1 {
            classes: self.classes.clone(),
            machines: self.machines.to_wire(),
            support_share: self.support_share,
        }
    }

    fn from_wire(SvcV1 { classes, machines, support_share }: SvcV1<L>) -> Result<Self> {
        require(classes.len() >= 2 && classes.is_sorted_by(|a, b| a < b), "the classes")?;
        check::probability("the share of support vectors", support_share)?;
        let machines = Machines::from_wire(machines, classes.len() * (classes.len() - 1) / 2)?;
        Ok(Self { classes, machines, support_share })
    }
}

saved_model!(SvcModel<L: Label>, version 1 as SvcV1<L>);

#[derive(Serialize, Deserialize)]
struct CalibratedV1<L> {
    svc: SvcV1<L>,
    sigmoids: Vec<Sigmoid>,
}

impl<L: Label> CalibratedSvcModel<L> {
    fn to_wire(&self) -> CalibratedV1<L> {
        CalibratedV1 { svc: self.svc.to_wire(), sigmoids: self.sigmoids.clone() }
    }

    fn from_wire(CalibratedV1 { svc, sigmoids }: CalibratedV1<L>) -> Result<Self> {
        let svc = SvcModel::from_wire(svc)?;
        let are_finite = sigmoids
            .iter()
            .all(|sigmoid| sigmoid.slope.is_finite() && sigmoid.intercept.is_finite());
        require(are_finite && sigmoids.len() == svc.machines.figures.len(), "the sigmoids")?;
        Ok(Self { svc, sigmoids })
    }
}

saved_model!(CalibratedSvcModel<L: Label>, version 1 as CalibratedV1<L>);

#[derive(Serialize, Deserialize)]
struct LinearV1<L> {
    classes: Vec<L>,
    weights: Vec<f64>,
    intercepts: Vec<f64>,
    origin: Vec<f64>,
    objectives: Vec<f64>,
    report: Report,
}

impl<L: Label> LinearSvcModel<L> {
    fn to_wire(&self) -> LinearV1<L> {
        let Self { classes, planes, objectives, report } = self.clone();
        let (weights, intercepts, origin) = (planes.weights, planes.intercepts, planes.frame.shift);
        LinearV1 { classes, weights, intercepts, origin, objectives, report }
    }

    fn from_wire(wire: LinearV1<L>) -> Result<Self> {
        let planes = Hyperplanes::new(wire.weights, wire.intercepts, Some(wire.origin))?;
        check::finite("the objectives", &wire.objectives)?;
        Self::assemble(wire.classes, planes, wire.objectives, wire.report)
    }
}

saved_model!(LinearSvcModel<L: Label>, version 1 as LinearV1<L>);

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

saved_model!(PolynomialMap, version 1 as PolynomialV1);
