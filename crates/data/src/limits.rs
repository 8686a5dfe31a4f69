//! Sizes beyond which a file is refused at once, with an error of kind `TooLarge`. They hold after
//! decompression.

use statlearn_core::{Error, ErrorKind, Result};

/// The most columns in a table.
pub const COLUMNS: usize = 1 << 20;

/// The most rows in a table. Read in chunks, a file may have more.
pub const ROWS: usize = u32::MAX as usize - 1;

/// The most bytes in one row of a text file, or in one value of any file.
pub const ROW_BYTES: usize = 64 << 20;

/// The most bytes in a workbook, once it is unpacked.
pub const WORKBOOK_BYTES: u64 = 4 << 30;

/// The most cells in a sheet, up to its last filled row and column.
pub const SHEET_CELLS: usize = 1 << 28;

/// The most indicator columns in an encoding.
pub const INDICATOR_COLUMNS: usize = 1 << 20;

/// The largest index in a LIBSVM file, which is LIBSVM's own limit.
pub const LIBSVM_INDEX: usize = i32::MAX as usize;
/// The distinct labels or words in a column of a stream, all of which are held while it is surveyed.
pub const STREAMED_LABELS: usize = 1 << 20;
/// The features of a LIBSVM file that is streamed, whose chunks are dense.
pub const STREAMED_LIBSVM_FEATURES: usize = 4096;

pub(crate) fn check_columns(n_columns: usize) -> Result<()> {
    if n_columns > COLUMNS {
        let message = format!("the table passes the limit of {COLUMNS} columns");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

pub(crate) fn check_rows(n_rows: usize) -> Result<()> {
    if n_rows > ROWS {
        let message = format!("the table passes the limit of {ROWS} rows; read it in chunks");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// Makes room for more rows of a column, where running out of memory is an error and no abort.
pub(crate) fn reserve<T>(column: &mut Vec<T>, n_rows: usize) -> Result<()> {
    let capacity = column.capacity();
    column.try_reserve(n_rows).map_err(|_| {
        Error::new(ErrorKind::TooLarge, "the table does not fit in memory; read it in chunks")
    })?;
    if column.capacity() > capacity {
        statlearn_compute::prefer_huge_pages(column.spare_capacity_mut());
    }
    Ok(())
}
