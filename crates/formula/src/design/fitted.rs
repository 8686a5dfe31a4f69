//! A formula that has learnt from its training rows.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Names, OwnedFeatures, Result};
use statlearn_data::design::{Layout, Reading, Survey};
use statlearn_data::{Table, TableReader};

use super::coding::Coding;
use super::frame::{evaluate, refuse_identifiers};
use super::plan::{Context, Plan};
use crate::Formula;
use crate::evaluate::{Evaluator, Learnt};

/// A fitted [`Formula`], which turns any table with the same columns into features.
///
/// The features are R's `model.matrix` without its column of ones, since an estimator fits its own
/// intercept. They carry their names, their terms, and any offsets or absorbed factors.
#[derive(Clone, PartialEq)]
pub struct Design {
    pub(crate) formula: Formula,
    pub(crate) plan: Plan,
    pub(crate) learnt: Vec<Learnt>,
    pub(crate) reading: Reading,
    /// The columns that the right side reads.
    pub(crate) columns: Vec<String>,
    coding: Coding,
}

impl Design {
    /// Learns a design from the rows that the survey covers and, if a layout is given, writes the table's features.
    pub(crate) fn learn(
        formula: &Formula,
        table: &Table,
        context: &Context<'_>,
        layout: Option<Layout>,
        survey: Survey,
    ) -> Result<(Self, Option<OwnedFeatures>)> {
        let plan = Plan::new(&formula.text, table, context)?;
        if table.n_rows() == 0 && survey.has_all_rows() {
            return Err(Error::new(
                ErrorKind::Shape,
                "the table has no rows; a formula needs at least one",
            ));
        }
        let mut evaluator = Evaluator::learning(&formula.text, table, formula.policy, survey);
        let frame = evaluate(formula, &plan, &mut evaluator)?;
        refuse_identifiers(&plan, &frame, table)?;
        let coding = Coding::new(&plan.terms, &frame.variables)?;
        let x = layout.map(|layout| frame.write(&plan.terms, &coding, layout)).transpose()?;
        let reading = evaluator.reading.take().unwrap_or_else(|| Reading::of(table));
        let (learnt, _) = evaluator.memory.into_parts();
        let columns = plan
            .names()
            .into_iter()
            .filter(|name| table.column(name).is_ok())
            .map(String::from)
            .collect();
        // The fill values are now among what was learnt.
        let formula = formula.clone().missing(Default::default());
        Ok((Self { formula, plan, learnt, reading, columns, coding }, x))
    }

    /// Puts a saved design together. A pass over no rows checks that its parts belong together.
    #[cfg(feature = "serde")]
    pub(crate) fn assemble(
        formula: Formula,
        plan: Plan,
        learnt: Vec<Learnt>,
        reading: Reading,
        columns: Vec<String>,
    ) -> Result<Self> {
        let no_rows = Table::new(
            columns.iter().map(|name| statlearn_data::Column::numeric(name, [])).collect(),
        )?;
        let mut evaluator = Evaluator::recalling(&formula.text, &no_rows, formula.policy, &learnt);
        let coding =
            Coding::new(&plan.terms, &evaluate(&formula, &plan, &mut evaluator)?.variables)?;
        Ok(Self { formula, plan, learnt, reading, columns, coding })
    }

    /// Whether the model has an intercept, which is not among the features.
    pub fn has_intercept(&self) -> bool {
        self.plan.terms.has_intercept
    }

    /// The table's columns that it reads.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.feature_names().len()
    }

    /// The name of each feature, such as `area:district=south` or `ns(age, df = 3)[2]`.
    pub fn feature_names(&self) -> &[String] {
        self.names().columns().unwrap_or_default()
    }

    /// Those names with their terms, as the features carry them.
    pub fn names(&self) -> &Names {
        &self.coding.names
    }

    /// A reader that reads new rows as the training rows were read.
    pub fn reader<'a>(&self) -> TableReader<'a> {
        self.reading.reader(self.columns.clone())
    }

    /// The dense features of a table that has the same columns, in any order and among any others.
    pub fn transform(&self, table: &Table) -> Result<OwnedFeatures> {
        self.transform_as(table, Layout::Dense)
    }

    /// The same features, stored as a sparse matrix.
    pub fn transform_sparse(&self, table: &Table) -> Result<OwnedFeatures> {
        self.transform_as(table, Layout::Sparse)
    }

    pub(crate) fn transform_as(&self, table: &Table, layout: Layout) -> Result<OwnedFeatures> {
        let Self { formula, plan, learnt, coding, .. } = self;
        let mut evaluator = Evaluator::recalling(&formula.text, table, formula.policy, learnt);
        evaluate(formula, plan, &mut evaluator)?.write(&plan.terms, coding, layout)
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Design")
            .field("formula", &statlearn_core::Brief(&self.formula.text))
            .field("names", self.names())
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} features", self.formula, self.n_features())
    }
}
