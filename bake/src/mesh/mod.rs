//! Triangle meshes, and the files that they come from.

mod gltf;
mod obj;

use std::path::{Path, PathBuf};

use glam::Vec3;
use hashbrown::HashMap;

use crate::{Error, Result};

/// The material of faces that name none.
const DEFAULT_MATERIAL: &str = "default";

/// A corner that triangles share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    /// Its place in the object's space.
    pub position: [f32; 3],
    /// Its normal, of any length. Zero means that of each triangle.
    pub normal: [f32; 3],
    /// Its place in the maps, whose origin is at the bottom left. NaN means that it has none.
    pub uv: [f32; 2],
}

/// A face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triangle {
    /// The indices of its vertices, anticlockwise as seen from outside.
    pub corners: [u32; 3],
    /// The index of its material.
    pub material: u32,
}

/// Triangles with UVs and materials.
#[derive(Clone, Debug)]
pub struct Mesh {
    /// Their normals have unit length.
    pub(crate) vertices: Vec<Vertex>,
    /// Those that have UVs.
    pub(crate) triangles: Vec<Triangle>,
    pub(crate) unmapped: usize,
    /// The least and the greatest corner of the bounding box.
    pub(crate) bounds: [Vec3; 2],
    materials: Vec<String>,
}

impl Mesh {
    /// Reads a `.obj`, `.gltf` or `.glb` file.
    ///
    /// OBJ coordinates are taken as they are. glTF's are turned to have z up, as they had in Blender. Each of a glTF
    /// file's meshes stays in its own space, wherever the scene puts it.
    pub fn load(path: impl AsRef<Path>) -> Result<Mesh> {
        let path = path.as_ref();
        let refuse = |problem: String| Error::File { path: path.into(), problem };
        let read = || std::fs::read(path).map_err(|error| error.to_string());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let parts = match extension.to_str() {
            Some("obj") => read().and_then(|bytes| obj::parse(&bytes)),
            Some("gltf" | "glb") => read().and_then(|bytes| gltf::parse(&bytes, path.parent())),
            _ => Err("a mesh must be a .obj, .gltf or .glb file".into()),
        };
        let Parts { vertices, triangles, materials, .. } = parts.map_err(refuse)?;
        Mesh::new(vertices, triangles, materials).map_err(|error| refuse(error.to_string()))
    }

    /// A mesh with the materials of these names. Some of its triangles must have UVs.
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<Triangle>, materials: Vec<String>) -> Result<Mesh> {
        let bounds = [Vec3::INFINITY, Vec3::NEG_INFINITY];
        let mut mesh = Mesh { vertices, triangles: Vec::new(), unmapped: 0, bounds, materials };
        for vertex in &mut mesh.vertices {
            vertex.normal = Vec3::from(vertex.normal).normalize_or_zero().into();
        }
        for (index, triangle) in triangles.iter().enumerate() {
            mesh.check(triangle).map_err(|problem| Error::Invalid(format!("triangle {} {problem}", index + 1)))?;
        }
        mesh.triangles.reserve(triangles.len());
        triangles.into_iter().for_each(|triangle| mesh.add(triangle));
        match (mesh.triangles.len(), mesh.unmapped) {
            (0, 0) => Err(Error::Invalid("the mesh has no faces".into())),
            (0, _) => Err(Error::Invalid("the mesh has no UVs; unwrap it, and export it with them".into())),
            _ => Ok(mesh),
        }
    }

    /// The names of the materials. Faces that name none have `default`.
    pub fn materials(&self) -> &[String] {
        &self.materials
    }

    /// Where the Blender exporter puts the graph of a material, given the path of the mesh.
    pub fn graph_path(mesh: &Path, material: &str) -> PathBuf {
        let stem = material.replace(|c: char| c.is_ascii_control() || r#"/\:*?"<>|"#.contains(c), "_");
        mesh.with_file_name(format!("{}.json", stem.trim()))
    }

    pub(crate) fn corners(&self, triangle: &Triangle) -> [&Vertex; 3] {
        triangle.corners.map(|corner| &self.vertices[corner as usize])
    }

    fn check(&self, triangle: &Triangle) -> Result<(), &'static str> {
        if triangle.material as usize >= self.materials.len() {
            Err("has a material that does not exist")
        } else if triangle.corners.iter().any(|&corner| corner as usize >= self.vertices.len()) {
            Err("has a vertex that does not exist")
        } else if !self.corners(triangle).iter().all(|vertex| Vec3::from(vertex.position).is_finite()) {
            Err("has a vertex whose position is not finite")
        } else {
            Ok(())
        }
    }

    fn add(&mut self, mut triangle: Triangle) {
        let vertices = self.corners(&triangle).map(|&vertex| vertex);
        let [a, b, c] = vertices.map(|vertex| Vec3::from(vertex.position));
        self.bounds = [self.bounds[0].min(a).min(b).min(c), self.bounds[1].max(a).max(b).max(c)];
        if !vertices.iter().flat_map(|vertex| vertex.uv).all(f32::is_finite) {
            self.unmapped += 1;
            return;
        }
        for (corner, vertex) in triangle.corners.iter_mut().zip(vertices) {
            if vertex.normal == [0.0; 3] {
                let flat = (b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or(glam::DVec3::Z);
                *corner = self.vertices.len() as u32;
                self.vertices.push(Vertex { normal: flat.as_vec3().into(), ..vertex });
            }
        }
        self.triangles.push(triangle);
    }
}

/// What a file's reader collects.
#[derive(Default)]
struct Parts {
    vertices: Vec<Vertex>,
    triangles: Vec<Triangle>,
    materials: Vec<String>,
    material_indices: HashMap<String, u32>,
}

impl Parts {
    /// Adds triangles of one material, whose corners count from the first of these vertices.
    fn add(&mut self, material: Option<&str>, vertices: Vec<Vertex>, faces: &[[u32; 3]]) -> Result<(), String> {
        if faces.is_empty() {
            return Ok(());
        }
        if faces.as_flattened().iter().any(|&corner| corner as usize >= vertices.len()) {
            return Err("a face has a vertex that does not exist".into());
        }
        let name = material.unwrap_or(DEFAULT_MATERIAL);
        let material = *self.material_indices.entry(name.into()).or_insert_with(|| {
            self.materials.push(name.into());
            self.materials.len() as u32 - 1
        });
        let first = self.vertices.len() as u32;
        self.triangles.extend(faces.iter().map(|face| Triangle { corners: face.map(|at| first + at), material }));
        self.vertices.extend(vertices);
        Ok(())
    }
}

/// Joins the attributes of vertices. One that is not given for all of them counts as missing.
fn vertices(positions: &[[f32; 3]], normals: &[[f32; 3]], uvs: &[[f32; 2]]) -> Vec<Vertex> {
    let vertex = |(index, &position)| Vertex {
        position,
        normal: if normals.len() == positions.len() { normals[index] } else { [0.0; 3] },
        uv: if uvs.len() == positions.len() { uvs[index] } else { [f32::NAN; 2] },
    };
    positions.iter().enumerate().map(vertex).collect()
}
