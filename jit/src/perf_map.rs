//! Names generated code for Linux `perf`, if `BVM_PERF_MAP` is set.

use std::fs::OpenOptions;
use std::io::Write;

use bvm_vm::Module;

use crate::emit::Image;

/// Each routine that has code, with its name and its place in the image.
pub(crate) fn symbols<'a>(
    module: &'a Module,
    image: &'a Image,
) -> impl Iterator<Item = (&'a str, std::ops::Range<usize>)> {
    let names = module.functions.iter().map(|function| function.name.as_str()).chain(["(per call)"]);
    let entry = ("(sample loop)", 0..image.routines[0].start);
    [entry].into_iter().chain(names.zip(image.routines.iter().cloned())).filter(|(_, range)| !range.is_empty())
}

pub(crate) fn announce(module: &Module, image: &Image, start: *const u8) {
    if std::env::var_os("BVM_PERF_MAP").is_none() {
        return;
    }
    let line = |(name, range): (&str, std::ops::Range<usize>)| {
        format!("{:x} {:x} bvm::{}\n", start.addr() + range.start, range.len(), name.escape_debug())
    };
    let lines: String = symbols(module, image).map(line).collect();
    // The path is perf's. Names are a convenience, so a failure to write them does not stop the program.
    let file = OpenOptions::new().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()));
    let _ = file.and_then(|mut file| file.write_all(lines.as_bytes()));
}
