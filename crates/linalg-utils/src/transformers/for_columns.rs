//! A transformer for some columns, which leaves the others as they are.

use std::fmt;

use statlearn_compute::try_huge_zeros;
use statlearn_core::{
    Accepts, Axis, Compressed, Data, Error, ErrorKind, Features, Fit, Names, OwnedFeatures, Result,
    Step, Takes, Transform, check,
};

const ACCEPTS: Accepts = Accepts::any_layout("ForColumns");
/// Up to this many chosen columns reach the step as a dense matrix, which every step takes.
const MOST_DENSE_COLUMNS: usize = 256;

/// Applies a transformer to some named columns or terms. Sparse features stay sparse.
///
/// If it gives as many columns as it took, they keep their places. Otherwise they come last.
///
/// ```
/// use statlearn_core::Names;
/// use statlearn_linalg_utils::{Features, ForColumns, MinMaxScale};
///
/// let names = Names::new(["age", "income"]);
/// let x = Features::from(&[[31.0, 40.0], [58.0, 90.0]]).names(&names);
/// let scaled = ForColumns::new(["income"], MinMaxScale::new()).fit(x)?.transform(x)?;
/// assert_eq!((scaled.get(1, 0), scaled.get(1, 1)), (Some(58.0), Some(1.0)));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(deny_unknown_fields))]
pub struct ForColumns<S> {
    columns: Vec<String>,
    step: S,
}

impl<S> ForColumns<S> {
    /// `step`, for these columns. Features without names are called `x0`, `x1` and so on.
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>, step: S) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), step }
    }

    /// Fits the step to its columns of `x`.
    pub fn fit<'a>(&self, x: impl Into<Features<'a>>) -> Result<ForColumnsModel<S::Model>>
    where
        S: Fit<(), Model: Transform>,
    {
        self.fit_with(Data::unlabeled(x))
    }

    /// The numbers of the chosen columns, in rising order.
    fn chosen(&self, x: Features<'_>) -> Result<Vec<usize>> {
        let names = x.column_names();
        let mut chosen = Vec::new();
        for name in &self.columns {
            let column = (0..x.n_columns()).find(|&j| names.label(j) == *name).map(|j| j..j + 1);
            let term = || {
                names
                    .terms()
                    .iter()
                    .find(|term| term.name == *name)
                    .map(|term| term.columns.clone())
            };
            let unknown = || {
                Error::setting(
                    "each column of ForColumns",
                    format_args!("{name:?}"),
                    format_args!("one of {names:?}, or a term"),
                )
            };
            chosen.extend(column.or_else(term).ok_or_else(unknown)?);
        }
        chosen.sort_unstable();
        chosen.dedup();
        Ok(chosen)
    }
}

impl<Y, S: Fit<Y, Model: Transform>> Fit<Y> for ForColumns<S> {
    type Model = ForColumnsModel<S::Model>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<Self::Model> {
        ACCEPTS.unsupervised(&data.without_y())?;
        let x = data.x();
        let selection = Selection::new(self.chosen(x)?, x.n_columns(), x.column_names().clone())?;
        let chosen = selection.of(x)?;
        let step = self.step.fit_with(data.with_x(chosen.view()))?;
        ForColumnsModel::new(selection, step)
    }
}

impl<S: Step> Step for ForColumns<S> {
    type Target = ();

    fn takes(&self, next: Takes) -> Takes {
        next.min(Takes::Sparse)
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Selection {
    columns: Vec<usize>,
    n_features: usize,
    names: Names,
    chosen_names: Names,
}

impl Selection {
    fn new(columns: Vec<usize>, n_features: usize, names: Names) -> Result<Self> {
        check::at_least("the number of chosen columns", columns.len(), 1)?;
        names.check_length(n_features)?;
        if !columns.is_sorted_by(|a, b| a < b) || columns[columns.len() - 1] >= n_features {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the chosen columns are not columns of the features",
            ));
        }
        let chosen_names = Names::new(columns.iter().map(|&j| names.label(j)));
        Ok(Self { columns, n_features, names, chosen_names })
    }

    fn of(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        x.check_finite()?;
        let is_sparse = x.is_sparse() && self.columns.len() > MOST_DENSE_COLUMNS;
        let place = |j: usize| self.columns.binary_search(&j).ok();
        Ok(rearranged(&[(x, &place)], self.columns.len(), is_sparse)?
            .with_names(self.chosen_names.clone()))
    }
}

/// A matrix, and the new place of each of its columns that has one.
type Source<'a> = (Features<'a>, &'a dyn Fn(usize) -> Option<usize>);

/// A matrix of `width` columns, taken from others of the same rows.
fn rearranged(sources: &[Source<'_>], width: usize, is_sparse: bool) -> Result<OwnedFeatures> {
    let n_rows = sources[0].0.n_rows();
    if !is_sparse {
        let mut values: Vec<f64> = try_huge_zeros("the rearranged features", n_rows, width)?;
        for (x, place) in sources {
            let places = Vec::from_iter((0..x.n_columns()).map(place));
            x.for_each_stored(|row, j, value| {
                places[j].into_iter().for_each(|j| values[row * width + j] += value)
            });
        }
        return OwnedFeatures::row_major(values, width);
    }
    let by_rows: Vec<Compressed> =
        sources.iter().map(|(x, _)| Compressed::new(x, Axis::Rows)).collect::<Result<_>>()?;
    let mut rows = Compressed::empty(Axis::Rows, width)?;
    for row in 0..n_rows {
        rows.push_line(by_rows.iter().zip(sources).flat_map(|(x, (_, place))| {
            let (columns, values) = x.line(row);
            columns.iter().zip(values).filter_map(|(&j, &value)| Some((place(j as usize)?, value)))
        }))?;
    }
    Ok(rows.into())
}

/// A fitted [`ForColumns`].
#[derive(Debug, Clone, PartialEq)]
pub struct ForColumnsModel<M> {
    selection: Selection,
    step: M,
    n_made: usize,
    output_names: Names,
}

impl<M: Transform> ForColumnsModel<M> {
    fn new(selection: Selection, step: M) -> Result<Self> {
        let no_rows = Features::row_major::<f64>(&[], selection.columns.len())?;
        let made = step.transform(no_rows.names(&selection.chosen_names))?;
        let unnamed =
            Self { selection, step, n_made: made.n_columns(), output_names: Names::default() };
        let Some(old_names) = unnamed.selection.names.columns() else { return Ok(unnamed) };

        let mut names = vec![String::new(); unnamed.width()];
        for (j, name) in old_names.iter().enumerate() {
            unnamed.place_of_kept(j).into_iter().for_each(|place| names[place].clone_from(name));
        }
        (0..unnamed.n_made)
            .for_each(|j| names[unnamed.place_of_made(j)] = made.names().label(j).into());
        let output_names = if unnamed.is_in_place() {
            Names::with_terms(names, unnamed.selection.names.terms().to_vec())?
        } else {
            Names::new(names)
        };
        Ok(Self { output_names, ..unnamed })
    }

    fn is_in_place(&self) -> bool {
        self.n_made == self.selection.columns.len()
    }

    fn width(&self) -> usize {
        self.selection.n_features - self.selection.columns.len() + self.n_made
    }

    fn place_of_kept(&self, j: usize) -> Option<usize> {
        let n_chosen_before = self.selection.columns.binary_search(&j).err()?;
        Some(if self.is_in_place() { j } else { j - n_chosen_before })
    }

    fn place_of_made(&self, j: usize) -> usize {
        if self.is_in_place() { self.selection.columns[j] } else { self.width() - self.n_made + j }
    }

    /// The fitted step.
    pub fn step(&self) -> &M {
        &self.step
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.selection.n_features
    }

    /// All the columns, with the chosen ones transformed.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        ACCEPTS.prediction(x, self.n_features())?;
        self.selection.names.check(x)?;
        let made = self.step.transform(self.selection.of(x)?.view())?;
        check::length("each row that the step gives", made.n_columns(), self.n_made)?;
        check::length("each column that the step gives", made.n_rows(), x.n_rows())?;
        let sources: [Source<'_>; 2] =
            [(x, &|j| self.place_of_kept(j)), (made.view(), &|j| Some(self.place_of_made(j)))];
        Ok(rearranged(&sources, self.width(), x.is_sparse())?.with_names(self.output_names.clone()))
    }
}

impl<M: Transform> Transform for ForColumnsModel<M> {
    fn transform(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        ForColumnsModel::transform(self, x)
    }
}

impl<M: fmt::Display> fmt::Display for ForColumnsModel<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "For {:?}: {}", self.selection.chosen_names, self.step)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::saved::Named;

    use super::{ForColumnsModel, Result, Selection, Transform};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<M> {
        columns: Vec<usize>,
        n_features: usize,
        step: M,
    }

    impl<M: Transform> ForColumnsModel<M> {
        fn to_wire(&self) -> Named<V1<&M>> {
            let Selection { columns, n_features, names, .. } = &self.selection;
            Named::new(
                names,
                V1 { columns: columns.clone(), n_features: *n_features, step: &self.step },
            )
        }

        fn from_wire(wire: Named<V1<M>>) -> Result<Self> {
            let (names, V1 { columns, n_features, step }) = wire.split()?;
            Self::new(Selection::new(columns, n_features, names)?, step)
        }
    }

    statlearn_core::saved_model!(ForColumnsModel<M: Transform> as "ForColumnsModel", version 1 as Named<V1<M>>);
}
