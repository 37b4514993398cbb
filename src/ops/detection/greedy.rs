//! Greedy suppression in f64.
//!
//! One decision changes all that follows it, and an overlap may lie within rounding of the threshold.
//! So each overlap is bounded from both sides, and where the threshold lies between the bounds, the
//! reference decides as the result under test did.

use rayon::prelude::*;

use super::suppression::Suppression;
use crate::ops::Data;

#[derive(Clone, Copy)]
pub struct Rectangle {
    /// Left, top, right, bottom.
    pub sides: [f64; 4],
    /// How far off an implementation may have each.
    pub error: f64,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub image: usize,
    pub class: usize,
    pub index: usize,
    pub score: f64,
    pub rectangle: Rectangle,
}

/// The kept boxes by image, class and falling score. `rectangle` takes an image, a class and an index.
/// `was_kept` says what the result under test did, if there is one.
pub fn kept_boxes(
    problem: &Suppression,
    data: &Data,
    rectangle: impl Fn([usize; 3]) -> Rectangle + Sync,
    was_kept: impl Fn(&Candidate) -> Option<bool> + Sync,
) -> Vec<Candidate> {
    let [_, classes, boxes] = problem.shape();
    let working = problem.working();
    let floor = problem.floor.map_or(f64::NEG_INFINITY, |floor| working.round(floor));
    let of_group = |group: usize| {
        let image = group / classes;
        let class = group % classes;
        let scores = data.values(&problem.scores, group * boxes, boxes);
        let counts = |index: &usize| scores[*index] > floor && Some(class) != problem.background;
        let mut order: Vec<usize> = (0..boxes).filter(counts).collect();
        order.sort_by(|&a, &b| scores[b].partial_cmp(&scores[a]).expect("NaN is above no floor"));

        let mut kept = Vec::new();
        let mut threshold = working.round(problem.iou_threshold);
        for index in order.into_iter().take(problem.most_visited) {
            if kept.len() == problem.most_kept {
                break;
            }
            let rectangle = rectangle([image, class, index]);
            let candidate = Candidate { image, class, index, score: scores[index], rectangle };
            let [least, exact, most] = largest_overlap(rectangle, &kept).map(|iou| iou > threshold);
            let doubted = (least != most).then(|| was_kept(&candidate)).flatten();
            if doubted.unwrap_or(!exact) {
                kept.push(candidate);
                if threshold > 0.5 {
                    threshold = working.round(threshold * working.round(problem.eta));
                }
            }
        }
        kept
    };
    (0..problem.groups()).into_par_iter().flat_map_iter(of_group).collect()
}

fn largest_overlap(rectangle: Rectangle, kept: &[Candidate]) -> [f64; 3] {
    let error = |other: &Candidate| rectangle.error + other.rectangle.error;
    [-1.0, 0.0, 1.0].map(|lean| {
        let each =
            kept.iter().map(|other| overlap(rectangle, other.rectangle, lean * error(other)));
        each.fold(0.0, f64::max)
    })
}

/// The intersection over the union, if each length were off by `slack` in favour of a large result.
fn overlap(
    Rectangle { sides: a, .. }: Rectangle,
    Rectangle { sides: b, .. }: Rectangle,
    slack: f64,
) -> f64 {
    let area = |[left, top, right, bottom]: [f64; 4], slack: f64| {
        (right - left + 2.0 * slack).max(0.0) * (bottom - top + 2.0 * slack).max(0.0)
    };
    let common = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])], slack);
    if common == 0.0 {
        return 0.0;
    }
    common / (area(a, -slack) + area(b, -slack) - common).max(0.0)
}
