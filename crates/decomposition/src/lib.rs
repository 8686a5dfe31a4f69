//! Principal component analysis and its relatives.
