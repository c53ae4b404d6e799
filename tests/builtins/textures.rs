//! Texture lookups.

use bvm::{Call, Filter, Sampler, Texels, Texture, TextureKind, Wrap};

use crate::{call, run, scrambled};

const KINDS: [(&str, TextureKind); 3] =
    [("2D", TextureKind::Flat), ("3D", TextureKind::Volume), ("Cube", TextureKind::Cube)];
const WRAPS: [(&str, Wrap); 3] = [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];
const FILTERS: [(&str, Filter); 2] = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn noise(size: [u32; 3]) -> Vec<u8> {
    (0..4 * size.iter().product::<u32>()).map(|index| (scrambled(index) >> 24) as u8).collect()
}

/// A call whose body reads the sampler `s`.
fn lookup(texture: Texture, input: &str, body: &str) -> Call {
    let kind = KINDS.iter().find(|entry| entry.1 == texture.kind()).unwrap().0;
    let mut call = call(&format!("uniform sampler{kind} s;"), [input, "vec4"], body);
    call.set_texture("s", &texture).unwrap();
    call
}

fn noise_2d(sampler: Sampler) -> Texture {
    Texture::new(TextureKind::Flat, [16, 16, 1], Texels::U8(&noise([16, 16, 1])), sampler).unwrap()
}

#[test]
fn every_filter_and_wrap_mode_agrees_with_llvmpipe() {
    let mut lines = include_str!("llvmpipe.txt").lines().skip(1);
    let place = lines.next().unwrap();
    let numbers = |text: &str| text.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<u32>>();
    for line in lines {
        let (case, colors) = line.rsplit_once('|').unwrap();
        let [kind, size, format, filter, mipmap, wrap, expression] = case.split('|').collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let size = numbers(size).try_into().unwrap();
        let sampler = Sampler {
            filter: named(&FILTERS, filter).unwrap(),
            mipmap: named(&FILTERS, mipmap),
            wrap: [named(&WRAPS, wrap).unwrap(); 3],
            srgb: format == "srgb",
        };
        let bytes = noise(size);
        let wide: Vec<u16> = bytes.iter().map(|&byte| u16::from(byte) * 257).collect();
        let texels = if format == "floats" { Texels::U16(&wide) } else { Texels::U8(&bytes) };
        let texture = Texture::new(named(&KINDS, kind).unwrap(), size, texels, sampler).unwrap();

        let expected = numbers(colors);
        let samples: Vec<i32> = (0..expected.len() as i32 / 4).collect();
        let got: Vec<[f32; 4]> = run(&mut lookup(texture, "int", &format!("{place}; y = {expression}")), &samples);
        let errors = got.as_flattened().iter().zip(expected).map(|(got, expected)| (got - expected as f32 / 1e4).abs());
        let worst = errors.max_by(f32::total_cmp).unwrap();
        // llvmpipe filters bytes in fixed point, decodes sRGB by a polynomial and approximates a footprint's level.
        let precision = match format {
            _ if expression.contains("Grad") => 0.03,
            "floats" => 1e-4,
            _ => 2.0 / 255.0,
        };
        println!("{worst:.5} {case}");
        assert!(worst < precision, "{case} is off by {worst}");
    }
}

#[test]
fn any_coordinate_gives_a_blend_of_texels() {
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -3e38, 4e9, -2147483648.0, 1.0, 0.0, -1e-30];
    let points: Vec<[f32; 4]> = (0..10_000).map(|n| [1, 10, 100, 1000].map(|digit| odd[n / digit % 10])).collect();
    let texels = [0.25; 4 * 5 * 5 * 6];
    for ((name, kind), (_, wrap)) in KINDS.into_iter().flat_map(|kind| WRAPS.map(|wrap| (kind, wrap))) {
        let size = if kind == TextureKind::Flat { [25, 6, 1] } else { [5, 5, 6] };
        let texture = Texture::new(kind, size, Texels::F32(&texels), Sampler { wrap: [wrap; 3], ..Sampler::default() });
        let p = if kind == TextureKind::Flat { "x.xy" } else { "x.xyz" };
        let body = format!("y = textureLod(s, {p}, x.w) + textureGrad(s, {p}, {p}, {p} * x.w)");
        let colors: Vec<[f32; 4]> = run(&mut lookup(texture.unwrap(), "vec4", &body), &points);
        assert!(colors.as_flattened().iter().all(|sum| (sum - 0.5).abs() < 1e-6), "{name} {wrap:?}");
    }
}

#[test]
fn fetches_outside_the_texture_are_zero() {
    let places = [[15, 15, 0], [16, 0, 0], [-1, 1, 0], [0, i32::MAX, 0], [8, 0, 1], [0, 0, 5], [0, 0, -1]];
    let mut call = lookup(noise_2d(Sampler::default()), "ivec3", "y = texelFetch(s, x.xy, x.z) * 255.0");
    let colors: Vec<[f32; 4]> = run(&mut call, &places);
    assert_eq!(colors[0].map(|channel| channel as u8), noise([16, 16, 1])[4 * 255..]);
    assert_eq!(colors[1..], [[0.0; 4]; 6]);
}

#[test]
fn the_footprint_and_bias_choose_the_level() {
    let pairs = [
        ("texture(s, x)", "textureLod(s, x, 1.0)"),
        ("texture2D(s, x * 2.0, 0.5)", "textureLod(s, x * 2.0, 2.5)"),
        ("textureProj(s, vec3(x, 4.0))", "textureLod(s, x / 4.0, 0.0)"),
        ("textureOffset(s, x, ivec2(1, 2), 1.0)", "textureLod(s, x + vec2(0.25, 0.5), 2.0)"),
    ];
    let points = [[0.125f32, 0.75], [-1.375, 0.0625]];
    for (implicit, explicit) in pairs {
        let [got, expected] = [implicit, explicit].map(|expression| {
            let mut call = lookup(noise_2d(Sampler::default()), "vec2", &format!("y = {expression}"));
            call.set_footprint(2.0 / 16.0);
            run::<_, [f32; 4]>(&mut call, &points)
        });
        assert_eq!(got, expected, "{implicit}");
    }
}

#[test]
fn a_cube_has_no_seams() {
    let texture =
        Texture::new(TextureKind::Cube, [4, 4, 6], Texels::U8(&noise([4, 4, 6])), Sampler::default()).unwrap();
    // Every edge and corner, approached from each face that meets there.
    let on_edges = (0..125).map(|n| [1, 5, 25].map(|digit| [-1.0f32, -0.6, 0.1, 0.9, 1.0][n / digit % 5]));
    let body = "y = vec4(0.0);
        for (int axis = 0; axis < 3; axis++) {
            vec3 nudged = x;
            nudged[axis] *= 1.0001;
            y = max(y, abs(textureLod(s, nudged, 0.5) - textureLod(s, x, 0.5)));
        }";
    let steps: Vec<[f32; 4]> = run(&mut lookup(texture, "vec3", body), &on_edges.collect::<Vec<_>>());
    assert!(steps.as_flattened().iter().all(|&step| step < 1e-3));
}
