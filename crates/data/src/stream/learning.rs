//! Makes the passes that answer a [`Survey`]'s questions.

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Merge, Pass, Portable, Summing, total_of};
use statlearn_core::{Error, ErrorKind, Result};

use super::{TableChunk, Tables};
use crate::design::{Survey, Tally, other_question};
use crate::{Table, limits};

/// Learns several items from a table, such as the variables of a formula. Each asks its own questions,
/// so one pass answers a question of each.
pub trait Learner: Portable + Clone {
    /// The columns that each item reads.
    fn columns(&self) -> Result<Vec<Vec<String>>>;

    /// The function that learns one item.
    fn prepare(&self) -> Result<impl Fn(usize, &Table, &mut Survey) -> Result<()>>;
}

/// The pass that tallies the next question of some items.
#[derive(Debug, Serialize, Deserialize)]
pub struct Surveying<L> {
    learner: L,
    /// Each of those items, with its answers so far.
    items: Vec<(usize, Vec<Tally>)>,
}

/// A tally for each item; `None` if it has no more questions.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tallies(Vec<Option<Tally>>);

impl Merge for Tallies {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0.merge(later.0)
    }
}

impl<L: Learner> Pass<TableChunk> for Surveying<L> {
    type Sums = Tallies;

    fn sum(&self, chunk: &TableChunk) -> Result<Tallies> {
        let learn = self.learner.prepare()?;
        let tally = |(item, answers): &(usize, Vec<Tally>)| {
            let mut survey = Survey::with(answers.clone());
            match (learn(*item, &chunk.table, &mut survey), survey.unanswered) {
                (Err(error), None) => Err(error),
                (_, tally) => Ok(tally),
            }
        };
        self.items.iter().map(tally).collect::<Result<_>>().map(Tallies)
    }
}

impl Survey {
    fn with(answers: Vec<Tally>) -> Self {
        Self { answers: Some(answers.into()), unanswered: None }
    }
}

/// A survey with which the items can be learnt, in their order, from [`Tables::columns`].
pub fn survey<L: Learner>(tables: &dyn Tables, learner: &L) -> Result<Survey> {
    let no_rows = TableChunk { table: tables.columns()?, first_row: 0 };
    let columns = learner.columns()?;
    let mut answers = vec![Vec::new(); columns.len()];
    loop {
        let all = answers.iter().cloned().enumerate().collect();
        let mut pass = Surveying { learner: learner.clone(), items: all };
        let Tallies(questions) = pass.sum(&no_rows)?;
        pass.items.retain(|&(item, _)| questions[item].is_some());
        let asking = Vec::from_iter(pass.items.iter().map(|&(item, _)| item));
        if asking.is_empty() {
            return Ok(Survey::with(answers.concat()));
        }
        let read = Vec::from_iter(asking.iter().flat_map(|&item| columns[item].clone()));
        let Tallies(tallies) = total_of(tables.run(&Summing(pass), &read)?)?;
        for (item, tally) in asking.into_iter().zip(tallies) {
            answers[item].push(tally.ok_or_else(other_question)?);
        }
    }
}

impl Merge for Tally {
    fn merge(&mut self, later: Self) -> Result<()> {
        match (self, later) {
            (Self::Sums(sums), Self::Sums(later)) => sums.merge(later)?,
            (Self::Mean { count, mean }, Self::Mean { count: more, mean: later }) => {
                *count += more;
                let share = if more > 0.0 { more / *count } else { 0.0 };
                *mean += share * later - share * *mean;
            }
            (Self::Range([least, most]), Self::Range(later)) => {
                *least = least.min(later[0]);
                *most = most.max(later[1]);
            }
            (Self::Labels(labels, n_rows), Self::Labels(later, more)) => {
                *n_rows += more;
                for (label, (count, key)) in later {
                    labels.entry(label).or_insert((0, key)).0 += count;
                }
                if labels.len() > limits::STREAMED_LABELS {
                    return Err(too_many_labels(labels.keys().next()));
                }
            }
            (Self::Histograms(histograms), Self::Histograms(later)) => {
                histograms
                    .iter_mut()
                    .zip(later)
                    .for_each(|(histogram, later)| histogram.add(later));
            }
            _ => return Err(other_question()),
        }
        Ok(())
    }
}

fn too_many_labels(example: Option<&String>) -> Error {
    let message = format!(
        "a column with values such as {} has over {} distinct ones, like an identifier; exclude it",
        crate::brief::quoted(example.map_or("", String::as_str)),
        limits::STREAMED_LABELS
    );
    Error::new(ErrorKind::TooLarge, message)
}
