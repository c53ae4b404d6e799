//! Makes any picture tile.
//!
//! Near its left and bottom edges, the picture fades into its own continuation beyond the opposite edges. A plain
//! fade between unrelated patterns lowers their contrast, so the result is stretched about its mean until it has its
//! variance back. The tile is then rolled, so that no line of the pattern happens to lie on its border.

use std::ops::Range;

use anyhow::Result;
use bvm::{Frame, Rect};

use super::{Layers, Pixel};

/// The fades take one part in this many of each side.
const FADE_PARTS: u32 = 4;
/// How many rows are sampled to learn a pattern's statistics.
const SAMPLED_ROWS: u32 = 48;
/// The border is looked for in this many strips along each axis, each of this many pixels.
const STRIPS: u32 = 8;
const STRIP_PIXELS: u32 = 16;

type Draw<'a> = &'a (dyn Fn(&Frame) -> Result<Layers> + Sync);

/// A frame that repeats without a seam.
pub struct Tile<'a> {
    frame: Frame,
    draw: Draw<'a>,
    /// For each layer and channel.
    statistics: Vec<[Statistics; 4]>,
}

impl<'a> Tile<'a> {
    pub fn new(frame: Frame, draw: Draw<'a>) -> Result<Tile<'a>> {
        let mut tile = Tile { frame, draw, statistics: Vec::new() };
        let [here, right, above] = [tile.sample([0, 0])?, tile.sample([1, 0])?, tile.sample([0, 1])?];
        let of_layer = |layer: usize| {
            let channel = |layers: &Layers, c: usize| Vec::from_iter(layers[layer].iter().map(|pixel| pixel[c]));
            std::array::from_fn(|c| Statistics::of(&channel(&here, c), [&channel(&right, c), &channel(&above, c)]))
        };
        tile.statistics = (0..here.len()).map(of_layer).collect();
        Ok(tile)
    }

    /// Draws rows of the tile, whose top left corner is at pixel `origin` of the frame.
    pub fn draw(&self, rows: Range<u32>, origin: [u32; 2]) -> Result<Layers> {
        let Frame { width, height, .. } = self.frame;
        let first = (rows.start + origin[1]) % height;
        let before_wrap = (rows.len() as u32).min(height - first);
        let mut layers = self.faded(Rect { x: 0, y: first, width, height: before_wrap })?;
        append(&mut layers, self.faded(Rect { x: 0, y: 0, width, height: rows.len() as u32 - before_wrap })?);
        for row in layers.iter_mut().flat_map(|layer| layer.chunks_mut(width as usize)) {
            row.rotate_left(origin[0] as usize);
        }
        Ok(layers)
    }

    /// The origin that puts the border where every layer changes less than it usually does.
    pub fn quiet_origin(&self) -> Result<[u32; 2]> {
        let Frame { width, height, .. } = self.frame;
        let x = quietest(width, |x, strip| {
            let layers = self.faded(Rect { x, y: 0, width: strip, height })?;
            let column = |layer: &Vec<Pixel>, x| layer.iter().skip(x).step_by(strip as usize).copied().collect();
            Ok((0..strip as usize).map(|x| layers.iter().map(|layer| column(layer, x)).collect()).collect())
        })?;
        let y = quietest(height, |y, strip| {
            let layers = self.faded(Rect { x: 0, y, width, height: strip })?;
            let row = |layer: &Vec<Pixel>, y: usize| layer[y * width as usize..][..width as usize].to_vec();
            Ok((0..strip as usize).map(|y| layers.iter().map(|layer| row(layer, y)).collect()).collect())
        })?;
        Ok([x, y])
    }

    /// Part of the frame, or of its neighbour that is `shift` frames to the right and up.
    fn plain(&self, window: Rect, shift: [u8; 2]) -> Result<Layers> {
        let mut frame = self.frame.with_window(window);
        for (axis, frames) in shift.into_iter().enumerate() {
            let distance = f64::from(frames) * (frame.region[axis + 2] - frame.region[axis]);
            frame.region[axis] += distance;
            frame.region[axis + 2] += distance;
        }
        (self.draw)(&frame)
    }

    fn sample(&self, shift: [u8; 2]) -> Result<Layers> {
        let Frame { width, height, .. } = self.frame;
        let count = SAMPLED_ROWS.min(height);
        let row = |index| self.plain(Rect { x: 0, y: (2 * index + 1) * height / (2 * count), width, height: 1 }, shift);
        (1..count).try_fold(row(0)?, |mut layers, index| {
            append(&mut layers, row(index)?);
            Ok(layers)
        })
    }

    fn faded_across(&self, window: Rect, up: u8) -> Result<Layers> {
        let fade = self.frame.width.div_ceil(FADE_PARTS);
        let zone = Rect { width: fade.saturating_sub(window.x).min(window.width), ..window };
        let mut layers = self.plain(window, [0, up])?;
        self.fade(&mut layers, window, &self.plain(zone, [1, up])?, zone, 0, |x, _| weight(x, fade));
        Ok(layers)
    }

    fn faded(&self, window: Rect) -> Result<Layers> {
        let (height, end) = (self.frame.height, window.y + window.height);
        let fade = height.div_ceil(FADE_PARTS);
        let y = (height - fade).clamp(window.y, end);
        let zone = Rect { y, height: end - y, ..window };
        let mut layers = self.faded_across(window, 0)?;
        self.fade(&mut layers, window, &self.faded_across(zone, 1)?, zone, 1, |_, y| weight(height - 1 - y, fade));
        Ok(layers)
    }

    /// Mixes `others`, which cover `zone`, into `layers`, which cover `window` and keep the share `weight`.
    fn fade(
        &self,
        layers: &mut Layers,
        window: Rect,
        others: &Layers,
        zone: Rect,
        axis: usize,
        weight: impl Fn(u32, u32) -> f32,
    ) {
        for ((layer, other), statistics) in layers.iter_mut().zip(others).zip(&self.statistics) {
            let places =
                (zone.y..zone.y + zone.height).flat_map(|y| (zone.x..zone.x + zone.width).map(move |x| (x, y)));
            for ((x, y), other) in places.zip(other) {
                let pixel = &mut layer[(y - window.y) as usize * window.width as usize + (x - window.x) as usize];
                *pixel = std::array::from_fn(|c| statistics[c].mix(pixel[c], other[c], weight(x, y), axis));
            }
        }
    }
}

fn append(layers: &mut Layers, more: Layers) {
    layers.iter_mut().zip(more).for_each(|(layer, more)| layer.extend(more));
}

/// A smooth step from 0 to 1 over `fade` pixels.
fn weight(pixel: u32, fade: u32) -> f32 {
    let t = pixel as f32 / fade as f32;
    t * t * (3.0 - 2.0 * t)
}

/// The line, of `length` in all, that differs least from the one before it. `draw` gives a strip of lines.
fn quietest(length: u32, draw: impl Fn(u32, u32) -> Result<Vec<Layers>>) -> Result<u32> {
    let strip = STRIP_PIXELS.min(length);
    let mut lines = std::collections::BTreeMap::new();
    for first in (0..STRIPS).map(|index| index * (length - strip) / (STRIPS - 1)) {
        lines.extend((first..).zip(draw(first, strip)?));
    }
    let steps_to = |(&at, line): (&u32, &Layers)| {
        let before = lines.get(&((at + length - 1) % length))?;
        Some((at, Vec::from_iter(line.iter().zip(before).map(|(line, before)| step(line, before)))))
    };
    let steps: Vec<(u32, Vec<f32>)> = lines.iter().filter_map(steps_to).collect();
    let usual =
        Vec::from_iter((0..steps[0].1.len()).map(|layer| steps.iter().map(|(_, step)| step[layer]).sum::<f32>()));
    // A flat layer's ratio is NaN, which `max` passes over.
    let loudness = |steps: &[f32]| steps.iter().zip(&usual).map(|(step, usual)| step / usual).fold(0.0, f32::max);
    Ok(steps.iter().min_by(|(_, a), (_, b)| loudness(a).total_cmp(&loudness(b))).map_or(0, |&(at, _)| at))
}

fn step(line: &[Pixel], other: &[Pixel]) -> f32 {
    let differences = line.as_flattened().iter().zip(other.as_flattened()).map(|(a, b)| (a - b).abs());
    differences.filter(|difference| difference.is_finite()).sum()
}

/// What a fade must keep of one channel.
struct Statistics {
    mean: f32,
    range: [f32; 2],
    /// How alike the frame is to its neighbour along each axis, from 0 to 1. What already repeats loses no contrast.
    correlation: [f32; 2],
}

impl Statistics {
    fn of(values: &[f32], neighbours: [&[f32]; 2]) -> Statistics {
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let range = [finite.clone().fold(f32::INFINITY, f32::min), finite.fold(f32::NEG_INFINITY, f32::max)];
        let correlation = neighbours.map(|others| {
            let spread = (covariance(values, values) * covariance(others, others)).sqrt();
            if spread > 0.0 { (covariance(values, others) / spread).clamp(0.0, 1.0) as f32 } else { 1.0 }
        });
        Statistics { mean: mean(values.iter().map(|&value| value.into())) as f32, range, correlation }
    }

    fn mix(&self, own: f32, other: f32, weight: f32, axis: usize) -> f32 {
        let plain = other + weight * (own - other);
        let variance_left = 1.0 - 2.0 * weight * (1.0 - weight) * (1.0 - self.correlation[axis]);
        let stretch = (plain - self.mean) * (variance_left.sqrt().recip() - 1.0);
        // The stretch stops at the pattern's own extremes, so that a colour does not turn negative.
        let [lowest, highest] = self.range;
        plain + stretch.max((lowest - plain).min(0.0)).min((highest - plain).max(0.0))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.filter(|x| x.is_finite()).fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / f64::max(count, 1.0)
}

fn covariance(a: &[f32], b: &[f32]) -> f64 {
    let [mean_a, mean_b] = [a, b].map(|values| mean(values.iter().map(|&value| value.into())));
    mean(a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - mean_a) * (f64::from(b) - mean_b)))
}
