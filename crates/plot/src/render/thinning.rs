//! Drops what the pixels could not show.

use std::collections::HashSet;

pub(super) type Pixel = (i32, i32);

/// The most markers in a layer, which keeps a file to a few hundred kilobytes.
const MAX_MARKERS: usize = 3000;
/// 2³² over the golden ratio. Its multiples spread evenly, so sorting by them is a fixed shuffle.
const GOLDEN_STEP: u32 = 0x9E37_79B9;

/// Of those, this many are a plain sample of the rows, whose density is theirs.
const N_SAMPLED: usize = 2500;
/// The side of the finest cell in which a marker counts as near another, in pixels.
const LEAST_SIDE: i32 = 16;
const MOST_SIDE_BY_STYLE: i32 = 64;

/// A sample of the markers, and one more of each style wherever the sample has none near. So the
/// density shows, and lone outliers stay.
pub(super) fn markers(markers: Vec<(Pixel, usize)>) -> Vec<(Pixel, usize)> {
    if markers.len() <= MAX_MARKERS {
        return markers;
    }
    // Rows often come sorted by group, and the first group must not win every cell.
    let keys = (0_u32..).map(|row| row.wrapping_mul(GOLDEN_STEP));
    let mut keyed = Vec::from_iter(keys.zip(markers));
    keyed.sort_unstable_by_key(|&(key, _)| key);
    let mut markers = Vec::from_iter(keyed.into_iter().map(|(_, marker)| marker));

    let mut others = markers.split_off(N_SAMPLED);
    let mut side = LEAST_SIDE;
    while N_SAMPLED + others.len() > MAX_MARKERS {
        // With very many styles, even one cell would be too many markers.
        let tells_styles = side <= MOST_SIDE_BY_STYLE;
        let cell =
            |&((x, y), style): &(Pixel, usize)| (x / side, y / side, tells_styles.then_some(style));
        let mut taken = HashSet::<_>::from_iter(markers.iter().map(cell));
        others.retain(|marker| taken.insert(cell(marker)));
        side += side / 4;
    }
    [markers, others].concat()
}

/// A line with, in each pixel column that it passes, only its entry, its extremes and its exit.
pub(super) fn line(pixels: &[Pixel]) -> Vec<Pixel> {
    let mut kept = Vec::new();
    for run in pixels.chunk_by(|a, b| a.0 == b.0) {
        let entry = run[0];
        let exit = run[run.len() - 1];
        let top = run.iter().copied().fold(entry, Pixel::min);
        let bottom = run.iter().copied().fold(entry, Pixel::max);
        let goes_up = exit.1 < entry.1;
        kept.extend(if goes_up { [entry, bottom, top, exit] } else { [entry, top, bottom, exit] });
    }
    kept.dedup();
    kept
}

/// The dashes of a line, each as a short line of its own. It walks the line a pixel at a time.
pub(super) fn dashes(pixels: &[Pixel], dash: i32, gap: i32) -> Vec<Vec<Pixel>> {
    let mut dashes: Vec<Vec<Pixel>> = Vec::new();
    let mut travelled = 0.0;
    let mut was_in_dash = false;
    for &[(x0, y0), (x1, y1)] in pixels.array_windows() {
        let dx = f64::from(x1 - x0);
        let dy = f64::from(y1 - y0);
        let n_steps = dx.abs().max(dy.abs()).max(1.0);
        for step in 0..n_steps as i32 {
            let fraction = f64::from(step) / n_steps;
            let x = (f64::from(x0) + fraction * dx).round() as i32;
            let y = (f64::from(y0) + fraction * dy).round() as i32;
            let is_in_dash = travelled % f64::from(dash + gap) <= f64::from(dash);
            if is_in_dash && !was_in_dash {
                dashes.push(Vec::new());
            }
            if is_in_dash && let Some(current) = dashes.last_mut() {
                // A dash is straight, so it needs only its ends.
                current.truncate(1);
                current.push((x, y));
            }
            travelled += dx.hypot(dy) / n_steps;
            was_in_dash = is_in_dash;
        }
    }
    dashes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_its_extremes_in_each_column() {
        let pixels = [(0, 5), (0, 6), (0, 1), (0, 9), (0, 7), (1, 7)];
        assert_eq!(line(&pixels), [(0, 5), (0, 1), (0, 9), (0, 7), (1, 7)]);
    }

    #[test]
    fn dashes_run_on_across_a_corner() {
        let expected = [[(0, 0), (3, 0)], [(4, 1), (4, 4)]];
        assert_eq!(dashes(&[(0, 0), (4, 0), (4, 6)], 3, 2), expected);
    }

    #[test]
    fn a_denser_half_keeps_more_markers() {
        let is_right = |row: i32| i32::from(row % 10 == 0);
        let all = Vec::from_iter(
            (0..100_000).map(|row| ((row / 10 % 100 + 100 * is_right(row), row / 1000), 0)),
        );
        let kept = markers(all);
        let share = kept.iter().filter(|((x, _), _)| *x >= 100).count() as f64 / kept.len() as f64;
        assert!((share - 0.1).abs() < 0.02, "{share}");
    }

    #[test]
    fn a_lone_outlier_outlasts_a_crowd() {
        let mut crowd = Vec::from_iter((0..10_000).map(|row| ((row % 100, row / 100), 0)));
        crowd.push(((500, 500), 1));
        let kept = markers(crowd);
        assert!(kept.len() <= MAX_MARKERS && kept.contains(&((500, 500), 1)));
    }
}
