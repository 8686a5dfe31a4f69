//! One kind of pass: parameters go to each chunk, and sums come back.

use std::collections::BTreeMap;

use faer::Mat;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Chunk;
use super::job::{Job, Saved, Total};
use crate::{Result, check, saved};

/// What can be sent to another machine.
pub trait Portable: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Portable for T {}

/// Sums over some rows, to which those of later rows can be added.
pub trait Merge: Sized {
    /// Adds them.
    fn merge(&mut self, later: Self) -> Result<()>;
}

/// The parameters of one pass over chunks of the type `C`.
pub trait Pass<C = Chunk>: Portable {
    /// What it finds.
    type Sums: Merge + Portable;

    /// The sums of one chunk.
    fn sum(&self, chunk: &C) -> Result<Self::Sums>;
}

/// Two passes, made as one.
impl<A: Pass, B: Pass> Pass for (A, B) {
    type Sums = (A::Sums, B::Sums);

    fn sum(&self, chunk: &Chunk) -> Result<Self::Sums> {
        Ok((self.0.sum(chunk)?, self.1.sum(chunk)?))
    }
}

/// A [`Pass`] as a [`Job`].
#[derive(Debug)]
pub struct Summing<P>(pub P);

impl<C, P: Pass<C>> Job<C> for Summing<P> {
    fn run(&self, chunk: C) -> Result<Option<Box<dyn Total>>> {
        Ok(Some(Box::new(self.0.sum(&chunk)?)))
    }

    fn save(&self, parts: &mut Vec<Saved>) -> Result<()> {
        parts.push(Saved::of(&self.0)?);
        Ok(())
    }

    fn load_total(&self, bytes: &[u8]) -> Result<Box<dyn Total>> {
        Ok(Box::new(saved::from_bytes::<P::Sums>(bytes)?))
    }
}

impl Merge for f64 {
    fn merge(&mut self, later: Self) -> Result<()> {
        *self += later;
        Ok(())
    }
}

/// Whether something holds in any chunk.
impl Merge for bool {
    fn merge(&mut self, later: Self) -> Result<()> {
        *self |= later;
        Ok(())
    }
}

impl<A: Merge, B: Merge> Merge for (A, B) {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0.merge(later.0)?;
        self.1.merge(later.1)
    }
}

/// `None` is the sum of no rows.
impl<T: Merge> Merge for Option<T> {
    fn merge(&mut self, later: Self) -> Result<()> {
        match (self.as_mut(), later) {
            (Some(sums), Some(later)) => sums.merge(later)?,
            (None, later) => *self = later,
            (Some(_), None) => {}
        }
        Ok(())
    }
}

/// Entry by entry.
impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, later: Self) -> Result<()> {
        check::length("a chunk's sums", later.len(), self.len())?;
        self.iter_mut().zip(later).try_for_each(|(sums, later)| sums.merge(later))
    }
}

/// Key by key.
impl<K: Ord, T: Merge> Merge for BTreeMap<K, T> {
    fn merge(&mut self, later: Self) -> Result<()> {
        for (key, later) in later {
            match self.get_mut(&key) {
                Some(sums) => sums.merge(later)?,
                None => drop(self.insert(key, later)),
            }
        }
        Ok(())
    }
}

impl Merge for Mat<f64> {
    fn merge(&mut self, later: Self) -> Result<()> {
        check::length("the rows of a chunk's sums", later.nrows(), self.nrows())?;
        check::length("the columns of a chunk's sums", later.ncols(), self.ncols())?;
        *self += later;
        Ok(())
    }
}

/// Implements [`Merge`] for a struct, field by field.
#[doc(hidden)]
#[macro_export]
macro_rules! merge_fields {
    ($type:ident { $($field:ident),+ $(,)? }) => {
        impl $crate::stream::Merge for $type {
            fn merge(&mut self, later: Self) -> $crate::Result<()> {
                let Self { $($field),+ } = later;
                $($crate::stream::Merge::merge(&mut self.$field, $field)?;)+
                Ok(())
            }
        }
    };
}
