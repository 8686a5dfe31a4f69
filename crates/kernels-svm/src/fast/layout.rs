//! The choice between dense and sparse storage.

use std::ops::Range;

use statlearn_core::{Features, Storage, with_dense};

/// Sparse rows are stored densely once one entry in this many is nonzero. A sparse entry takes 12
/// bytes and a dense one 8, so that is under three times the memory.
const MAX_ENTRIES_PER_NONZERO: usize = 4;

/// Whether dense tiles serve these rows best.
pub(crate) fn packs_densely(x: Features<'_>) -> bool {
    match x.storage() {
        Storage::Dense(_) => true,
        Storage::Sparse(sparse) => {
            sparse.n_stored() >= x.n_rows().saturating_mul(x.n_columns()) / MAX_ENTRIES_PER_NONZERO
        }
    }
}

/// A view of some rows of a dense matrix.
pub(crate) fn dense_rows(x: Features<'_>, rows: Range<usize>) -> Features<'_> {
    match x.storage() {
        Storage::Dense(dense) => {
            with_dense!(dense, |matrix| matrix.subrows(rows.start, rows.len()).into())
        }
        Storage::Sparse(_) => unreachable!("sparse rows are refused or copied before this"),
    }
}
