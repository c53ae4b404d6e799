//! Bakes graphs onto a mesh.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::OnceLock;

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
    /// `progress` is given the number of rows in each finished band.
    fn bake(
        &self,
        python: Python,
        materials: Vec<(Py<Program>, Settings)>,
        layout: [u32; 4],
        maps: Vec<Buffer>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<String>> {
        let [width, height, margin, supersample] = layout;
        let (_, shared) = materials.first().ok_or_else(|| ArgumentError::new_err("there is no material"))?;
        let (names, timeout) = (Vec::from_iter(maps.iter().map(|map| &map.0)), shared.timeout()?);
        let material = |(program, settings): &(Py<Program>, Settings)| {
            let mut material = Material::new(&program.get().0, &names)?;
            Ok(settings.apply(material.call_mut()).map(|()| material)?)
        };
        let materials = materials.iter().map(material).collect::<Result<_, _>>().map_err(exception)?;
        #[allow(unsafe_code)]
        // SAFETY: `bvm.bake` has just made each map, and each is borrowed once.
        let mut pixels = maps.iter().map(|map| unsafe { map.pixels() }).collect::<PyResult<Vec<_>>>()?;

        let pool = rayon::ThreadPoolBuilder::new().num_threads(shared.threads).build();
        let pool = pool.map_err(|error| Error::new_err(error.to_string()))?;
        let lay_out = || Baker::new(&self.0, materials, bvm_bake::Settings { width, height, margin, supersample });
        let (baker, raised) = (python.detach(|| pool.install(lay_out)).map_err(exception)?, OnceLock::new());
        let report = |rows: u32| {
            let result = progress.as_ref().map(|it| Python::attach(|python| it.call1(python, (rows,)).map(drop)));
            let Some(Err(error)) = result else { return ControlFlow::Continue(()) };
            raised.get_or_init(|| error);
            ControlFlow::Break(())
        };
        let result =
            supervise(python, timeout, || baker.cancel(), || pool.install(|| baker.fill(&mut pixels, report)))?;
        raised.into_inner().map_or_else(|| result.map_err(exception), Err)?;
        Ok(baker.warnings().iter().map(ToString::to_string).collect())
    }
}
