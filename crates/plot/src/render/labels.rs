//! Finds room for words beside points. Lengths are in pixels.

use super::thinning::Pixel;

const LINE_HEIGHT: i32 = 13;
/// Between a point and its words.
const CLEARANCE: i32 = 6;

/// The top left corner, and the bottom right one.
type Rectangle = [Pixel; 2];

/// The chart's area, and the parts of it that words have taken.
pub(super) struct Room {
    chart: Rectangle,
    taken: Vec<Rectangle>,
}

impl Room {
    pub fn new(top_left: Pixel, bottom_right: Pixel) -> Self {
        Self { chart: [top_left, bottom_right], taken: Vec::new() }
    }

    /// Takes a free place beside a point for words of this width, and gives the middle of its left side.
    pub fn take(&mut self, (x, y): Pixel, width: i32) -> Option<Pixel> {
        let right = x + CLEARANCE;
        let left = x - CLEARANCE - width;
        let centered = x - width / 2;
        let above = y - LINE_HEIGHT;
        let below = y + LINE_HEIGHT;
        let places = [
            (right, y),
            (left, y),
            (centered, above),
            (centered, below),
            (right, above),
            (right, below),
            (left, above),
            (left, below),
        ];
        let around = |(x, y): Pixel| [(x, y - LINE_HEIGHT / 2), (x + width, y + LINE_HEIGHT / 2)];
        let place = places.into_iter().find(|&place| self.is_free(around(place)))?;
        self.taken.push(around(place));
        Some(place)
    }

    fn is_free(&self, [(left, top), (right, bottom)]: Rectangle) -> bool {
        let [start, end] = self.chart;
        let overlaps = |[start, end]: &Rectangle| {
            left <= end.0 && start.0 <= right && top <= end.1 && start.1 <= bottom
        };
        start.0 <= left
            && right <= end.0
            && start.1 <= top
            && bottom <= end.1
            && !self.taken.iter().any(overlaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_avoid_the_edge_and_each_other() {
        let mut room = Room::new((0, 0), (100, 14));
        assert_eq!(room.take((90, 7), 30), Some((54, 7)));
        assert_eq!(room.take((40, 7), 30), Some((4, 7)));
        assert_eq!(room.take((45, 7), 30), None);
    }
}
