//! The tidy, owned sparse matrix.

use super::sparse::{Indices, increases};
use super::{Axis, Features, Sparse, Storage};
use crate::memory::try_room;
use crate::precision::Values;
use crate::{Error, ErrorKind, Result, try_zeros};

const COPY: &str = "a sparse copy of x";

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
#[derive(Clone, PartialEq)]
pub struct Compressed {
    axis: Axis,
    line_length: usize,
    starts: Vec<usize>,
    positions: Vec<u32>,
    values: Vec<f64>,
}

crate::brief_debug!(Compressed { axis, line_length, starts, positions, values });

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
        if let Storage::Sparse(sparse) = x.storage()
            && sparse.axis == axis
        {
            let copy = Self::from_lines(sparse, 0..n_lines)?;
            if !copy.values.contains(&0.0) {
                return Ok(copy);
            }
        }
        let empty = Self::empty(axis, line_length)?;
        let mut starts: Vec<usize> = try_zeros("a sparse index", n_lines.saturating_add(2), 1)?;
        x.for_each_stored(|row, column, value| {
            starts[axis.orient(row, column).0 + 2] += usize::from(value != 0.0);
        });
        for line in 2..starts.len() {
            starts[line] += starts[line - 1];
        }
        let n_stored = starts.pop().unwrap_or(0);
        let mut positions: Vec<u32> = try_zeros(COPY, n_stored, 1)?;
        let mut values: Vec<f64> = try_zeros(COPY, n_stored, 1)?;
        x.for_each_stored(|row, column, value| {
            if value != 0.0 {
                let (line, position) = axis.orient(row, column);
                // Each line's cursor ends at the next line's start.
                let cursor = &mut starts[line + 1];
                positions[*cursor] = position as u32;
                values[*cursor] = value;
                *cursor += 1;
            }
        });
        empty.with_entries(starts, positions, values)
    }

    /// For statlearn's own crates: the lines that begin at `starts`, with positions that are in range.
    #[doc(hidden)]
    pub fn with_entries(
        self,
        starts: Vec<usize>,
        positions: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        let copy = Self { starts, positions, values, ..self };
        if copy.view().is_tidy() {
            Ok(copy)
        } else {
            Self::from_lines(copy.view(), 0..copy.n_lines())
        }
    }

    /// Copies some lines of a sparse matrix, which may repeat.
    ///
    /// # Panics
    ///
    /// If there is no such line.
    pub fn from_lines(
        source: Sparse<'_>,
        lines: impl Iterator<Item = usize> + Clone,
    ) -> Result<Self> {
        let mut copy = Self::empty(source.axis, source.line_length)?;
        let n_stored = lines.clone().map(|line| source.n_stored_in(line)).sum();
        copy.positions = try_room(COPY, n_stored)?;
        copy.values = try_room(COPY, n_stored)?;
        for line in lines {
            source.copy_line(line, &mut copy.positions, &mut copy.values);
            copy.end_line();
        }
        Ok(copy)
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
        self.end_line();
        Ok(())
    }

    /// The lines of several matrices, one matrix after another.
    pub fn stack(axis: Axis, line_length: usize, parts: Vec<Self>) -> Result<Self> {
        let mut whole = Self::empty(axis, line_length)?;
        let n_stored = parts.iter().map(Self::n_stored).sum();
        whole.positions = try_room(COPY, n_stored)?;
        whole.values = try_room(COPY, n_stored)?;
        for part in parts {
            crate::check::length("a line", part.line_length, line_length)?;
            let first = whole.n_stored();
            whole.starts.extend(part.starts[1..].iter().map(|start| first + start));
            whole.positions.extend(part.positions);
            whole.values.extend(part.values);
        }
        Ok(whole)
    }

    /// Makes a tidy line of the entries after the last one.
    fn end_line(&mut self) {
        let start = self.starts[self.n_lines()];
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
            let span = self.starts[line]..self.starts[line + 1];
            for (&position, value) in
                self.positions[span.clone()].iter().zip(&mut self.values[span])
            {
                let (row, column) = self.axis.orient(line, position as usize);
                *value = change(row, column, *value);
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
        if sparse.axis == Axis::Rows {
            return Self::from_lines(sparse, rows.iter().copied());
        }
        // Turning columns into rows is slow, so the other rows' entries are dropped first.
        let mut columns = Self::empty(Axis::Columns, sparse.line_length)?;
        let mut is_selected: Vec<u8> = try_zeros("a sparse index", sparse.line_length, 1)?;
        rows.iter().for_each(|&row| is_selected[row] = 1);
        for column in 0..sparse.n_lines {
            sparse.for_each_in(column, |row, value| {
                if is_selected[row] == 1 {
                    columns.positions.push(row as u32);
                    columns.values.push(value);
                }
            });
            columns.end_line();
        }
        Self::select_rows(Self::new(&columns, Axis::Rows)?.view(), rows)
    }

    fn truncate(&mut self, n_stored: usize) {
        self.positions.truncate(n_stored);
        self.values.truncate(n_stored);
    }
}
