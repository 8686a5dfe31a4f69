//! From a table's columns to features, in a way that can be repeated on new rows.

use std::collections::HashMap;

use statlearn_core::{Axis, Compressed, Error, ErrorKind, OwnedFeatures, Result, check};
use statlearn_linalg_utils::{parallel, selection, try_huge_zeros};

use crate::table::{Column, Table, Values};
use crate::{TableReader, limits};

/// What becomes of a missing feature. To drop its row instead, use [`Table::drop_missing`].
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Missing {
    /// It is an error that names the line and the column.
    #[default]
    Refuse,
    /// It becomes the training column's mean, or its commonest category.
    Mean,
    /// It becomes the training column's median, or its commonest category.
    Median,
    /// It becomes this number, or the training column's commonest category.
    Value(f64),
}

/// Learns how to turn a table into features: numbers as they are, and text as indicator columns.
///
/// Categories are sorted, and the first has no column, as in R's `model.matrix`; that keeps a model
/// with an intercept at full rank. Fit it on the training rows only, if it fills missing values.
///
/// ```
/// use statlearn_data::{Encoder, TableReader};
///
/// let table = TableReader::new().parse("size,colour,price\n1,red,5\n2,blue,6\n3,red,9\n")?;
/// let encoding = Encoder::new().target("price").fit(&table)?;
/// assert_eq!(encoding.feature_names(), ["size", "colour=red"]);
///
/// let new = encoding.reader().parse("colour,size\nred,7\n")?;
/// assert_eq!(encoding.transform(&new)?.to_mat()?, statlearn_data::faer::mat![[7.0, 1.0]]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Encoder {
    columns: Option<Vec<String>>,
    excluded: Vec<String>,
    categorical: Vec<String>,
    missing: Missing,
    options: Options,
    is_numbers_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
struct Options {
    keeps_first: bool,
    allows_unseen: bool,
    is_sparse: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Rule {
    Number { fill: Option<f64> },
    Indicators { levels: Vec<String>, fill: Option<usize> },
}

impl Encoder {
    /// Takes every column, and refuses missing values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes only these columns, in this order.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Leaves the target out. [`Table::numbers`] or [`Table::labels`] gives its values.
    #[must_use]
    pub fn target(self, name: impl Into<String>) -> Self {
        self.exclude(name)
    }

    /// Leaves a column out.
    #[must_use]
    pub fn exclude(mut self, name: impl Into<String>) -> Self {
        self.excluded.push(name.into());
        self
    }

    /// Makes a column's values categories, even if they are numbers or all distinct.
    #[must_use]
    pub fn categorical(mut self, name: impl Into<String>) -> Self {
        self.categorical.push(name.into());
        self
    }

    /// Sets what becomes of missing values, in the training table and in later ones.
    #[must_use]
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// With `false`, the first category has a column too, which suits penalties and distances.
    #[must_use]
    pub fn drop_first(mut self, drop_first: bool) -> Self {
        self.options.keeps_first = !drop_first;
        self
    }

    /// With `true`, a category that training did not see gets all zeros instead of an error.
    #[must_use]
    pub fn allow_unseen(mut self, allow: bool) -> Self {
        self.options.allows_unseen = allow;
        self
    }

    /// With `true`, the features are sparse, which suits thousands of categories.
    #[must_use]
    pub fn sparse(mut self, sparse: bool) -> Self {
        self.options.is_sparse = sparse;
        self
    }

    pub(crate) fn numbers_only(self) -> Self {
        Self { is_numbers_only: true, ..self }
    }

    /// Learns each column's categories, and the values that fill its gaps.
    pub fn fit(&self, table: &Table) -> Result<Encoding> {
        if let Missing::Value(value) = self.missing {
            check::number("the value for missing entries", value)?;
        }
        let find = finder(table);
        self.excluded.iter().chain(&self.categorical).try_for_each(|name| find(name).map(drop))?;
        let names = self
            .columns
            .as_ref()
            .map_or_else(|| table.names(), |names| names.iter().map(String::as_str).collect());
        let kept =
            names.into_iter().filter(|name| !self.excluded.iter().any(|excluded| excluded == name));
        let rules = kept.map(|name| Ok((name.to_owned(), self.rule(table, find(name)?)?)));
        Encoding::new(rules.collect::<Result<_>>()?, self.options)
    }

    fn rule(&self, table: &Table, column: &Column) -> Result<Rule> {
        let degenerate = |cause: &str| {
            Error::new(ErrorKind::Degenerate, format!("column {:?} {cause}", column.name))
        };
        let is_declared = self.categorical.contains(&column.name);
        if self.is_numbers_only || (column.is_numeric() && !is_declared) {
            let numbers = table.numbers_of(column)?;
            let present =
                || numbers.iter().copied().filter(|number| !number.is_nan()).collect::<Vec<_>>();
            let fill = match self.missing {
                Missing::Refuse => return Ok(Rule::Number { fill: None }),
                Missing::Value(value) => Some(value),
                Missing::Median => selection::median(&present(), None),
                Missing::Mean => mean(&present()),
            };
            return Ok(Rule::Number {
                fill: Some(fill.ok_or_else(|| degenerate("has no values; exclude it"))?),
            });
        }
        let (levels, codes) = categories(column);
        if levels.len() > 20 && levels.len() == table.n_rows() && !is_declared {
            return Err(degenerate("has other text in every row, like an identifier; exclude it"));
        }
        let mut counted: Vec<(String, usize)> =
            levels.into_iter().map(|level| (level, 0)).collect();
        codes.iter().flatten().for_each(|&code| counted[code as usize].1 += 1);
        counted.sort_unstable();
        let commonest = (0..counted.len()).rev().max_by_key(|&level| counted[level].1);
        let commonest = commonest.ok_or_else(|| degenerate("has no values; exclude it"))?;
        let fill = (self.missing != Missing::Refuse).then_some(commonest);
        Ok(Rule::Indicators { levels: counted.into_iter().map(|entry| entry.0).collect(), fill })
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    let (first, count) = (*values.first()?, values.len() as f64);
    Some(first + values.iter().map(|value| value / count - first / count).sum::<f64>())
}

/// Finds columns by name in constant time, since there may be very many.
fn finder<'a>(table: &'a Table) -> impl Fn(&str) -> Result<&'a Column> {
    let by_name: HashMap<&str, &Column> =
        table.columns().iter().map(|column| (column.name(), column)).collect();
    move |name| by_name.get(name).map_or_else(|| table.column(name), |&column| Ok(column))
}

/// Any column's distinct values as text, and each row's.
fn categories(column: &Column) -> (Vec<String>, Vec<Option<u32>>) {
    match &column.values {
        Values::Text(text) => (
            text.levels.iter().map(ToString::to_string).collect(),
            text.codes
                .iter()
                .map(|&code| ((code as usize) < text.levels.len()).then_some(code))
                .collect(),
        ),
        Values::Numeric(numbers) => {
            let (mut levels, mut known) = (Vec::new(), HashMap::new());
            let code = |row: usize| {
                Some(*known.entry((column.number(row)? + 0.0).to_bits()).or_insert_with(|| {
                    levels.extend(column.label(row));
                    levels.len() as u32 - 1
                }))
            };
            let codes = (0..numbers.len()).map(code).collect();
            (levels, codes)
        }
    }
}

/// A fitted [`Encoder`]. Save it beside its model, to encode new tables in the same way.
#[derive(Debug, Clone, PartialEq)]
pub struct Encoding {
    rules: Vec<(String, Rule)>,
    options: Options,
    n_features: usize,
}

/// A column of a table, ready to be written from feature `first` on.
enum Source<'a> {
    Numbers {
        first: usize,
        values: &'a [f64],
        fill: f64,
    },
    /// The feature that is 1 in each row, if any.
    Ones(Vec<Option<u32>>),
}

impl Source<'_> {
    #[inline]
    fn entry(&self, row: usize) -> Option<(usize, f64)> {
        match self {
            Self::Numbers { first, values, fill } => {
                Some((*first, if values[row].is_nan() { *fill } else { values[row] }))
            }
            Self::Ones(features) => features[row].map(|feature| (feature as usize, 1.0)),
        }
    }
}

impl Encoding {
    fn new(rules: Vec<(String, Rule)>, options: Options) -> Result<Self> {
        let (mut n_numbers, mut n_indicators) = (0, 0);
        for (name, rule) in &rules {
            match rule {
                Rule::Number { fill } => {
                    check::finite(name, fill.as_slice())?;
                    n_numbers += 1;
                }
                Rule::Indicators { levels, fill } => {
                    if !levels.is_sorted_by(|a, b| a < b) || fill.unwrap_or(0) >= levels.len() {
                        return Err(Error::new(
                            ErrorKind::InvalidData,
                            format!("the categories of {name:?} are not sorted and distinct"),
                        ));
                    }
                    n_indicators += levels.len() - usize::from(!options.keeps_first);
                }
            }
            if n_indicators > limits::INDICATOR_COLUMNS {
                let message = format!(
                    "with column {name:?}, the indicator columns pass the limit of {}; exclude it",
                    limits::INDICATOR_COLUMNS
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
        }
        check::at_least("the number of features", n_numbers + n_indicators, 1)?;
        Ok(Self { rules, options, n_features: n_numbers + n_indicators })
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The name of each feature: a column's own, or `column=category`.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |(name, rule): &(String, Rule)| match rule {
            Rule::Number { .. } => vec![name.clone()],
            Rule::Indicators { levels, .. } => {
                levels[self.n_dropped()..].iter().map(|level| format!("{name}={level}")).collect()
            }
        };
        self.rules.iter().flat_map(names).collect()
    }

    /// A reader for new files, which keeps categories such as `01` or `3+` as text.
    pub fn reader<'a>(&self) -> TableReader<'a> {
        let is_plain_number =
            |level: &String| level.parse::<f64>().is_ok_and(|number| number.to_string() == *level);
        self.rules.iter().fold(TableReader::new(), |reader, (name, rule)| match rule {
            Rule::Indicators { levels, .. } if !levels.iter().all(is_plain_number) => {
                reader.text_column(name)
            }
            _ => reader,
        })
    }

    /// The features of a table that has the same columns, in any order and among any others.
    pub fn transform(&self, table: &Table) -> Result<OwnedFeatures> {
        let sources = self.sources(table)?;
        if self.options.is_sparse {
            let mut rows = Compressed::empty(Axis::Rows, self.n_features)?;
            for row in 0..table.n_rows() {
                rows.push_line(
                    sources
                        .iter()
                        .filter_map(|source| source.entry(row))
                        .filter(|entry| entry.1 != 0.0),
                )?;
            }
            return Ok(rows.into());
        }
        let mut values = try_huge_zeros("the dense features", table.n_rows(), self.n_features)?;
        let block = (16_384 / self.n_features).max(16);
        parallel::for_each_chunk(&mut values, block * self.n_features, |start, lines| {
            for source in &sources {
                for (row, line) in
                    (start / self.n_features..).zip(lines.chunks_exact_mut(self.n_features))
                {
                    source
                        .entry(row)
                        .into_iter()
                        .for_each(|(feature, value)| line[feature] = value);
                }
            }
        });
        OwnedFeatures::row_major(values, self.n_features)
    }

    fn n_dropped(&self) -> usize {
        usize::from(!self.options.keeps_first)
    }

    fn sources<'a>(&self, table: &'a Table) -> Result<Vec<Source<'a>>> {
        let (find, mut sources, mut first) = (finder(table), Vec::new(), 0);
        for (name, rule) in &self.rules {
            let column = find(name)?;
            if matches!(rule, Rule::Number { fill: None } | Rule::Indicators { fill: None, .. }) {
                table.require_complete(column)?;
            }
            match rule {
                Rule::Number { fill } => {
                    sources.push(Source::Numbers {
                        first,
                        values: table.numbers_of(column)?,
                        fill: fill.unwrap_or(0.0),
                    });
                    first += 1;
                }
                Rule::Indicators { levels, fill } => {
                    let (own_levels, codes) = categories(column);
                    let places: Vec<Option<usize>> =
                        own_levels.iter().map(|level| levels.binary_search(level).ok()).collect();
                    let is_unseen = |code: &Option<u32>| {
                        code.is_some_and(|code| places[code as usize].is_none())
                    };
                    if let Some(row) =
                        codes.iter().position(is_unseen).filter(|_| !self.options.allows_unseen)
                    {
                        let level = column.label(row).unwrap_or_default();
                        let cause = format!(
                            "{level:?} is not a category of the training data; correct it, or set allow_unseen"
                        );
                        return Err(table.error_at(row, column, &cause));
                    }
                    let feature = |code: Option<u32>| {
                        let place = code.map_or(*fill, |code| places[code as usize])?;
                        Some((first + place.checked_sub(self.n_dropped())?) as u32)
                    };
                    sources.push(Source::Ones(codes.into_iter().map(feature).collect()));
                    first += levels.len() - self.n_dropped();
                }
            }
        }
        Ok(sources)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Encoding, Options, Result, Rule};

    #[derive(serde::Serialize, serde::Deserialize)]
    enum RuleV1 {
        Number { fill: Option<f64> },
        Indicators { levels: Vec<String>, fill: Option<usize> },
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct OptionsV1 {
        keeps_first: bool,
        allows_unseen: bool,
        is_sparse: bool,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        rules: Vec<(String, RuleV1)>,
        options: OptionsV1,
    }

    impl Encoding {
        fn to_wire(&self) -> V1 {
            let save = |(name, rule)| match rule {
                Rule::Number { fill } => (name, RuleV1::Number { fill }),
                Rule::Indicators { levels, fill } => (name, RuleV1::Indicators { levels, fill }),
            };
            let Options { keeps_first, allows_unseen, is_sparse } = self.options;
            V1 {
                rules: self.rules.iter().cloned().map(save).collect(),
                options: OptionsV1 { keeps_first, allows_unseen, is_sparse },
            }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let load = |(name, rule)| match rule {
                RuleV1::Number { fill } => (name, Rule::Number { fill }),
                RuleV1::Indicators { levels, fill } => (name, Rule::Indicators { levels, fill }),
            };
            let OptionsV1 { keeps_first, allows_unseen, is_sparse } = wire.options;
            let options = Options { keeps_first, allows_unseen, is_sparse };
            Self::new(wire.rules.into_iter().map(load).collect(), options)
        }
    }

    statlearn_core::saved_model!(Encoding as "Encoding", version 1 as V1);
}
