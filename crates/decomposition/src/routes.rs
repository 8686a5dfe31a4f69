//! Chooses how the components are found, from the shape and the conditioning.

use statlearn_compute::parallel;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Data, Error, ErrorKind, Monitor, Result, check};
use statlearn_linalg_utils::{
    ColumnSummary, Moments, Rows, SymmetricEigen, TRUSTED_RATIO, Weighted, sample_divisor,
};

use crate::gram_routes;
use crate::gram_routes::{Keep, is_trusted, leading_work};
use crate::krylov::{Krylov, expected_vectors};

/// How many components the user asked for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Count(usize),
    Fraction(f64),
    All,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Problem {
    pub wanted: Wanted,
    pub centre: bool,
    pub standardize: bool,
}

/// The leading eigenpairs of AᵀWA, for A = (X − centre)/deviations.
pub(crate) struct Components {
    pub eigen: SymmetricEigen,
    pub centre: Vec<f64>,
    pub deviations: Vec<f64>,
    /// The sum of all the eigenvalues.
    pub trace: f64,
    pub total_weight: f64,
}

impl Problem {
    pub(crate) fn check(&self) -> Result<()> {
        match self.wanted {
            Wanted::Count(count) => check::at_least("n_components", count, 1),
            Wanted::Fraction(fraction) if fraction > 0.0 && fraction <= 1.0 => Ok(()),
            Wanted::Fraction(fraction) => Err(Error::setting(
                "the fraction of the variance",
                fraction,
                "above 0 and at most 1",
            )),
            Wanted::All => Ok(()),
        }
    }

    /// Everything but the eigenpairs, and how many of the `most` there can be are to be kept.
    fn prepare(&self, summary: &ColumnSummary, most: usize) -> Result<(Components, Keep)> {
        let (p, total_weight) = (summary.means.len(), summary.total_weight);
        let divisor = if self.centre { sample_divisor(total_weight)? } else { total_weight };
        let spread =
            |j: usize| if self.centre { summary.deviations[j] } else { summary.magnitude(j) };
        let deviation = |j: usize| {
            if self.standardize && spread(j) > 0.0 {
                spread(j) * (total_weight / divisor).sqrt()
            } else {
                1.0
            }
        };
        let deviations: Vec<f64> = (0..p).map(deviation).collect();
        let trace: f64 = (0..p).map(|j| total_weight * (spread(j) / deviations[j]).powi(2)).sum();
        if trace == 0.0 {
            let cause = if self.centre { "all rows are equal" } else { "x is all 0" };
            return Err(Error::new(
                ErrorKind::Degenerate,
                format!("{cause}, so there are no components"),
            ));
        }
        if !(1e-140..1e140).contains(&trace) {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the variances overflow or underflow; rescale x",
            ));
        }
        let keep = match self.wanted {
            Wanted::Count(count) if count > most => {
                return Err(Error::setting(
                    "n_components",
                    count,
                    format_args!("at most {most}, the lesser of the rows and columns"),
                ));
            }
            Wanted::Count(count) => Keep::Count(count),
            Wanted::Fraction(fraction) => Keep::Sum(fraction * trace),
            Wanted::All => Keep::Count(most),
        };
        let centre = if self.centre { summary.means.clone() } else { vec![0.0; p] };
        let eigen = SymmetricEigen { values: Vec::new(), vectors: Mat::new() };
        Ok((Components { eigen, centre, deviations, trace, total_weight }, keep))
    }

    fn by_columns(
        &self,
        moments: &Moments,
        most: usize,
        monitor: Monitor<'_>,
    ) -> Result<Option<Components>> {
        let summary = moments.summary()?;
        let ((components, keep), products) =
            (self.prepare(&summary, most)?, moments.cross_products_about(self.centre));
        let scale = |j: usize| {
            f64::from(summary.deviations[j] > 0.0 || !self.centre) / components.deviations[j]
        };
        let scales: Vec<f64> = (0..moments.n_features()).map(scale).collect();
        let gram = Mat::from_fn(scales.len(), scales.len(), |i, j| {
            products[(i, j)] * (scales[i] * scales[j])
        });
        Ok(gram_routes::of_columns(gram.as_ref(), keep, monitor)?
            .map(|eigen| Components { eigen, ..components }))
    }

    pub(crate) fn solve_moments(&self, moments: &Moments) -> Result<Components> {
        self.by_columns(moments, moments.n_features(), Monitor::default())?.ok_or_else(|| {
            let message = "the smallest of these components is too small for moments to give accurately; \
                           keep fewer, or fit the rows themselves";
            Error::new(ErrorKind::Numerical, message)
        })
    }

    pub(crate) fn solve(&self, data: Data<'_>) -> Result<Components> {
        let rows =
            Rows { x: data.x(), y: None, weights: data.sample_weights(), monitor: data.monitor() };
        let (n, p) = rows.x.shape();
        parallel::enter(n.saturating_mul(p).saturating_mul(n.min(p)), || self.solve_rows(rows))
    }

    fn solve_rows(&self, rows: Rows<'_>) -> Result<Components> {
        let (n, p) = rows.x.shape();
        let costs = Costs::new(rows);
        let count = match self.wanted {
            Wanted::Count(count) => count.min(n.min(p)),
            Wanted::Fraction(_) => 32,
            Wanted::All => n.min(p),
        };
        let prefers_krylov = costs.krylov(count) < costs.gram(count);
        let is_tall = n >= p;
        if !prefers_krylov
            && is_tall
            && let Some(components) = self.by_columns(&rows.moments()?, p, rows.monitor)?
        {
            return Ok(components);
        }

        let summary = ColumnSummary::new(rows.x, rows.weights)?;
        let (components, keep) = self.prepare(&summary, n.min(p))?;
        let scale = self
            .standardize
            .then(|| components.deviations.iter().map(|deviation| deviation.recip()).collect());
        let weighted = Weighted::new(rows, self.centre, summary, scale)?;
        if prefers_krylov {
            let iterative = Iterative {
                weighted: &weighted,
                work: costs.per_vector,
                budget: 2.0 * costs.gram(count),
                monitor: rows.monitor,
            };
            if let Some(eigen) = keep.search(|count| iterative.leading(count, &components))? {
                return Ok(Components { eigen, ..components });
            }
            if is_tall
                && let Some(components) = self.by_columns(&rows.moments()?, p, rows.monitor)?
            {
                return Ok(components);
            }
        }
        if !is_tall {
            let eigen = gram_routes::leading(weighted.row_gram()?.as_ref(), keep, rows.monitor)?;
            if let Some(eigen) = lift(&weighted, eigen)? {
                return Ok(Components { eigen, ..components });
            }
        }
        let spectrum = weighted.exact_spectrum()?;
        let eigen =
            SymmetricEigen { vectors: spectrum.axes(&weighted.design)?, values: spectrum.squares };
        Ok(Components { eigen: keep.cut(eigen), ..components })
    }
}

/// Turns eigenpairs of the rows' Gram matrix into those of the columns', if they are accurate enough.
fn lift(weighted: &Weighted<'_>, mut eigen: SymmetricEigen) -> Result<Option<SymmetricEigen>> {
    // Centring takes one dimension from the rows, so a last component can be known to be 0.
    let (count, rank) = (eigen.values.len(), weighted.most_rank().max(1));
    eigen.values.truncate(rank);
    if !is_trusted(&eigen.values) {
        return Ok(None);
    }
    let spectrum = weighted.dual_spectrum(eigen);
    let mut eigen =
        SymmetricEigen { vectors: spectrum.axes(&weighted.design)?, values: spectrum.squares };
    eigen.values.resize(count, 0.0);
    eigen.vectors = crate::krylov::completed(eigen.vectors, count)?;
    Ok(Some(eigen))
}

/// The expected multiply-adds of the routes, at the speed of a dense product.
struct Costs {
    side: usize,
    forming: f64,
    per_vector: f64,
}

impl Costs {
    fn new(rows: Rows<'_>) -> Self {
        let (n, p) = rows.x.shape();
        let (side, length) = (n.min(p), n.max(p) as f64);
        let dense = 0.5 * length * (side as f64).powi(2);
        match rows.x.storage() {
            statlearn_core::Storage::Dense(_) => {
                Self { side, forming: dense, per_vector: 4.0 * length * side as f64 }
            }
            statlearn_core::Storage::Sparse(sparse) => {
                let stored = sparse.n_stored() as f64;
                Self {
                    side,
                    forming: dense.min(40.0 * stored * stored / length),
                    per_vector: 20.0 * stored + 40.0 * length,
                }
            }
        }
    }

    fn gram(&self, count: usize) -> f64 {
        self.forming + 100.0 * (self.side as f64).powi(2) + leading_work(self.side, count)
    }

    fn krylov(&self, count: usize) -> f64 {
        let vectors = expected_vectors(count);
        if vectors > self.side {
            return f64::INFINITY;
        }
        vectors as f64 * (self.per_vector + 4.0 * (self.side * vectors) as f64)
            + 2.0 * SymmetricEigen::work(vectors, count)
    }
}

/// Block Krylov iteration on the data themselves.
struct Iterative<'a> {
    weighted: &'a Weighted<'a>,
    work: f64,
    budget: f64,
    monitor: Monitor<'a>,
}

impl Iterative<'_> {
    fn run(
        &self,
        dimension: usize,
        apply: &dyn Fn(MatRef<'_, f64>) -> Result<Mat<f64>>,
        count: usize,
        locked: MatRef<'_, f64>,
    ) -> Result<Option<SymmetricEigen>> {
        Krylov {
            apply,
            dimension,
            block: 8,
            work: self.work,
            budget: self.budget,
            monitor: self.monitor,
        }
        .leading(count, locked)
    }

    fn leading(&self, count: usize, components: &Components) -> Result<Option<SymmetricEigen>> {
        let (design, weights) = (&self.weighted.design, self.weighted.weights());
        let (n, p) = (design.n_rows(), design.n_columns());
        if expected_vectors(count) > n.min(p) {
            return Ok(None);
        }
        // On the side of the columns, dense data are read once for both products.
        if p > if design.features().is_sparse() { n } else { 2 * n } {
            let weigh = |block: MatRef<'_, f64>| {
                Mat::from_fn(n, block.ncols(), |i, j| {
                    block[(i, j)] * weights.map_or(1.0, |w| w[i].sqrt())
                })
            };
            let apply = |block: MatRef<'_, f64>| {
                Ok(weigh(
                    design.times(design.transpose_times(weigh(block).as_ref())?.as_ref())?.as_ref(),
                ))
            };
            let Some(eigen) = self.run(n, &apply, count, Mat::zeros(n, 0).as_ref())? else {
                return Ok(None);
            };
            if let Some(eigen) = lift(self.weighted, eigen)? {
                return Ok(Some(eigen));
            }
        }
        let weigh = |rows: std::ops::Range<usize>, band: &mut [f64]| {
            for (values, weights) in band.chunks_mut(rows.len()).zip(weights.iter().cycle()) {
                values
                    .iter_mut()
                    .zip(&weights[rows.clone()])
                    .for_each(|(value, weight)| *value *= weight);
            }
            [0.0; 2]
        };
        let apply = |block: MatRef<'_, f64>| Ok(design.pass(block, &weigh)?.product);
        // Each stage keeps what it finds accurately, and the next looks only beside that.
        let mut found = SymmetricEigen { values: Vec::new(), vectors: Mat::zeros(p, 0) };
        while found.values.len() < count {
            let known = found.values.len();
            let Some(stage) = self.run(p, &apply, count - known, found.vectors.as_ref())? else {
                return Ok(None);
            };
            if stage.values[0]
                <= self.weighted.noise_along(stage.vectors.col_as_slice(0)).powi(2)
                    + 1e-28 * components.trace
            {
                found.values.resize(count, 0.0);
                found.vectors = crate::krylov::completed(found.vectors, count)?;
                break;
            }
            found.values.extend(
                stage.values.iter().take_while(|&&value| value > TRUSTED_RATIO * stage.values[0]),
            );
            found.vectors.resize_with(p, found.values.len(), |j, k| stage.vectors[(j, k - known)]);
        }
        Ok(Some(found))
    }
}
