//! Functions Σ cᵢK(xᵢ, ·) + b over one shared set of vectors.

use statlearn_core::{Accepts, Features, OwnedFeatures, Result, brief_debug, try_zeros};

use super::formula::Form;
use super::space::Space;
use super::terms::Terms;
use crate::fast::hyperplanes::Hyperplanes;
use crate::fast::output::Output;
use crate::fast::points::Points;
use crate::fast::tiled_sums::TiledSums;
use crate::fast::tiles::PackedPoints;

#[derive(Clone)]
pub(crate) struct Expansion {
    pub space: Space,
    /// `None` under a precomputed kernel.
    pub vectors: Option<OwnedFeatures>,
    /// Each vector's row in the training data.
    pub rows: Vec<usize>,
    pub functions: Vec<Terms>,
    evaluator: Evaluator,
}

brief_debug!(Expansion { space, vectors, rows, functions });

#[derive(Clone)]
enum Evaluator {
    /// Under a linear kernel, each function is w·x + b.
    Linear(Hyperplanes),
    Kernel(TiledSums),
}

impl Expansion {
    pub fn new(
        space: Space,
        vectors: Option<OwnedFeatures>,
        rows: Vec<usize>,
        functions: Vec<Terms>,
    ) -> Result<Self> {
        let evaluator = match &vectors {
            Some(vectors) if space.kernel.form == Form::Linear => {
                Evaluator::Linear(hyperplanes(&space, vectors.view(), &functions)?)
            }
            Some(vectors) => {
                let packed = PackedPoints::all(&space, &Points::all(&space, vectors.view())?)?;
                Evaluator::Kernel(TiledSums::new(packed, &functions))
            }
            None => Evaluator::Kernel(TiledSums::new(PackedPoints::precomputed(&rows), &functions)),
        };
        Ok(Self { space, vectors, rows, functions, evaluator })
    }

    /// The functions as hyperplanes, under a linear kernel.
    pub fn hyperplanes(&self) -> Option<&Hyperplanes> {
        match &self.evaluator {
            Evaluator::Linear(planes) => Some(planes),
            Evaluator::Kernel(_) => None,
        }
    }

    /// The value of each function, for one row of `x` after another.
    pub fn evaluate(&self, x: Features<'_>) -> Result<Vec<f64>> {
        self.map_rows(x, Output::Values)
    }

    /// Requires new rows that are like the training rows.
    pub fn check_rows(&self, x: Features<'_>) -> Result<()> {
        let accepts = if self.space.kernel.is_built_in() {
            Accepts::any_layout("kernel")
        } else {
            Accepts::dense("this kernel's")
        };
        accepts.prediction(x, self.space.n_features)?;
        self.space.names.check(x)
    }

    /// The `output` of each row of `x`.
    pub fn map_rows(&self, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        self.check_rows(x)?;
        if self.space.is_precomputed() {
            x.check_finite()?;
        }
        match &self.evaluator {
            Evaluator::Linear(planes) => planes.map_rows(x, output),
            Evaluator::Kernel(sums) => sums.map_rows(&self.space, x, output),
        }
    }
}

/// w = Σ cᵢxᵢ for each function.
fn hyperplanes(space: &Space, vectors: Features<'_>, functions: &[Terms]) -> Result<Hyperplanes> {
    let points = Points::all(space, vectors)?;
    let mut weights: Vec<f64> = try_zeros("the hyperplanes", functions.len(), space.n_features)?;
    for (w, terms) in weights.chunks_exact_mut(space.n_features).zip(functions) {
        if let Some(given) = &terms.plane {
            w.copy_from_slice(given);
            continue;
        }
        for (&vector, &coefficient) in terms.vectors.iter().zip(&terms.coefficients) {
            points.add_to(vector, coefficient, w);
        }
    }
    let intercepts = functions.iter().map(|terms| terms.intercept).collect();
    Hyperplanes::new(weights, intercepts, space.origin().map(<[f64]>::to_vec))
}
