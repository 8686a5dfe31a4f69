//! Drops what the pixels could not show.

use std::collections::HashSet;

pub(crate) type Pixel = (i32, i32);

/// The most markers in a layer.
const MOST_MARKERS: usize = 3000;

/// At most one marker in each cell of the finest grid that leaves few enough. Lone outliers stay.
pub(crate) fn markers(mut markers: Vec<(Pixel, usize)>) -> Vec<(Pixel, usize)> {
    let mut cell = 1;
    while markers.len() > MOST_MARKERS {
        // Rows often come sorted by group, so a fixed shuffle keeps the first from winning every cell.
        if cell == 1 {
            let mut keyed: Vec<_> =
                (0_u32..).map(|row| row.wrapping_mul(0x9E37_79B9)).zip(markers).collect();
            keyed.sort_unstable_by_key(|(key, _)| *key);
            markers = keyed.into_iter().map(|(_, marker)| marker).collect();
        }
        cell += 1 + cell / 4;
        let mut taken = HashSet::new();
        markers.retain(|((x, y), _)| taken.insert((x / cell, y / cell)));
    }
    markers
}

/// A line with, in each pixel column that it passes, only its entry, its extremes and its exit.
pub(crate) fn line(pixels: &[Pixel]) -> Vec<Pixel> {
    let mut kept = Vec::new();
    for run in pixels.chunk_by(|a, b| a.0 == b.0) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let mut extremes =
            [run.iter().min(), run.iter().max()].map(|pixel| *pixel.unwrap_or(&first));
        extremes.rotate_left(usize::from(first.1 > last.1));
        kept.extend([first, extremes[0], extremes[1], last]);
    }
    kept.dedup();
    kept
}

/// The dashes of a line, each as a short line of its own.
pub(crate) fn dashes(pixels: &[Pixel], (dash, gap): (i32, i32)) -> Vec<Vec<Pixel>> {
    let (mut dashes, mut travelled, mut is_drawing) = (Vec::<Vec<Pixel>>::new(), 0.0, false);
    for pair in pixels.windows(2) {
        let [(x, y), (dx, dy)] = [pair[0], (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1)]
            .map(|(a, b)| (f64::from(a), f64::from(b)));
        let steps = dx.abs().max(dy.abs()).max(1.0);
        for step in 0..steps as i32 {
            let share = f64::from(step) / steps;
            let is_on = travelled % f64::from(dash + gap) <= f64::from(dash);
            if is_on && !is_drawing {
                dashes.push(Vec::new());
            }
            if let Some(current) = dashes.last_mut().filter(|_| is_on) {
                // A dash is straight, so it needs only its ends.
                current.truncate(1);
                current.push(((x + share * dx).round() as i32, (y + share * dy).round() as i32));
            }
            (travelled, is_drawing) = (travelled + dx.hypot(dy) / steps, is_on);
        }
    }
    dashes
}
