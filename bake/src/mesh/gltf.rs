//! glTF 2.0 files, as text or binary.

use std::path::Path;

use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Gltf, Primitive, Semantic, buffer};

use super::{Parts, vertices};

pub fn parse(bytes: &[u8], folder: Option<&Path>) -> Result<Parts, String> {
    let (document, blob) = open(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?;
    let buffers = gltf::import_buffers(&document, folder, blob).map_err(|error| format!("a buffer: {error}"))?;
    let mut parts = Parts::default();
    for mesh in document.meshes() {
        for primitive in mesh.primitives() {
            let place = |problem| format!("meshes[{}].primitives[{}]: {problem}", mesh.index(), primitive.index());
            add(&mut parts, &primitive, &buffers).map_err(place)?;
        }
    }
    Ok(parts)
}

/// Parses and validates the document, and first checks what the gltf crate takes on trust while it does.
fn open(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>), String> {
    if let [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] = bytes {
        return Err("its header gives an impossible length".into());
    }
    let Gltf { document, blob } = Gltf::from_slice_without_validation(bytes).map_err(|error| error.to_string())?;
    let mut json = document.into_json();
    let attributes = json.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|part| part.attributes.values());
    if let Some(index) = attributes.map(|index| index.value()).find(|&index| index >= json.accessors.len()) {
        return Err(format!("accessors[{index}] does not exist"));
    }
    // How the file's own materials look does not matter here.
    json.extensions_required.retain(|name| !name.contains("_materials_") && !name.contains("_texture_"));
    Ok((Document::from_json(json).map_err(|error| error.to_string())?, blob))
}

fn add(parts: &mut Parts, primitive: &Primitive, buffers: &[buffer::Data]) -> Result<(), String> {
    use DataType::{F32, U8, U16, U32};
    check(primitive.get(&Semantic::Positions), Dimensions::Vec3, &[F32])?;
    check(primitive.get(&Semantic::Normals), Dimensions::Vec3, &[F32])?;
    check(primitive.get(&Semantic::TexCoords(0)), Dimensions::Vec2, &[F32, U8, U16])?;
    check(primitive.indices(), Dimensions::Scalar, &[U8, U16, U32])?;

    let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()][..]));
    let z_up = |[x, y, z]: [f32; 3]| [x, -z, y];
    let positions: Vec<_> = reader.read_positions().into_iter().flatten().map(z_up).collect();
    let normals: Vec<_> = reader.read_normals().into_iter().flatten().map(z_up).collect();
    let uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32());
    let uvs: Vec<_> = uvs.map(|[u, v]| [u, 1.0 - v]).collect();
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..positions.len() as u32).collect(),
    };
    let faces = triangles(primitive.mode(), &indices);
    parts.add(primitive.material().name(), vertices(&positions, &normals, &uvs), &faces)
}

/// Checks that an accessor has the type that its use demands, and lies inside its buffer.
fn check(accessor: Option<Accessor>, dimensions: Dimensions, types: &[DataType]) -> Result<(), String> {
    let Some(accessor) = accessor else { return Ok(()) };
    let refuse = |problem| Err(format!("accessors[{}] {problem}", accessor.index()));
    let Some(view) = accessor.view().filter(|_| accessor.sparse().is_none()) else {
        return refuse("is sparse or compressed; export the mesh without that");
    };
    if accessor.dimensions() != dimensions || !types.contains(&accessor.data_type()) {
        return refuse("has the wrong type");
    }
    let stride = view.stride().unwrap_or(accessor.size());
    let last = accessor.count().checked_sub(1).and_then(|steps| steps.checked_mul(stride));
    let end = last.and_then(|last| last.checked_add(accessor.offset())?.checked_add(accessor.size()));
    let fits_view = stride >= accessor.size() && end.is_some_and(|end| end <= view.length());
    let fits_buffer = view.offset().checked_add(view.length()).is_some_and(|end| end <= view.buffer().length());
    if fits_view && fits_buffer { Ok(()) } else { refuse("does not fit in its buffer") }
}

fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let windows = indices.windows(3);
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => {
            windows.zip(0..).map(|(three, at)| [three[0], three[1 + at % 2], three[2 - at % 2]]).collect()
        }
        Mode::TriangleFan => windows.map(|three| [three[1], three[2], indices[0]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}
