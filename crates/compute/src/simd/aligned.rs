//! Buffers that start on a cache line.

use std::ops::{Deref, DerefMut};

use statlearn_core::{Result, try_zeros};

const LINE: usize = 64;

/// `length` rounded up to whole cache lines of `T`, and so to whole vectors at every level.
#[inline(always)]
pub const fn padded<T>(length: usize) -> usize {
    length.next_multiple_of(LINE / size_of::<T>())
}

/// A slice that starts on a cache line, so that no vector load straddles two.
#[derive(Debug, Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: bytemuck::Pod> Aligned<T> {
    /// Zeros, for a buffer whose size is known to be modest.
    pub fn zeros(length: usize) -> Self {
        Self::carve(bytemuck::zeroed_vec(length + LINE / size_of::<T>()), length)
    }

    /// `rows × columns` zeros, or an error that states the size of `what`.
    pub fn try_zeros(what: &str, rows: usize, columns: usize) -> Result<Self> {
        let length = rows.saturating_mul(columns);
        if length <= 1 << 16 {
            return Ok(Self::zeros(length));
        }
        let spare_rows = (LINE / size_of::<T>()).div_ceil(columns);
        Ok(Self::carve(try_zeros(what, rows.saturating_add(spare_rows), columns)?, length))
    }

    fn carve(mut storage: Vec<T>, length: usize) -> Self {
        let start = storage.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        storage.truncate(start + length);
        Self { storage, start }
    }
}

impl<T: bytemuck::Pod> From<&[T]> for Aligned<T> {
    fn from(values: &[T]) -> Self {
        let mut copy = Self::zeros(values.len());
        copy.copy_from_slice(values);
        copy
    }
}

impl<T: bytemuck::Pod> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}

/// A stride for rows of `length` values of `f64`. It is an odd number of cache lines, which spreads
/// the rows over all the cache's sets.
#[inline]
pub fn odd_stride(length: usize) -> usize {
    padded::<f64>(length) | padded::<f64>(1)
}
