//! What a graph is told about a point of the mesh.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Mat3, Vec2, Vec3};

use crate::layout::Grid;
use crate::tangents::Tangents;
use crate::{Mesh, Triangle};

/// The inputs of one sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// In the order of [`VECTOR_INPUTS`].
    pub vectors: [[f32; 3]; VECTOR_INPUTS.len()],
    /// The number of its texel, row by row from the bottom left.
    pub index: i32,
}

/// The names under which graphs read a sample's vectors.
pub const VECTOR_INPUTS: [&str; 12] = [
    "tangent",
    "bitangent",
    "normal",
    "position",
    "generated",
    "uv",
    "d(position)/dx",
    "d(position)/dy",
    "d(generated)/dx",
    "d(generated)/dy",
    "d(uv)/dx",
    "d(uv)/dy",
];

impl Sample {
    /// The unit vector that an engine turns into `normal` when it reads it from a normal map at this point.
    pub fn to_tangent_space(self, normal: Vec3) -> Vec3 {
        // The interpolated axes are not orthogonal, so their transpose would not do.
        let axes = Mat3::from_cols_slice(self.vectors.as_flattened());
        let local = (axes.inverse() * normal).try_normalize();
        local.unwrap_or(if normal.is_finite() { Vec3::Z } else { normal })
    }
}

/// A vector that changes linearly across a triangle.
struct Plane {
    at_origin: DVec3,
    per_column: DVec3,
    per_row: DVec3,
}

impl Plane {
    fn at(&self, offset: DVec2) -> Vec3 {
        (self.at_origin + offset.x * self.per_column + offset.y * self.per_row).as_vec3()
    }

    /// Rows go down, but y goes up.
    fn footprints(&self) -> [[f32; 3]; 2] {
        [self.per_column.as_vec3().into(), (-self.per_row).as_vec3().into()]
    }
}

/// A triangle, ready to be sampled.
pub struct Patch {
    origin: DVec2,
    /// The position, the generated coordinates and the UV.
    coordinates: [Plane; 3],
    footprints: [[[f32; 3]; 2]; 3],
    normal: Plane,
    tangent: Plane,
    bitangent_sign: f32,
}

impl Patch {
    pub fn new(mesh: &Mesh, tangents: &Tangents, grid: Grid, triangle: &Triangle) -> Patch {
        let [origin, second, third] = grid.corners(mesh, triangle);
        let (first_edge, second_edge) = (second - origin, third - origin);
        let per_area = first_edge.perp_dot(second_edge).recip();
        // A sliver's area can round to zero, though it covers a sample.
        let per_area = if per_area.is_finite() { per_area } else { 0.0 };
        let plane = |[a, b, c]: [DVec3; 3]| Plane {
            at_origin: a,
            per_column: ((b - a) * second_edge.y - (c - a) * first_edge.y) * per_area,
            per_row: ((c - a) * first_edge.x - (b - a) * second_edge.x) * per_area,
        };
        let vertices = mesh.corners(triangle);
        let positions = vertices.map(|vertex| Vec3::from(vertex.position).as_dvec3());
        let uvs = vertices.map(|vertex| Vec2::from(vertex.uv).as_dvec2().extend(0.0));
        let (tangents, bitangent_sign) = tangents.at(mesh, triangle);
        let coordinates = [plane(positions), plane(positions.map(|position| generated(mesh, position))), plane(uvs)];
        Patch {
            origin,
            footprints: coordinates.each_ref().map(Plane::footprints),
            coordinates,
            normal: plane(vertices.map(|vertex| Vec3::from(vertex.normal).as_dvec3())),
            tangent: plane(tangents.map(Vec3::as_dvec3)),
            bitangent_sign,
        }
    }

    #[inline]
    pub fn sample(&self, column: u32, row: u32, index: i32) -> Sample {
        let offset = DVec2::new(column.into(), row.into()) - self.origin;
        // MikkTSpace does not normalise the interpolated axes. Scaling all three alike comes to the same.
        let (normal, length) = self.normal.at(offset).normalize_and_length();
        let tangent = self.tangent.at(offset) / if length > 0.0 { length } else { 1.0 };
        let bitangent = self.bitangent_sign * length * normal.cross(tangent);
        let [position, generated, uv] = &self.coordinates;
        let values = [tangent, bitangent, normal, position.at(offset), generated.at(offset), uv.at(offset)];
        Sample { vectors: bytemuck::cast([bytemuck::cast(values), self.footprints]), index }
    }
}

/// The position with the bounding box mapped to the unit cube. As in Blender, a flat box is at its middle.
fn generated(mesh: &Mesh, position: DVec3) -> DVec3 {
    let [low, high] = mesh.bounds.map(Vec3::as_dvec3);
    DVec3::select(high.cmpgt(low), (position - low) / (high - low), DVec3::splat(0.5))
}
