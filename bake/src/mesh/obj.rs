//! Wavefront OBJ files.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use glam::Vec2;

use super::{Parts, Vertex, vertices};

/// tobj knows a material only if a library defines it. A graph takes the library's place here, so the file is read
/// with one more library in front, which defines every name in use.
const STAND_IN_LIBRARY: &str = "mtllib \0\n";

pub fn parse(bytes: &[u8]) -> Result<Parts, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // tobj takes only a space after a keyword, and only a line feed at the end of a line.
    let is_plain = !text.contains(['\t', '\r']);
    let text = if is_plain { text } else { text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', " ").into() };
    let names: BTreeSet<&str> = text.lines().filter_map(material_name).collect();
    let library = |path: &Path| {
        let names = names.iter().filter(|_| path == Path::new("\0"));
        let indices = names.enumerate().map(|(index, &name)| (name.to_owned(), index));
        Ok((Vec::new(), indices.collect()))
    };
    let options = tobj::LoadOptions { single_index: true, ignore_points: true, ignore_lines: true, triangulate: false };
    let mut reader = STAND_IN_LIBRARY.as_bytes().chain(text.as_bytes());
    let (models, _) = tobj::load_obj_buf(&mut reader, &options, library).map_err(|error| {
        use tobj::LoadError::{FaceNormalOutOfBounds, FaceTexCoordOutOfBounds, FaceVertexOutOfBounds};
        let line = text[..text.len() - reader.get_ref().1.len()].lines().count();
        let is_late = matches!(error, FaceVertexOutOfBounds | FaceTexCoordOutOfBounds | FaceNormalOutOfBounds);
        format!("{} {line}: {error}", if is_late { "in the faces up to line" } else { "line" })
    })?;

    let names = Vec::from_iter(names);
    let mut parts = Parts::default();
    for tobj::Model { mesh, .. } in models {
        let vertices = vertices(mesh.positions.as_chunks().0, mesh.normals.as_chunks().0, mesh.texcoords.as_chunks().0);
        let faces = triangles(&mesh, &vertices);
        parts.add(mesh.material_id.map(|index| names[index]), vertices, &faces)?;
    }
    Ok(parts)
}

fn material_name(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix("usemtl ")?.trim())
}

fn triangles(mesh: &tobj::Mesh, vertices: &[Vertex]) -> Vec<[u32; 3]> {
    if mesh.face_arities.is_empty() {
        return mesh.indices.as_chunks().0.to_vec();
    }
    let (mut triangles, mut rest) = (Vec::new(), &mesh.indices[..]);
    for &arity in &mesh.face_arities {
        let polygon = rest.split_off(..arity as usize).unwrap_or_default();
        split(polygon, |corner| vertices[corner as usize].uv.into(), &mut triangles);
    }
    triangles
}

/// Cuts a polygon into triangles that do not overlap in the maps.
fn split(polygon: &[u32], uv: impl Fn(u32) -> Vec2, triangles: &mut Vec<[u32; 3]>) {
    let fan = polygon.windows(2).skip(1).map(|edge| [polygon[0], edge[0], edge[1]]);
    let area = |[a, b, c]: [u32; 3]| (uv(b) - uv(a)).perp_dot(uv(c) - uv(a));
    let folds_over = fan.clone().any(|face| area(face) > 0.0) && fan.clone().any(|face| area(face) < 0.0);
    if !folds_over || !polygon.iter().all(|&corner| uv(corner).is_finite()) {
        return triangles.extend(fan);
    }
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(polygon.iter().map(|&corner| uv(corner).to_array()), &[], &mut ears);
    for mut ear in ears.as_chunks::<3>().0.iter().copied() {
        ear.sort_unstable(); // which winds it as the polygon is wound
        triangles.push(ear.map(|at| polygon[at as usize]));
    }
}
