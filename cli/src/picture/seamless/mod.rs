//! Makes any picture tile.
//!
//! Near its left and bottom edges, the picture gives way to its own continuation beyond the opposite edges. It does so
//! along a [`Cut`] where the two are most alike, in a short fade that keeps their contrast. The tile is then rolled, so
//! that no line of the pattern happens to lie on its border.

mod border;
mod cut;

use std::ops::Range;

use anyhow::Result;
use bvm::{Frame, Rect};

use super::{Layers, Pixel};
use cut::Cut;

/// The cuts lie within one part in this many of each side.
const OVERLAP_PARTS: u32 = 4;
/// How many rows are sampled to learn a pattern's mean.
const SAMPLED_ROWS: u32 = 32;
/// The stretch in the middle of a fade that gives two unrelated, normally distributed patterns their variance back.
const STRETCH: f32 = 0.6;

type Draw<'a> = &'a (dyn Fn(&Frame) -> Result<Layers> + Sync);

/// Where a tile is joined. Maps that share it line up.
pub struct Seams {
    /// It runs down the left of the frame above, from that one's overlap on, and then of the frame itself.
    left: Cut,
    bottom: Cut,
    /// The pixel of the frame that is the tile's top left corner.
    origin: [u32; 2],
}

impl Seams {
    /// The seams that suit all the layers of `draw`.
    pub fn find(frame: Frame, draw: Draw) -> Result<Seams> {
        let (picture, Frame { width, height, .. }) = (Picture::new(frame, draw)?, frame);
        let [columns, rows] = overlap(&frame);
        let left = Cut::find(rows + height, columns, |line| {
            let (y, up) = line.checked_sub(rows).map_or((height - rows + line, 1), |y| (y, 0));
            let window = Rect { x: 0, y, width: columns, height: 1 };
            Ok([picture.plain(window, [0, up])?, picture.plain(window, [1, up])?])
        })?;
        let bottom = Cut::find(width, rows, |x| {
            let window = Rect { x, y: height - rows, width: 1, height: rows };
            let mut lines = [picture.joined_across(&left, window, 0)?, picture.joined_across(&left, window, 1)?];
            lines.iter_mut().flatten().for_each(|layer| layer.reverse());
            Ok(lines)
        })?;
        let mut seams = Seams { left, bottom, origin: [0, 0] };
        seams.origin = border::quietest([width, height], |window| picture.joined(&seams, window))?;
        Ok(seams)
    }

    /// The pixels that one of the tile is made from, each as a frame's window.
    pub fn sources(&self, frame: Frame, [x, y]: [u32; 2]) -> Vec<Frame> {
        let [x, y] = [(x + self.origin[0]) % frame.width, (y + self.origin[1]) % frame.height];
        let frame = frame.with_window(Rect { x, y, width: 1, height: 1 });
        let mut sources = Vec::new();
        for up in shifts(self.bottom.share(x, frame.height - 1 - y)) {
            let share = self.left.share(left_line(&frame, y, up), x);
            sources.extend(shifts(share).map(|right| shifted(frame, [right, up])));
        }
        sources
    }
}

/// A frame that repeats without a seam.
pub struct Tile<'a> {
    picture: Picture<'a>,
    seams: &'a Seams,
}

impl<'a> Tile<'a> {
    pub fn new(frame: Frame, draw: Draw<'a>, seams: &'a Seams) -> Result<Tile<'a>> {
        Ok(Tile { picture: Picture::new(frame, draw)?, seams })
    }

    pub fn draw(&self, rows: Range<u32>) -> Result<Layers> {
        let (Frame { width, height, .. }, [left, top]) = (self.picture.frame, self.seams.origin);
        let draw = |y, height| self.picture.joined(self.seams, Rect { x: 0, y, width, height });
        let first = (rows.start + top) % height;
        let before_wrap = (rows.len() as u32).min(height - first);
        let mut layers = draw(first, before_wrap)?;
        append(&mut layers, draw(0, rows.len() as u32 - before_wrap)?);
        for row in layers.iter_mut().flat_map(|layer| layer.chunks_mut(width as usize)) {
            row.rotate_left(left as usize);
        }
        Ok(layers)
    }
}

/// A frame and its neighbours.
struct Picture<'a> {
    frame: Frame,
    draw: Draw<'a>,
    /// Of each layer.
    means: Vec<Pixel>,
}

impl<'a> Picture<'a> {
    fn new(frame: Frame, draw: Draw<'a>) -> Result<Picture<'a>> {
        let Frame { width, height, .. } = frame;
        let row = |y| draw(&frame.with_window(Rect { x: 0, y, width, height: 1 }));
        let rows = spread(SAMPLED_ROWS, height).map(row).collect::<Result<Vec<Layers>>>()?;
        let of_layer = |layer: usize| {
            std::array::from_fn(|channel| mean(rows.iter().flat_map(|row| &row[layer]).map(|pixel| pixel[channel])))
        };
        Ok(Picture { frame, draw, means: (0..rows[0].len()).map(of_layer).collect() })
    }

    fn plain(&self, window: Rect, shift: [u8; 2]) -> Result<Layers> {
        (self.draw)(&shifted(self.frame.with_window(window), shift))
    }

    /// Part of the frame, or of the one above if `up` is 1, made to repeat from left to right.
    fn joined_across(&self, cut: &Cut, window: Rect, up: u8) -> Result<Layers> {
        let zone = Rect { width: cut.depth.saturating_sub(window.x).min(window.width), ..window };
        let mut layers = self.plain(window, [0, up])?;
        let share = |x, y| cut.share(left_line(&self.frame, y, up), x);
        self.fade(&mut layers, window, &self.plain(zone, [1, up])?, zone, share);
        Ok(layers)
    }

    /// Part of the frame, made to repeat both ways.
    fn joined(&self, Seams { left, bottom, .. }: &Seams, window: Rect) -> Result<Layers> {
        let (height, end) = (self.frame.height, window.y + window.height);
        let y = (height - bottom.depth).clamp(window.y, end);
        let zone = Rect { y, height: end - y, ..window };
        let mut layers = self.joined_across(left, window, 0)?;
        let share = |x, y| bottom.share(x, height - 1 - y);
        self.fade(&mut layers, window, &self.joined_across(left, zone, 1)?, zone, share);
        Ok(layers)
    }

    /// Mixes `others`, which cover `zone`, into `layers`, which cover `window` and keep their `share`.
    fn fade(&self, layers: &mut Layers, window: Rect, others: &Layers, zone: Rect, share: impl Fn(u32, u32) -> f32) {
        let places = (zone.y..zone.y + zone.height).flat_map(|y| (zone.x..zone.x + zone.width).map(move |x| (x, y)));
        for (in_zone, (x, y)) in places.enumerate() {
            let (at, share) = ((y - window.y) as usize * window.width as usize + (x - window.x) as usize, share(x, y));
            for ((layer, other), mean) in layers.iter_mut().zip(others).zip(&self.means) {
                layer[at] = std::array::from_fn(|c| mix(layer[at][c], other[in_zone][c], share, mean[c]));
            }
        }
    }
}

/// The columns and the rows in which the cuts lie.
fn overlap(frame: &Frame) -> [u32; 2] {
    [frame.width, frame.height].map(|side| side.div_ceil(OVERLAP_PARTS))
}

/// The shifts of the frames that show in a pixel of which the unshifted one has this share.
fn shifts(share: f32) -> impl Iterator<Item = u8> {
    (share > 0.0).then_some(0).into_iter().chain((share < 1.0).then_some(1))
}

/// The neighbour that is some frames to the right and up.
fn shifted(mut frame: Frame, shift: [u8; 2]) -> Frame {
    for (axis, frames) in shift.into_iter().enumerate() {
        let distance = f64::from(frames) * (frame.region[axis + 2] - frame.region[axis]);
        frame.region[axis] += distance;
        frame.region[axis + 2] += distance;
    }
    frame
}

/// How far along the left cut a row of the frame is, or one of the frame above if `up` is 1.
fn left_line(frame: &Frame, y: u32, up: u8) -> u32 {
    y + overlap(frame)[1] - u32::from(up) * frame.height
}

/// A plain fade between unrelated patterns lowers their contrast, so this one is stretched about the mean. It stays
/// between the two values, which leaves alone what they agree on.
fn mix(own: f32, other: f32, share: f32, mean: f32) -> f32 {
    if share == 0.0 || share == 1.0 {
        return if share == 0.0 { other } else { own };
    }
    let plain = other + share * (own - other);
    let stretched = plain + (plain - mean) * STRETCH * 4.0 * share * (1.0 - share);
    if plain.is_finite() { stretched.clamp(own.min(other), own.max(other)) } else { plain }
}

fn append(layers: &mut Layers, more: Layers) {
    layers.iter_mut().zip(more).for_each(|(layer, more)| layer.extend(more));
}

/// At most `count` lines, spread evenly over `length`.
fn spread(count: u32, length: u32) -> impl Iterator<Item = u32> {
    let count = count.min(length);
    (0..count).map(move |index| (2 * index + 1) * length / (2 * count))
}

/// The mean of the finite values, or zero.
fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let finite = values.filter(|value| value.is_finite());
    let (sum, count) = finite.fold((0.0, 0u64), |(sum, count), value| (sum + f64::from(value), count + 1));
    (sum / count.max(1) as f64) as f32
}

/// How much two lines of pixels differ, on average.
fn difference(line: &[Pixel], other: &[Pixel]) -> f32 {
    mean(line.as_flattened().iter().zip(other.as_flattened()).map(|(a, b)| (a - b).abs()))
}
