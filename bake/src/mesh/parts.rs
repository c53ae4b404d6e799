//! What the readers of mesh files collect.

use hashbrown::HashMap;

use super::{Triangle, Vertex};

/// The material of faces that name none.
const DEFAULT_MATERIAL: &str = "default";

/// A mesh in the making.
#[derive(Default)]
pub struct Parts {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<Triangle>,
    pub materials: Vec<String>,
    material_indices: HashMap<String, u32>,
}

impl Parts {
    /// Adds triangles of one material, whose corners count from the first of these vertices.
    pub fn add(&mut self, material: Option<&str>, vertices: Vec<Vertex>, faces: &[[u32; 3]]) -> Result<(), String> {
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
pub fn vertices(positions: &[[f32; 3]], normals: &[[f32; 3]], uvs: &[[f32; 2]]) -> Vec<Vertex> {
    let vertex = |(index, &position)| Vertex {
        position,
        normal: if normals.len() == positions.len() { normals[index] } else { [0.0; 3] },
        uv: if uvs.len() == positions.len() { uvs[index] } else { [f32::NAN; 2] },
    };
    positions.iter().enumerate().map(vertex).collect()
}
