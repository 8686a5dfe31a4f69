//! The saved form of support vectors and their coefficients, which all kernel models share.

use serde::{Deserialize, Serialize};
use statlearn_core::saved::Named;
use statlearn_core::{
    Axis, Compressed, Error, ErrorKind, Names, OwnedFeatures, Result, check, saved_model,
};

use crate::kernel::expansion::Expansion;
use crate::kernel::formula::{Form, Kernel};
use crate::kernel::function::KernelFunction;
use crate::kernel::nystrom::NystromMap;
use crate::kernel::space::Space;
use crate::kernel::terms::Terms;

pub(super) fn require(holds: bool, what: &str) -> Result<()> {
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
pub(super) struct ExpansionV1 {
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
const MAX_SPARSE_FEATURES: usize = 1 << 27;
/// Packing sparse vectors densely may take this many values, and the next number for each that is stored.
const MAX_UNBACKED_VALUES: usize = 1 << 24;
const MAX_VALUES_PER_STORED: usize = 256;

impl Expansion {
    pub(super) fn to_wire(&self) -> ExpansionV1 {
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
    pub(super) fn from_wire(
        wire: ExpansionV1,
        planes: Vec<Option<Vec<f64>>>,
        names: &Names,
    ) -> Result<Self> {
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
        let fits = origin.as_ref().map_or(n_features <= MAX_SPARSE_FEATURES / n_planes, |origin| {
            origin.len() == n_features
        });
        require(n_features > 0 && fits, "the numbers of features")?;
        check::finite("the origin", origin.as_deref().unwrap_or_default())?;
        let space = Space::new(kernel, n_features, origin).named(names)?;

        let vectors = match wire.vectors {
            VectorsV1::None => None,
            VectorsV1::Dense(values) => Some(OwnedFeatures::row_major(values, n_features)?),
            VectorsV1::Sparse(lines) => {
                // Sparse vectors are packed densely only where the training rows were mostly full.
                let n_stored: usize = lines.iter().map(Vec::len).sum();
                let n_packed =
                    if space.frame.is_some() { lines.len().saturating_mul(n_features) } else { 0 };
                require(
                    n_packed <= MAX_UNBACKED_VALUES + MAX_VALUES_PER_STORED * n_stored,
                    "the support vectors and their origin",
                )?;
                let mut vectors = Compressed::empty(Axis::Rows, n_features)?;
                lines.into_iter().try_for_each(|line| vectors.push_line(line))?;
                Some(vectors.into())
            }
        };
        let vectors = vectors.map(|vectors| vectors.with_names(names.clone()));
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

impl KernelFunction {
    fn to_wire(&self) -> Named<ExpansionV1> {
        Named::new(self.names(), self.expansion.to_wire())
    }

    fn from_wire(wire: Named<ExpansionV1>) -> Result<Self> {
        let (names, wire) = wire.split()?;
        let expansion = Expansion::from_wire(wire, vec![None], &names)?;
        let is_whole = expansion.functions[0].vectors.len() == expansion.rows.len();
        require(is_whole && expansion.vectors.is_some(), "the centers and their coefficients")?;
        Ok(Self { expansion })
    }
}

saved_model!(
    KernelFunction as "KernelFunction",
    version 2 as Named<ExpansionV1>,
    version 1 as ExpansionV1 => Named::unnamed,
);

impl NystromMap {
    fn to_wire(&self) -> Named<ExpansionV1> {
        Named::new(self.names(), self.expansion.to_wire())
    }

    fn from_wire(wire: Named<ExpansionV1>) -> Result<Self> {
        let (names, wire) = wire.split()?;
        check::at_least("the number of landmarks", wire.functions.len(), 1)?;
        let planes = vec![None; wire.functions.len()];
        Self::new(Expansion::from_wire(wire, planes, &names)?)
    }
}

saved_model!(NystromMap as "NystromMap", version 1 as Named<ExpansionV1>);
