//! Writes a design matrix, each of whose terms is a product of variables.

use std::ops::Range;

use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::{Axis, Compressed, OwnedFeatures, Result};

/// A block of dense rows has about this many entries, so that it stays in the cache.
const BLOCK_ENTRIES: usize = 16_384;
const LEAST_BLOCK_ROWS: usize = 16;
/// So many columns of numbers are written together, which fills a cache line of each row at once.
const SIDE_BY_SIDE: usize = 8;
/// The rows in one task of a sparse design.
const SPARSE_BLOCK_ROWS: usize = 8_192;
/// Solvers spend about this many times as long on a stored entry of a sparse matrix as on a dense one.
const SPARSE_ENTRY_COST: f64 = 5.0;
/// A smaller dense design is fitted in about a millisecond.
const LEAST_SPARSE_ENTRIES: f64 = 1e5;

/// How a design is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Every entry.
    Dense,
    /// Only the nonzero entries.
    Sparse,
    /// Whichever of the two is faster to fit.
    Faster,
}

/// Some columns, with a row for each row of a table.
#[derive(Clone, Copy)]
pub enum Variable<'a> {
    /// Numbers, one row after another.
    Numbers {
        /// The entries.
        values: &'a [f64],
        /// The number of columns.
        width: usize,
    },
    /// Rows of a sparse matrix.
    Coded {
        /// For each row, its line of `coding`.
        codes: &'a [u32],
        /// The matrix.
        coding: &'a Compressed,
    },
}

impl Variable<'_> {
    /// The number of columns.
    pub fn width(&self) -> usize {
        match self {
            Self::Numbers { width, .. } => *width,
            Self::Coded { coding, .. } => coding.line_length(),
        }
    }

    /// About how many entries of a row are not zero.
    fn entries_per_row(&self) -> f64 {
        match self {
            Self::Numbers { width, .. } => *width as f64,
            Self::Coded { coding, .. } => coding.n_stored() as f64 / coding.n_lines().max(1) as f64,
        }
    }

    #[inline(always)]
    fn for_each_entry(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match *self {
            Self::Numbers { values, width: 1 } => visit(0, values[row]),
            Self::Numbers { values, width } => {
                values[row * width..][..width]
                    .iter()
                    .enumerate()
                    .for_each(|(j, &value)| visit(j, value));
            }
            Self::Coded { codes, coding } => {
                let (columns, values) = coding.line(codes[row] as usize);
                columns.iter().zip(values).for_each(|(&j, &value)| visit(j as usize, value));
            }
        }
    }
}

/// The entries of one row of a product, in rising order. As in R, the first variable's column
/// changes fastest.
#[inline(always)]
fn for_each_product(variables: &[Variable<'_>], row: usize, mut visit: impl FnMut(usize, f64)) {
    match variables {
        [only] => only.for_each_entry(row, visit),
        [first, second] => second.for_each_entry(
            row,
            #[inline(always)]
            |outer, factor| {
                let start = outer * first.width();
                first.for_each_entry(row, |j, value| visit(start + j, factor * value));
            },
        ),
        _ => for_each_long_product(variables, row, 0, 1.0, &mut visit),
    }
}

fn for_each_long_product(
    variables: &[Variable<'_>],
    row: usize,
    outer: usize,
    factor: f64,
    visit: &mut dyn FnMut(usize, f64),
) {
    let Some((last, earlier)) = variables.split_last() else { return visit(outer, factor) };
    last.for_each_entry(row, |j, value| {
        for_each_long_product(earlier, row, outer * last.width() + j, factor * value, visit);
    });
}

#[inline(always)]
fn write_row(variables: &[Variable<'_>], row: usize, line: &mut [f64]) {
    for_each_product(variables, row, |j, value| line[j] = value);
}

struct Term {
    variables: Range<usize>,
    first_column: usize,
}

/// The terms of a design.
pub struct Products<'a> {
    n_rows: usize,
    width: usize,
    variables: Vec<Variable<'a>>,
    terms: Vec<Term>,
}

impl<'a> Products<'a> {
    /// A design without terms yet, and with room for some.
    pub fn new(n_rows: usize, n_terms: usize) -> Self {
        Self {
            n_rows,
            width: 0,
            variables: Vec::with_capacity(n_terms),
            terms: Vec::with_capacity(n_terms),
        }
    }

    /// Appends the product of these variables.
    pub fn push(&mut self, variables: impl IntoIterator<Item = Variable<'a>>) {
        let start = self.variables.len();
        self.variables.extend(variables);
        self.terms.push(Term { variables: start..self.variables.len(), first_column: self.width });
        self.width += self.variables[start..].iter().map(Variable::width).product::<usize>();
    }

    /// The matrix.
    pub fn write(&self, layout: Layout) -> Result<OwnedFeatures> {
        match layout {
            _ if self.width == 0 => Ok(OwnedFeatures::without_columns(self.n_rows)),
            Layout::Sparse => self.sparse(),
            Layout::Faster if self.is_faster_sparse() => self.sparse(),
            Layout::Dense | Layout::Faster => self.dense(),
        }
    }

    fn of_term(&self, term: &Term) -> &[Variable<'a>] {
        &self.variables[term.variables.clone()]
    }

    /// The first few terms, if each is one column of numbers.
    fn plain_columns(&self, terms: &[Term]) -> Option<[&'a [f64]; SIDE_BY_SIDE]> {
        let mut columns = [&[][..]; SIDE_BY_SIDE];
        for (column, term) in columns.iter_mut().zip(terms.get(..SIDE_BY_SIDE)?) {
            let [Variable::Numbers { values, width: 1 }] = *self.of_term(term) else { return None };
            *column = &values[..self.n_rows];
        }
        Some(columns)
    }

    fn is_faster_sparse(&self) -> bool {
        let entries =
            |term| self.of_term(term).iter().map(Variable::entries_per_row).product::<f64>();
        let entries_per_row: f64 = self.terms.iter().map(entries).sum();
        let width = self.width as f64;
        // A design is learnt from no rows only if it is a stream's, which has many.
        let is_large = self.n_rows == 0 || self.n_rows as f64 * width >= LEAST_SPARSE_ENTRIES;
        SPARSE_ENTRY_COST * entries_per_row < width && is_large
    }

    fn sparse(&self) -> Result<OwnedFeatures> {
        let block = |rows: Range<usize>| {
            let mut block = Compressed::empty(Axis::Rows, self.width)?;
            let mut entries = Vec::with_capacity(self.terms.len());
            for row in rows {
                for term in &self.terms {
                    for_each_product(self.of_term(term), row, |j, value| {
                        if value != 0.0 {
                            entries.push((term.first_column + j, value));
                        }
                    });
                }
                block.push_line(entries.drain(..))?;
            }
            Ok(block)
        };
        let blocks = parallel::map(parallel::blocks(0..self.n_rows, SPARSE_BLOCK_ROWS), block);
        Ok(Compressed::stack(Axis::Rows, self.width, blocks.into_iter().collect::<Result<_>>()?)?
            .into())
    }

    fn dense(&self) -> Result<OwnedFeatures> {
        let width = self.width;
        let mut values = try_huge_zeros("the dense features", self.n_rows, width)?;
        let block_rows = (BLOCK_ENTRIES / width).max(LEAST_BLOCK_ROWS);
        parallel::for_each_chunk(&mut values, block_rows * width, |start, block| {
            let mut rest = &self.terms[..];
            while let [term, later @ ..] = rest {
                let lines =
                    block.chunks_exact_mut(width).map(|line| &mut line[term.first_column..]);
                let rows = (start / width..).zip(lines);
                if let Some(columns) = self.plain_columns(rest) {
                    rows.for_each(|(row, line)| {
                        line[..SIDE_BY_SIDE].copy_from_slice(&columns.map(|column| column[row]))
                    });
                    rest = &rest[SIDE_BY_SIDE..];
                    continue;
                }
                rest = later;
                // The commonest terms are told apart once for a block, and not in every row.
                match *self.of_term(term) {
                    [Variable::Numbers { values, width: 1 }] => {
                        rows.for_each(|(row, line)| line[0] = values[row])
                    }
                    [only @ Variable::Numbers { .. }] => {
                        rows.for_each(|(row, line)| write_row(&[only], row, line))
                    }
                    [only @ Variable::Coded { .. }] => {
                        rows.for_each(|(row, line)| write_row(&[only], row, line))
                    }
                    ref variables => rows.for_each(|(row, line)| write_row(variables, row, line)),
                }
            }
        });
        OwnedFeatures::row_major(values, width)
    }
}
