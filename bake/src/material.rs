//! A graph, set up to be evaluated on a mesh.

use bvm::{Call, Input, Output, Program, Role};
use glam::Vec3;

use crate::Result;
use crate::surface::{Sample, VECTOR_INPUTS};

/// The graph of one of a mesh's materials, with its parameters and textures.
#[derive(Clone, Debug)]
pub struct Material {
    call: Call,
    /// The inputs that the mesh supplies, by name.
    pub(crate) columns: Vec<(String, Column)>,
    maps: Vec<Source>,
}

/// A part of a [`Sample`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Column {
    Vector(usize),
    Index,
}

/// Where a map's values come from.
#[derive(Clone, Copy, Debug)]
enum Source {
    Output,
    /// An output that is carried to tangent space.
    Normal,
    /// The graph has no such output.
    Neutral([f32; 4]),
}

impl Material {
    /// A material that gives its outputs of these names to the maps.
    ///
    /// `normal` and names that end in `_normal` are baked in tangent space. Where the program lacks an output, the map
    /// is neutral: a flat normal, an alpha of 1, and otherwise zero.
    pub fn new(program: &Program, maps: &[impl AsRef<str>]) -> Result<Material> {
        let column = |port: &bvm::Port| match VECTOR_INPUTS.iter().position(|&name| name == port.name) {
            Some(at) => Some((port.name.clone(), Column::Vector(at))),
            None => (port.role == Role::SampleIndex).then(|| (port.name.clone(), Column::Index)),
        };
        let columns: Vec<_> =
            program.inputs().iter().filter(|port| program.reads(&port.name)).filter_map(column).collect();
        let output = |name: &str| program.outputs().iter().find(|port| port.name == name);
        let has = |name: &str| output(name).is_some();
        let is_normal = |name: &str| {
            (name == "normal" || name.ends_with("_normal")) && output(name).is_none_or(|port| port.width() == 3)
        };
        let source = |name: &str| match (has(name), is_normal(name)) {
            (true, false) => Source::Output,
            (true, true) => Source::Normal,
            (false, true) => Source::Neutral([0.0, 0.0, 1.0, 1.0]),
            (false, false) => Source::Neutral(if name == "alpha" { [1.0; 4] } else { [0.0, 0.0, 0.0, 1.0] }),
        };
        let names = || maps.iter().map(AsRef::as_ref);
        let inputs: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
        let mut call = program.call(&inputs, &Vec::from_iter(names().filter(|name| has(name))))?;
        call.set_threads(1);
        Ok(Material { call, columns, maps: names().map(source).collect() })
    }

    /// The call that evaluates it, which holds its parameters and textures.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The call, to set those on.
    pub fn call_mut(&mut self) -> &mut Call {
        &mut self.call
    }

    pub(crate) fn map_count(&self) -> usize {
        self.maps.len()
    }

    /// Evaluates the samples into one list of pixels for each map.
    pub(crate) fn evaluate(&mut self, samples: &[Sample], values: &mut [Vec<[f32; 4]>]) -> Result<()> {
        let input = |&(_, column): &(String, Column)| match column {
            Column::Vector(at) => Input::field(samples, |sample| &sample.vectors[at]),
            Column::Index => Input::field(samples, |sample| &sample.index),
        };
        let mut outputs = Vec::new();
        for (source, values) in self.maps.iter().zip(&mut *values) {
            values.resize(samples.len(), [0.0; 4]);
            match *source {
                Source::Output | Source::Normal => outputs.push(Output::rgba(values)),
                Source::Neutral(pixel) => values.fill(pixel),
            }
        }
        self.call.eval(samples.len(), &Vec::from_iter(self.columns.iter().map(input)), &mut outputs)?;
        for (_, normals) in self.maps.iter().zip(values).filter(|(source, _)| matches!(source, Source::Normal)) {
            for (pixel, sample) in normals.iter_mut().zip(samples) {
                *pixel = sample.to_tangent_space(Vec3::from_slice(pixel)).extend(1.0).into();
            }
        }
        Ok(())
    }
}
