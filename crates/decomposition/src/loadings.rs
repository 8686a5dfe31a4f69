//! Loadings as a table, and their varimax rotation.

use std::fmt;

use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Names, brief_debug};

use crate::varimax::varimax_rotation;

/// A table of more features lists each component's largest loadings instead.
const MOST_ROWS_SHOWN: usize = 40;
const LARGEST_SHOWN: usize = 8;

/// How much each feature has to do with each component. It prints as a table.
///
/// ```
/// use statlearn_decomposition::{Features, Names, Pca};
///
/// let names = Names::new(["width", "height"]);
/// let x = Features::from(&[[-2.0, 0.0], [2.0, 0.0], [0.0, 1.0], [0.0, -1.0]]).names(&names);
/// let table = Pca::new(2).fit(x)?.loading_table();
/// assert_eq!(table.largest(1, 1)[0].0, "height");
/// println!("{table}\n{}", table.varimax());
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Loadings {
    values: Mat<f64>,
    names: Names,
    prefix: &'static str,
    rotation: Option<Mat<f64>>,
}

brief_debug!(Loadings { values, names });

impl Loadings {
    pub(crate) fn new(values: Mat<f64>, names: &Names, prefix: &'static str) -> Self {
        Self { values, names: names.clone(), prefix, rotation: None }
    }

    /// A row for each feature, and a column for each component.
    pub fn values(&self) -> MatRef<'_, f64> {
        self.values.as_ref()
    }

    /// The loading of the feature of this name; `None` if there is no such feature or component.
    pub fn get(&self, feature: &str, component: usize) -> Option<f64> {
        let row = self.names.position(feature).filter(|_| component < self.values.ncols())?;
        Some(self.values[(row, component)])
    }

    /// The names and loadings of a component's `count` features of greatest absolute loading.
    pub fn largest(&self, component: usize, count: usize) -> Vec<(String, f64)> {
        if component >= self.values.ncols() {
            return Vec::new();
        }
        let loadings = self.values.col_as_slice(component);
        let mut rows: Vec<usize> = (0..loadings.len()).collect();
        rows.sort_by(|&a, &b| loadings[b].abs().total_cmp(&loadings[a].abs()));
        rows.iter()
            .take(count)
            .map(|&row| (self.names.label(row).into_owned(), loadings[row]))
            .collect()
    }

    /// Rotates the components so that each has a few large loadings and many near 0, by Kaiser's (1958)
    /// varimax criterion, on rows that are scaled to length 1. That is R's `varimax`, run to convergence.
    /// The components are then ordered by their sums of squares, each with its largest loading positive.
    ///
    /// A sweep takes O(p·k²) time.
    #[must_use]
    pub fn varimax(&self) -> Self {
        let (values, rotation) = varimax_rotation(&self.values);
        Self { values, names: self.names.clone(), prefix: "RC", rotation: Some(rotation) }
    }

    /// After [`varimax`](Self::varimax), the orthogonal matrix that the loadings were multiplied by. Whitened
    /// PCA scores times it are the scores of the rotated components.
    pub fn rotation(&self) -> Option<MatRef<'_, f64>> {
        self.rotation.as_ref().map(Mat::as_ref)
    }
}

impl fmt::Display for Loadings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (p, k) = self.values.shape();
        let digits = f.precision().unwrap_or(3);
        // Loadings in small or large units would show no digits, or too many.
        let is_plain = (0.1..1e4).contains(&self.values.norm_max());
        let number = |value: f64| {
            if is_plain { format!("{value:.digits$}") } else { format!("{value:.digits$e}") }
        };
        let heading = |component: usize| format!("{}{}", self.prefix, component + 1);
        if p > MOST_ROWS_SHOWN {
            return (0..k).try_for_each(|component| {
                let entry = |(name, value): (String, f64)| format!("{name} {}", number(value));
                let largest: Vec<String> =
                    self.largest(component, LARGEST_SHOWN).into_iter().map(entry).collect();
                writeln!(f, "{}: {}", heading(component), largest.join(", "))
            });
        }
        let name_width = (0..p).map(|row| self.names.label(row).chars().count()).max().unwrap_or(0);
        let entries = self.values.col_iter().flat_map(|column| column.iter());
        let widths = entries.map(|&value| number(value).len()).chain([heading(k).len()]);
        let width = 2 + widths.max().unwrap_or(0);
        write!(f, "{:name_width$}", "")?;
        (0..k).try_for_each(|component| write!(f, "{:>width$}", heading(component)))?;
        for row in 0..p {
            write!(f, "\n{:name_width$}", self.names.label(row))?;
            self.values
                .row(row)
                .iter()
                .try_for_each(|&value| write!(f, "{:>width$}", number(value)))?;
        }
        writeln!(f)
    }
}
