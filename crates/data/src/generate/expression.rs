//! Matrices like those of gene expression.

use rand::RngExt;
use rand_distr::StandardNormal;
use statlearn_core::{Assignments, Error, OwnedFeatures, Result, check, random_stream, try_zeros};

use super::Generated;

/// Cells by genes of standard normal noise, in which each population of cells has its own marker
/// genes raised.
///
/// Of k populations, cell i is in number i mod k. With m markers each, those of population j are the
/// genes from j·m up to (j + 1)·m.
///
/// ```
/// use statlearn_data::generate::Expression;
///
/// let cells = Expression::new(3, 1000).markers(50, 13.0).generate(500, 1)?;
/// assert_eq!(cells.truth.sizes(), [167, 167, 166]);
/// assert!(cells.x.get(1, 50) > Some(8.0));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Expression {
    n_populations: usize,
    n_genes: usize,
    n_markers: usize,
    lift: f64,
}

impl Expression {
    /// Equal populations of cells, each with `n_genes` features.
    pub fn new(n_populations: usize, n_genes: usize) -> Self {
        Self { n_populations, n_genes, n_markers: 1, lift: 5.0 }
    }

    /// Gives each population `count` marker genes, raised by `lift`. The default is one, raised by 5.
    #[must_use]
    pub fn markers(self, count: usize, lift: f64) -> Self {
        Self { n_markers: count, lift, ..self }
    }

    /// Draws `n_cells` rows.
    pub fn generate(&self, n_cells: usize, seed: u64) -> Result<Generated> {
        let Self { n_populations, n_genes, n_markers, lift } = *self;
        check::at_least("n_populations", n_populations, 1)?;
        check::at_least("n_genes", n_genes, 1)?;
        check::number("lift", lift)?;
        if n_markers > n_genes / n_populations {
            return Err(Error::setting(
                "markers",
                n_markers,
                format_args!("at most {}", n_genes / n_populations),
            ));
        }
        let mut values: Vec<f64> = try_zeros("the generated cells", n_cells, n_genes)?;
        let mut random = random_stream(seed, 0);
        for (cell, genes) in values.chunks_exact_mut(n_genes).enumerate() {
            genes.fill_with(|| random.sample(StandardNormal));
            genes[cell % n_populations * n_markers..][..n_markers]
                .iter_mut()
                .for_each(|gene| *gene += lift);
        }
        let truth =
            Assignments::new((0..n_cells).map(|cell| Some(cell % n_populations)), n_populations)?;
        Ok(Generated { x: OwnedFeatures::row_major(values, n_genes)?, truth })
    }
}
