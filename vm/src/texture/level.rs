//! Mip levels.

use super::format::{Color, Format};
use crate::TextureKind;

/// One level, without borders.
pub struct Level<'a> {
    pub format: &'a Format,
    pub size: [u32; 3],
    pub words: Vec<u32>,
}

/// The size of the level after one of this size, unless that was the last.
pub fn halved(kind: TextureKind, size: [u32; 3]) -> Option<[u32; 3]> {
    let [width, height, depth] = size.map(|side| (side / 2).max(1));
    Some([width, height, if kind == TextureKind::Cube { size[2] } else { depth }]).filter(|&next| next != size)
}

/// The texels that a level takes, with a cube's borders.
pub fn stored_texels(kind: TextureKind, [width, height, depth]: [u32; 3]) -> usize {
    let border = if kind == TextureKind::Cube { 2 } else { 0 };
    ((width + border) * (height + border) * depth) as usize
}

impl<'a> Level<'a> {
    #[inline]
    pub fn color(&self, [x, y, z]: [u32; 3]) -> Color {
        let index = ((z * self.size[1] + y) * self.size[0] + x) as usize;
        self.format.decode(&self.words[index * self.format.texel_words()..])
    }

    /// A smaller level, each texel of which is the mean over the area that it covers in this one.
    pub fn shrunk(&self, size: [u32; 3]) -> Level<'a> {
        let [columns, rows, slices] = [0, 1, 2].map(|axis| coverage(self.size[axis], size[axis]));
        let mut words = Vec::with_capacity(columns.len() * rows.len() * slices.len() * self.format.texel_words());
        for slice in &slices {
            for row in &rows {
                columns.iter().for_each(|column| self.format.append(self.mean(column, row, slice), &mut words));
            }
        }
        Level { format: self.format, size, words }
    }

    fn mean(&self, column: &[Share], row: &[Share], slice: &[Share]) -> Color {
        let mut sum = [0.0; 4];
        for z in slice {
            for y in row {
                for x in column {
                    let (color, weight) = (self.color([x.index, y.index, z.index]), x.weight * y.weight * z.weight);
                    sum = std::array::from_fn(|channel| sum[channel] + weight * color[channel]);
                }
            }
        }
        sum
    }
}

/// How much of a new texel one old texel makes up, along one axis.
struct Share {
    index: u32,
    weight: f32,
}

/// The shares of each of `new` texels that span the same length as `old` ones.
fn coverage(old: u32, new: u32) -> Vec<Vec<Share>> {
    // In these units an old texel is `new` long, and a new one `old` long.
    let shares = |start: u32| {
        let end = start + old;
        let overlap = |index: u32| end.min((index + 1) * new) - start.max(index * new);
        (start / new..end.div_ceil(new))
            .map(|index| Share { index, weight: overlap(index) as f32 / old as f32 })
            .collect()
    };
    (0..new).map(|texel| shares(texel * old)).collect()
}
