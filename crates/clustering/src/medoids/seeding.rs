//! The first medoids: each is drawn with probability proportional to w·D, where D is a point's
//! distance from the nearest so far.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{Error, ErrorKind, Random, Result};

use super::swaps::{Dissimilarities, Nearest, State};

/// Starts with the `given` medoids, and draws the rest. The weights are at most 1.
pub(super) fn seed<'a>(
    points: &dyn Dissimilarities,
    weights: &'a [f64],
    given: &[usize],
    k: usize,
    random: &mut Random,
) -> Result<State<'a>> {
    let n = points.n_points();
    let mut state = State { medoids: Vec::new(), nearest: vec![Nearest::NONE; n], weights };
    let mut distances = vec![0.0; n];
    for place in 0..k {
        let medoid = match given.get(place) {
            Some(&medoid) => medoid,
            None => draw(&state, k, random)?,
        };
        state.medoids.push(medoid);
        points.measure_from(medoid, &mut distances);
        state
            .nearest
            .iter_mut()
            .zip(&distances)
            .for_each(|(it, &distance)| it.offer(place, distance));
    }
    Ok(state)
}

fn draw(state: &State<'_>, k: usize, random: &mut Random) -> Result<usize> {
    let n_drawn = state.medoids.len();
    if n_drawn > 0 && !state.total_deviation().is_finite() {
        let message = "the sum of the distances overflows; rescale them";
        return Err(Error::new(ErrorKind::Numerical, message));
    }
    let chance = |(nearest, &weight): (&Nearest, &f64)| {
        if n_drawn == 0 { weight } else { weight * nearest.distances[0] }
    };
    let chances = WeightedIndex::new(state.nearest.iter().zip(state.weights).map(chance));
    Ok(chances.map_err(|_| too_few_rows(k, n_drawn))?.sample(random))
}

pub(super) fn too_few_rows(k: usize, n_rows: usize) -> Error {
    let message =
        format!("{k} medoids need as many distinct rows, but there are only {n_rows}; lower k");
    Error::new(ErrorKind::Degenerate, message)
}
