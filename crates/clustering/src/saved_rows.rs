//! The saved form of dense rows with their metric and their names.

use serde::{Deserialize, Serialize};
use statlearn_core::saved::Named;
use statlearn_core::{Error, Metric, OwnedFeatures, Result, check};

/// A file holds a position in this list.
const METRICS: [Metric; 4] =
    [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Correlation];

#[derive(Serialize, Deserialize)]
pub(crate) struct BareRowsV1 {
    metric: usize,
    n_features: usize,
    /// One row after another.
    values: Vec<f64>,
}

pub(crate) type RowsV1 = Named<BareRowsV1>;

pub(crate) fn save_rows(rows: &OwnedFeatures, metric: Metric) -> RowsV1 {
    let n_features = rows.n_columns();
    let mut values = vec![0.0; rows.n_rows() * n_features];
    rows.view().for_each_stored(|row, column, value| values[row * n_features + column] = value);
    let metric = METRICS.iter().take_while(|&&other| other != metric).count();
    Named::new(rows.names(), BareRowsV1 { metric, n_features, values })
}

/// Requires `n_rows` of them.
pub(crate) fn load_rows(wire: RowsV1, n_rows: usize) -> Result<(OwnedFeatures, Metric)> {
    let (names, BareRowsV1 { metric, n_features, values }) = wire.split()?;
    names.check_length(n_features)?;
    check::finite("the rows", &values)?;
    let rows = OwnedFeatures::row_major(values, n_features)?.with_names(names);
    check::length("the rows", rows.n_rows(), n_rows)?;
    Ok((rows, *METRICS.get(metric).ok_or_else(|| Error::setting("metric", metric, "0 to 3"))?))
}
