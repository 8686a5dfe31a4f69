//! The tidy, owned sparse matrix.

use super::sparse::Indices;
use super::{Axis, Features, Sparse, Values};
use crate::{Error, ErrorKind, Result, try_zeros};

/// An owned CSR or CSC matrix of `f64`, with 32-bit positions that strictly increase in each line.
///
/// ```
/// use statlearn_core::{Axis, Compressed};
///
/// let mut rows = Compressed::empty(Axis::Rows, 3)?;
/// rows.push_line([(2, 1.0), (0, 5.0), (2, 0.5)])?;
/// assert_eq!(rows.line(0), (&[0, 2][..], &[5.0, 1.5][..]));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Compressed {
    axis: Axis,
    line_length: usize,
    starts: Vec<usize>,
    positions: Vec<u32>,
    values: Vec<f64>,
}

impl Compressed {
    /// A matrix without lines, whose lines will have `line_length` positions.
    pub fn empty(axis: Axis, line_length: usize) -> Result<Self> {
        if u32::try_from(line_length).is_err() {
            let message =
                format!("a sparse dimension of {line_length} passes the limit of 2³² − 1");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(Self { axis, line_length, starts: vec![0], positions: Vec::new(), values: Vec::new() })
    }

    /// Copies the nonzero entries of any matrix into lines along `axis`, in linear time.
    pub fn new<'a>(x: impl Into<Features<'a>>, axis: Axis) -> Result<Self> {
        let x = x.into();
        let (n_lines, line_length) = axis.orient(x.n_rows(), x.n_columns());
        let empty = Self::empty(axis, line_length)?;
        let mut starts: Vec<usize> = try_zeros("a sparse index", n_lines.saturating_add(2), 1)?;
        x.for_each_stored(|row, column, value| {
            starts[axis.orient(row, column).0 + 2] += usize::from(value != 0.0);
        });
        for line in 2..starts.len() {
            starts[line] += starts[line - 1];
        }
        let n_stored = starts.pop().unwrap_or(0);
        let mut positions: Vec<u32> = try_zeros("a sparse copy of x", n_stored, 1)?;
        let mut values: Vec<f64> = try_zeros("a sparse copy of x", n_stored, 1)?;
        x.for_each_stored(|row, column, value| {
            if value != 0.0 {
                let (line, position) = axis.orient(row, column);
                // Each line's cursor ends at the next line's start.
                let cursor = &mut starts[line + 1];
                (positions[*cursor], values[*cursor]) = (position as u32, value);
                *cursor += 1;
            }
        });
        let copy = Self { starts, positions, values, ..empty };
        if (0..n_lines).all(|line| increases(copy.line(line).0)) {
            return Ok(copy);
        }
        copy.select_lines(0..n_lines)
    }

    /// Appends a line of (position, value) pairs in any order. Repeated positions add up.
    pub fn push_line(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) -> Result<()> {
        let start = self.positions.len();
        for (position, value) in entries {
            if position >= self.line_length {
                self.truncate(start);
                let length = self.line_length;
                let message = format!("sparse position {position} is outside a line of {length}");
                return Err(Error::new(ErrorKind::Shape, message));
            }
            self.positions.push(position as u32);
            self.values.push(value);
        }
        if !increases(&self.positions[start..]) {
            let positions = self.positions.drain(start..);
            let mut entries: Vec<_> = positions.zip(self.values.drain(start..)).collect();
            entries.sort_by_key(|entry| entry.0);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                self.positions.push(repeats[0].0);
                self.values.push(repeats.iter().map(|entry| entry.1).sum());
            }
        }
        self.starts.push(self.positions.len());
        Ok(())
    }

    /// The number of lines.
    #[inline]
    pub fn n_lines(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of positions in each line.
    #[inline]
    pub fn line_length(&self) -> usize {
        self.line_length
    }

    /// The number of entries stored.
    pub fn n_stored(&self) -> usize {
        self.values.len()
    }

    /// The positions and values of one line.
    #[inline(always)]
    pub fn line(&self, line: usize) -> (&[u32], &[f64]) {
        let span = self.starts[line]..self.starts[line + 1];
        (&self.positions[span.clone()], &self.values[span])
    }

    /// Replaces each stored value with `change(row, column, value)`.
    pub fn map_stored(&mut self, mut change: impl FnMut(usize, usize, f64) -> f64) {
        for line in 0..self.n_lines() {
            for entry in self.starts[line]..self.starts[line + 1] {
                let (row, column) = self.axis.orient(line, self.positions[entry] as usize);
                self.values[entry] = change(row, column, self.values[entry]);
            }
        }
    }

    /// Borrows it.
    pub fn view(&self) -> Sparse<'_> {
        Sparse {
            axis: self.axis,
            n_lines: self.n_lines(),
            line_length: self.line_length,
            starts: Indices::new(&self.starts),
            counts: None,
            positions: Indices::Narrow(&self.positions),
            values: Values::F64(&self.values),
        }
    }

    pub(super) fn select_rows(sparse: Sparse<'_>, rows: &[usize]) -> Result<Self> {
        if sparse.axis == Axis::Columns {
            return Self::new(sparse, Axis::Rows)?.select_lines(rows.iter().copied());
        }
        Self::gather(sparse, rows.iter().copied())
    }

    fn select_lines(&self, lines: impl Iterator<Item = usize>) -> Result<Self> {
        Self::gather(self.view(), lines)
    }

    fn gather(source: Sparse<'_>, lines: impl Iterator<Item = usize>) -> Result<Self> {
        let mut gathered = Self::empty(source.axis, source.line_length)?;
        let mut entries = Vec::new();
        for line in lines {
            source.for_each_in(line, |position, value| entries.push((position, value)));
            gathered.push_line(entries.drain(..))?;
        }
        Ok(gathered)
    }

    fn truncate(&mut self, n_stored: usize) {
        self.positions.truncate(n_stored);
        self.values.truncate(n_stored);
    }
}

fn increases(positions: &[u32]) -> bool {
    positions.is_sorted_by(|a, b| a < b)
}
