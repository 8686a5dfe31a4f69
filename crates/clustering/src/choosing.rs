//! Ways to choose the number of clusters.

use std::fmt;

use rand::RngExt;
use statlearn_compute::{parallel, product};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Result, check, random_stream, try_zeros,
};
use statlearn_linalg_utils::Svd;

use crate::columns::ColumnScales;
use crate::{Covariance, KMeans, Mixture, MixtureModel, SampleData};

/// The within-cluster sum of squares for each k, from [`KMeans::inertia_curve`].
#[derive(Debug, Clone, PartialEq)]
pub struct InertiaCurve {
    ks: Vec<usize>,
    inertias: Vec<f64>,
}

impl InertiaCurve {
    /// The numbers of clusters, ascending.
    pub fn ks(&self) -> &[usize] {
        &self.ks
    }

    /// The inertia at each of them.
    pub fn inertias(&self) -> &[f64] {
        &self.inertias
    }

    /// The k with the largest second difference of the log inertia, or the first whose inertia is 0.
    /// It is `None` with fewer than three k.
    pub fn elbow(&self) -> Option<usize> {
        if let Some(exact) = self.inertias.iter().position(|&inertia| inertia == 0.0) {
            return Some(self.ks[exact]);
        }
        let slope = |i: usize| {
            (self.inertias[i + 1].ln() - self.inertias[i].ln())
                / (self.ks[i + 1] - self.ks[i]) as f64
        };
        let bend = |i: usize| slope(i) - slope(i - 1);
        (1..self.ks.len() - 1)
            .rev()
            .max_by(|&a, &b| bend(a).total_cmp(&bend(b)))
            .map(|i| self.ks[i])
    }
}

/// The gap statistic for each k, from [`KMeans::gap_statistic`].
#[derive(Debug, Clone, PartialEq)]
pub struct GapStatistic {
    curve: InertiaCurve,
    gaps: Vec<f64>,
    standard_errors: Vec<f64>,
}

impl GapStatistic {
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
        self.curve.ks[(0..self.gaps.len() - 1).take_while(improves).count()]
    }
}

/// Ascending numbers of clusters, no more of them than there are rows.
fn checked_ks(ks: impl IntoIterator<Item = usize>, n_rows: usize) -> Result<Vec<usize>> {
    let ks: Vec<usize> = ks.into_iter().take(n_rows.saturating_add(1)).collect();
    if !ks.is_sorted_by(|a, b| a < b)
        || ks.first().is_none_or(|&k| k == 0)
        || ks.last() > Some(&n_rows)
    {
        let shown = format!("{:?}", &ks[..ks.len().min(20)]);
        return Err(Error::setting(
            "ks",
            shown,
            format_args!("an ascending list of numbers from 1 to the {n_rows} rows"),
        ));
    }
    Ok(ks)
}

impl KMeans {
    /// Fits each of the ascending `ks` in place of this estimator's own k, and records the inertias.
    ///
    /// ```
    /// use statlearn_clustering::{Data, KMeans};
    ///
    /// let x = [0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 40.0, 41.0, 42.0].map(|value| [value]);
    /// let curve = KMeans::new(1).inertia_curve(Data::unlabeled(&x), 1..=5)?;
    /// assert_eq!(curve.elbow(), Some(3));
    /// # Ok::<(), statlearn_clustering::Error>(())
    /// ```
    pub fn inertia_curve(
        &self,
        data: Data<'_>,
        ks: impl IntoIterator<Item = usize>,
    ) -> Result<InertiaCurve> {
        Accepts::any_layout("KMeans").unsupervised(&data)?;
        let ks = checked_ks(ks, data.n_rows())?;
        let inertia = |&k: &usize| self.with_k(k).fit_with(data).map(|model| model.inertia());
        Ok(InertiaCurve { inertias: ks.iter().map(inertia).collect::<Result<_>>()?, ks })
    }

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
        let mut logs: Vec<f64> = Vec::new();
        let (curve, sides) = (self.inertia_curve(data, ks)?, principal_sides(data.x())?);
        let reference = |index: usize| {
            data.monitor().step("reference", index, Some(n_references))?;
            // The starts take the streams from 0 up.
            let mut random = random_stream(self.seed_value(), u64::MAX - index as u64);
            let mut values: Vec<f64> = try_zeros("a reference sample", data.n_rows(), sides.len())?;
            values
                .iter_mut()
                .zip(sides.iter().cycle())
                .for_each(|(to, side)| *to = side * random.random::<f64>());
            self.inertia_curve(
                data.with_x(Features::row_major(&values, sides.len())?),
                curve.ks.iter().copied(),
            )
        };
        for batch in parallel::blocks(0..n_references, 4 * parallel::n_threads()) {
            for other in parallel::map(batch, reference) {
                logs.extend(other?.inertias.iter().map(|inertia| inertia.ln()));
            }
        }
        if !logs.iter().all(|log| log.is_finite()) {
            let message =
                "the references have no inertia: the rows must differ, and be more than every k";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let count = n_references as f64;
        let summary = |(index, inertia): (usize, &f64)| {
            let logs = || logs.iter().skip(index).step_by(curve.ks.len());
            let mean = logs().sum::<f64>() / count;
            let variance = logs().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
            (mean - inertia.ln(), (variance * (1.0 + 1.0 / count)).sqrt())
        };
        let (gaps, standard_errors) = curve.inertias.iter().enumerate().map(summary).unzip();
        Ok(GapStatistic { curve, gaps, standard_errors })
    }
}

/// The sides of the rows' bounding box along their principal axes. k-means is blind to the rotation.
fn principal_sides(x: Features<'_>) -> Result<Vec<f64>> {
    let mut centered = x.to_mat()?;
    for column in 0..centered.ncols() {
        let values = centered.col_as_slice_mut(column);
        let mean = values[0]
            + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
    }
    let scores: Mat<f64> = product(centered.as_ref(), Svd::new(centered.as_ref())?.right.as_ref());
    let extreme = |column: usize, sign: f64| {
        scores.col_as_slice(column).iter().fold(0.0, |most, v| (sign * v).max(most))
    };
    Ok((0..scores.ncols()).map(|column| extreme(column, 1.0) + extreme(column, -1.0)).collect())
}

/// Where two rows share a column's value more often than this, splitting the rows by that value gains
/// more likelihood than BIC charges. A scale of five points stays under it.
const MANY_TIES: f64 = 0.3;

/// One fit of a [`BicSweep`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BicEntry {
    /// The number of components.
    pub k: usize,
    /// The kind of covariance.
    pub covariance: Covariance,
    /// The criterion, of which lower is better; `None` if the rows cannot support this model.
    pub bic: Option<f64>,
    /// Whether a component emptied or collapsed, which makes the criterion look too good.
    pub degenerate: bool,
}

/// Gaussian mixtures compared by BIC, from [`Mixture::bic_sweep`]. It prints as a table.
#[derive(Debug, Clone)]
pub struct BicSweep {
    entries: Vec<BicEntry>,
    best: MixtureModel,
}

impl BicSweep {
    /// Every fit, by k and then by covariance.
    pub fn entries(&self) -> &[BicEntry] {
        &self.entries
    }

    /// The model of least BIC. Degenerate fits count only if there are no others.
    pub fn best(&self) -> &MixtureModel {
        &self.best
    }

    /// Its number of components.
    pub fn best_k(&self) -> usize {
        self.best.shares().len()
    }
}

impl fmt::Display for BicSweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>4}  {:<10}{:>14}", "k", "covariance", "BIC")?;
        self.entries.iter().try_for_each(|entry| {
            let is_best =
                (entry.k, entry.covariance) == (self.best_k(), self.best.family().covariance());
            let remark = if is_best {
                "  best"
            } else if entry.degenerate {
                "  degenerate"
            } else {
                ""
            };
            let bic = entry.bic.map_or_else(|| "none".to_owned(), |bic| format!("{bic:.2}"));
            writeln!(
                f,
                "{:>4}  {:<10}{bic:>14}{remark}",
                entry.k,
                format!("{:?}", entry.covariance)
            )
        })
    }
}

impl Mixture {
    /// Fits each of the ascending `ks` with each kind of covariance, in place of this estimator's
    /// own, and keeps the model of least BIC, as R's
    /// `mclust::Mclust(x, ks, c("VVV", "EEE", "VVI", "VII"))` does.
    ///
    /// If a column has many ties, as a 0/1 column does, a component for each value would always win. The
    /// entries' BIC is then that of the rows smoothed over their rounding, as in the random starts.
    ///
    /// ```
    /// use statlearn_clustering::{Covariance, Data, Mixture};
    ///
    /// let x: Vec<_> = (0..40).map(|i| [f64::from(i % 2 * 50) + f64::from(i).sin()]).collect();
    /// let sweep = Mixture::new(1).bic_sweep(Data::unlabeled(&x), 1..=2, &Covariance::ALL)?;
    /// assert_eq!(sweep.best_k(), 2);
    /// # Ok::<(), statlearn_clustering::Error>(())
    /// ```
    pub fn bic_sweep(
        &self,
        data: Data<'_>,
        ks: impl IntoIterator<Item = usize>,
        covariances: &[Covariance],
    ) -> Result<BicSweep> {
        Accepts::dense("Mixture").unsupervised(&data)?;
        let ks = checked_ks(ks, data.n_rows())?;
        data.sample_weights().map_or(Ok(()), |weights| check::weights(weights, data.n_rows()))?;
        let rows = SampleData::from_rows(data.x())?;
        let columns = ColumnScales::of_each(rows.view(), data.sample_weights());
        let has_ties = columns.iter().any(|column| column.chance_of_tie > MANY_TIES);
        // The model, whether it is degenerate, and its criterion.
        let fit = |k: usize, covariance: Covariance| -> Result<(MixtureModel, (bool, f64))> {
            let model = self.with_shape(k, covariance).fit_with(data)?;
            let rank = match has_ties && !model.assignments().sizes().contains(&0) {
                true => (false, self.smoothed_bic(&model, rows.view(), data)?),
                false => (has_ties || model.n_degenerate() > 0, model.bic()),
            };
            Ok((model, rank))
        };
        let mut entries = Vec::new();
        let mut best = Err(Error::setting("covariances", "empty", "a list of at least one"));
        for k in ks {
            for &covariance in covariances {
                let fitted = match fit(k, covariance) {
                    Err(error) if error.kind() != ErrorKind::Degenerate => return Err(error),
                    fitted => fitted,
                };
                let rank = fitted.as_ref().ok().map(|(_, rank)| *rank);
                entries.push(BicEntry {
                    k,
                    covariance,
                    bic: rank.map(|(_, bic)| bic),
                    degenerate: rank.is_none_or(|(is_degenerate, _)| is_degenerate),
                });
                let least = best.as_ref().ok().map(|(_, least): &(_, (bool, f64))| *least);
                if least.is_none_or(|least| rank.is_some_and(|rank| rank < least)) {
                    best = fitted;
                }
            }
        }
        Ok(BicSweep { entries, best: best?.0 })
    }
}
