use std::path::Path;

use bvm_bake::{Baker, Mesh, Result, Warning};

use crate::{assert_near, bake, bare, showing};

const SQUARE: &str = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mesh> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Mesh::load(folder.path().join(name))
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, reason: &str) {
    let message = load(name, bytes).unwrap_err().to_string();
    assert!(message.contains(name) && message.contains(reason), "{message}");
}

#[test]
fn obj_materials_need_no_library() {
    let text = format!("mtllib gone.mtl\n{SQUARE}f 1/1 2/2 3/3\nusemtl Brick Wall\nf 1/1 3/3 4/4\n");
    assert_eq!(load("a.obj", text).unwrap().materials(), ["default", "Brick Wall"]);
}

#[test]
fn obj_reads_the_same_however_it_was_saved() {
    let text = format!("{SQUARE}usemtl wood\nf 1/1 2/2 3/3 -1/-1\n");
    let mesh = load("A.OBJ", format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t"))).unwrap();
    assert_eq!(mesh.materials(), ["wood"]);
    assert_eq!(load("a.obj", text.replace('\n', "\r")).unwrap().materials(), ["wood"]);
    assert_near(bake(&mesh, showing("position"), bare(2))[0], [0.5, 1.5, 0.0]);
    assert_near(bake(&mesh, showing("normal"), bare(2))[0], [0.0, 0.0, 1.0]);
}

#[test]
fn obj_statements_may_be_commented_continued_or_coloured() {
    let plain = bake(&load("a.obj", format!("{SQUARE}f 1/1 2/2 3/3\n")).unwrap(), showing("position"), bare(4));
    let coloured = SQUARE.replace("v 2 2 0", "v 2 2 0 1 0 0 1 # red");
    let text = format!("# C:\\\n{coloured}usemtl\nusemtl Material #25\nf 1/1 2/2 \\\n 3/3 # half\nl 1/1 3/3 4/4\n");
    let mesh = load("a.obj", text).unwrap();
    assert_eq!(mesh.materials(), ["Material #25"]);
    assert_eq!(bake(&mesh, showing("position"), bare(4)), plain);
}

#[test]
fn obj_faces_without_uvs_or_normals_take_nothing_from_the_others() {
    let faces = "vn 0 0.6 0.8\nf 1 2 3\nf 1/1/1 2/2/1 3/3/1\nf 1/1 3/3 4/4\n";
    let mesh = load("a.obj", format!("{SQUARE}{faces}")).unwrap();
    assert_eq!(Baker::new(&mesh, vec![showing("uv")], bare(2)).unwrap().warnings(), [Warning::Unmapped(1)]);
    let normals = bake(&mesh, showing("normal"), bare(2));
    assert_near(normals[0], [0.0, 0.0, 1.0]);
    assert_near(normals[3], [0.0, 0.6, 0.8]);
}

#[test]
fn obj_smoothing_groups_stand_in_for_normals() {
    // A roof, whose slopes lie apart in the maps. Its left texel is halfway up the left one.
    let roof =
        "v -1 0 0\nv 0 0 1\nv 0 1 1\nv -1 1 0\nv 1 0 0\nv 1 1 0\nvt 0 0\nvt 0.5 0\nvt 0.5 1\nvt 0 1\nvt 1 0\nvt 1 1\n";
    let left_normal = |left: &str, right: &str| {
        let mesh = load("a.obj", format!("{roof}s {left}\nf 1/1 2/2 3/3 4/4\ns {right}\nf 2/6 5/5 6/5 3/6\n"));
        bake(&mesh.unwrap(), showing("normal"), bare(2))[0]
    };
    let leaning = |degrees: f32| [-degrees.to_radians().sin(), 0.0, degrees.to_radians().cos()];
    assert_near(left_normal("1", "1"), leaning(22.5));
    assert_near(left_normal("1", "2"), leaning(45.0));
    assert_near(left_normal("off", "off"), leaning(45.0));
}

#[test]
fn a_concave_polygon_keeps_its_shape() {
    let mesh = load("a.obj", format!("{SQUARE}v 0.5 0.5 0\nvt 0.25 0.25\nf 2/2 5/5 4/4 1/1\n")).unwrap();
    assert_eq!(Baker::new(&mesh, vec![showing("uv")], bare(16)).unwrap().warnings(), []);
    let map = bake(&mesh, showing("normal"), bare(16));
    assert_eq!(
        [map[9 * 16 + 6], map[14 * 16 + 4], map[11 * 16]],
        [[0.0; 4], [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 1.0]]
    );
}

#[test]
fn bad_obj_files_are_refused_with_the_cause() {
    assert_refused("a.obj", format!("{SQUARE}f 1 2 3\n"), "has no UVs");
    assert_refused("a.obj", SQUARE, "has no faces");
    assert_refused("a.obj", "v 0 0 0\nv 0,5 0 0\nv 1 1 1\n", "line 2");
    assert_refused("a.obj", format!("{SQUARE}f 1/1 2/2 9/3\n"), "line 9");
    assert_refused("a.obj", format!("{SQUARE}v nan 0 0\nf 1/1 2/2 5/3\n"), "not finite");
    assert_refused("a.fbx", "", ".obj, .gltf or .glb");
}

#[test]
fn a_material_cannot_name_a_graph_in_another_folder() {
    assert_eq!(Mesh::graph_path(Path::new("art/a.obj"), "../b: c.001"), Path::new("art/.._b_ c.001.json"));
}

/// A strip of two triangles, as Blender exports the square, after one replacement in its JSON.
fn glb(from: &str, to: &str) -> Vec<u8> {
    let numbers = [0f32, 0., 0., 2., 0., 0., 0., 0., -2., 2., 0., -2., 0., 1., 1., 1., 0., 0., 1., 0.];
    let json = r#"{"asset": {"version": "2.0"}, "buffers": [{"byteLength": 80}], "materials": [{"name": "wood"}],
        "bufferViews": [{"buffer": 0, "byteLength": 80}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, -2], "max": [2, 0, 0]},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": 0}]}]}"#;
    let mut json = json.replace(from, to).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + 80), word(json.len()), *b"JSON"];
    let binary = numbers.map(f32::to_le_bytes);
    [header.as_flattened(), &json, &word(80), b"BIN\0", binary.as_flattened()].concat()
}

#[test]
fn gltf_comes_back_to_blenders_axes() {
    let (mesh, same) =
        (load("a.glb", glb("", "")).unwrap(), load("a.obj", format!("{SQUARE}f 1/1 2/2 3/3 4/4")).unwrap());
    assert_eq!(mesh.materials(), ["wood"]);
    for input in ["position", "normal"] {
        assert_eq!(bake(&mesh, showing(input), bare(4)), bake(&same, showing(input), bare(4)));
    }
}

/// The square twice, as `meshes[0]` and `meshes[1]`, in a scene of these nodes. The second shows.
fn glb_scene(roots: &str, nodes: &str) -> Vec<u8> {
    let mesh = r#"{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5}]}"#;
    glb(r#""meshes": ["#, &format!(r#""scenes": [{{"nodes": {roots}}}], "nodes": [{nodes}], "meshes": [{mesh}, "#))
}

#[test]
fn gltf_meshes_are_placed_within_the_node_that_holds_them_all() {
    let top_left =
        |roots, nodes: &str, input| bake(&load("a.glb", glb_scene(roots, nodes)).unwrap(), showing(input), bare(2))[0];
    let alone = r#"{"mesh": 1, "scale": [3, 3, 3]}, {"translation": [1, 1, 1]}"#;
    assert_near(top_left("[0, 1]", alone, "position"), [0.5, 1.5, 0.0]);
    assert_eq!(load("a.glb", glb_scene("[0]", alone)).unwrap().materials(), ["wood"]);

    let family = r#"{"mesh": 0, "scale": [9, 9, 9], "children": [1]}, {"translation": [0, 5, 0], "children": [2]},
        {"mesh": 1, "scale": [-2, 1, 1]}"#;
    assert_near(top_left("[0]", family, "position"), [-1.0, 1.5, 5.0]);
    assert_near(top_left("[0]", family, "normal"), [0.0, 0.0, 1.0]);

    let turned = r#"{"mesh": 0}, {"mesh": 1, "rotation": [0.70710678, 0, 0, 0.70710678]}"#;
    assert_near(top_left("[0, 1]", turned, "position"), [0.5, 0.0, 1.5]);
}

#[test]
fn gltf_may_require_only_extensions_that_leave_the_mesh_alone() {
    let requiring = |name: &str| glb(r#""buffers""#, &format!(r#""extensionsRequired": ["{name}"], "buffers""#));
    assert_eq!(load("a.glb", requiring("KHR_lights_punctual")).unwrap().materials(), ["wood"]);
    assert_refused("a.glb", requiring("KHR_draco_mesh_compression"), "needs the extension KHR_draco");
}

#[test]
fn bad_gltf_files_are_refused_with_the_cause() {
    assert_refused("a.glb", glb(r#", "TEXCOORD_0": 1"#, ""), "has no UVs");
    assert_refused("a.glb", glb(r#""POSITION": 0"#, r#""POSITION": 7"#), "accessors[7] does not exist");
    assert_refused("a.glb", glb("VEC2", "MAT4"), "accessors[1] has the wrong type");
    assert_refused("a.glb", glb(r#""count": 4"#, r#""count": 0"#), "does not fit");
    assert_refused("a.glb", glb(": 48", ": 52"), "does not fit");
    assert_refused("a.glb", b"glTF\x02\0\0\0\x01\0\0\0", "impossible length");
    assert_refused("a.glb", glb(r#""count": 4"#, r#""count": 400000000"#), "past the limit");
    assert_refused("a.glb", glb_scene("[0]", r#"{"mesh": 0, "children": [0]}"#), "nodes[0] is in the scene more");
    for (uri, reason) in
        [("gone.bin", "buffers[0] (gone.bin): "), ("%e4.bin", "not UTF-8"), (".", "not an ordinary file")]
    {
        assert_refused("a.glb", glb(r#""buffers": [{"#, &format!(r#""buffers": [{{"uri": "{uri}", "#)), reason);
    }
    assert_refused("a.gltf", "{\n\"asset\": }", "line 2");
}
