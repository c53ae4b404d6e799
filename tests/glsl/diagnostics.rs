//! Each `diagnostics/NAME.glsl` is refused with the text of `NAME.txt`. To accept a change, run with `BLESS=1` and read
//! the diff.
//!
//! A line `//- NAME` starts another file that is linked in, and `//+ NAME` one that can only be included.

use std::path::Path;
use std::sync::Arc;
use std::{env, fs, io};

use bvm::Options;

fn message(name: &str, text: &str) -> String {
    let mut files = vec![(true, name.to_owned(), String::new())];
    for line in text.lines() {
        match line.split_once(' ') {
            Some((mark @ ("//-" | "//+"), name)) => files.push((mark == "//-", name.to_owned(), String::new())),
            _ => files.last_mut().unwrap().2 += &format!("{line}\n"),
        }
    }
    let readable = files.clone();
    let loader = move |path: &Path| {
        let file = readable.iter().find(|file| Path::new(&file.1) == path);
        file.map(|file| file.2.clone()).ok_or(io::Error::from(io::ErrorKind::NotFound))
    };
    let linked: Vec<_> = files.iter().filter(|file| file.0).map(|file| (file.1.as_str(), file.2.as_str())).collect();
    let options = Options { loader: Some(Arc::new(loader)), ..Options::default() };
    crate::compile(&linked, &options).err().unwrap_or_else(|| panic!("{name} was accepted")) + "\n"
}

#[test]
fn messages_match_their_snapshots() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/glsl/diagnostics")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let shaders: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "glsl")).collect();
    assert!(!shaders.is_empty());
    for path in shaders {
        let found = message(path.file_name().unwrap().to_str().unwrap(), &fs::read_to_string(&path).unwrap());
        let snapshot = path.with_extension("txt");
        if env::var_os("BLESS").is_some() {
            fs::write(&snapshot, &found).unwrap();
        }
        let wanted = fs::read_to_string(&snapshot).unwrap().replace("\r\n", "\n");
        assert!(found == wanted, "{} differs. The message is now:\n{found}", snapshot.display());
    }
}
