//! A pass and its sums as a driver sees them, without their types.

use std::any::{Any, type_name};

use serde::{Deserialize, Serialize};

use super::{Merge, Portable};
use crate::{Error, ErrorKind, Result, saved};

/// All that is done to each chunk in one pass.
pub trait Job<C>: Send + Sync {
    /// A chunk's sums; `None` if none of its rows count.
    fn run(&self, chunk: C) -> Result<Option<Box<dyn Total>>>;

    /// Appends the parts from which a [`Registry`](super::Registry) makes the same job.
    fn save(&self, parts: &mut Vec<Saved>) -> Result<()>;

    /// Reads what [`Total::to_bytes`] wrote.
    fn load_total(&self, bytes: &[u8]) -> Result<Box<dyn Total>>;
}

/// The sums of a [`Job`].
pub trait Total: Any + Send + Sync {
    /// Adds those of later rows.
    fn add(&mut self, later: Box<dyn Total>) -> Result<()>;

    /// The form in which they travel.
    fn to_bytes(&self) -> Result<Vec<u8>>;
}

impl<T: Merge + Portable> Total for T {
    fn add(&mut self, later: Box<dyn Total>) -> Result<()> {
        self.merge(total_of(Some(later))?)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        saved::to_bytes(self)
    }
}

/// The sums of two runs of chunks, one after the other.
pub fn merged(
    earlier: Option<Box<dyn Total>>,
    later: Option<Box<dyn Total>>,
) -> Result<Option<Box<dyn Total>>> {
    match (earlier, later) {
        (Some(mut total), Some(later)) => total.add(later).map(|()| Some(total)),
        (earlier, later) => Ok(earlier.or(later)),
    }
}

/// A job's sums, with their type. It is an error if no row counted.
pub fn total_of<T: 'static>(total: Option<Box<dyn Total>>) -> Result<T> {
    let no_rows = || Error::new(ErrorKind::Shape, "there are no rows, or all have a weight of 0");
    let total: Box<dyn Any> = total.ok_or_else(no_rows)?;
    let other_sums = |_| Error::new(ErrorKind::InvalidData, "the sums belong to another pass");
    total.downcast().map(|total| *total).map_err(other_sums)
}

/// One part of a job, on its way to another machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saved {
    pub(super) type_name: String,
    bytes: Vec<u8>,
}

impl Saved {
    /// Saves a part.
    pub fn of<T: Portable>(part: &T) -> Result<Self> {
        Ok(Self { type_name: type_name::<T>().to_owned(), bytes: saved::to_bytes(part)? })
    }

    /// Whether it holds a `T`.
    pub fn is<T>(&self) -> bool {
        self.type_name == type_name::<T>()
    }

    /// Loads the part.
    pub fn load<T: Portable>(&self) -> Result<T> {
        saved::from_bytes(&self.bytes)
    }
}
