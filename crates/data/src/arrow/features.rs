//! Arrow's vectors as features.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use statlearn_core::{Error, ErrorKind, Features, Result};

/// Views a `FixedSizeList` of `Float32` or `Float64`, such as a column of embeddings, as features
/// with a row for each list. Nothing is copied.
///
/// ```
/// use statlearn_data::arrow_array::{FixedSizeListArray, types::Float32Type};
///
/// let lists = [[1.0, 2.0], [3.0, 4.0]].map(|list| Some(list.map(Some)));
/// let column = FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(lists, 2);
/// assert_eq!(statlearn_data::features_from_arrow(&column)?.get(1, 0), Some(3.0));
/// # Ok::<(), statlearn_data::Error>(())
/// ```
///
/// # Errors
///
/// If the array is of another type, or a list or an entry is null.
pub fn features_from_arrow(array: &dyn Array) -> Result<Features<'_>> {
    let unsupported = || {
        let found = array.data_type();
        let message = format!("features need a FixedSizeList of Float32 or Float64, not {found}");
        Error::new(ErrorKind::Unsupported, message)
    };
    let lists = array.as_fixed_size_list_opt().ok_or_else(unsupported)?;
    let width = lists.value_length() as usize;
    let entries = lists.values();
    if lists.null_count() + entries.null_count() > 0 {
        let has_null = |&row: &usize| lists.is_null(row) || lists.value(row).null_count() > 0;
        if let Some(row) = (0..lists.len()).find(has_null) {
            let message = format!("row {row} has a null; drop such rows, or fill them");
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    }
    if let Some(singles) = entries.as_primitive_opt::<Float32Type>() {
        return Features::row_major(singles.values(), width);
    }
    let doubles = entries.as_primitive_opt::<Float64Type>().ok_or_else(unsupported)?;
    Features::row_major(doubles.values(), width)
}
