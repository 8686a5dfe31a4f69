//! Free text as features: each term's frequency, times its inverse document frequency.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;
use statlearn_compute::parallel;
use statlearn_core::{Axis, Compressed, Error, ErrorKind, Result, check};
use unicode_normalization::char::is_combining_mark;

use crate::design::Survey;
use crate::{Column, limits};

/// The documents in one task.
const BLOCK_DOCUMENTS: usize = 4_096;
/// The most words in a phrase. Longer ones hardly ever repeat.
const LONGEST_PHRASE: usize = 8;

/// How [`Encoder::text`](crate::Encoder::text) turns a column of free text into features.
///
/// A word is a run of two or more letters, digits or underscores, in lower case. A term that is in
/// d of n training documents has the weight 1 + ln((1 + n)/(1 + d)). Each row's weighted counts are
/// scaled to length 1. A missing text is an empty one, and a new word is passed over. It matches
/// scikit-learn's `TfidfVectorizer`.
///
/// ```
/// use statlearn_data::{Column, Encoder, Table, TfIdf};
///
/// let table = Table::new(vec![Column::textual("review", ["Good, very good", "Not good"])])?;
/// let encoding = Encoder::new().text("review", TfIdf::new()).fit(&table)?;
/// assert_eq!(encoding.feature_names(), ["review[good]", "review[not]", "review[very]"]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TfIdf {
    pub(super) counting: Counting,
    pub(super) min_documents: usize,
    pub(super) max_terms: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Counting {
    pub longest_phrase: usize,
    pub is_sublinear: bool,
}

impl Default for TfIdf {
    fn default() -> Self {
        Self::new()
    }
}

impl TfIdf {
    /// A feature for every word of the training rows.
    pub fn new() -> Self {
        let counting = Counting { longest_phrase: 1, is_sublinear: false };
        Self { counting, min_documents: 1, max_terms: limits::INDICATOR_COLUMNS }
    }

    /// Takes phrases of up to this many words as terms too. The default is 1, and the limit 8.
    #[must_use]
    pub fn phrases(mut self, longest: usize) -> Self {
        self.counting.longest_phrase = longest;
        self
    }

    /// Leaves out the terms that are in fewer documents than this.
    #[must_use]
    pub fn min_documents(self, min_documents: usize) -> Self {
        Self { min_documents, ..self }
    }

    /// Keeps at most this many terms: those that are in the most documents. The default is 2²⁰.
    #[must_use]
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self { max_terms, ..self }
    }

    /// With `true`, a count c becomes 1 + ln c.
    #[must_use]
    pub fn sublinear(mut self, sublinear: bool) -> Self {
        self.counting.is_sublinear = sublinear;
        self
    }

    pub(super) fn learn(&self, column: &Column, survey: &mut Survey) -> Result<Vocabulary> {
        self.counting.check()?;
        let counted = || {
            let frequencies = self.counting.document_frequencies(column).into_iter();
            frequencies.map(|(term, frequency)| (term, (frequency, None))).collect()
        };
        let (frequencies, n_documents) = survey.labels(column.len(), counted)?;
        let frequencies = frequencies.into_iter().map(|(term, (frequency, _))| (term, frequency));
        let mut kept = Vec::from_iter(frequencies.filter(|&(_, d)| d >= self.min_documents));
        if kept.len() > self.max_terms {
            kept.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
            kept.truncate(self.max_terms);
        }
        if kept.is_empty() {
            return Err(
                column.degenerate("has no word to keep; lower min_documents, or exclude it")
            );
        }
        kept.sort_unstable();
        let n = n_documents as f64;
        let weight = |d: usize| 1.0 + ((1.0 + n) / (1.0 + d as f64)).ln();
        let (terms, weights) = kept.into_iter().map(|(term, d)| (term, weight(d))).unzip();
        Vocabulary::new(terms, weights, self.counting)
    }
}

#[cfg(feature = "serde")]
statlearn_core::configurable!(TfIdf::new(), phrases: usize, min_documents: usize, max_terms: usize, sublinear: bool);

impl Counting {
    fn check(&self) -> Result<()> {
        if !(1..=LONGEST_PHRASE).contains(&self.longest_phrase) {
            return Err(Error::setting(
                "phrases",
                self.longest_phrase,
                format_args!("from 1 to {LONGEST_PHRASE}"),
            ));
        }
        Ok(())
    }

    fn for_each_term(&self, document: &str, mut visit: impl FnMut(&str)) {
        let document = document.to_lowercase();
        let is_in_word =
            |c: char| c.is_alphanumeric() || c == '_' || (!c.is_ascii() && is_combining_mark(c));
        let words = document.split(|c| !is_in_word(c)).filter(|word| word.chars().nth(1).is_some());
        if self.longest_phrase == 1 {
            return words.for_each(visit);
        }
        let words = Vec::from_iter(words);
        let mut phrase = String::new();
        for start in 0..words.len() {
            phrase.clear();
            for word in words[start..].iter().take(self.longest_phrase) {
                phrase.push_str(word);
                visit(&phrase);
                phrase.push(' ');
            }
        }
    }

    /// The number of rows that have each term.
    fn document_frequencies(&self, column: &Column) -> HashMap<String, usize> {
        let documents = column.as_factor();
        let copies = documents.counts();
        let count_block = |block: Range<usize>| {
            // Each term's last document, and its frequency.
            let mut seen: HashMap<String, (usize, usize)> = HashMap::new();
            for index in block {
                self.for_each_term(documents.levels().get(index), |term| {
                    let (last, frequency) = seen.entry_ref(term).or_insert((usize::MAX, 0));
                    if *last != index {
                        *last = index;
                        *frequency += copies[index];
                    }
                });
            }
            seen
        };
        // Integers add up alike in any order, so the blocks may follow the threads.
        let block = copies.len().div_ceil(parallel::n_threads()).max(BLOCK_DOCUMENTS);
        let mut frequencies = HashMap::new();
        for seen in parallel::map(parallel::blocks(0..copies.len(), block), count_block) {
            for (term, (_, frequency)) in seen {
                *frequencies.entry(term).or_insert(0) += frequency;
            }
        }
        frequencies
    }
}

/// A fitted [`TfIdf`].
#[derive(Clone, PartialEq)]
pub(super) struct Vocabulary {
    pub terms: Vec<String>,
    pub weights: Vec<f64>,
    pub counting: Counting,
    places: HashMap<String, u32>,
}

impl Vocabulary {
    pub fn new(terms: Vec<String>, weights: Vec<f64>, counting: Counting) -> Result<Self> {
        counting.check()?;
        check::length("the terms' weights", weights.len(), terms.len())?;
        check::each("the terms' weights", &weights, "finite and at least 1", |w| {
            w >= 1.0 && w.is_finite()
        })?;
        if !terms.is_sorted_by(|a, b| a < b) {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the terms must be sorted and distinct",
            ));
        }
        let places = terms.iter().cloned().zip(0..).collect();
        Ok(Self { terms, weights, counting, places })
    }

    /// Each row's document, and the features of each document. The last is that of a missing one.
    pub fn read(&self, column: &Column) -> Result<(Vec<u32>, Compressed)> {
        let documents = column.as_factor();
        let n_documents = documents.levels().len();
        let weigh_block = |block: Range<usize>| {
            let mut lines = Compressed::empty(Axis::Rows, self.terms.len())?;
            for index in block {
                lines.push_line(self.features(documents.levels().get(index)))?;
            }
            Ok(lines)
        };
        let blocks = parallel::map(parallel::blocks(0..n_documents, BLOCK_DOCUMENTS), weigh_block);
        let blocks = blocks.into_iter().collect::<Result<_>>()?;
        let mut lines = Compressed::stack(Axis::Rows, self.terms.len(), blocks)?;
        lines.push_line([])?;
        Ok((documents.codes.iter().map(|&code| code.min(n_documents as u32)).collect(), lines))
    }

    fn features(&self, document: &str) -> Vec<(usize, f64)> {
        let mut found: Vec<u32> = Vec::new();
        self.counting.for_each_term(document, |term| found.extend(self.places.get(term)));
        found.sort_unstable();
        let weighted = |repeats: &[u32]| {
            let term = repeats[0] as usize;
            let count = repeats.len() as f64;
            let frequency = if self.counting.is_sublinear { 1.0 + count.ln() } else { count };
            (term, frequency * self.weights[term])
        };
        let mut entries = Vec::from_iter(found.chunk_by(|a, b| a == b).map(weighted));
        let length = entries.iter().map(|(_, value)| value * value).sum::<f64>().sqrt();
        entries.iter_mut().for_each(|(_, value)| *value /= length);
        entries
    }
}
