use std::fs;
use std::path::PathBuf;

use bvm::{Error, Options, Program};
use tempfile::TempDir;

use crate::{ORBIT, eval, glsl, message, ramp};

fn write(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    path
}

#[test]
fn bytecode_is_saved_and_loaded_in_both_forms() {
    let (folder, program) = (TempDir::new().unwrap(), glsl(ORBIT));
    let binary = folder.path().join("orbit.bvm");
    program.save(&binary).unwrap();
    for path in [binary, write(&folder, "orbit.bvmt", program.to_text())] {
        assert_eq!(eval(&Program::load(path).unwrap(), &ramp(50), 1), eval(&program, &ramp(50), 1));
    }
}

#[test]
fn source_is_read_as_editors_save_it() {
    let folder = TempDir::new().unwrap();
    let text = "// café\r\nin float x; out float y;\r\nvoid main() { y = x + 1.0; }";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let latin1 = text.chars().map(|letter| letter as u8).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1] {
        let program = Program::load(write(&folder, "shader.glsl", bytes)).unwrap();
        assert_eq!(eval(&program, &[1.0], 1), [2f32.to_bits()]);
    }
}

#[test]
fn only_a_loaded_source_may_read_other_files() {
    let folder = TempDir::new().unwrap();
    let included = write(&folder, "three.glsl", "const float THREE = 3.0;");
    let text = |name: &str| format!("#include \"{name}\"\nin float x; out float y; void main() {{ y = THREE; }}");
    let program = Program::load(write(&folder, "main.glsl", text("three.glsl"))).unwrap();
    assert_eq!(eval(&program, &[0.0], 1), [3f32.to_bits()]);
    assert!(matches!(Program::glsl(&text(included.to_str().unwrap())), Err(Error::Compile(_))));
}

#[test]
fn refusals_name_the_file() {
    let (folder, bytes) = (TempDir::new().unwrap(), glsl(ORBIT).to_bytes());
    assert!(matches!(Program::load(folder.path().join("absent.glsl")), Err(Error::Io { .. })));
    assert!(message(Program::load(write(&folder, "bad.glsl", "void main() {\n  oops;\n}"))).contains("bad.glsl:2:3"));
    for len in [0, 3, bytes.len() - 1] {
        let error = Program::load(write(&folder, "cut.bvm", &bytes[..len])).unwrap_err();
        assert!(matches!(&error, Error::Bytecode(text) if text.contains("cut.bvm")), "{error}");
    }
    let gradient = Options { wrt: vec!["x".into()], ..Options::default() };
    let refusal = message(Program::load_with(&[write(&folder, "whole.bvm", &bytes)], &gradient));
    assert!(refusal.ends_with("whole.bvm: this bytecode has no derivatives by `x`; compile it again from its source"));
}

#[test]
fn a_save_that_fails_leaves_nothing_behind() {
    let folder = TempDir::new().unwrap();
    let taken = folder.path().join("orbit.bvm");
    fs::create_dir(&taken).unwrap();
    assert!(matches!(glsl(ORBIT).save(&taken), Err(Error::Io { path, .. }) if path == taken));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn threads_may_save_to_one_file() {
    let folder = TempDir::new().unwrap();
    let (program, path) = (glsl(ORBIT), folder.path().join("orbit.bvm"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..100).for_each(|_| program.save(&path).unwrap()));
        }
    });
    assert_eq!(Program::load(&path).unwrap().to_bytes(), program.to_bytes());
}
