//! Bakes the maps in bands of rows, each independent of the others.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use glam::Vec4;
use rayon::prelude::*;

use crate::layout::{Grid, Layout};
use crate::margin::{Texel, for_each_padded};
use crate::material::Column;
use crate::surface::{Patch, Sample};
use crate::tangents::Tangents;
use crate::{Error, Material, Mesh, Result, Warning};

/// The most samples along a side of the maps.
const MAX_SIDE: u32 = 1 << 20;

/// A material's samples are evaluated this many at a time, which keeps them in the cache.
const BATCH: usize = 1024;

/// The size and the quality of the maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The number of texels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// By how many texels the islands are padded.
    pub margin: u32,
    /// The number of samples along each side of a texel. A texel is the mean of those that lie on the mesh.
    pub supersample: u32,
}

impl Settings {
    /// The default margin, which is Blender's.
    pub const MARGIN: u32 = 16;

    /// One sample for each texel, and the default margin.
    pub fn new(width: u32, height: u32) -> Settings {
        Settings { width, height, margin: Settings::MARGIN, supersample: 1 }
    }
}

/// What a texel's first sample was evaluated with.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// The index of the material.
    pub material: usize,
    /// The inputs that the mesh supplied to it, by name.
    pub inputs: Vec<(String, Vec<f64>)>,
}

/// A mesh laid out in maps of some size, with its materials.
///
/// Maps are RGBA, with the top row first. Texels beyond the islands and their margins are all zero.
pub struct Baker<'a> {
    mesh: &'a Mesh,
    materials: Vec<Material>,
    settings: Settings,
    layout: Layout,
    tangents: Tangents,
    deadline: Option<Instant>,
}

impl<'a> Baker<'a> {
    /// A good number of rows to bake at once. Much fewer repeat work in the margins.
    pub const BAND_ROWS: u32 = 32;

    /// Lays the mesh out, on the current rayon pool. The materials are in the order of [`Mesh::materials`].
    pub fn new(mesh: &'a Mesh, materials: Vec<Material>, settings: Settings) -> Result<Baker<'a>> {
        let (needed, given) = (mesh.materials().len(), materials.len());
        if needed != given {
            return Err(Error::Invalid(format!("the mesh has {needed} material(s), but was given {given}")));
        }
        if materials.iter().any(|material| material.map_count() != materials[0].map_count()) {
            return Err(Error::Invalid("all materials must be made for the same maps".into()));
        }
        let [width, height] = [settings.width, settings.height].map(|side| side.saturating_mul(settings.supersample));
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(Error::Invalid(format!("each side of the maps must have from 1 to {MAX_SIDE} samples")));
        }
        let (layout, tangents) = rayon::join(|| Layout::new(mesh, Grid { width, height }), || Tangents::of(mesh));
        Ok(Baker { mesh, materials, settings, layout, tangents, deadline: None })
    }

    /// Makes all baking that goes on past this time end with [`bvm::Error::TimedOut`].
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    /// What is wrong with the UV layout.
    pub fn warnings(&self) -> &[Warning] {
        &self.layout.warnings
    }

    /// The materials.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// Bakes whole maps on the current rayon pool.
    pub fn maps(&self) -> Result<Vec<Vec<[f32; 4]>>> {
        let Settings { width, height, .. } = self.settings;
        let too_large = |()| Error::Invalid(format!("{width}x{height} maps do not fit in memory"));
        let blank = |_| bytemuck::allocation::try_zeroed_vec(width as usize * height as usize).map_err(too_large);
        let mut maps = (0..self.materials[0].map_count()).map(blank).collect::<Result<Vec<_>>>()?;
        self.fill(&mut Vec::from_iter(maps.iter_mut().map(Vec::as_mut_slice)), |_| ControlFlow::Continue(()))?;
        Ok(maps)
    }

    /// Bakes whole maps into the caller's memory, on the current rayon pool.
    ///
    /// `progress` is told the number of rows in each finished band. If it breaks, the bake ends with
    /// [`bvm::Error::Cancelled`].
    pub fn fill(&self, maps: &mut [&mut [[f32; 4]]], progress: impl Fn(u32) -> ControlFlow<()> + Sync) -> Result<()> {
        let Settings { width, height, .. } = self.settings;
        self.check(0..height, maps)?;
        let mut chunks = Vec::from_iter(maps.iter_mut().map(|map| map.chunks_mut((width * Self::BAND_ROWS) as usize)));
        let band = |first: u32| (first, Vec::from_iter(chunks.iter_mut().filter_map(Iterator::next)));
        let bands: Vec<_> = (0..height).step_by(Self::BAND_ROWS as usize).map(band).collect();
        bands.into_par_iter().with_max_len(1).try_for_each(|(first, mut bands)| {
            let end = height.min(first + Self::BAND_ROWS);
            self.rows(first..end, &mut bands)?;
            progress(end - first).continue_value().ok_or(bvm::Error::Cancelled.into())
        })
    }

    /// Bakes some rows of each map, on the caller's thread. They have the bits that they have in the whole.
    pub fn rows(&self, rows: Range<u32>, maps: &mut [&mut [[f32; 4]]]) -> Result<()> {
        let (width, texels) = (self.settings.width, self.check(rows.clone(), maps)?);
        let place = |[column, row]: Texel| (row - rows.start) as usize * width as usize + column as usize;
        let mut band = Band::new(self, maps, texels);
        for row in rows.clone() {
            band.add(row, 0..width, place([0, row]))?;
        }
        let (mut copies, mut from_outside) = (Vec::new(), Vec::new());
        self.for_each_padded(rows.clone(), |texel, source| match rows.contains(&source[1]) {
            true => copies.push((place(texel), place(source))),
            false => from_outside.push((source, place(texel))),
        });
        from_outside.sort_unstable();
        for alike in from_outside.chunk_by(|a, b| a.0 == b.0) {
            let ([column, row], first) = alike[0];
            band.add(row, column..column + 1, first)?;
            copies.extend(alike[1..].iter().map(|&(_, place)| (place, first)));
        }
        band.finish()?;
        for map in maps {
            copies.iter().for_each(|&(to, from)| map[to] = map[from]);
        }
        Ok(())
    }

    /// What the texel in a column and a row was baked from, if it was.
    pub fn probe(&self, column: u32, row: u32) -> Option<Probe> {
        if column >= self.settings.width || row >= self.settings.height {
            return None;
        }
        let mut texel = [column, row];
        self.for_each_padded(row..row + 1, |padded, source| {
            if padded == [column, row] {
                texel = source;
            }
        });
        let (material, _, sample) = self.samples(texel[1], texel[0]..texel[0] + 1).next()?;
        let value = |column| match column {
            Column::Vector(at) => sample.vectors[at].map(f64::from).to_vec(),
            Column::Index => vec![sample.index.into()],
        };
        let inputs = self.materials[material].columns.iter().map(|(name, column)| (name.clone(), value(*column)));
        Some(Probe { material, inputs: inputs.collect() })
    }

    /// The number of texels in the rows, if the buffers fit them.
    fn check(&self, rows: Range<u32>, maps: &[&mut [[f32; 4]]]) -> Result<usize> {
        let Settings { width, height, .. } = self.settings;
        let (count, texels) = (self.materials[0].map_count(), rows.len() * width as usize);
        if rows.end > height || maps.len() != count || maps.iter().any(|map| map.len() != texels) {
            return Err(Error::Invalid(format!("rows {rows:?} of {height} need {count} buffer(s) of {texels} texels")));
        }
        Ok(texels)
    }

    /// The material, the texel's column and the inputs of each sample in some texels of a row.
    fn samples(&self, row: u32, columns: Range<u32>) -> impl Iterator<Item = (usize, u32, Sample)> {
        let Settings { width, height, supersample, .. } = self.settings;
        let first_index = (height - 1 - row).wrapping_mul(width);
        let within = columns.start * supersample..columns.end * supersample;
        let spans = self.sample_rows(row).flat_map(move |y| self.layout.spans(y, within.clone()).map(move |s| (y, s)));
        spans.flat_map(move |(y, span)| {
            let triangle = &self.mesh.triangles[span.triangle as usize];
            let patch = Patch::new(self.mesh, &self.tangents, self.layout.grid, triangle);
            span.columns.map(move |x| {
                let column = x / supersample;
                let index = first_index.wrapping_add(column).cast_signed();
                (triangle.material as usize, column, patch.sample(x, y, index))
            })
        })
    }

    fn sample_rows(&self, row: u32) -> Range<u32> {
        row * self.settings.supersample..(row + 1) * self.settings.supersample
    }

    fn for_each_padded(&self, rows: Range<u32>, pad: impl FnMut(Texel, Texel)) {
        let Settings { width, height, margin, supersample } = self.settings;
        let covered = |row| {
            let spans = self.sample_rows(row).flat_map(|y| self.layout.spans(y, 0..self.layout.grid.width));
            spans.map(|span| span.columns.start / supersample..span.columns.end.div_ceil(supersample))
        };
        if margin > 0 {
            for_each_padded([width, height], rows, margin.min(MAX_SIDE), covered, pad);
        }
    }
}

/// Sums samples into the texels of a band.
struct Band<'a, 'b> {
    baker: &'a Baker<'a>,
    maps: &'a mut [&'b mut [[f32; 4]]],
    /// The number of samples in each texel.
    counts: Vec<u32>,
    /// A copy of each material that the band has needed.
    materials: Vec<Option<Material>>,
    /// The samples that wait to be evaluated, and the texel of each. They are added up in the order in which they
    /// came, whatever their materials, so that a texel's sum does not depend on the band.
    queues: Vec<Vec<Sample>>,
    order: Vec<(usize, usize)>,
    values: Vec<Vec<Vec<[f32; 4]>>>,
}

impl<'a, 'b> Band<'a, 'b> {
    fn new(baker: &'a Baker<'a>, maps: &'a mut [&'b mut [[f32; 4]]], texels: usize) -> Self {
        maps.iter_mut().for_each(|map| map.fill([0.0; 4]));
        let count = baker.materials.len();
        let (materials, queues) = (vec![None; count], vec![Vec::new(); count]);
        let values = vec![vec![Vec::new(); maps.len()]; count];
        Band { baker, maps, counts: vec![0; texels], materials, queues, order: Vec::new(), values }
    }

    /// Bakes some texels of any row into the band's texels from `first` on.
    fn add(&mut self, row: u32, columns: Range<u32>, first: usize) -> Result<()> {
        let baker = self.baker;
        baker.samples(row, columns.clone()).try_for_each(|(material, column, sample)| {
            self.queues[material].push(sample);
            self.order.push((material, first + (column - columns.start) as usize));
            if self.queues[material].len() == BATCH { self.flush() } else { Ok(()) }
        })
    }

    fn flush(&mut self) -> Result<()> {
        for (index, queue) in self.queues.iter_mut().enumerate().filter(|(_, queue)| !queue.is_empty()) {
            let material = self.materials[index].get_or_insert_with(|| self.baker.materials[index].clone());
            if let Some(deadline) = self.baker.deadline {
                let left = deadline.checked_duration_since(Instant::now());
                material.call_mut().set_timeout(Some(left.ok_or(bvm::Error::TimedOut(Duration::ZERO))?));
            }
            material.evaluate(queue, &mut self.values[index])?;
            queue.clear();
        }
        let mut used = vec![0; self.queues.len()];
        for (material, texel) in self.order.drain(..) {
            for (map, values) in self.maps.iter_mut().zip(&self.values[material]) {
                map[texel] = (Vec4::from(map[texel]) + Vec4::from(values[used[material]])).into();
            }
            used[material] += 1;
            self.counts[texel] += 1;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.flush()?;
        for map in self.maps {
            for (texel, &count) in map.iter_mut().zip(&self.counts).filter(|&(_, &count)| count > 1) {
                *texel = texel.map(|sum| sum / count as f32);
            }
        }
        Ok(())
    }
}
