//! Delimited text.
//!
//! The first rows give the [`layout`]. Threads then split blocks of the file into [`records`], line
//! those up in a [`grid`], and parse the [`columns`], whose cells [`values`] interprets.

mod columns;
mod delimiter;
mod fast;
mod grid;
mod layout;
mod quotes;
mod records;
mod rows;
mod values;
mod write;

pub(crate) use columns::could_be_code;
#[cfg(feature = "arrow")]
pub(crate) use columns::interpret;
pub use delimiter::Delimiter;
pub(crate) use rows::DelimitedRows;
#[cfg(feature = "xlsx")]
pub(crate) use write::{push_quoted, shortest};

use crate::TableReader;
