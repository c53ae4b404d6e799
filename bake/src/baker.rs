//! Bakes the maps in bands of rows, each independent of the others.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use rayon::prelude::*;

use crate::band::{Band, Run};
use crate::layout::{Grid, Layout};
use crate::margin::{Texel, for_each_padded};
use crate::stop::Stop;
use crate::surface::{Column, Patch};
use crate::tangents::Tangents;
use crate::{Error, Material, Mesh, Result, Warning};

/// The most samples along a side of the maps.
const MAX_SIDE: u32 = 1 << 20;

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

/// What a sample was evaluated with.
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
    stop: Stop,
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
        let grid = Grid { width, height, supersample: settings.supersample };
        let (layout, tangents) = rayon::join(|| Layout::new(mesh, grid), || Tangents::of(mesh));
        Ok(Baker { mesh, materials, settings, layout, tangents, stop: Stop::new() })
    }

    /// Makes all baking that goes on past this time end with [`bvm::Error::TimedOut`].
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.stop.deadline = deadline;
    }

    /// Makes all baking, on any thread and from now on, end with [`bvm::Error::Cancelled`].
    pub fn cancel(&self) {
        self.stop.cancel();
    }

    /// What is wrong with the UV layout.
    pub fn warnings(&self) -> &[Warning] {
        &self.layout.warnings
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
        let mut runs = Vec::from_iter(rows.clone().flat_map(|row| self.runs(row, 0..width, place([0, row]))));
        let (mut copies, mut from_outside) = (Vec::new(), Vec::new());
        self.for_each_padded(rows.clone(), |texel, source| match rows.contains(&source[1]) {
            true => copies.push((place(texel), place(source))),
            false => from_outside.push((source, place(texel))),
        });
        // A texel of another band is baked again, into the first place that repeats it.
        from_outside.sort_unstable();
        for alike in from_outside.chunk_by(|a, b| a.0 == b.0) {
            let ([column, row], first) = alike[0];
            runs.extend(self.runs(row, column..column + 1, first));
            copies.extend(alike[1..].iter().map(|&(_, place)| (place, first)));
        }
        self.bake(runs, Band::new(maps, texels, self.settings.supersample, &self.stop))?;
        for map in maps {
            copies.iter().for_each(|&(to, from)| map[to] = map[from]);
        }
        Ok(())
    }

    /// The samples that the texel in a column and a row was baked from. A margin has those of the texel it repeats.
    pub fn probe(&self, column: u32, row: u32) -> Vec<Probe> {
        if column >= self.settings.width || row >= self.settings.height {
            return Vec::new();
        }
        let mut texel = [column, row];
        self.for_each_padded(row..row + 1, |padded, source| {
            if padded == [column, row] {
                texel = source;
            }
        });
        let probe = |run: &Run, x| {
            let input = |(name, attribute): &(String, _)| {
                let mut column = Column::new(*attribute);
                column.extend(&self.patch(run.triangle), &[[x, run.row]]);
                (name.clone(), column.numbers())
            };
            let material = run.material as usize;
            Probe { material, inputs: self.materials[material].inputs.iter().map(input).collect() }
        };
        let runs = self.runs(texel[1], texel[0]..texel[0] + 1, 0);
        runs.flat_map(|run| run.columns.clone().map(move |x| probe(&run, x))).collect()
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

    /// The samples in some texels of a row, which go to a band's texels from `first` on.
    fn runs(&self, row: u32, columns: Range<u32>, first: usize) -> impl Iterator<Item = Run> {
        let (Range { start, end }, supersample) = (columns, self.settings.supersample);
        self.sample_rows(row).flat_map(move |row| {
            self.layout.spans(row, start * supersample..end * supersample).map(move |span| Run {
                material: self.mesh.triangles[span.triangle as usize].material,
                triangle: span.triangle,
                row,
                place: first + (span.columns.start / supersample - start) as usize,
                columns: span.columns,
            })
        })
    }

    fn bake(&self, mut runs: Vec<Run>, mut band: Band) -> Result<()> {
        runs.sort_unstable_by_key(Run::order);
        for runs in runs.chunk_by(|a, b| a.material == b.material) {
            band.add(runs, &self.materials[runs[0].material as usize], |triangle| self.patch(triangle))?;
        }
        band.finish();
        Ok(())
    }

    fn patch(&self, triangle: u32) -> Patch<'_> {
        Patch::new(self.mesh, &self.tangents, self.layout.grid, &self.mesh.triangles[triangle as usize])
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
