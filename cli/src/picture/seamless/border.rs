//! Chooses where a tile's border lies in its pattern.

use std::collections::BTreeMap;

use anyhow::Result;
use bvm::Rect;

use super::{Layers, Pixel, difference};

/// The border is looked for in this many strips along each axis, each of this many pixels.
const STRIPS: u32 = 8;
const STRIP_PIXELS: u32 = 16;

/// The column and the row before which every layer of a repeating picture changes less than it usually does.
pub fn quietest([width, height]: [u32; 2], draw: impl Fn(Rect) -> Result<Layers>) -> Result<[u32; 2]> {
    let x = quietest_line(width, |x, strip| {
        let layers = draw(Rect { x, y: 0, width: strip, height })?;
        let column = |layer: &Vec<Pixel>, x| layer.iter().skip(x).step_by(strip as usize).copied().collect();
        Ok((0..strip as usize).map(|x| layers.iter().map(|layer| column(layer, x)).collect()).collect())
    })?;
    let y = quietest_line(height, |y, strip| {
        let layers = draw(Rect { x: 0, y, width, height: strip })?;
        let row = |layer: &Vec<Pixel>, y: usize| layer[y * width as usize..][..width as usize].to_vec();
        Ok((0..strip as usize).map(|y| layers.iter().map(|layer| row(layer, y)).collect()).collect())
    })?;
    Ok([x, y])
}

/// The line, of `length` in all, that differs least from the one before it. `draw` gives a strip of lines.
fn quietest_line(length: u32, draw: impl Fn(u32, u32) -> Result<Vec<Layers>>) -> Result<u32> {
    let strip = STRIP_PIXELS.min(length);
    // For each line, each layer's step from the line before.
    let mut steps = BTreeMap::new();
    for first in (0..STRIPS).map(|index| index * (length - strip) / (STRIPS - 1)) {
        let step = |pair: &[Layers]| Vec::from_iter(pair[0].iter().zip(&pair[1]).map(|(a, b)| difference(a, b)));
        steps.extend((first + 1..).zip(draw(first, strip)?.windows(2).map(step)));
    }
    let layers = steps.values().next().map_or(0, Vec::len);
    let usual = Vec::from_iter((0..layers).map(|layer| steps.values().map(|step| step[layer]).sum::<f32>()));
    // A flat layer's ratio is NaN, which `max` passes over.
    let loudness = |step: &[f32]| step.iter().zip(&usual).map(|(step, usual)| step / usual).fold(0.0, f32::max);
    Ok(steps.iter().min_by(|(_, a), (_, b)| loudness(a).total_cmp(&loudness(b))).map_or(0, |(&line, _)| line))
}
