//! LIBSVM files as tables, with the columns `y`, `x1`, `x2` and so on.

use std::path::{Path, PathBuf};

use statlearn_core::{Error, ErrorKind, Result};

use crate::table::Origin;
use crate::{Column, LibsvmData, LibsvmReader, Table, limits};

/// The rows that are read at once while the columns are being counted.
const ROWS: usize = 4096;

/// The number of the last feature that any row has.
pub(super) fn n_features(reader: &LibsvmReader<'_>, paths: &[PathBuf]) -> Result<usize> {
    let mut n_features = reader.n_features.unwrap_or(1);
    for path in paths.iter().filter(|_| reader.n_features.is_none()) {
        for chunk in reader.clone().n_features(limits::LIBSVM_INDEX).chunks(path, ROWS)? {
            let chunk = chunk.map_err(|error| error.within(path.display()))?;
            chunk.x.view().for_each_stored(|_, j, _| n_features = n_features.max(j + 1));
            check_width(n_features, path)?;
        }
    }
    check_width(n_features, &paths[0]).map(|()| n_features)
}

fn check_width(n_features: usize, path: &Path) -> Result<()> {
    if n_features <= limits::STREAMED_LIBSVM_FEATURES {
        return Ok(());
    }
    let message = format!(
        "{} has {n_features} features or more, and the limit for a stream is {}; read it whole with LibsvmReader",
        path.display(),
        limits::STREAMED_LIBSVM_FEATURES
    );
    Err(Error::new(ErrorKind::TooLarge, message))
}

/// Rows of a file, of which so many came before.
pub(super) fn table_of(LibsvmData { x, y }: LibsvmData, first_row: usize) -> Result<Table> {
    let (n, p) = x.view().shape();
    let mut features = vec![vec![0.0; n]; p];
    x.view().for_each_stored(|row, j, value| features[j][row] = value);
    let named =
        features.into_iter().zip(1..).map(|(values, j)| Column::numeric(format!("x{j}"), values));
    let columns = [Column::numeric("y", y)].into_iter().chain(named).collect();
    Table::assemble(columns, None, Origin::numbered(first_row..first_row + n))
}
