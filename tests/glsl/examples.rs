//! The example shaders, as they are and as editors save them.

use std::collections::HashSet;
use std::fs;

use crate::{program, render};

fn examples() -> impl Iterator<Item = (String, String)> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shaders")).unwrap();
    folder
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()))
}

#[test]
fn every_example_draws_a_picture() {
    for (name, text) in examples() {
        let pixels = render(&program(&text));
        assert!(pixels.iter().flatten().all(|&word| f32::from_bits(word).is_finite()), "{name}");
        assert!(pixels.iter().collect::<HashSet<_>>().len() > 20, "{name}");
    }
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    let clean = "#version 300 es\n// Waves\n#define WAVE(x) \\\n    sin(x * 0.3) /* one\ntwo */\n#if 1 // on\n\
        void mainImage(out vec4 c, vec2 p) {\n    c = vec4(WAVE(p.x), __LINE__, p); // last\n}\n#endif\n";
    let accented = clean.replace("Waves", "Vagues déchaînées, 波 🌊").replace("two", "zwölf\u{a0}°");
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.trim_end().to_owned(),
        clean.replace("    ", "\t"),
        format!("\u{feff}{}", accented.trim_end().replace('\n', "\r\n")),
        accented,
    ];
    let wanted = render(&program(clean));
    assert_eq!(wanted[0][1], 8f32.to_bits());
    for variant in variants {
        assert_eq!(render(&program(&variant)), wanted, "{variant:?}");
    }
}
