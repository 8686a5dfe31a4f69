//! A matrix among a pass's parameters or sums: `#[serde(with = "matrix")]`.

use faer::Mat;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Writes its number of rows, and then its columns.
pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    let columns = Vec::from_iter((0..matrix.ncols()).map(|j| matrix.col_as_slice(j)));
    (matrix.nrows(), columns).serialize(serializer)
}

/// Reads it back.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
    let (n_rows, columns) = <(usize, Vec<Vec<f64>>)>::deserialize(deserializer)?;
    if columns.iter().any(|column| column.len() != n_rows) {
        return Err(D::Error::custom("the columns of a matrix differ in length"));
    }
    Ok(Mat::from_fn(n_rows, columns.len(), |i, j| columns[j][i]))
}
