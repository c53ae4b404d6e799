//! MikkTSpace tangents, which Blender, Unity, Unreal and Godot all read normal maps with.
//!
//! A corner's tangent is the direction in which u grows, laid flat against the vertex's normal, and averaged by angle
//! over the triangles that have the same position, normal and UV there and the same handedness.

use glam::{DVec2, Vec2, Vec3};
use hashbrown::HashMap;

use crate::{Mesh, Triangle, Vertex};

/// The tangents of a mesh.
pub struct Tangents {
    /// For each vertex, the first one that equals it.
    welded: Vec<u32>,
    /// For each of those, the sum over its plain triangles, and that over the mirrored ones.
    sums: Vec<[Vec3; 2]>,
}

impl Tangents {
    pub fn of(mesh: &Mesh) -> Tangents {
        let mut tangents = Tangents { welded: weld(&mesh.vertices), sums: vec![[Vec3::ZERO; 2]; mesh.vertices.len()] };
        for triangle in &mesh.triangles {
            let vertices = mesh.corners(triangle);
            let Some((along_u, is_mirrored)) = direction_of_u(mesh, triangle) else { continue };
            for (at, corner) in triangle.corners.into_iter().enumerate() {
                let [here, next, previous] = [0, 1, 2].map(|step| Vec3::from(vertices[(at + step) % 3].position));
                let flat = |vector: Vec3| vector.reject_from_normalized(vertices[at].normal.into()).normalize_or_zero();
                let angle = flat(next - here).dot(flat(previous - here)).clamp(-1.0, 1.0).acos();
                let vertex = tangents.welded[corner as usize] as usize;
                tangents.sums[vertex][usize::from(is_mirrored)] += angle * flat(along_u);
            }
        }
        tangents
    }

    /// The unit tangents at a triangle's corners, and the sign of its bitangents.
    pub fn at(&self, mesh: &Mesh, triangle: &Triangle) -> ([Vec3; 3], f32) {
        let is_mirrored = uv_edges(mesh.corners(triangle)).2 < 0.0;
        let tangent = |corner: u32| {
            let sum = self.sums[self.welded[corner as usize] as usize][usize::from(is_mirrored)];
            let any = || Vec3::from(mesh.vertices[corner as usize].normal).any_orthonormal_vector();
            sum.try_normalize().unwrap_or_else(any)
        };
        (triangle.corners.map(tangent), if is_mirrored { -1.0 } else { 1.0 })
    }
}

fn weld(vertices: &[Vertex]) -> Vec<u32> {
    let mut firsts = HashMap::with_capacity(vertices.len());
    let first = |(vertex, index): (&Vertex, u32)| {
        let Vertex { position: [x, y, z], normal: [i, j, k], uv: [u, v] } = *vertex;
        // Adding zero makes the two zeros one.
        *firsts.entry([x, y, z, i, j, k, u, v].map(|number| (number + 0.0).to_bits())).or_insert(index)
    };
    vertices.iter().zip(0..).map(first).collect()
}

/// The two edges from the first corner in the maps, and twice the signed area between them.
fn uv_edges(vertices: [&Vertex; 3]) -> (DVec2, DVec2, f64) {
    let [a, b, c] = vertices.map(|vertex| Vec2::from(vertex.uv).as_dvec2());
    (b - a, c - a, (b - a).perp_dot(c - a))
}

/// The direction in which u grows and whether the UVs are mirrored, unless the triangle is degenerate.
fn direction_of_u(mesh: &Mesh, triangle: &Triangle) -> Option<(Vec3, bool)> {
    let [a, b, c] = mesh.positions(triangle);
    let (first, second, area) = uv_edges(mesh.corners(triangle));
    let direction = (((b - a) * second.y - (c - a) * first.y) / area).try_normalize()?;
    (a != b && b != c && c != a).then_some((direction.as_vec3(), area < 0.0))
}

#[cfg(test)]
mod tests {
    use bevy_mikktspace::{Geometry, TangentSpace};

    use super::*;

    struct Reference<'a>(&'a Mesh, Vec<[[f32; 4]; 3]>);

    impl Geometry for Reference<'_> {
        fn num_faces(&self) -> usize {
            self.0.triangles.len()
        }
        fn num_vertices_of_face(&self, _: usize) -> usize {
            3
        }
        fn position(&self, face: usize, corner: usize) -> [f32; 3] {
            self.0.corners(&self.0.triangles[face])[corner].position
        }
        fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
            self.0.corners(&self.0.triangles[face])[corner].normal
        }
        fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
            self.0.corners(&self.0.triangles[face])[corner].uv
        }
        fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
            self.1[face][corner] = space.expect("no triangle is degenerate").tangent_encoded();
        }
    }

    /// An uneven sheet of separate triangles, whose warped UVs are mirrored about its middle.
    fn sheet() -> Mesh {
        let vertex = |[column, row]: [i32; 2]| {
            let (x, y) = (column as f32 / 4.0, row as f32 / 4.0);
            let (position, normal) = ([x, y, (x * y).sin()], [-y * (x * y).cos(), -x * (x * y).cos(), 1.0]);
            Vertex { position, normal, uv: [x.abs() * (1.0 + 0.2 * y), y + 0.1 * x * x] }
        };
        let cells = (-4..4).flat_map(|x| (-4..4).map(move |y| (x, y)));
        let corners = cells.flat_map(|(x, y)| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y], [x + 1, y + 1], [x, y + 1]]);
        let triangles = (0..128).map(|face| Triangle { corners: [0, 1, 2].map(|at| 3 * face + at), material: 0 });
        Mesh::new(corners.map(vertex).collect(), triangles.collect(), vec![String::new()]).unwrap()
    }

    #[test]
    fn agree_with_a_port_of_the_reference_implementation() {
        let mesh = sheet();
        let mut reference = Reference(&mesh, vec![[[0.0; 4]; 3]; mesh.triangles.len()]);
        bevy_mikktspace::generate_tangents(&mut reference).unwrap();
        let tangents = Tangents::of(&mesh);
        for (triangle, wanted) in mesh.triangles.iter().zip(reference.1) {
            let (got, sign) = tangents.at(&mesh, triangle);
            for (got, wanted) in got.into_iter().zip(wanted) {
                assert!(got.extend(sign).abs_diff_eq(wanted.into(), 1e-5), "{got} and {sign}, not {wanted:?}");
            }
        }
    }
}
