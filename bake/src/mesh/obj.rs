//! Wavefront OBJ files.

use std::borrow::Cow;

use glam::{Vec2, Vec3};
use hashbrown::HashMap;

use super::Vertex;
use super::parts::{Parts, vertices};

/// The line that makes tobj start another model.
const NEW_MODEL: &str = "g";

pub fn parse(bytes: Vec<u8>) -> Result<Parts, String> {
    let (geometry, sections) = outline(&encoding_rs::UTF_8.decode(&bytes).0);
    drop(bytes);
    let options = tobj::LoadOptions { single_index: true, ignore_points: true, ignore_lines: true, triangulate: false };
    let mut unread = geometry.as_bytes();
    let (models, _) = tobj::load_obj_buf(&mut unread, &options, |_| Ok(Default::default()))
        .map_err(|error| explain(error, &geometry[..geometry.len() - unread.len()]))?;
    drop(geometry);

    let (mut parts, mut smoothing_groups) = (Parts::default(), Vec::new());
    for (tobj::Model { mesh, .. }, section) in models.into_iter().zip(sections) {
        let vertices = vertices(mesh.positions.as_chunks().0, mesh.normals.as_chunks().0, mesh.texcoords.as_chunks().0);
        let faces = triangles(&mesh, &vertices);
        parts.add(section.material.as_deref(), vertices, &faces)?;
        let group = if mesh.normals.is_empty() { section.smoothing_group } else { 0 };
        smoothing_groups.resize(parts.vertices.len(), group);
    }
    smooth(&mut parts, &smoothing_groups);
    Ok(parts)
}

/// What neighbouring faces have in common.
#[derive(Clone, Default, PartialEq)]
struct Section {
    material: Option<String>,
    /// Zero is none.
    smoothing_group: u32,
    /// Whether their corners have UVs and normals. tobj loses track of both where only some of a model's do.
    has: [bool; 2],
}

impl Section {
    /// Takes in a statement.
    fn follow(&mut self, keyword: &str, rest: &str) {
        let first_word = || words(rest).next().unwrap_or_default();
        match keyword {
            "usemtl" => self.material = Some(rest.trim().to_owned()).filter(|name| !name.is_empty()),
            "s" => self.smoothing_group = first_word().parse().unwrap_or((first_word() == "on").into()),
            "f" => {
                let mut indices = first_word().split('/').skip(1).map(|index| !index.is_empty());
                self.has = [indices.next(), indices.next()].map(Option::unwrap_or_default);
            }
            _ => {}
        }
    }
}

/// The file's vertices and faces as tobj takes them, line for line, with a model for each of the sections.
///
/// tobj knows a material only from a library, and no smoothing groups. It takes a polyline for a face, and refuses
/// comments after a statement, continued lines and some vertex colours.
fn outline(text: &str) -> (String, Vec<Section>) {
    let text = if text.contains('\n') { Cow::from(text) } else { text.replace('\r', "\n").into() };
    let (mut geometry, mut sections, mut current) = (String::with_capacity(text.len()), Vec::new(), Section::default());
    for (statement, lines) in statements(&text) {
        let (keyword, rest) = statement.split_once([' ', '\t']).unwrap_or((&statement, ""));
        current.follow(keyword, rest);
        if keyword == "f" && sections.last() != Some(&current) {
            sections.push(current.clone());
            geometry.extend([NEW_MODEL, "\n"]);
        }
        if matches!(keyword, "v" | "vt" | "vn" | "f") {
            let numbers = words(rest).take(if keyword == "f" { usize::MAX } else { 3 });
            geometry.push_str(keyword);
            geometry.extend(numbers.flat_map(|word| [" ", word]));
        }
        geometry.extend(std::iter::repeat_n('\n', lines));
    }
    (geometry, sections)
}

/// Each statement, and the number of lines that backslashes continue it over.
fn statements(text: &str) -> impl Iterator<Item = (Cow<'_, str>, usize)> {
    let mut lines = text.lines().map(str::trim_ascii);
    std::iter::from_fn(move || {
        let (mut statement, mut count) = (Cow::from(lines.next()?), 1);
        while statement.ends_with('\\') && !statement.starts_with('#') {
            statement.to_mut().pop();
            statement.to_mut().extend([" ", lines.next().unwrap_or_default()]);
            count += 1;
        }
        Some((statement, count))
    })
}

/// The words before any comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// tobj's error, with its place. `read` is what it had read of the [`outline`].
fn explain(error: tobj::LoadError, read: &str) -> String {
    use tobj::LoadError::{FaceNormalOutOfBounds, FaceTexCoordOutOfBounds, FaceVertexOutOfBounds};
    let line = read.lines().filter(|&line| line != NEW_MODEL).count();
    let is_late = matches!(error, FaceVertexOutOfBounds | FaceTexCoordOutOfBounds | FaceNormalOutOfBounds);
    format!("{} {line}: {error}", if is_late { "in the faces up to line" } else { "line" })
}

/// Gives each vertex of a smoothing group the mean normal, by angle, of the group's faces at its position.
fn smooth(parts: &mut Parts, groups: &[u32]) {
    let key = |vertex: &Vertex, group: u32| (group, vertex.position.map(|number| (number + 0.0).to_bits()));
    let mut normals: HashMap<_, Vec3> = HashMap::new();
    for corners in parts.triangles.iter().map(|triangle| triangle.corners.map(|corner| corner as usize)) {
        let group = groups[corners[0]];
        for at in (0..3).filter(|_| group != 0) {
            let [here, next, previous] = [0, 1, 2].map(|step| &parts.vertices[corners[(at + step) % 3]]);
            let [out, back] = [next, previous].map(|other| Vec3::from(other.position) - Vec3::from(here.position));
            if let Some(normal) = out.cross(back).try_normalize() {
                *normals.entry(key(here, group)).or_default() += out.angle_between(back) * normal;
            }
        }
    }
    for (vertex, &group) in parts.vertices.iter_mut().zip(groups).filter(|&(_, &group)| group != 0) {
        vertex.normal = normals.get(&key(vertex, group)).copied().unwrap_or_default().into();
    }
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
