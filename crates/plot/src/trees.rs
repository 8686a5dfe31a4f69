//! Dendrograms, alone and beside a heat map.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;

use statlearn_clustering::Dendrogram;
use statlearn_core::{Features, Result, check};

use crate::figure::{Figure, Layer, Point};
use crate::picture::{DEFAULT_HEIGHT, DEFAULT_WIDTH, Picture};
use crate::style::Style;

/// The most branches that a dendrogram ends in.
const MAX_BRANCHES: usize = 200;
/// Row numbers say little, so they are shown only while they fit the usual width.
const MAX_NUMBERS: usize = 50;
/// In pixels: what a name needs along its axis, and what a picture needs beside its names.
const NAME_PITCH: u32 = 14;
const SIDES: u32 = 120;
/// The most rows and columns of cells in a heat map, which keep its file to a few hundred kilobytes.
const MAX_CELLS: [usize; 2] = [70, 60];
/// A tree beside a heat map is this share of the cells deep.
const TREE_SHARE: f64 = 0.18;
/// The shades in a heat map's legend.
const N_SHADES: usize = 5;

/// The top of a tree.
struct Branches {
    /// The rows in the order of the leaves.
    order: Vec<usize>,
    /// For each end of a branch, from left to right, its places in `order`.
    ends: Vec<Range<usize>>,
    /// For each merge, a line over its two parts. The k-th end stands at k.
    brackets: Vec<[Point; 4]>,
}

impl Branches {
    /// The nodes are the n leaves, and then the merges in their order.
    fn new(tree: &Dendrogram, most: usize) -> Self {
        let n = tree.n_leaves();
        let merge_of = |node: usize| &tree.merges()[node - n];
        let root = 2 * n - 2;
        let first_shown_merge = n + n.saturating_sub(most);

        let mut order = Vec::new();
        let mut starts = Vec::new();
        let mut places: HashMap<usize, Point> = HashMap::new();
        let mut pending = vec![(root, true)];
        while let Some((node, is_shown)) = pending.pop() {
            let is_end = is_shown && node < first_shown_merge;
            if is_end {
                places.insert(node, [starts.len() as f64, 0.0]);
                starts.push(order.len());
            }
            if node < n {
                order.push(node);
            } else {
                pending.extend(
                    [merge_of(node).right, merge_of(node).left]
                        .map(|part| (part, is_shown && !is_end)),
                );
            }
        }
        starts.push(n);

        let mut brackets = Vec::new();
        for node in first_shown_merge..=root {
            let merge = merge_of(node);
            let left = places[&merge.left];
            let right = places[&merge.right];
            brackets.push([left, [left[0], merge.height], [right[0], merge.height], right]);
            places.insert(node, [f64::midpoint(left[0], right[0]), merge.height]);
        }
        Self {
            order,
            ends: starts.array_windows().map(|&[start, end]| start..end).collect(),
            brackets,
        }
    }

    /// Each end's first leaf by name, and how many more it has.
    fn names(&self, name: impl Fn(usize) -> String) -> impl Iterator<Item = String> {
        self.ends.iter().map(move |end| match (name(self.order[end.start]), end.len()) {
            (first, 1) => first,
            (first, size) => format!("{first} +{}", size - 1),
        })
    }

    /// The brackets, with the highest merge at this height.
    fn scaled(&self, height: f64) -> impl Iterator<Item = [Point; 4]> {
        let highest =
            self.brackets.iter().map(|bracket| bracket[1][1]).fold(f64::MIN_POSITIVE, f64::max);
        self.brackets.iter().map(move |bracket| bracket.map(|[at, up]| [at, up / highest * height]))
    }
}

/// A hierarchy as a tree. Past 200 leaves it shows the top 200 clusters.
///
/// ```
/// use statlearn_clustering::{Agglomerative, Linkage};
///
/// let iris = statlearn_data::samples::iris();
/// let tree = Agglomerative::new(Linkage::Ward).fit(&iris.x)?;
/// let svg = statlearn_plot::dendrogram(&tree)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn dendrogram(tree: &Dendrogram) -> Result<Picture> {
    let numbers = |leaf: usize| leaf.to_string();
    Ok(draw_tree(tree, (tree.n_leaves() <= MAX_NUMBERS).then_some(&numbers)))
}

/// A [`dendrogram`] with a name for each leaf, as wide as the names need. A cluster at the end of a
/// branch has the name of its first leaf, and the number of its others.
///
/// ```
/// use statlearn_clustering::{Agglomerative, Linkage};
///
/// let tree = Agglomerative::new(Linkage::Average).fit(&[[46.9, 7.4], [47.4, 8.5], [41.9, 12.5]])?;
/// let svg = statlearn_plot::named_dendrogram(&tree, &["Bern", "Zurich", "Rome"])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn named_dendrogram(tree: &Dendrogram, names: &[impl Display]) -> Result<Picture> {
    check::length("names", names.len(), tree.n_leaves())?;
    let width = SIDES + NAME_PITCH * names.len().min(MAX_BRANCHES) as u32;
    let picture = draw_tree(tree, Some(&|leaf| names[leaf].to_string()));
    Ok(picture.size(width.max(DEFAULT_WIDTH), DEFAULT_HEIGHT))
}

fn draw_tree(tree: &Dendrogram, name: Option<&dyn Fn(usize) -> String>) -> Picture {
    let n = tree.n_leaves();
    let branches = Branches::new(tree, MAX_BRANCHES);
    let x_label = if n > MAX_BRANCHES {
        format!("{n} rows in {MAX_BRANCHES} clusters")
    } else {
        "row".to_owned()
    };
    let mut figure = Figure::new("Dendrogram", x_label, "height");
    figure.include([-0.5, 0.0]);
    figure.include([branches.ends.len() as f64 - 0.5, 0.0]);
    for &bracket in &branches.brackets {
        figure.line(bracket, Style::series(0).sized(1));
    }
    let names = name.into_iter().flat_map(|name| branches.names(name));
    figure.x_axis.ticks = Some((0..).map(f64::from).zip(names).collect());
    Picture::new(figure)
}

/// The entries of `x` as shades, in the order of a tree of its rows and a tree of its columns.
///
/// `row_names` has one for each row, or is empty. Past 70 rows or 60 columns, a cell is the mean of a
/// cluster. All columns share one scale, so standardise any that have units of their own.
///
/// ```
/// use statlearn_clustering::{Agglomerative, Linkage};
///
/// let iris = statlearn_data::samples::iris();
/// let ward = Agglomerative::new(Linkage::Ward);
/// let rows = ward.fit(&iris.x)?;
/// let columns = ward.fit(iris.x.view().transpose())?;
/// let svg = statlearn_plot::heat_map(&iris.x, &rows, &columns, &iris.y)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn heat_map<'a>(
    x: impl Into<Features<'a>>,
    rows: &Dendrogram,
    columns: &Dendrogram,
    row_names: &[impl Display],
) -> Result<Picture> {
    let x = x.into();
    check::length("the tree of rows", rows.n_leaves(), x.n_rows())?;
    check::length("the tree of columns", columns.n_leaves(), x.n_columns())?;
    if !row_names.is_empty() {
        check::length("row_names", row_names.len(), x.n_rows())?;
    }
    x.check_finite()?;
    let rows = Branches::new(rows, MAX_CELLS[0]);
    let columns = Branches::new(columns, MAX_CELLS[1]);
    let means = cell_means(x, &rows, &columns);
    let n_down = rows.ends.len();
    let n_across = columns.ends.len();

    let mut figure = Figure::new("Heat map", "", "");
    let shades = Shades::over(&means);
    for (cell, &mean) in means.iter().enumerate() {
        // The first row is at the top.
        let left = (cell % n_across) as f64 - 0.5;
        let top = 0.5 - (cell / n_across) as f64;
        figure.layers.push(Layer::Block([[left, top], [left + 1.0, top - 1.0]], shades.of(mean)));
    }
    for bracket in columns.scaled(TREE_SHARE * n_down as f64) {
        figure.line(bracket.map(|[at, up]| [at, 0.5 + up]), Style::INK);
    }
    for bracket in rows.scaled(TREE_SHARE * n_across as f64) {
        figure.line(bracket.map(|[at, out]| [n_across as f64 - 0.5 + out, -at]), Style::INK);
    }
    for step in 0..N_SHADES {
        let value = shades.high - (shades.high - shades.low) * step as f64 / (N_SHADES - 1) as f64;
        figure.swatch(three_digits(value), shades.of(value));
    }

    let row_name = |row: usize| row_names.get(row).map_or(row.to_string(), ToString::to_string);
    let column_name = |column: usize| x.column_names().label(column).into_owned();
    figure.x_axis.ticks = Some((0..).map(f64::from).zip(columns.names(column_name)).collect());
    figure.y_axis.ticks =
        Some((0..).map(|row| -f64::from(row)).zip(rows.names(row_name)).collect());
    figure.x_axis.is_tight = true;
    figure.y_axis.is_tight = true;
    let side = |n_cells: usize| {
        (f64::from(NAME_PITCH) * n_cells as f64 * (1.0 + TREE_SHARE)) as u32 + 2 * SIDES
    };
    Ok(Picture::new(figure)
        .size((side(n_across) + SIDES).max(DEFAULT_WIDTH), side(n_down).max(DEFAULT_HEIGHT)))
}

/// The mean entry of each cell, one row of cells after another.
fn cell_means(x: Features<'_>, rows: &Branches, columns: &Branches) -> Vec<f64> {
    let [row_ends, column_ends] = [rows, columns].map(|branches| {
        let mut end_of = vec![0; branches.order.len()];
        for (end, places) in branches.ends.iter().enumerate() {
            branches.order[places.clone()].iter().for_each(|&leaf| end_of[leaf] = end);
        }
        end_of
    });
    let mut means = vec![0.0; rows.ends.len() * columns.ends.len()];
    x.for_each_stored(|row, column, value| {
        let size = rows.ends[row_ends[row]].len() * columns.ends[column_ends[column]].len();
        means[row_ends[row] * columns.ends.len() + column_ends[column]] += value / size as f64;
    });
    means
}

/// A scale of one colour, or of two that meet at 0 where the values have both signs.
struct Shades {
    low: f64,
    high: f64,
}

impl Shades {
    fn over(values: &[f64]) -> Self {
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let largest = high.max(-low);
        if low < 0.0 && high > 0.0 {
            Self { low: -largest, high: largest }
        } else {
            Self { low, high }
        }
    }

    fn of(&self, value: f64) -> Style {
        if self.low < 0.0 && self.high > 0.0 {
            Style::series(usize::from(value > 0.0)).tinted(value.abs() / self.high)
        } else {
            Style::series(0)
                .tinted((value - self.low) / (self.high - self.low).max(f64::MIN_POSITIVE))
        }
    }
}

fn three_digits(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    format!("{rounded:?}")
}
