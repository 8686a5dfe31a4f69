//! Checks of the truth, of scores and of probabilities, which several metrics share.

use statlearn_core::{Accepts, EncodedLabels, Error, ErrorKind, Features, Label, Result, check};

use crate::fast::ranked::check_rankable;
use crate::fast::row_set::RowSet;
use crate::weighted::Weighted;

/// The rows labelled `positive`. If there are none among several classes, it is a misspelling.
pub(crate) fn positive_rows<L: Label + PartialEq<P>, P: Sync>(
    truth: &[L],
    positive: P,
) -> Result<RowSet> {
    let rows = RowSet::matching(truth, |label| *label == positive);
    let has_several_classes = || truth.iter().any(|label| label.cmp(&truth[0]).is_ne());
    if rows.count() == 0 && has_several_classes() {
        let message = "the positive class is not among the labels of the truth";
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    Ok(rows)
}

pub(crate) fn check_scores(n_rows: usize, scores: &[f64], weights: Weighted<'_>) -> Result<()> {
    weights.check(n_rows, "scores", scores.len())?;
    check_rankable(scores)
}

pub(crate) fn check_threshold(threshold: f64) -> Result<()> {
    if threshold.is_nan() {
        return Err(Error::setting("the threshold", threshold, "a number"));
    }
    Ok(())
}

pub(crate) fn check_probabilities(probabilities: &[f64]) -> Result<()> {
    check::each("probabilities", probabilities, "from 0 to 1", |p| (0.0..=1.0).contains(&p))
}

/// Checks a matrix with a column for each of `classes`, and gives the column of each row's truth.
pub(crate) fn true_columns<L: Label>(
    truth: &[L],
    scores: Features<'_>,
    classes: &[L],
    weights: Weighted<'_>,
) -> Result<Vec<u32>> {
    weights.check(truth.len(), "each column of scores", scores.n_rows())?;
    check::length("classes", classes.len(), scores.n_columns())?;
    Accepts::dense("a metric").prediction(scores, classes.len())?;

    let mut sorted: Vec<(&L, u32)> = classes.iter().zip(0..).collect();
    sorted.sort_unstable();
    for [(class, column), (next_class, next_column)] in sorted.array_windows() {
        if class == next_class {
            let message = format!("classes[{next_column}] repeats classes[{column}]");
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    }
    let encoded = EncodedLabels::weighted(truth, weights.0);
    let mut columns = Vec::new();
    for class in &encoded.classes {
        let Ok(position) = sorted.binary_search_by_key(&class, |&(class, _)| class) else {
            let row = truth.iter().take_while(|&label| label != class).count();
            let message = format!("truth[{row}] is not among the classes");
            return Err(Error::new(ErrorKind::InvalidData, message));
        };
        let (_, column) = sorted[position];
        columns.push(column);
    }
    Ok(encoded.codes.into_iter().map(|code| columns[code as usize]).collect())
}
