//! Functions Σ cᵢK(xᵢ, ·) + b over one shared set of vectors, packed for evaluation.

use statlearn_compute::dispatch;
use statlearn_compute::slices::dot_in;
use statlearn_core::{Accepts, Features, OwnedFeatures, Result, try_zeros};

use crate::hyperplanes::Hyperplanes;
use crate::kernel::Form;
use crate::output::Output;
use crate::space::{Columns, Rows, Space};

/// One function.
#[derive(Debug, Clone)]
pub(crate) struct Terms {
    /// Ascending positions among the shared vectors.
    pub vectors: Vec<usize>,
    pub coefficients: Vec<f64>,
    /// In the space's coordinates.
    pub intercept: f64,
    /// Under a linear kernel, w, if the terms would not give it accurately.
    pub plane: Option<Vec<f64>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Expansion {
    pub space: Space,
    /// `None` under a precomputed kernel.
    pub vectors: Option<OwnedFeatures>,
    /// Each vector's row in the training data.
    pub rows: Vec<usize>,
    pub functions: Vec<Terms>,
    evaluator: Evaluator,
}

#[derive(Debug, Clone)]
enum Evaluator {
    /// Under a linear kernel, each function collapses to one vector.
    Planes(Hyperplanes),
    /// The vectors, and the runs of coefficients within each tile of them.
    Tiles(Columns<f64>, Vec<Vec<Run>>),
}

/// A function's coefficients on consecutive vectors, with zeros in the short gaps.
#[derive(Debug, Clone)]
struct Run {
    function: usize,
    start: usize,
    coefficients: Vec<f64>,
}

impl Expansion {
    pub fn new(
        space: Space,
        vectors: Option<OwnedFeatures>,
        rows: Vec<usize>,
        functions: Vec<Terms>,
    ) -> Result<Self> {
        let prepared =
            vectors.as_ref().map(|vectors| Rows::all(&space, vectors.view())).transpose()?;
        let evaluator = match &prepared {
            Some(prepared) if space.kernel.form == Form::Linear => {
                Evaluator::Planes(collapse(&space, prepared, &functions)?)
            }
            _ => {
                let columns = match &prepared {
                    Some(prepared) => {
                        Columns::new(&space, prepared, &(0..rows.len()).collect::<Vec<_>>())?
                    }
                    None => Columns::given(&rows),
                };
                let runs = runs_by_tile(&functions, rows.len(), columns.tile_width());
                Evaluator::Tiles(columns, runs)
            }
        };
        drop(prepared);
        Ok(Self { space, vectors, rows, functions, evaluator })
    }

    pub fn hyperplanes(&self) -> Option<&Hyperplanes> {
        if let Evaluator::Planes(planes) = &self.evaluator { Some(planes) } else { None }
    }

    /// The value of each function, for one row of `x` after another.
    pub fn evaluate(&self, x: Features<'_>) -> Result<Vec<f64>> {
        self.map_rows(x, Output::Values)
    }

    /// The `output` of each row of `x`.
    pub fn map_rows(&self, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        let is_dense_only = matches!(self.space.kernel.form, Form::Custom(_) | Form::Precomputed);
        let accepts = if is_dense_only {
            Accepts::dense("this kernel's")
        } else {
            Accepts::any_layout("kernel")
        };
        accepts.prediction(x, self.space.n_features)?;
        let (columns, runs) = match &self.evaluator {
            Evaluator::Planes(planes) => return planes.map_rows(x, output),
            Evaluator::Tiles(columns, runs) => (columns, runs),
        };
        if self.space.is_precomputed() {
            x.check_finite()?;
        }
        let n_functions = self.functions.len();
        output.collect(x, columns.task_rows(), n_functions, &|x, block, values| {
            let (points, rows): (Vec<usize>, _) =
                ((0..block.len()).collect(), Rows::new(&self.space, x, block)?);
            values
                .iter_mut()
                .zip(self.functions.iter().cycle())
                .for_each(|(value, terms)| *value = terms.intercept);
            columns.for_each_tile(&self.space, &rows, &points, |first, span, tile, stride| {
                let lines = values[first * n_functions..]
                    .chunks_exact_mut(n_functions)
                    .zip(tile.chunks(stride));
                dispatch!(|simd| for (values, line) in lines {
                    for run in &runs[span.start / columns.tile_width()] {
                        values[run.function] += dot_in(simd, &run.coefficients, &line[run.start..]);
                    }
                });
            });
            if values.iter().all(|value| value.is_finite()) {
                Ok(())
            } else {
                Err(self.space.overflow())
            }
        })
    }
}

fn collapse(space: &Space, vectors: &Rows<'_, f64>, functions: &[Terms]) -> Result<Hyperplanes> {
    let mut weights: Vec<f64> = try_zeros("the hyperplanes", functions.len(), space.n_features)?;
    dispatch!(
        |simd| for (plane, terms) in weights.chunks_exact_mut(space.n_features).zip(functions) {
            if let Some(given) = &terms.plane {
                plane.copy_from_slice(given);
                continue;
            }
            for (&vector, &coefficient) in terms.vectors.iter().zip(&terms.coefficients) {
                vectors.add_to(simd, vector, coefficient, plane);
            }
        }
    );
    let intercepts = functions.iter().map(|terms| terms.intercept).collect();
    Hyperplanes::new(weights, intercepts, space.origin().map(<[f64]>::to_vec))
}

fn runs_by_tile(functions: &[Terms], n_vectors: usize, width: usize) -> Vec<Vec<Run>> {
    const LONGEST_GAP: usize = 32;
    let mut tiles = vec![Vec::new(); n_vectors.div_ceil(width)];
    for (function, terms) in functions.iter().enumerate() {
        let mut values = terms.coefficients.iter();
        for vectors in terms.vectors.chunk_by(|a, b| a / width == b / width && b - a <= LONGEST_GAP)
        {
            let first = vectors[0];
            let mut coefficients = vec![0.0; vectors[vectors.len() - 1] - first + 1];
            vectors
                .iter()
                .zip(&mut values)
                .for_each(|(vector, &value)| coefficients[vector - first] = value);
            tiles[first / width].push(Run { function, start: first % width, coefficients });
        }
    }
    tiles
}
