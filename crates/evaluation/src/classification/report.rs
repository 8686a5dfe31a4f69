//! The precision and the recall of each class, as a table.

use std::fmt;

use statlearn_core::Result;

use super::confusion::{Average, ConfusionMatrix};
use super::outcomes::Outcomes;

type Metric = fn(&Outcomes) -> Result<f64>;

const METRICS: [Metric; 3] = [Outcomes::precision, Outcomes::recall, Outcomes::f1];

/// Prints each class's precision, recall, F1 and number of rows, and their means, as scikit-learn's
/// `classification_report` does. A figure that the data do not define is a dash.
///
/// ```
/// let table = statlearn_evaluation::confusion_matrix(&["a", "a", "b"], &["a", "b", "b"])?;
/// assert!(table.report().to_string().contains("0.500      1.000      0.667"));
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct ClassReport<'a, L>(&'a ConfusionMatrix<L>);

impl<L> ConfusionMatrix<L> {
    /// A table with a line for each class. [`per_class`](Self::per_class) has its figures.
    pub fn report(&self) -> ClassReport<'_, L> {
        ClassReport(self)
    }
}

impl<L: fmt::Display> fmt::Display for ClassReport<'_, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = self.0;
        let mut lines = Vec::new();
        for (class, outcomes) in table.classes().iter().zip(table.per_class()) {
            let n_rows = outcomes.true_positives + outcomes.false_negatives;
            lines.push((class.to_string(), METRICS.map(|metric| metric(&outcomes)), n_rows));
        }
        for (name, average) in
            [("macro mean", Average::Macro), ("weighted mean", Average::Weighted)]
        {
            lines.push((
                name.to_owned(),
                METRICS.map(|metric| table.average(average, metric)),
                table.total(),
            ));
        }

        let digits = f.precision().unwrap_or(3);
        let width = lines.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0);
        writeln!(
            f,
            "{:width$} {:>10} {:>10} {:>10} {:>10}",
            "", "precision", "recall", "F1", "rows"
        )?;
        for (name, figures, n_rows) in lines {
            let [precision, recall, f1] = figures
                .map(|figure| figure.map_or("-".to_owned(), |figure| format!("{figure:.digits$}")));
            let decimals = if n_rows.fract() == 0.0 { 0 } else { digits };
            writeln!(
                f,
                "{name:width$} {precision:>10} {recall:>10} {f1:>10} {n_rows:>10.decimals$}"
            )?;
        }
        write!(f, "accuracy {:.digits$}", table.accuracy())
    }
}
