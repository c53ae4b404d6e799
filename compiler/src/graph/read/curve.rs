//! Curves, baked into tables for `curve_value`. The steps and their errors are Blender's, as they shape the result.

use super::json::{Item, Object};
use crate::graph::Result;
use crate::graph::limits::MAX_CURVE_POINTS;

pub const EXTENSIONS: [&str; 2] = ["extrapolated", "horizontal"];
pub const HANDLES: [&str; 3] = ["auto", "auto_clamped", "vector"];
pub const CLIP_KEYS: [&str; 4] = ["clip_min_x", "clip_max_x", "clip_min_y", "clip_max_y"];

const TABLE_STEPS: usize = 256;
const SAMPLES_PER_SPAN: usize = 32;
/// How far an extension goes at once if it is vertical.
const VERTICAL_JUMP: f32 = 10000.0;
/// An automatic handle is this many times shorter than the way to its neighbour.
const HANDLE_RATIO: f32 = 2.5614;

#[derive(Clone, Copy, PartialEq)]
enum Handle {
    Auto,
    AutoClamped,
    Vector,
}

#[derive(Clone, Copy)]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    fn to(self, other: Point) -> Point {
        Point { x: other.x - self.x, y: other.y - self.y }
    }

    fn moved(self, by: Point, times: f32) -> Point {
        Point { x: self.x + by.x * times, y: self.y + by.y * times }
    }

    fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }
}

const ORIGIN: Point = Point { x: 0.0, y: 0.0 };

/// A point of a curve, with its handles as offsets: the one before it and the one after it.
#[derive(Clone, Copy)]
struct Knot {
    at: Point,
    kind: Handle,
    handles: [Point; 2],
}

/// The table for `count` curves, whose clip rectangle is by default `range` squared.
pub fn table(item: Option<Item>, parent: &Object, count: usize, range: [f64; 2]) -> Result<Vec<f32>> {
    let keys = [&["extend", "use_clip", "curves"][..], &CLIP_KEYS].concat();
    let object = item.map_or(Ok(Object { span: parent.span, items: Vec::new() }), |item| item.record(&keys))?;
    let mut clip = [0.0; 4];
    for (index, key) in CLIP_KEYS.into_iter().enumerate() {
        clip[index] = object.read_or(key, range[index % 2], Item::number)? as f32;
    }
    let is_level = object.read_or("extend", 0, |item| item.choice(&EXTENSIONS))? == 1;
    let diagonal = range.map(|end| knot([end as f32; 2], Handle::Auto)).to_vec();
    let curves = object.read_or("curves", vec![diagonal; count], |item| match item.list()? {
        curves if curves.len() == count => curves.into_iter().map(read_knots).collect(),
        curves => Err(item.error(format!("this node has {count} curves, not {}", curves.len())).into()),
    })?;
    let is_clipped = object.read_or("use_clip", true, Item::truth)?;
    let mut table = if is_clipped { vec![clip[2], clip[3]] } else { vec![f32::NEG_INFINITY, f32::INFINITY] };
    for mut knots in curves {
        place_handles(&mut knots);
        bake(&knots, [clip[0], clip[1]], is_level, &mut table);
    }
    Ok(table)
}

fn knot([x, y]: [f32; 2], kind: Handle) -> Knot {
    Knot { at: Point { x, y }, kind, handles: [ORIGIN; 2] }
}

fn read_knots(item: Item) -> Result<Vec<Knot>> {
    let read = |point: Item| {
        let point = point.record(&["location", "handle_type"])?;
        let kind = point.read_or("handle_type", 0, |item| item.choice(&HANDLES))?;
        Ok(knot(point.require("location")?.pair()?, [Handle::Auto, Handle::AutoClamped, Handle::Vector][kind]))
    };
    let mut knots = item.list()?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    if !(2..=MAX_CURVE_POINTS).contains(&knots.len()) {
        return Err(item.error(format!("a curve has from 2 to {MAX_CURVE_POINTS} points")).into());
    }
    knots.sort_by(|a, b| a.at.x.total_cmp(&b.at.x));
    Ok(knots)
}

fn place_handles(knots: &mut [Knot]) {
    let last = knots.len() - 1;
    for index in 0..=last {
        let span = |first: usize| knots[first].at.to(knots[first + 1].at);
        let (before, after) = (span(index.saturating_sub(1)), span(index.min(last - 1)));
        let knot = &mut knots[index];
        knot.handles = handles(knot.kind, before, after);
        if knot.kind == Handle::AutoClamped && index != 0 && index != last {
            let is_turning_point = before.y * after.y <= 0.0;
            for (handle, neighbour) in knot.handles.iter_mut().zip([-before.y, after.y]) {
                let (low, high) =
                    if neighbour < 0.0 { (neighbour, f32::INFINITY) } else { (f32::NEG_INFINITY, neighbour) };
                handle.y = if is_turning_point { 0.0 } else { handle.y.max(low).min(high) };
            }
        }
    }
    if last >= 2 {
        aim_end(knots, 0, 1);
        aim_end(knots, last, last - 1);
    }
}

fn handles(kind: Handle, before: Point, after: Point) -> [Point; 2] {
    if kind == Handle::Vector {
        return [ORIGIN.moved(before, -1.0 / 3.0), ORIGIN.moved(after, 1.0 / 3.0)];
    }
    let [back, ahead] = [before, after].map(|span| if span.length() == 0.0 { 1.0 } else { span.length() });
    let tangent = ORIGIN.moved(before, 1.0 / back).moved(after, 1.0 / ahead);
    let size = tangent.length() * HANDLE_RATIO;
    if size == 0.0 { [ORIGIN; 2] } else { [ORIGIN.moved(tangent, -back / size), ORIGIN.moved(tangent, ahead / size)] }
}

/// Turns the handles of an automatic end point towards the nearer handle of its neighbour.
fn aim_end(knots: &mut [Knot], end: usize, neighbour: usize) {
    let inner = usize::from(end == 0);
    let mut aim = knots[end].at.to(knots[neighbour].at).moved(knots[neighbour].handles[1 - inner], 1.0);
    aim.x = if end == 0 { aim.x.max(0.0) } else { aim.x.min(0.0) };
    let knot = &mut knots[end];
    if knot.kind == Handle::Auto && aim.length() > f32::EPSILON {
        let scale = knot.handles[inner].length() / aim.length();
        knot.handles[inner] = ORIGIN.moved(aim, scale);
        knot.handles[1 - inner] = ORIGIN.moved(aim, -scale);
    }
}

/// Points along the Bézier span between two knots, whose handles are shortened so that x keeps rising.
fn sample_span(from: Knot, to: Knot) -> impl Iterator<Item = Point> {
    let (width, reach) = (to.at.x - from.at.x, from.handles[1].x.abs() + to.handles[0].x.abs());
    let scale = if reach > width { width / reach } else { 1.0 };
    let controls = [from.at, from.at.moved(from.handles[1], scale), to.at.moved(to.handles[0], scale), to.at];
    (0..SAMPLES_PER_SPAN).map(move |step| {
        let t = step as f32 / (SAMPLES_PER_SPAN - 1) as f32;
        let s = 1.0 - t;
        let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
        controls.iter().zip(weights).fold(ORIGIN, |sum, (&control, weight)| sum.moved(control, weight))
    })
}

/// The slope and the jump with which a curve goes on along an outer handle.
fn extension(handle: Point, is_level: bool) -> [f32; 2] {
    match handle {
        _ if is_level || handle.length() == 0.0 => [0.0, 0.0],
        Point { x: 0.0, y } => [0.0, VERTICAL_JUMP.copysign(y)],
        Point { x, y } => [y / x, 0.0],
    }
}

fn bake(knots: &[Knot], clip: [f32; 2], is_level: bool, table: &mut Vec<f32>) {
    let (first, last) = (knots[0], knots[knots.len() - 1]);
    let line: Vec<Point> = knots.windows(2).flat_map(|span| sample_span(span[0], span[1])).collect();
    let (start, end) = (clip[0].min(first.at.x), clip[1].max(last.at.x));
    let step = (end - start) / TABLE_STEPS as f32;
    let (before, after) = (extension(first.handles[0], is_level), extension(last.handles[1], is_level));
    table.extend([start, 1.0 / step, before[0] * step, before[1], after[0] * step, after[1]]);
    let extended = |from: Point, [slope, jump]: [f32; 2], x: f32| {
        if (x - from.x).abs() <= 1e-6 { from.y } else { from.y + slope * (x - from.x) + jump }
    };
    let mut next = 0;
    table.extend((0..=TABLE_STEPS).map(|entry| {
        let x = start + step * entry as f32;
        next += line[next..].iter().take_while(|point| point.x <= x).count();
        match (next.checked_sub(1), line.get(next)) {
            (None, _) => extended(first.at, before, x),
            (_, None) => extended(last.at, after, x),
            (Some(left), Some(&right)) => right.moved(right.to(line[left]), (right.x - x) / (right.x - line[left].x)).y,
        }
    }));
}
