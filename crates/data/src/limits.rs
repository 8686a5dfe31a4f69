//! Sizes beyond which a file is refused at once, with an error of kind `TooLarge`.

/// The most columns in a table.
pub const COLUMNS: usize = 1 << 20;

/// The most bytes in one row of a file.
pub const ROW_BYTES: usize = 64 << 20;

/// The most indicator columns in an encoding.
pub const INDICATOR_COLUMNS: usize = 1 << 20;

/// The largest index in a LIBSVM file, which is LIBSVM's own limit.
pub const LIBSVM_INDEX: usize = i32::MAX as usize;
