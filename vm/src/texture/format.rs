//! How a texel is stored.

use super::Texels;

/// Linear RGBA.
pub type Color = [f32; 4];

pub enum Format {
    Bytes,
    /// With the linear value of each byte.
    Srgb(Vec<f32>),
    Floats,
}

impl Format {
    pub fn of(texels: Texels, srgb: bool) -> Format {
        match texels {
            Texels::U8(_) if srgb => Format::Srgb(srgb_table(u8::MAX.into())),
            Texels::U8(_) => Format::Bytes,
            Texels::U16(_) | Texels::F32(_) => Format::Floats,
        }
    }

    /// Its number in the header.
    pub fn code(&self) -> u32 {
        match self {
            Format::Bytes => 0,
            Format::Srgb(_) => 1,
            Format::Floats => 2,
        }
    }

    pub fn table(&self) -> &[f32] {
        if let Format::Srgb(table) = self { table } else { &[] }
    }

    pub fn texel_words(&self) -> usize {
        if let Format::Floats = self { 4 } else { 1 }
    }

    /// The colour of the texel at the start of `words`.
    #[inline]
    pub fn decode(&self, words: &[u32]) -> Color {
        let bytes = words[0].to_le_bytes();
        std::array::from_fn(|channel| match self {
            Format::Floats => f32::from_bits(words[channel]),
            Format::Srgb(table) if channel < 3 => table[usize::from(bytes[channel])],
            _ => f32::from(bytes[channel]) * (1.0 / 255.0),
        })
    }

    #[inline]
    pub fn append(&self, color: Color, words: &mut Vec<u32>) {
        let byte = |channel: usize| match self {
            Format::Srgb(table) if channel < 3 => nearest_entry(table, color[channel]),
            _ => (color[channel] * 255.0 + 0.5) as u8,
        };
        match self {
            Format::Floats => words.extend(color.map(f32::to_bits)),
            _ => words.push(u32::from_le_bytes(std::array::from_fn(byte))),
        }
    }
}

/// Texels in the format that [`Format::of`] gives them.
pub fn words(texels: Texels, srgb: bool) -> Vec<u32> {
    let is_encoded = |index: usize| srgb && index % 4 < 3;
    match texels {
        Texels::U8(bytes) => bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        Texels::U16(numbers) => {
            let table = if srgb { srgb_table(u16::MAX) } else { Vec::new() };
            let linear = |(index, &n)| if is_encoded(index) { table[usize::from(n)] } else { f32::from(n) / 65535.0 };
            numbers.iter().enumerate().map(linear).map(f32::to_bits).collect()
        }
        Texels::F32(numbers) => {
            let linear = |(index, &x)| if is_encoded(index) { decode_srgb(f64::from(x)) } else { x };
            numbers.iter().enumerate().map(linear).map(f32::to_bits).collect()
        }
    }
}

fn nearest_entry(table: &[f32], linear: f32) -> u8 {
    let above = table.partition_point(|&entry| entry < linear).clamp(1, table.len() - 1);
    (above - usize::from(linear - table[above - 1] < table[above] - linear)) as u8
}

fn srgb_table(white: u16) -> Vec<f32> {
    (0..=white).map(|n| decode_srgb(f64::from(n) / f64::from(white))).collect()
}

/// The sRGB curve of IEC 61966-2-1. It avoids `powf`, whose last bit depends on the platform.
fn decode_srgb(encoded: f64) -> f32 {
    if encoded <= 0.04045 || !encoded.is_finite() {
        return (encoded / 12.92) as f32;
    }
    // x^2.4 is x^2 times its own fifth root. Newton's method starts from x^(3/8).
    let x = (encoded + 0.055) / 1.055;
    let mut root = (x * x * x).sqrt().sqrt().sqrt();
    for _ in 0..5 {
        root = 0.8 * root + 0.2 * x * x / (root * root * root * root);
    }
    (x * x * root) as f32
}
