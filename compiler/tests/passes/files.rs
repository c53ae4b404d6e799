//! Each file in `files/` holds a module and, after [`MARK`], the functions that it optimises to. To accept new results,
//! run with `BLESS=1` and read the diff.

use std::collections::HashMap;
use std::fs;

use bvm_vm::Verified;

use crate::{load, optimize_checked};

const MARK: &str = "// ---- optimised ----\n";

/// The functions of a module, with constants written in place and the other values numbered in order.
fn canonical(module: &Verified) -> String {
    let text = module.to_string();
    let (mut canonical, mut names, mut count) = (String::new(), HashMap::new(), 0..);
    for line in text[text.find("fn @").unwrap()..].lines().map(|line| line.split("  //").next().unwrap()) {
        if line.starts_with("fn") {
            (names, count) = (HashMap::new(), 0..);
        }
        if let [value, "=", literal] = line.split_whitespace().collect::<Vec<_>>()[..] {
            names.insert(&value[1..], literal.to_owned());
            continue;
        }
        let mut pieces = line.split('%');
        canonical.extend(pieces.next());
        for piece in pieces {
            let (number, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
            canonical += names.entry(number).or_insert_with(|| format!("%{}", count.next().unwrap()));
            canonical += rest;
        }
        canonical.push('\n');
    }
    canonical
}

#[test]
fn each_file_optimises_to_what_it_expects() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes/files")).unwrap();
    for path in files.map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let (source, expected) = text.split_once(MARK).unwrap_or((&text, ""));
        let actual = canonical(&optimize_checked(&load(source), &mut fastrand::Rng::with_seed(3), 256));
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, format!("{source}{MARK}{actual}")).unwrap();
        } else {
            assert!(actual == expected, "{} optimises to\n{actual}", path.display());
        }
    }
}
