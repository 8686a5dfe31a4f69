//! Level lines of values on a grid, by marching squares.

use std::collections::BTreeMap;

use crate::figure::Point;

/// Two neighbouring grid points, one above the level and one not. A line crosses between them once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    high: usize,
    low: usize,
}

/// The lines along which `values`, in rows of `width`, equal `level`. Points are (column, row).
pub(crate) fn contours(values: &[f64], width: usize, level: f64) -> Vec<Vec<Point>> {
    let crossing = |Edge { high, low }: Edge| {
        let fraction = (values[high] - level) / (values[high] - values[low]);
        let interpolate =
            |from: usize, to: usize| from as f64 + fraction * (to as f64 - from as f64);
        [interpolate(high % width, low % width), interpolate(high / width, low / width)]
    };
    let lines = follow(successors(values, width, level));
    lines.into_iter().map(|edges| edges.into_iter().map(crossing).collect()).collect()
}

/// For each edge through which a line enters a square, with the high side on its left, the edge through which
/// it leaves.
fn successors(values: &[f64], width: usize, level: f64) -> BTreeMap<Edge, Edge> {
    let is_high = |point: usize| values[point] > level;
    let mut successors = BTreeMap::new();
    for corner in (0..values.len() - width).filter(|corner| corner % width + 1 < width) {
        let anticlockwise = [corner, corner + 1, corner + width + 1, corner + width, corner];
        let sides = anticlockwise.array_windows().copied();
        let crossed = Vec::from_iter(sides.filter(|&[from, to]| is_high(from) != is_high(to)));
        for (index, &[from, to]) in crossed.iter().enumerate() {
            if is_high(from) {
                let [low, high] = crossed[(index + 1) % crossed.len()];
                successors.insert(Edge { high: from, low: to }, Edge { high, low });
            }
        }
    }
    successors
}

/// Chains the edges into whole lines, so that dashes run on evenly.
fn follow(mut successors: BTreeMap<Edge, Edge>) -> Vec<Vec<Edge>> {
    let mut lines_by_start: BTreeMap<Edge, Vec<Edge>> = BTreeMap::new();
    while let Some((&start, _)) = successors.first_key_value() {
        let mut line = vec![start];
        let mut end = start;
        while let Some(next) = successors.remove(&end) {
            line.push(next);
            end = next;
        }
        // An earlier walk may have begun in the middle of this line.
        if let Some(rest) = lines_by_start.remove(&end) {
            line.extend(&rest[1..]);
        }
        lines_by_start.insert(start, line);
    }
    lines_by_start.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_has_one_closed_line_around_it() {
        let lines = contours(&[0.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0], 3, 1.0);
        assert_eq!(lines, [[[1.0, 0.25], [1.75, 1.0], [1.0, 1.75], [0.25, 1.0], [1.0, 0.25]]]);
    }

    #[test]
    fn a_slope_has_one_line_whichever_way_it_runs() {
        for sign in [1.0, -1.0] {
            let values = Vec::from_iter((0..8).map(|point| sign * (f64::from(point % 2) - 0.25)));
            let lines = contours(&values, 2, 0.0);
            assert_eq!((lines.len(), lines[0].len()), (1, 4));
            assert!(lines[0].iter().all(|&[x, _]| x == 0.25));
        }
    }
}
