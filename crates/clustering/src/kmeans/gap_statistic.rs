//! The gap statistic (Tibshirani, Walther and Hastie, 2001).

use std::fmt;

use rand::RngExt;
use statlearn_compute::{parallel, product};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Result, check, random_stream, try_zeros,
};
use statlearn_linalg_utils::Svd;

use super::estimator::KMeans;
use super::inertia_curve::InertiaCurve;

/// References run this many for each thread at a time, which bounds the work done after an error.
const REFERENCES_PER_THREAD: usize = 4;

/// The gap statistic for each k, from [`KMeans::gap_statistic`]. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
pub struct GapStatistic {
    curve: InertiaCurve,
    gaps: Vec<f64>,
    standard_errors: Vec<f64>,
}

impl GapStatistic {
    fn new(curve: InertiaCurve, references: &[InertiaCurve]) -> Result<Self> {
        let count = references.len() as f64;
        let mut gaps = Vec::new();
        let mut standard_errors = Vec::new();
        for (index, inertia) in curve.inertias().iter().enumerate() {
            let logs = || references.iter().map(|reference| reference.inertias()[index].ln());
            let mean = logs().sum::<f64>() / count;
            if !mean.is_finite() {
                let message = "the references have no inertia: the rows must differ, and be more than every k";
                return Err(Error::new(ErrorKind::Degenerate, message));
            }
            let variance = logs().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
            gaps.push(mean - inertia.ln());
            standard_errors.push((variance * (1.0 + 1.0 / count)).sqrt());
        }
        Ok(Self { curve, gaps, standard_errors })
    }

    /// The data's own curve, with the numbers of clusters.
    pub fn curve(&self) -> &InertiaCurve {
        &self.curve
    }

    /// The references' mean log inertia, less the data's: infinite where the data's inertia is 0.
    pub fn gaps(&self) -> &[f64] {
        &self.gaps
    }

    /// The standard deviation of the references' log inertias, times √(1 + 1/B).
    pub fn standard_errors(&self) -> &[f64] {
        &self.standard_errors
    }

    /// The least k whose gap is within one standard error of the next one's, or else the largest k.
    pub fn best_k(&self) -> usize {
        let improves = |&i: &usize| self.gaps[i] < self.gaps[i + 1] - self.standard_errors[i + 1];
        self.curve.ks()[(0..self.gaps.len() - 1).take_while(improves).count()]
    }
}

impl fmt::Display for GapStatistic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>4}{:>10}{:>12}", "k", "gap", "std. error")?;
        let best_k = self.best_k();
        for (index, &k) in self.curve.ks().iter().enumerate() {
            let gap = self.gaps[index];
            let standard_error = self.standard_errors[index];
            let remark = if k == best_k { "  best" } else { "" };
            writeln!(f, "{k:>4}{gap:>10.4}{standard_error:>12.4}{remark}")?;
        }
        Ok(())
    }
}

impl KMeans {
    /// Compares the [`inertia_curve`](Self::inertia_curve) with those of `n_references` uniform
    /// samples from the data's bounding box along its principal axes (Tibshirani, Walther and Hastie,
    /// 2001). Unlike an elbow, it can choose k = 1.
    ///
    /// This is R's `cluster::clusGap(x, kmeans, K, B, d.power = 2)` with the rule `"Tibs2001SEmax"`.
    /// It copies X, which must be dense and have no weights, and costs `n_references` + 1 curves.
    ///
    /// ```
    /// use statlearn_clustering::{Data, KMeans};
    ///
    /// let x: Vec<_> = (0..40).map(|i| [f64::from(i % 2 * 500 + i)]).collect();
    /// assert_eq!(KMeans::new(1).gap_statistic(Data::unlabeled(&x), 1..=4, 50)?.best_k(), 2);
    /// # Ok::<(), statlearn_clustering::Error>(())
    /// ```
    pub fn gap_statistic(
        &self,
        data: Data<'_>,
        ks: impl IntoIterator<Item = usize>,
        n_references: usize,
    ) -> Result<GapStatistic> {
        check::at_least("n_references", n_references, 2)?;
        Accepts::dense("the gap statistic").without_weights().unsupervised(&data)?;
        let curve = self.inertia_curve(data, ks)?;
        let sides = principal_sides(data.x())?;
        let reference_curve = |index: usize| {
            data.monitor().step("reference", index, Some(n_references))?;
            // The starts take the streams from 0 up.
            let mut random = random_stream(self.seed, u64::MAX - index as u64);
            let mut values: Vec<f64> = try_zeros("a reference sample", data.n_rows(), sides.len())?;
            for (value, side) in values.iter_mut().zip(sides.iter().cycle()) {
                *value = side * random.random::<f64>();
            }
            let reference = data.with_x(Features::row_major(&values, sides.len())?);
            self.inertia_curve(reference, curve.ks().iter().copied())
        };
        let mut references = Vec::new();
        for batch in
            parallel::blocks(0..n_references, REFERENCES_PER_THREAD * parallel::n_threads())
        {
            for reference in parallel::map(batch, reference_curve) {
                references.push(reference?);
            }
        }
        GapStatistic::new(curve, &references)
    }
}

/// The sides of the rows' bounding box along their principal axes. k-means is blind to the rotation.
fn principal_sides(x: Features<'_>) -> Result<Vec<f64>> {
    let mut centered = x.to_mat()?;
    for column in 0..centered.ncols() {
        let values = centered.col_as_slice_mut(column);
        // About the first value, a large common level cancels exactly.
        let first = values[0];
        let mean =
            first + values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
    }
    let scores = product(centered.as_ref(), Svd::new(centered.as_ref())?.right.as_ref());
    let side = |column: usize| {
        let values = || scores.col_as_slice(column).iter().copied();
        values().fold(0.0, f64::max) - values().fold(0.0, f64::min)
    };
    Ok((0..scores.ncols()).map(side).collect())
}
