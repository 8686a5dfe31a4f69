//! Class labels of any type, and their integer codes.

use std::collections::BTreeMap;

use crate::{Float, Result, check};

/// A class label: an integer, a `bool`, a string, or anything else that is ordered.
pub trait Label: Ord + Clone + Send + Sync {}

impl<L: Ord + Clone + Send + Sync> Label for L {}

/// Labels as indices into their sorted distinct values.
///
/// ```
/// let encoded = statlearn_core::EncodedLabels::new(&["b", "a", "b"]);
/// assert_eq!((encoded.classes, encoded.codes), (vec!["a", "b"], vec![1, 0, 1]));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EncodedLabels<L> {
    /// The distinct labels, sorted.
    pub classes: Vec<L>,
    /// For each row, the index of its label in `classes`.
    pub codes: Vec<u32>,
}

impl<L: Label> EncodedLabels<L> {
    /// Encodes the labels in O(n log k) for k classes.
    pub fn new(labels: &[L]) -> Self {
        // A sorted list is searched without branches to mispredict. It catches up with the tree
        // once its misses have paid for that.
        let mut lookup = BTreeMap::<&L, u32>::new();
        let mut sorted = Vec::<(&L, u32)>::new();
        let mut codes = Vec::with_capacity(labels.len());
        let mut misses = 0;
        for label in labels {
            if let Ok(at) = sorted.binary_search_by(|entry| entry.0.cmp(label)) {
                codes.push(sorted[at].1);
                continue;
            }
            let next = lookup.len() as u32;
            codes.push(*lookup.entry(label).or_insert(next));
            misses += 1;
            if misses > sorted.len() {
                sorted = lookup.iter().map(|(&class, &code)| (class, code)).collect();
                misses = 0;
            }
        }
        let mut rank = vec![0; lookup.len()];
        for (position, &code) in lookup.values().enumerate() {
            rank[code as usize] = position as u32;
        }
        codes.iter_mut().for_each(|code| *code = rank[*code as usize]);
        Self { classes: lookup.into_keys().cloned().collect(), codes }
    }

    /// As [`new`](Self::new), without the classes whose rows all have weight 0. Those rows get
    /// code 0.
    pub fn weighted(labels: &[L], weights: Option<&[f64]>) -> Self {
        let Self { classes, codes } = Self::new(labels);
        let Some(weights) = weights else { return Self { classes, codes } };
        let mut present = vec![false; classes.len()];
        for (&code, &weight) in codes.iter().zip(weights) {
            present[code as usize] |= weight > 0.0;
        }
        let mut recoded = vec![0; classes.len()];
        let mut kept = Vec::new();
        for (code, class) in classes.into_iter().enumerate().filter(|&(code, _)| present[code]) {
            recoded[code] = kept.len() as u32;
            kept.push(class);
        }
        Self { classes: kept, codes: codes.iter().map(|&code| recoded[code as usize]).collect() }
    }
}

/// Converts floats that hold whole numbers into labels. Any other value is an error.
///
/// ```
/// assert_eq!(statlearn_core::labels_from_floats(&[1.0, -1.0])?, [1, -1]);
/// assert!(statlearn_core::labels_from_floats(&[0.5]).is_err());
/// # Ok::<(), statlearn_core::Error>(())
/// ```
pub fn labels_from_floats<T: Float>(values: &[T]) -> Result<Vec<i64>> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let is_whole = |value: f64| value.abs() <= EXACT && value as i64 as f64 == value;
    check::each("labels", values, "a whole number to name a class", is_whole)?;
    Ok(values.iter().map(|value| value.to_f64() as i64).collect())
}
