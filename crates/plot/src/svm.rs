//! The picture of a support vector machine.

use std::collections::BTreeMap;
use std::fmt::Display;

use statlearn_core::{Features, Label, Result};
use statlearn_kernels_svm::SvcModel;

use crate::picture::{Picture, Point};
use crate::points::plane;
use crate::regions::{CELLS, Grid, decision_regions};
use crate::style::{Shape, Style};

/// [`decision_regions`], with the support vectors ringed and, for two classes, the boundary and margins.
pub fn svm_regions<'a, L: Label + Display>(
    model: &SvcModel<L>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
    let (mut picture, grid) = (decision_regions(model, x, y)?, Grid::over(x)?);
    if model.classes().len() == 2 {
        let values = model.decision_values(&grid.centres())?;
        for (levels, style, name) in [
            (&[0.0][..], Style::INK.sized(2), "boundary"),
            (&[-1.0, 1.0], Style::INK.dashed(), "margins"),
        ] {
            for line in levels.iter().flat_map(|&level| contours(values.col_as_slice(0), level)) {
                picture.line(line.into_iter().map(|[x, y]| grid.at([x + 0.5, y + 0.5])), style);
            }
            picture.line([], style).named(name);
        }
    }
    if let Some(vectors) = model.support_vectors() {
        picture
            .markers(plane(vectors)?, Style { shape: Shape::Ring, ..Style::INK.sized(6) })
            .named("support vector");
    }
    Ok(picture)
}

/// The lines along which the grid's `values` equal `level`, in cells, by marching squares.
fn contours(values: &[f64], level: f64) -> Vec<Vec<Point>> {
    // An edge between two grid points is crossed at most once. Each cell links the edge through which
    // a line enters, with the high side on its left, to the edge through which it leaves.
    let (width, is_high) = (CELLS[0], |point: usize| values[point] > level);
    let mut next = BTreeMap::new();
    for cell in (0..values.len() - width).filter(|cell| cell % width + 1 < width) {
        let corners = [cell, cell + 1, cell + width + 1, cell + width];
        let sides = (0..4).map(|side| (corners[side], corners[(side + 1) % 4]));
        let crossed: Vec<_> = sides.filter(|&(a, b)| is_high(a) != is_high(b)).collect();
        for (index, &(high, low)) in crossed.iter().enumerate().filter(|(_, side)| is_high(side.0))
        {
            let (exit_low, exit_high) = crossed[(index + 1) % crossed.len()];
            next.insert((high, low), (exit_high, exit_low));
        }
    }
    let crossing = |(high, low): (usize, usize)| {
        let share = (values[high] - level) / (values[high] - values[low]);
        [(high % width, low % width), (high / width, low / width)]
            .map(|(from, to)| from as f64 + share * (to as f64 - from as f64))
    };
    let mut lines = Vec::new();
    while let Some((&first, _)) = next.first_key_value() {
        let mut edges = vec![first];
        while let Some(edge) = next.remove(&edges[edges.len() - 1]) {
            edges.push(edge);
        }
        lines.push(edges);
    }
    join(lines).into_iter().map(|edges| edges.into_iter().map(crossing).collect()).collect()
}

/// Joins each piece to the one that starts where it ends, so that dashes run on evenly.
fn join<T: Ord + Copy>(pieces: Vec<Vec<T>>) -> Vec<Vec<T>> {
    let mut by_start: BTreeMap<T, Vec<T>> = BTreeMap::new();
    for mut piece in pieces {
        piece.extend(by_start.remove(&piece[piece.len() - 1]).into_iter().flatten());
        by_start.insert(piece[0], piece);
    }
    by_start.into_values().collect()
}
