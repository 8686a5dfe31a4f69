//! What all routes to the nearest center share. A route labels the rows of a block for which it is
//! sure, and leaves a few candidates for each of the others, which exact distances then decide.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use statlearn_compute::simd::{Simd, Vector, set_bits};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::Result;

use crate::kmeans::centers::Centers;
use crate::kmeans::points::{Points, UNLABELED};
use crate::sketch::TILE;

/// The routes take about this many times less than the multiply-adds of exact distances.
const SPEEDUP: usize = 4;
/// Undecided rows are settled once they have this many candidates, which bounds their memory.
const MOST_CANDIDATES: usize = 1 << 16;

/// A row that has left a cluster.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Move {
    pub row: u32,
    pub from: u32,
}

/// A row of a block that is too close to call.
struct Undecided {
    offset: usize,
    /// Its part of [`Block::candidates`].
    candidates: Range<usize>,
}

/// Consecutive rows that are being relabelled.
pub(super) struct Block<'a> {
    points: &'a Points<'a>,
    pub centers: &'a Centers,
    pub start: usize,
    pub labels: &'a mut [u32],
    moves: Vec<Move>,
    has_overflowed: bool,
    undecided: Vec<Undecided>,
    candidates: Vec<usize>,
}

impl<'a> Block<'a> {
    pub fn new(
        points: &'a Points<'a>,
        centers: &'a Centers,
        start: usize,
        labels: &'a mut [u32],
    ) -> Self {
        Self {
            points,
            centers,
            start,
            labels,
            moves: Vec::new(),
            has_overflowed: false,
            undecided: Vec::new(),
            candidates: Vec::new(),
        }
    }

    pub fn rows(&self) -> Range<usize> {
        self.start..self.start + self.labels.len()
    }

    #[inline(always)]
    fn set(&mut self, offset: usize, label: u32) {
        let from = std::mem::replace(&mut self.labels[offset], label);
        self.has_overflowed |= label == UNLABELED;
        if from != label && from != UNLABELED {
            self.moves.push(Move { row: (self.start + offset) as u32, from });
        }
    }

    /// Gives the rows from `offset` on their `labels`, where their bits in `certain` are set. Returns
    /// the bits of the others.
    #[inline(always)]
    pub fn set_certain<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        offset: usize,
        labels: [u32; N],
        certain: u64,
    ) -> u64 {
        let count = N.min(self.labels.len() - offset);
        let old = &mut self.labels[offset..][..count];
        let uncertain = first_bits(count) & !certain;
        let lanes = Vector::<S, f32>::LANES;
        let is_first_pass = old[0] == UNLABELED;
        let mut changed = 0;
        // Labels are read as floats, which are equal when their bits are.
        for (index, old) in cast_slice_mut::<_, f32>(old).chunks_mut(lanes).enumerate() {
            let new = Vector::load(simd, cast_slice(&labels[index * lanes..]));
            if is_first_pass {
                new.store_partial(old);
            } else {
                let differs = !new.equals(Vector::load_partial(simd, old));
                changed |= u64::from(differs.bits()) << (index * lanes);
            }
        }
        if is_first_pass {
            set_bits(uncertain).for_each(|i| old[i] = UNLABELED);
        }
        let moved = changed & certain & first_bits(count);
        if moved != 0 {
            self.moves.reserve(N);
        }
        for i in set_bits(moved) {
            self.set(offset + i, labels[i]);
        }
        uncertain
    }

    /// Takes the ascending centers that can be a row's nearest. If there are several, the row waits for
    /// [`settle`](Self::settle).
    #[inline(always)]
    pub fn set_candidates(&mut self, offset: usize, candidates: impl Iterator<Item = usize>) {
        let first = self.candidates.len();
        self.candidates.extend(candidates);
        if let [only] = self.candidates[first..] {
            self.candidates.pop();
            self.set(offset, only as u32);
        } else {
            self.undecided.push(Undecided { offset, candidates: first..self.candidates.len() });
        }
    }

    #[inline]
    pub fn settle_if_many(&mut self) {
        if self.candidates.len() > MOST_CANDIDATES {
            self.settle();
        }
    }

    /// Labels the undecided rows by their exact distances.
    pub fn settle(&mut self) {
        if self.undecided.is_empty() {
            return;
        }
        let undecided = std::mem::take(&mut self.undecided);
        let candidates = std::mem::take(&mut self.candidates);
        let Self { points, centers, start, .. } = *self;
        dispatch!(|simd| points.visit(
            undecided.len(),
            |i| start + undecided[i].offset,
            #[inline(always)]
            |i, row| {
                let own = candidates[undecided[i].candidates.clone()].iter().copied();
                self.set(undecided[i].offset, row.nearest(simd, centers, own));
            },
        ));
    }

    /// Settles the rows, and returns their moves. It is an error if one had no finite distance.
    pub fn finish(mut self) -> Result<Vec<Move>> {
        self.settle();
        if self.has_overflowed {
            return Err(self.points.x.non_finite_error());
        }
        Ok(self.moves)
    }
}

/// A mask of the lowest `count` bits, for a count from 1 to 64.
#[inline(always)]
pub(super) fn first_bits(count: usize) -> u64 {
    u64::MAX >> (u64::BITS as usize - count)
}

/// Lets a route `label` each block of whole tiles, and returns the moves of the rows that had a label.
pub(super) fn relabel_in_blocks(
    points: &Points<'_>,
    centers: &Centers,
    labels: &mut [u32],
    label: &(dyn Fn(&mut Block<'_>) + Sync),
) -> Result<Vec<Move>> {
    let relabel = |start: usize, labels: &mut [u32]| {
        let mut block = Block::new(points, centers, start, labels);
        label(&mut block);
        block.finish()
    };
    let length = SPEEDUP * parallel::block_length(points.row_work(centers.k()));
    let length = length.next_multiple_of(TILE);
    if labels.len() <= length {
        return relabel(0, labels);
    }
    let blocks = labels.chunks_mut(length).enumerate();
    let moves = parallel::map(blocks, |(index, labels)| relabel(index * length, labels));
    Ok(moves.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The plain route: the exact distance of each row from each center.
pub(super) fn label_directly(block: &mut Block<'_>) {
    let Block { points, centers, start, .. } = *block;
    dispatch!(|simd| points.visit(
        block.labels.len(),
        |i| start + i,
        #[inline(always)]
        |i, row| block.set(i, row.nearest(simd, centers, 0..centers.k())),
    ));
}
