//! Small real data sets, compiled into the crate.
//!
//! Their credits and licences are in each function's documentation, and in `samples/README.md`.
//!
//! ```
//! let iris = statlearn_data::samples::iris();
//! assert_eq!((iris.x.n_rows(), iris.x.n_columns()), (150, 4));
//! assert_eq!((iris.feature_names[0], iris.y[0]), ("sepal_length", "setosa"));
//! ```

use statlearn_core::{Data, Names, OwnedFeatures};

use crate::brief;

/// A sample data set with targets of type `Y`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Sample<Y> {
    /// The features, dense and `f64`, with their names.
    pub x: OwnedFeatures,
    /// The target of each row; empty if the data set has none.
    pub y: Vec<Y>,
    /// The name of each column of `x`.
    pub feature_names: Vec<&'static str>,
    /// The whole data set as comma-separated text with a header, the target last.
    pub csv: &'static str,
}

impl<Y> std::fmt::Debug for Sample<Y> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names =
            brief::list(self.feature_names.iter().map(|name| brief::quoted(name)), brief::FEW);
        f.debug_struct("Sample")
            .field("shape", &self.x.view().shape())
            .field("feature_names", &format_args!("[{names}]"))
            .finish_non_exhaustive()
    }
}

impl<Y> Sample<Y> {
    /// The features with their targets, ready for `fit_with`.
    pub fn data(&self) -> Data<'_, Y> {
        Data::new(&self.x, &self.y)
    }

    fn parse(csv: &'static str, n_features: usize, target: fn(&'static str) -> Y) -> Self {
        let mut lines = csv.lines().map(|line| line.split(','));
        let feature_names: Vec<&str> =
            lines.next().into_iter().flatten().take(n_features).collect();
        let mut values = Vec::<f64>::new();
        let mut y = Vec::new();
        for mut fields in lines {
            values.extend(fields.by_ref().take(n_features).map(number::<f64>));
            y.extend(fields.map(target));
        }
        let x = OwnedFeatures::row_major(values, n_features).expect("the shipped rows are whole");
        Self { x: x.with_names(Names::new(&feature_names)), y, feature_names, csv }
    }
}

fn number<T: std::str::FromStr<Err: std::fmt::Debug>>(field: &str) -> T {
    field.parse().expect("the shipped fields are numbers")
}

/// 569 breast biopsies, with 30 measurements of their cell nuclei: `"benign"` or `"malignant"`.
///
/// By W. H. Wolberg, W. N. Street and O. L. Mangasarian of the University of Wisconsin (1995), from
/// the UCI Machine Learning Repository; CC BY 4.0.
pub fn breast_cancer() -> Sample<&'static str> {
    Sample::parse(include_str!("../samples/breast_cancer.csv"), 30, |diagnosis| diagnosis)
}

/// 150 irises of three species, with the length and width of sepal and petal in centimetres.
///
/// Measured by E. Anderson and published by R. A. Fisher (1936). The values are those of R, and of scikit-learn (BSD 3-Clause).
pub fn iris() -> Sample<&'static str> {
    Sample::parse(include_str!("../samples/iris.csv"), 4, |species| species)
}

/// 178 Italian wines of the cultivars 0, 1 and 2, with 13 chemical measurements.
///
/// By M. Forina and others, from the UCI Machine Learning Repository; CC BY 4.0.
pub fn wine() -> Sample<usize> {
    Sample::parse(include_str!("../samples/wine.csv"), 13, number)
}

/// 442 diabetes patients, with 10 unscaled measurements and the disease's progression a year later.
///
/// From Efron, Hastie, Johnstone and Tibshirani, *Least Angle Regression* (2004), as scikit-learn
/// distributes it (BSD 3-Clause).
pub fn diabetes() -> Sample<f64> {
    Sample::parse(include_str!("../samples/diabetes.csv"), 10, number)
}

/// 1,797 handwritten digits, as 8 × 8 pixels from 0 to 16.
///
/// By E. Alpaydin and C. Kaynak (1998), from the UCI Machine Learning Repository; CC BY 4.0.
pub fn digits() -> Sample<usize> {
    Sample::parse(include_str!("../samples/digits.csv"), 64, number)
}

/// 272 eruptions of the Old Faithful geyser: the duration and the wait for the next, in minutes.
///
/// From W. Härdle, *Smoothing Techniques with Implementation in S* (1991), as R distributes it.
pub fn old_faithful() -> Sample<()> {
    Sample::parse(include_str!("../samples/old_faithful.csv"), 2, |_| ())
}
