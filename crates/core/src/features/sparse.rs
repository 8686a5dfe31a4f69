//! The borrowed view of a sparse matrix.

use std::ops::Range;

use faer::Index;
use faer::sparse::SparseColMatRef;

use crate::Float;
use crate::float::slice_is_finite;
use crate::precision::Values;

/// Whether the lines of a sparse matrix are its rows or its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// CSR.
    Rows,
    /// CSC.
    Columns,
}

impl Axis {
    /// Turns (row, column) into (line, position in the line), and back.
    #[inline(always)]
    pub fn orient<T>(self, row: T, column: T) -> (T, T) {
        match self {
            Self::Rows => (row, column),
            Self::Columns => (column, row),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Indices<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

impl<'a> Indices<'a> {
    pub(super) fn new<I: Index>(indices: &'a [I]) -> Self {
        if size_of::<I>() == 4 {
            Self::Narrow(bytemuck::cast_slice(indices))
        } else {
            Self::Wide(bytemuck::cast_slice(indices))
        }
    }

    #[inline(always)]
    fn at(self, position: usize) -> usize {
        match self {
            Self::Narrow(indices) => indices[position] as usize,
            Self::Wide(indices) => indices[position] as usize,
        }
    }
}

/// A borrowed CSR or CSC matrix of any index type and either precision.
///
/// A line's entries may be unsorted, and may repeat a position, in which case they add up.
/// [`Compressed`](super::Compressed) is the tidy, owned form.
#[derive(Debug, Clone, Copy)]
pub struct Sparse<'a> {
    pub(super) axis: Axis,
    pub(super) n_lines: usize,
    pub(super) line_length: usize,
    pub(super) starts: Indices<'a>,
    /// Set where faer leaves unused room after a line.
    pub(super) counts: Option<Indices<'a>>,
    pub(super) positions: Indices<'a>,
    pub(super) values: Values<'a>,
}

impl<'a> Sparse<'a> {
    pub(super) fn from_faer<I: Index, T: Float>(matrix: SparseColMatRef<'a, I, T>) -> Self {
        let (structure, values) = matrix.parts();
        let (line_length, n_lines, starts, counts, positions) = structure.parts();
        Self {
            axis: Axis::Columns,
            n_lines,
            line_length,
            starts: Indices::new(starts),
            counts: counts.map(Indices::new),
            positions: Indices::new(positions),
            values: T::values(values),
        }
    }

    /// Whether its lines are rows or columns.
    #[inline]
    pub fn axis(&self) -> Axis {
        self.axis
    }

    /// The number of lines.
    #[inline]
    pub fn n_lines(&self) -> usize {
        self.n_lines
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        self.axis.orient(self.n_lines, self.line_length)
    }

    /// The number of entries stored in one line.
    #[inline]
    pub fn n_stored_in(&self, line: usize) -> usize {
        self.span(line).len()
    }

    /// The number of entries stored.
    pub fn n_stored(&self) -> usize {
        match self.counts {
            None => self.starts.at(self.n_lines) - self.starts.at(0),
            Some(_) => (0..self.n_lines).map(|line| self.n_stored_in(line)).sum(),
        }
    }

    /// The transposed matrix.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self { axis: self.axis.orient(Axis::Columns, Axis::Rows).0, ..self }
    }

    /// Whether each line's positions strictly increase, so that none repeats.
    pub fn is_tidy(&self) -> bool {
        self.are_tidy(0..self.n_lines)
    }

    /// For statlearn's own crates: the same of some lines.
    #[doc(hidden)]
    pub fn are_tidy(&self, mut lines: Range<usize>) -> bool {
        lines.all(|line| match self.positions {
            Indices::Narrow(positions) => increases(&positions[self.span(line)]),
            Indices::Wide(positions) => increases(&positions[self.span(line)]),
        })
    }

    /// Calls `visit(position, value)` for each entry stored in one line.
    #[inline(always)]
    pub fn for_each_in(&self, line: usize, mut visit: impl FnMut(usize, f64)) {
        let span = self.span(line);
        macro_rules! visit_all {
            ($positions:ident, $values:ident) => {
                for (&position, &value) in $positions[span.clone()].iter().zip(&$values[span]) {
                    visit(position as usize, value.to_f64());
                }
            };
        }
        match (self.positions, self.values) {
            (Indices::Narrow(positions), Values::F32(values)) => visit_all!(positions, values),
            (Indices::Narrow(positions), Values::F64(values)) => visit_all!(positions, values),
            (Indices::Wide(positions), Values::F32(values)) => visit_all!(positions, values),
            (Indices::Wide(positions), Values::F64(values)) => visit_all!(positions, values),
        }
    }

    /// Appends one line's entries, whose positions must fit 32 bits.
    pub(super) fn copy_line(&self, line: usize, positions: &mut Vec<u32>, values: &mut Vec<f64>) {
        let span = self.span(line);
        match self.positions {
            Indices::Narrow(own) => positions.extend_from_slice(&own[span.clone()]),
            Indices::Wide(own) => positions.extend(own[span.clone()].iter().map(|&at| at as u32)),
        }
        match self.values {
            Values::F32(own) => values.extend(own[span].iter().map(|&value| f64::from(value))),
            Values::F64(own) => values.extend_from_slice(&own[span]),
        }
    }

    #[inline]
    pub(super) fn for_each_stored(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for line in 0..self.n_lines {
            self.for_each_in(line, |position, value| {
                let (row, column) = self.axis.orient(line, position);
                visit(row, column, value);
            });
        }
    }

    pub(super) fn entry(&self, row: usize, column: usize) -> f64 {
        let (line, wanted) = self.axis.orient(row, column);
        let mut sum = 0.0;
        self.for_each_in(line, |position, value| {
            sum += if position == wanted { value } else { 0.0 }
        });
        sum
    }

    pub(super) fn is_f32(&self) -> bool {
        matches!(self.values, Values::F32(_))
    }

    /// Looks at unused room too, so `false` is only a reason to search.
    pub(super) fn buffer_is_finite(&self) -> bool {
        match self.values {
            Values::F32(values) => slice_is_finite(values),
            Values::F64(values) => slice_is_finite(values),
        }
    }

    #[inline(always)]
    fn span(&self, line: usize) -> Range<usize> {
        let start = self.starts.at(line);
        start
            ..self.counts.map_or_else(|| self.starts.at(line + 1), |counts| start + counts.at(line))
    }
}

/// It has no early exit, so that it vectorises.
pub(super) fn increases<I: PartialOrd>(positions: &[I]) -> bool {
    let later = positions.get(1..).unwrap_or_default();
    positions.iter().zip(later).fold(true, |all, (a, b)| all & (a < b))
}
