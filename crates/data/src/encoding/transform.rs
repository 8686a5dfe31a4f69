//! Applies an encoding to a table.

use std::borrow::Cow;

use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::{Axis, Compressed, OwnedFeatures, Result};

use super::Encoding;
use super::rule::{Categories, Rule};
use crate::brief::quoted;
use crate::{Column, Table};

/// A block of dense rows has about this many entries, so that it stays in the cache.
const BLOCK_ENTRIES: usize = 16_384;
const LEAST_BLOCK_ROWS: usize = 16;

/// A column of a table, ready to be written from feature `first` on.
enum Source<'a> {
    Numbers { first: usize, values: Cow<'a, [f64]>, fill: f64 },
    Indicators { first: usize, rows: Vec<Indicator>, unseen: &'a [f64] },
}

#[derive(Clone, Copy)]
enum Indicator {
    /// This one of the column's indicators is 1.
    One(u32),
    Reference,
    Unseen,
}

impl Source<'_> {
    #[inline]
    fn for_each_entry(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Numbers { first, values, fill } => {
                visit(*first, if values[row].is_nan() { *fill } else { values[row] });
            }
            Self::Indicators { first, rows, unseen } => match rows[row] {
                Indicator::One(index) => visit(first + index as usize, 1.0),
                Indicator::Reference => {}
                Indicator::Unseen => {
                    (*first..).zip(*unseen).for_each(|(at, &mean)| visit(at, mean))
                }
            },
        }
    }
}

impl Encoding {
    /// The features of a table that has the same columns, in any order and among any others.
    pub fn transform(&self, table: &Table) -> Result<OwnedFeatures> {
        let sources = self.sources(table)?;
        if self.options.is_sparse {
            self.sparse(&sources, table.n_rows())
        } else {
            self.dense(&sources, table.n_rows())
        }
    }

    fn sparse(&self, sources: &[Source], n_rows: usize) -> Result<OwnedFeatures> {
        let mut rows = Compressed::empty(Axis::Rows, self.n_features)?;
        let mut entries = Vec::new();
        for row in 0..n_rows {
            for source in sources {
                source.for_each_entry(row, |feature, value| entries.push((feature, value)));
            }
            rows.push_line(entries.drain(..).filter(|&(_, value)| value != 0.0))?;
        }
        Ok(rows.into())
    }

    fn dense(&self, sources: &[Source], n_rows: usize) -> Result<OwnedFeatures> {
        let width = self.n_features;
        let mut values = try_huge_zeros("the dense features", n_rows, width)?;
        let block_rows = (BLOCK_ENTRIES / width).max(LEAST_BLOCK_ROWS);
        parallel::for_each_chunk(&mut values, block_rows * width, |start, block| {
            for source in sources {
                for (row, line) in (start / width..).zip(block.chunks_exact_mut(width)) {
                    source.for_each_entry(row, |feature, value| line[feature] = value);
                }
            }
        });
        OwnedFeatures::row_major(values, width)
    }

    fn sources<'a>(&'a self, table: &'a Table) -> Result<Vec<Source<'a>>> {
        let mut sources = Vec::new();
        let mut first = 0;
        for (name, rule) in &self.rules {
            let column = table.column(name)?;
            match rule {
                Rule::Number(quantity) => {
                    if quantity.fill.is_none() {
                        table.require_complete(column)?;
                    }
                    quantity.check(column)?;
                    let values = match column.values.are_all_missing() {
                        true => vec![f64::NAN; table.n_rows()].into(),
                        false => column.to_numbers()?,
                    };
                    sources.push(Source::Numbers {
                        first,
                        values,
                        fill: quantity.fill.unwrap_or(0.0),
                    });
                    first += 1;
                }
                Rule::Indicators(categories) => {
                    let rows = self.indicators(categories, column, table)?;
                    let unseen = categories.unseen.get(self.n_dropped()..).unwrap_or_default();
                    sources.push(Source::Indicators { first, rows, unseen });
                    first += categories.levels.len() - self.n_dropped();
                }
            }
        }
        Ok(sources)
    }

    fn indicators(
        &self,
        categories: &Categories,
        column: &Column,
        table: &Table,
    ) -> Result<Vec<Indicator>> {
        if categories.fill.is_none() {
            table.require_complete(column)?;
        }
        let labels = column.as_factor();
        let places = categories.places(column, labels.levels().iter());
        if let Some(code) = places.iter().position(Option::is_none)
            && !self.options.allows_unseen
        {
            let cause = format!(
                "{} is not a category of the training data; correct it, or set allow_unseen",
                quoted(labels.levels().get(code))
            );
            return Err(table.error_at(labels.first_row_of(code), column, &cause));
        }
        let indicator = |place: Option<usize>| match place {
            None => Indicator::Unseen,
            Some(place) if place < self.n_dropped() => Indicator::Reference,
            Some(place) => Indicator::One((place - self.n_dropped()) as u32),
        };
        let by_code: Vec<Indicator> = places.into_iter().map(indicator).collect();
        Ok(labels.spread(&by_code, indicator(categories.fill)).collect())
    }
}
