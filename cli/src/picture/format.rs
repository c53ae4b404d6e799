//! Image files, written band by band. [`Format::encode`] runs on any thread; [`Format::write`] takes bands in order.

use std::io::{Seek, Write};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use exr::block::chunk::Chunk;
use exr::block::writer::ChunksWriter;
use exr::block::{BlockIndex, UncompressedBlock};
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::header::Header;
use exr::prelude::{Compression, Vec2};

use super::{Pixel, Size, srgb};
use crate::data::npy;
use crate::files;

/// The kinds of image file. All hold RGBA, top row first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Npy,
    Exr,
    Png8,
    Png16,
}

/// Some rows, ready for their file.
pub enum Band {
    Bytes(Vec<u8>),
    Scanlines(Vec<Chunk>),
}

impl Format {
    /// The format that a file's name stands for. `deep` asks for 16 bits in a PNG.
    pub fn of(path: &Path, deep: bool) -> Result<Format> {
        Ok(match files::extension(path).as_str() {
            "npy" => Format::Npy,
            "exr" => Format::Exr,
            "png" if deep => Format::Png16,
            "png" => Format::Png8,
            _ => bail!("{}: an image's name must end in .png, .exr or .npy", path.display()),
        })
    }

    /// Whether it holds only values from 0 to 1.
    pub fn is_png(self) -> bool {
        matches!(self, Format::Png8 | Format::Png16)
    }

    /// Encodes whole rows, from `first_row` down. A PNG's colours are encoded as sRGB if `is_srgb`.
    pub fn encode(self, pixels: &[Pixel], size: Size, first_row: u32, is_srgb: bool) -> Result<Band> {
        Ok(match self {
            Format::Exr => Band::Scanlines(compress_scanlines(pixels, size, first_row)?),
            _ => Band::Bytes(self.bytes(pixels, is_srgb)),
        })
    }

    /// The numbers that a reader of the file would get. A PNG's are from 0 to 1.
    pub fn as_stored(self, pixels: &[Pixel], is_srgb: bool) -> Vec<f32> {
        let short = |&bytes| f32::from(u16::from_be_bytes(bytes)) / 65535.0;
        match self {
            Format::Png8 => self.bytes(pixels, is_srgb).into_iter().map(|byte| f32::from(byte) / 255.0).collect(),
            Format::Png16 => self.bytes(pixels, is_srgb).as_chunks().0.iter().map(short).collect(),
            Format::Npy | Format::Exr => pixels.as_flattened().to_vec(),
        }
    }

    fn bytes(self, pixels: &[Pixel], is_srgb: bool) -> Vec<u8> {
        // A cast saturates and turns NaN into zero, which is all the clamping that is needed.
        let byte = |x: f32| (x * 255.0 + 0.5) as u8;
        let short = |x: f32| ((x * 65535.0 + 0.5) as u16).to_be_bytes();
        match self {
            Format::Npy | Format::Exr => to_bytes(pixels.as_flattened(), f32::to_le_bytes),
            Format::Png8 if is_srgb => {
                let table = srgb::Table::get();
                to_bytes(pixels, |[r, g, b, a]| [table.encode(r), table.encode(g), table.encode(b), byte(a)])
            }
            Format::Png8 => to_bytes(pixels.as_flattened(), |x| [byte(x)]),
            Format::Png16 if is_srgb => {
                let encoded: Vec<Pixel> = pixels.iter().map(|&pixel| srgb::encode_pixel(pixel)).collect();
                to_bytes(encoded.as_flattened(), short)
            }
            Format::Png16 => to_bytes(pixels.as_flattened(), short),
        }
    }

    /// Writes a whole file.
    pub fn write(
        self,
        file: &mut (impl Write + Seek),
        size: Size,
        is_srgb: bool,
        bands: impl Iterator<Item = Band>,
    ) -> Result<()> {
        match self {
            Format::Npy => {
                npy::write_header(file, "'<f4'", &[size.height as usize, size.width as usize, 4])?;
                write_bytes(file, bands)
            }
            Format::Png8 => write_png(file, size, png::BitDepth::Eight, is_srgb, bands),
            Format::Png16 => write_png(file, size, png::BitDepth::Sixteen, is_srgb, bands),
            Format::Exr => write_exr(file, size, bands),
        }
    }
}

fn to_bytes<T: Copy, const N: usize>(items: &[T], encode: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    items.iter().map(|&item| encode(item)).collect::<Vec<_>>().into_flattened()
}

fn write_bytes(file: &mut impl Write, bands: impl Iterator<Item = Band>) -> Result<()> {
    for band in bands {
        let Band::Bytes(bytes) = band else { unreachable!("only EXR has scanlines") };
        file.write_all(&bytes)?;
    }
    Ok(())
}

fn write_png(
    file: &mut impl Write,
    size: Size,
    depth: png::BitDepth,
    is_srgb: bool,
    bands: impl Iterator<Item = Band>,
) -> Result<()> {
    let mut encoder = png::Encoder::new(file, size.width, size.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fastest);
    if is_srgb {
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    }
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    write_bytes(&mut rows, bands)?;
    rows.finish()?;
    Ok(writer.finish()?)
}

fn exr_header(size: Size) -> Header {
    // The format wants its channels in alphabetical order.
    let channels = ["A", "B", "G", "R"].map(|name| ChannelDescription::named(name, SampleType::F32));
    let header = Header::new("".into(), (size.width as usize, size.height as usize), channels.to_vec().into());
    let mut header = header.with_encoding(Compression::ZIP1, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    header
}

fn compress_scanlines(pixels: &[Pixel], size: Size, first_row: u32) -> Result<Vec<Chunk>> {
    let headers = [exr_header(size)];
    let compress = |(row, y): (&[Pixel], usize)| {
        let planes = (0..4).rev().flat_map(|channel| row.iter().flat_map(move |pixel| pixel[channel].to_ne_bytes()));
        let index =
            BlockIndex { layer: 0, pixel_position: Vec2(0, y), pixel_size: Vec2(row.len(), 1), level: Vec2(0, 0) };
        Ok(UncompressedBlock { index, data: planes.collect() }.compress_to_chunk(&headers)?)
    };
    pixels.chunks(size.width as usize).zip(first_row as usize..).map(compress).collect()
}

fn write_exr(file: &mut (impl Write + Seek), size: Size, bands: impl Iterator<Item = Band>) -> Result<()> {
    let scanlines = bands.flat_map(|band| match band {
        Band::Scanlines(chunks) => chunks,
        Band::Bytes(_) => unreachable!("EXR has only scanlines"),
    });
    let written = exr::block::write(file, vec![exr_header(size)].into(), true, |_, writer| {
        scanlines.enumerate().try_for_each(|(y, chunk)| writer.write_chunk(y, chunk))
    });
    // Its message already holds its cause.
    written.map_err(|error| anyhow!(error.to_string()))
}
