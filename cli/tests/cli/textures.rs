//! `--texture`.

use image::{GrayImage, ImageBuffer, Luma, Rgba32FImage};

use crate::sandbox::Sandbox;

/// Saves a grey image, and looks up `call` in it as a sampler of some type. The result is scaled to a byte.
fn look_up(width: u32, texels: &[u8], sampler: &str, call: &str, options: &str) -> f32 {
    let shader = format!("uniform {sampler} t; out float v; void main() {{ v = round(255.0 * {call}.r); }}");
    let sandbox = Sandbox::with(&[("s.glsl", &shader)]);
    let image = GrayImage::from_vec(width, texels.len() as u32 / width, texels.into()).unwrap();
    image.save(sandbox.path("a,b.png")).unwrap();
    sandbox.ok(&format!("eval s.glsl --texture t=a,b.png{options}"))[2..].trim().parse().unwrap()
}

#[test]
fn options_choose_the_filter_wrap_and_encoding() {
    let at = |place: &str, options| {
        look_up(2, &[10, 20, 100, 200], "sampler2D", &format!("textureLod(t, {place})"), options)
    };
    assert_eq!(at("vec2(0.25, 0.25), 0.0", ""), 100.0);
    assert_eq!(at("vec2(0.25, 0.25), 0.0", ",noflip"), 10.0);
    assert_eq!(at("vec2(0.375, 0.25), 0.0", ""), 125.0);
    assert_eq!(at("vec2(0.375, 0.25), 0.0", ",nearest"), 100.0);
    assert_eq!(at("vec2(0.25, 0.25), 1.0", ""), 83.0);
    assert_eq!(at("vec2(0.25, 0.25), 1.0", ",linear"), 100.0);
    assert_eq!([",repeat", ",clamp", ",Mirror"].map(|wrap| at("vec2(1.25, 1.75), 0.0", wrap)), [10.0, 20.0, 200.0]);
    assert_eq!(at("vec2(0.75, 0.25), 0.0", ",nearest,srgb"), 147.0);
}

#[test]
fn cubes_and_volumes_are_strips_or_crosses() {
    let faces = [1, 2, 3, 4, 5, 6];
    for (width, texels) in [(6, &faces[..]), (1, &faces), (4, &[0, 3, 0, 0, 2, 5, 1, 6, 0, 4, 0, 0])] {
        let face = |towards| look_up(width, texels, "samplerCube", &format!("textureLod(t, vec3({towards}), 0.0)"), "");
        assert_eq!(["1,0,0", "-1,0,0", "0,1,0", "0,-1,0", "0,0,1", "0,0,-1"].map(face), faces.map(f32::from));
    }
    let texels = [1, 2, 3, 4, 5, 6, 7, 8];
    let fetch = |width, options| look_up(width, &texels, "sampler3D", "texelFetch(t, ivec3(1, 0, 1), 0)", options);
    assert_eq!([fetch(2, ""), fetch(4, ""), fetch(2, ",depth=4")], [6.0, 4.0, 4.0]);
}

#[test]
fn a_graph_finds_its_image_beside_it() {
    let graph = r#"{"bvm": 1, "images": {"photo": {"file": "picture.exr"}},
        "nodes": {"picture": {"type": "image_texture", "options": {"image": "photo"}}},
        "outputs": {"c": {"type": "color", "from": "picture.color"}}}"#;
    let sandbox = Sandbox::with(&[("in/g.json", graph)]);
    sandbox.refuses("render in/g.json --size 1x1 --output a.npy", "picture.exr");
    Rgba32FImage::from_vec(1, 1, vec![0.0, 1.0, 0.0, 1.0]).unwrap().save(sandbox.path("in/picture.exr")).unwrap();
    sandbox.ok("render in/g.json --size 1x1 --output a.npy");
    assert_eq!(sandbox.floats("a.npy"), [[0.0, 1.0, 0.0, 1.0]]);
}

#[test]
fn mistakes_name_the_texture() {
    let shader = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p); }";
    let sandbox = Sandbox::with(&[("s.glsl", shader), ("text.png", "not a picture")]);
    let render = "render s.glsl --size 1x1 --output a.png";
    sandbox.refuses(render, "--texture iChannel0=FILE");
    sandbox.refuses(&format!("{render} --texture iChanel0=text.png"), "did you mean `iChannel0`?");
    sandbox.refuses(&format!("{render} --texture iChannel0=text.png"), "texture `iChannel0`: cannot read text.png");
    sandbox.refuses(&format!("{render} --texture iChannel0=text.png,smooth"), "`smooth` is not one of nearest");
}

#[test]
fn jpeg_and_deep_png_are_read() {
    let shader = "uniform sampler2D t; out float v; void main() { v = round(65535.0 * texelFetch(t, ivec2(0), 0).g); }";
    let sandbox = Sandbox::with(&[("s.glsl", shader)]);
    GrayImage::from_pixel(8, 8, Luma([128])).save(sandbox.path("a.jpg")).unwrap();
    ImageBuffer::from_pixel(1, 1, Luma([12345u16])).save(sandbox.path("a.png")).unwrap();
    assert_eq!(sandbox.ok("eval s.glsl --texture t=a.jpg"), "v\n32896.0\n");
    assert_eq!(sandbox.ok("eval s.glsl --texture t=a.png"), "v\n12345.0\n");
}
