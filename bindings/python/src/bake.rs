//! Bakes graphs onto a mesh.

use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bvm_bake::{Baker, Material};
use pyo3::prelude::*;

use crate::arrays::Buffer;
use crate::call::{Settings, supervise};
use crate::program::Program;
use crate::{ArgumentError, Error};

#[pyclass(frozen, module = "bvm._native")]
pub struct Mesh(bvm_bake::Mesh, PathBuf);

fn exception(error: bvm_bake::Error) -> PyErr {
    match error {
        bvm_bake::Error::Program(error) => crate::exception(error),
        error => ArgumentError::new_err(error.to_string()),
    }
}

#[pymethods]
impl Mesh {
    #[new]
    fn new(python: Python, path: PathBuf) -> PyResult<Mesh> {
        Ok(Mesh(python.detach(|| bvm_bake::Mesh::load(&path)).map_err(exception)?, path))
    }

    /// The name of each material, and where the exporter puts its graph.
    fn materials(&self) -> Vec<(String, PathBuf)> {
        self.0.materials().iter().map(|name| (name.clone(), bvm_bake::Mesh::graph_path(&self.1, name))).collect()
    }

    /// Fills the maps, and returns the warnings. `layout` is the width, height, margin and supersampling.
    fn bake(
        &self,
        python: Python,
        materials: Vec<(Py<Program>, Settings)>,
        layout: [u32; 4],
        maps: Vec<Buffer>,
    ) -> PyResult<Vec<String>> {
        let [width, height, margin, supersample] = layout;
        let (_, shared) = materials.first().ok_or_else(|| ArgumentError::new_err("there is no material"))?;
        let (names, timeout) = (Vec::from_iter(maps.iter().map(|map| &map.0)), shared.timeout()?);
        let material = |(program, settings): &(Py<Program>, Settings)| {
            let mut material = Material::new(&program.get().0, &names)?;
            material.call_mut().set_timeout(timeout);
            Ok(settings.apply(material.call_mut()).map(|()| material)?)
        };
        let materials = materials.iter().map(material).collect::<Result<_, _>>().map_err(exception)?;
        #[allow(unsafe_code)]
        // SAFETY: `bvm.bake` has just made each map, and each is borrowed once.
        let mut pixels = maps.iter().map(|map| unsafe { map.pixels() }).collect::<PyResult<Vec<_>>>()?;

        let pool = rayon::ThreadPoolBuilder::new().num_threads(shared.threads).build();
        let (pool, is_stopped) = (pool.map_err(|error| Error::new_err(error.to_string()))?, AtomicBool::new(false));
        let work = || {
            let baker = Baker::new(&self.0, materials, bvm_bake::Settings { width, height, margin, supersample })?;
            baker.fill(&mut pixels, |_| if is_stopped.load(Relaxed) { Break(()) } else { Continue(()) })?;
            Ok(baker.warnings().iter().map(ToString::to_string).collect())
        };
        supervise(python, timeout, || is_stopped.store(true, Relaxed), || pool.install(work))?.map_err(exception)
    }
}
