//! Gaussian mixtures of several sizes and shapes, compared by BIC.

use std::fmt;

use statlearn_core::{Data, Error, ErrorKind, Result, check};

use super::columns::ColumnScales;
use super::components::Covariance;
use super::estimator::Mixture;
use super::model::MixtureModel;
use super::problem::Problem;
use super::samples::{ACCEPTS, Rows, SampleData};
use super::settings::Settings;
use super::starts::score_of_partition;
use crate::choosing::checked_ks;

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
        self.best.n_clusters()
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
        ACCEPTS.unsupervised(&data)?;
        let ks = checked_ks(ks, data.n_rows())?;
        if let Some(weights) = data.sample_weights() {
            check::weights(weights, data.n_rows())?;
        }
        let rows = SampleData::from_rows(data.x())?;
        let columns = ColumnScales::of_each(rows.view(), data.sample_weights());
        let has_ties = columns.iter().any(|column| column.chance_of_tie > MANY_TIES);
        let fit = |k: usize, covariance: Covariance| -> Result<Judged> {
            let family = self.family.with_covariance(covariance);
            let settings = Settings { k, ..self.settings };
            let model = Mixture::with_settings(family, settings).fit_with(data)?;
            if has_ties && !model.assignments().sizes().contains(&0) {
                let bic = smoothed_bic(&model, settings, rows.view(), data)?;
                return Ok(Judged { model, bic, degenerate: false });
            }
            Ok(Judged { bic: model.bic(), degenerate: has_ties || model.n_degenerate() > 0, model })
        };
        let mut entries = Vec::new();
        let mut best: Option<Judged> = None;
        let mut failure = Error::setting("covariances", "empty", "a list of at least one");
        for k in ks {
            for &covariance in covariances {
                match fit(k, covariance) {
                    Ok(judged) => {
                        let Judged { bic, degenerate, .. } = judged;
                        entries.push(BicEntry { k, covariance, bic: Some(bic), degenerate });
                        if best.as_ref().is_none_or(|best| judged.is_better_than(best)) {
                            best = Some(judged);
                        }
                    }
                    Err(error) if error.kind() == ErrorKind::Degenerate => {
                        entries.push(BicEntry { k, covariance, bic: None, degenerate: true });
                        failure = error;
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(BicSweep { entries, best: best.ok_or(failure)?.model })
    }
}

struct Judged {
    model: MixtureModel,
    bic: f64,
    degenerate: bool,
}

impl Judged {
    fn is_better_than(&self, other: &Self) -> bool {
        (self.degenerate, self.bic) < (other.degenerate, other.bic)
    }
}

/// The BIC of a model's clusters, for rows that are smoothed over their rounding.
fn smoothed_bic(
    model: &MixtureModel,
    settings: Settings,
    rows: Rows<'_>,
    data: Data<'_>,
) -> Result<f64> {
    let problem = Problem {
        family: model.family(),
        samples: rows,
        weights: data.sample_weights(),
        // Soft EM gives the likelihood that BIC is defined by.
        settings: Settings { hard: false, ..settings },
        monitor: data.monitor(),
    };
    let score = score_of_partition(problem, rows, model.assignments())?;
    Ok(model.bic() + 2.0 * (model.log_likelihood() - score))
}
