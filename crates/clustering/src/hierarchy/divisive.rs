//! Top-down hierarchical clustering.

use statlearn_compute::arg_max;
use statlearn_compute::distance::{MetricPoints, largest_magnitude};
use statlearn_core::{Accepts, Data, Metric, Monitor, Result, impl_fit};
use statlearn_linalg_utils::Distances;

use super::dendrogram::Dendrogram;
use super::link::Link;

/// In a cluster of up to this many points, ties are likely, and rounding must not decide them.
const SMALL_CLUSTER: usize = 16;
/// Sums of distances above this could overflow, so they are scaled by this power of two.
const HUGE_DISTANCE: f64 = 1e280;
const SCALE_FOR_HUGE: f64 = 1.0 / (1_u128 << 64) as f64;
/// A sum that has shrunk to this share of what it was has lost three digits.
const LEAST_SHARE_LEFT: f64 = 1e-3;

/// Divisive analysis (Kaufman and Rousseeuw, 1990): R's `cluster::diana`.
///
/// Each cluster splits in two, at the height of its diameter. The point farthest on average from the
/// others starts a splinter group; then, one at a time, the point that is on average nearer to that
/// group than to the rest by the widest margin joins it, until there is none. Of equals, the
/// earliest row goes first.
///
/// It needs the 4n² bytes of all distances, and typically O(n²·(p + log n)) time. It takes no
/// weights or sparse rows.
///
/// ```
/// use statlearn_clustering::Divisive;
///
/// let tree = Divisive::new().fit(&[[0.0], [1.0], [10.0], [12.0]])?;
/// assert_eq!(tree.heights(), [1.0, 2.0, 12.0]);
/// assert_eq!(tree.cut(2)?.labels()?, [0, 0, 1, 1]);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Divisive {
    metric: Metric,
}

impl Divisive {
    /// Divisive clustering by Euclidean distance.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the distance between rows.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric }
    }

    /// Clusters data that may have a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<Dendrogram> {
        Accepts::dense("Divisive").without_weights().unsupervised(&data)?;
        let points = MetricPoints::new(data.x(), self.metric)?;
        divide(&Distances::between(&points, data.monitor())?, data.monitor())
    }

    /// Clusters points of which only the distances are known, without copying those.
    pub fn fit_distances(&self, distances: &Distances) -> Result<Dendrogram> {
        divide(distances, Monitor::default())
    }
}

impl_fit!(Divisive => Dendrogram);
statlearn_core::impl_step!(Divisive: () => Dense);

/// A point, and what is known of its distances to the others in its cluster.
#[derive(Clone, Copy)]
struct Member {
    point: usize,
    /// The sum of those distances.
    sum: f64,
    /// The sum when it was last added up afresh, which bounds its rounding error.
    fresh_sum: f64,
    /// The part of the sum that is to the splinter group.
    to_splinter: f64,
}

struct Splitter<'a> {
    distances: &'a Distances,
    /// A power of two by which distances are multiplied, so that no sum overflows.
    scale: f64,
    monitor: Monitor<'a>,
}

fn divide(distances: &Distances, monitor: Monitor<'_>) -> Result<Dendrogram> {
    let n = distances.n_points();
    let blank = |point| Member { point, sum: 0.0, fresh_sum: 0.0, to_splinter: 0.0 };
    let mut all: Vec<Member> = (0..n).map(blank).collect();
    let is_huge = largest_magnitude(distances.condensed()) > HUGE_DISTANCE;
    let splitter =
        Splitter { distances, scale: if is_huge { SCALE_FOR_HUGE } else { 1.0 }, monitor };
    for a in 0..n {
        let (own, others) = all[a..].split_at_mut(1);
        for (other, &distance) in others.iter_mut().zip(distances.after(a)) {
            own[0].add_distance(distance * splitter.scale);
            other.add_distance(distance * splitter.scale);
        }
    }
    // Each cluster waits with the number of the split that made it.
    let mut pending = vec![(all, 0)];
    let mut links = Vec::with_capacity(n);
    let mut parents = Vec::with_capacity(n);
    while let Some((mut cluster, parent)) = pending.pop() {
        if cluster.len() > 1 {
            splitter.renew_sums(&mut cluster);
            let splinter = splitter.split(&mut cluster, links.len())?;
            let height = greatest_between(distances, &splinter, &cluster);
            let leaves = [cluster[0].point as u32, splinter[0].point as u32];
            pending.extend([(cluster, links.len()), (splinter, links.len())]);
            links.push(Link { height, leaves });
            parents.push(parent);
        }
    }
    // A diameter lies between the two parts or within one, so each pair is looked at only once.
    for (split, &parent) in parents.iter().enumerate().rev() {
        links[parent].height = links[parent].height.max(links[split].height);
    }
    // Parts are no wider than their whole, and among equals must come before it.
    links.reverse();
    links.sort_by(|a, b| a.height.total_cmp(&b.height));
    Dendrogram::from_links(&links)
}

impl Member {
    #[inline]
    fn add_distance(&mut self, distance: f64) {
        self.sum += distance;
        self.fresh_sum = self.sum;
    }
}

fn greatest_between(distances: &Distances, first: &[Member], second: &[Member]) -> f64 {
    let from = |a: &Member| {
        second.iter().filter_map(|b| distances.get(a.point, b.point)).fold(0.0, f64::max)
    };
    first.iter().map(from).fold(0.0, f64::max)
}

impl Splitter<'_> {
    #[inline]
    fn distance(&self, a: usize, b: usize) -> f64 {
        self.distances.get(a, b).unwrap_or_default() * self.scale
    }

    /// Adds up afresh the sums that have lost too many digits, and all in a small cluster.
    /// Clusters are in the order of their points.
    fn renew_sums(&self, cluster: &mut [Member]) {
        for index in 0..cluster.len() {
            let Member { point, sum, fresh_sum, .. } = cluster[index];
            if cluster.len() <= SMALL_CLUSTER || sum < LEAST_SHARE_LEFT * fresh_sum {
                let sum = cluster.iter().map(|other| self.distance(point, other.point)).sum();
                cluster[index] = Member { sum, fresh_sum: sum, ..cluster[index] };
            }
        }
    }

    /// Removes the splinter group from a cluster, and returns it.
    fn split(&self, rest: &mut Vec<Member>, n_done: usize) -> Result<Vec<Member>> {
        rest.iter_mut().for_each(|member| member.to_splinter = 0.0);
        let mut splinter: Vec<Member> = Vec::new();
        let mut leaver = arg_max(rest.iter().map(|member| member.sum));
        loop {
            self.monitor.step("split", n_done, Some(self.distances.n_points() - 1))?;
            let point = rest[leaver].point;
            splinter.push(rest.remove(leaver));
            for member in rest.iter_mut().chain(&mut splinter) {
                member.to_splinter += self.distance(point, member.point);
            }
            let n_others = (rest.len() - 1) as f64;
            let n_splinter = splinter.len() as f64;
            // Its mean distance to the rest less that to the splinter group, times both their divisors.
            let margin = |member: &Member| {
                (member.sum - member.to_splinter) * n_splinter - member.to_splinter * n_others
            };
            leaver = arg_max(rest.iter().map(margin));
            if rest.len() == 1 || margin(&rest[leaver]) <= 0.0 {
                break;
            }
        }
        rest.iter_mut().for_each(|member| member.sum -= member.to_splinter);
        for member in &mut splinter {
            member.sum = member.to_splinter;
            member.fresh_sum = member.to_splinter;
        }
        splinter.sort_unstable_by_key(|member| member.point);
        Ok(splinter)
    }
}
