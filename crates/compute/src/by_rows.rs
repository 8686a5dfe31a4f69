//! Sparse features as tidy rows.

use statlearn_core::{Axis, Compressed, Features, Result, Storage};

/// Features whose rows can be read quickly, without repeated entries. Dense matrices and tidy CSR
/// are borrowed; any other sparse matrix is copied to CSR.
#[derive(Debug)]
pub struct ByRows<'a> {
    original: Features<'a>,
    copy: Option<Compressed>,
}

impl<'a> ByRows<'a> {
    /// Copies `x` only if it must.
    pub fn new(x: Features<'a>) -> Result<Self> {
        let copy = match x.storage() {
            Storage::Sparse(sparse) if sparse.axis() == Axis::Columns || !sparse.is_tidy() => {
                Some(Compressed::new(x, Axis::Rows)?)
            }
            _ => None,
        };
        Ok(Self { original: x, copy })
    }

    /// Borrows it, with the original's offsets and names.
    pub fn view(&self) -> Features<'_> {
        let x = self.copy.as_ref().map_or(self.original, Features::from);
        let x = x.names(self.original.column_names());
        self.original.row_offsets().map_or(x, |offsets| x.offsets(offsets))
    }
}
