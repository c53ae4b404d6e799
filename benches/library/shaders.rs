//! Every shader in `benches/shaders`, in every tier that this CPU has.

use std::path::Path;

use bvm::{Frame, Isa, Program, Tier};

use crate::timing::race;

pub fn run() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/shaders");
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    let frame = Frame::new(320, 180);
    let renderer = |program: Program| {
        let (mut call, mut image) = (program.call(&[], &["fragColor"]).unwrap(), vec![[0.0; 4]; frame.pixels()]);
        call.set_threads(1);
        move || call.render(&frame, &mut [&mut image]).unwrap()
    };
    for path in paths {
        let program = Program::load(&path).unwrap();
        for isa in Isa::available() {
            let mut interpreter = renderer(program.with_tier(Tier::Interpreter).unwrap());
            let mut jit = renderer(program.with_isa(isa).unwrap().with_tier(Tier::Jit).unwrap());
            let [interpreter, jit] = race([&mut interpreter, &mut jit]).map(|time| time * 1e9 / frame.pixels() as f64);
            let (name, isa) = (path.file_stem().unwrap().display(), isa.name());
            println!("  {name:<8}{isa:<8}{jit:7.1} ns per pixel, {:.1}× as fast as the interpreter", interpreter / jit);
        }
    }
}
