//! Turns each chunk of a table into features, a response and weights.

use std::borrow::Borrow;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, Chunks, Groups, Job, Outline, Registry, Saved, Stream, Total};
use statlearn_core::{Class, Error, ErrorKind, Monitor, Result};
use statlearn_data::{Table, TableChunk, Tables};

use super::learning::cannot_absorb;
use crate::TableModel;
use crate::levels::Levels;
use crate::model::weights_in;

#[derive(Serialize, Deserialize)]
struct Recipe {
    features: TableModel<()>,
    /// The columns by which standard errors are clustered.
    groups: Vec<String>,
}

impl Recipe {
    fn chunk(&self, table: &Table, first_row: u64) -> Result<Chunk> {
        let Self { features, groups } = self;
        let response = features.response.as_ref().map(|response| response.as_numbers(table));
        let (y, trials) = response.transpose()?.unwrap_or_default();
        let groups_of = |name: &String| {
            let Levels { labels, codes } = Levels::of(table, name)?;
            Ok(Groups { labels: labels.to_vec(), codes })
        };
        let has_rows = table.n_rows() > 0;
        Ok(Chunk {
            x: features.features(table)?,
            y,
            weights: weights_in(table, features.weights.as_deref())?,
            trials,
            groups: groups.iter().filter(|_| has_rows).map(groups_of).collect::<Result<_>>()?,
            first_row,
        })
    }

    fn columns(&self) -> Vec<String> {
        let Self { features, groups } = self;
        let of_response = features.response.iter().flat_map(|response| response.columns());
        let others = of_response.chain(features.weights.clone()).chain(groups.clone());
        features.columns().into_iter().chain(others).collect()
    }
}

/// A recipe, and then a job on what it makes.
struct Encoding<R, J>(R, J);

impl<'j, R, J> Job<TableChunk> for Encoding<R, J>
where
    R: Borrow<Recipe> + Send + Sync,
    J: Deref<Target = dyn Job<Chunk> + 'j> + Send + Sync,
{
    fn run(&self, TableChunk { table, first_row }: TableChunk) -> Result<Option<Box<dyn Total>>> {
        let chunk = self.0.borrow().chunk(&table, first_row)?;
        let start = table.mention(0);
        drop(table);
        // An estimator's message numbers the rows of the chunk.
        self.1.run(chunk).map_err(|error| match error.kind() {
            ErrorKind::InvalidData => error.within(format_args!("counting rows from 0 at {start}")),
            _ => error,
        })
    }

    fn save(&self, parts: &mut Vec<Saved>) -> Result<()> {
        parts.push(Saved::of(self.0.borrow())?);
        self.1.save(parts)
    }

    fn load_total(&self, bytes: &[u8]) -> Result<Box<dyn Total>> {
        self.1.load_total(bytes)
    }
}

pub(super) fn load(parts: &[Saved], registry: &Registry) -> Result<Box<dyn Job<TableChunk>>> {
    match parts {
        [first, rest @ ..] if first.is::<Recipe>() => {
            Ok(Box::new(Encoding(first.load::<Recipe>()?, registry.load(rest)?)))
        }
        _ => {
            Err(Error::new(ErrorKind::Unsupported, "the job is from another release of statlearn"))
        }
    }
}

struct EncodedTables<'a> {
    tables: &'a dyn Tables,
    recipe: Recipe,
}

impl Chunks for EncodedTables<'_> {
    fn run(&self, job: &dyn Job<Chunk>) -> Result<Option<Box<dyn Total>>> {
        self.tables.run(&Encoding(&self.recipe, job), &self.recipe.columns())
    }

    fn n_rows(&self) -> Result<u64> {
        self.tables.n_rows()
    }

    fn is_numbered(&self) -> bool {
        self.tables.is_numbered()
    }

    fn monitor(&self) -> Monitor<'_> {
        self.tables.monitor()
    }
}

impl<M> TableModel<M> {
    /// A table's features, response and weights, for any method that takes a stream.
    pub fn stream<'a>(&self, tables: &'a dyn Tables) -> Result<Stream<'a>> {
        self.grouped_stream(tables, &[])
    }

    pub(super) fn grouped_stream<'a>(
        &self,
        tables: &'a dyn Tables,
        groups: &[&str],
    ) -> Result<Stream<'a>> {
        let no_rows = tables.columns()?;
        groups.iter().try_for_each(|name| no_rows.column(name).map(drop))?;
        let groups = Vec::from_iter(groups.iter().map(|&name| name.to_owned()));
        let recipe = Recipe { features: self.with_model(()), groups: groups.clone() };
        let chunk = recipe.chunk(&no_rows, 0)?;
        let x = chunk.x.view();
        if x.absorbed().is_some() {
            return Err(cannot_absorb());
        }
        let is_classes = self.response.as_ref().is_some_and(|response| response.is_classes);
        let classes = if is_classes { self.class_names()? } else { Vec::new() };
        let outline = Outline {
            names: self.names().clone(),
            classes: classes.iter().zip(0..).map(|(name, place)| Class::new(place, name)).collect(),
            groups,
            has_weights: chunk.weights.is_some(),
            has_trials: chunk.trials.is_some(),
            has_offsets: x.row_offsets().is_some(),
            is_sparse: self.is_sparse,
        };
        Ok(Stream::new(EncodedTables { tables, recipe }, outline))
    }
}
