//! The GLSL front end, from syntax trees on.
//!
//! `check` turns each file's syntax into the typed `tree`, and adds its functions and globals to one `program`. `link`
//! follows the calls between them, `interface` lays out the ports, and `lower` drives the builder. A `library` function
//! goes through the same steps when it is first needed. The stages meet in one place: the checker evaluates a constant
//! expression by lowering it, so that it has the bits that run time would give.

mod check;
mod interface;
mod library;
mod limits;
mod link;
mod lower;
mod predeclared;
mod program;
mod session;
mod tree;
mod types;

use std::path::Path;

use bvm_vm::FunctionId;

pub use library::library_names;
pub use program::{FunctionRef as Callee, Namespace};
pub use session::Session;

use crate::diagnostic::Diagnostics;
use crate::source::{FileId, SourceMap};
use crate::syntax::ast::{Item, TranslationUnit};
use crate::{Options, Unit};
use check::Rules;
use program::Stage;

/// Shadertoy appends its call of `mainImage` to the text, so the shortest shaders define that name as a macro.
const MAIN_IMAGE_FROM_MACRO: &str = "

#ifdef mainImage
void shadertoy_call(inout vec4 shadertoy_color) { mainImage(shadertoy_color, gl_FragCoord.xy); }
#undef mainImage
void mainImage(out vec4 shadertoy_color, vec2 shadertoy_pixel) { shadertoy_call(shadertoy_color); }
#endif
";

/// A failure whose message is already among the diagnostics.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

type Checked<T> = Result<T, Reported>;

/// Compiles the files of one shader into `unit`, and returns its entry function.
pub fn compile(
    files: &[FileId],
    options: &Options,
    unit: &mut Unit,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Checked<FunctionId> {
    let mut session = Session::new(sources, unit, diagnostics);
    let trees = parse(&mut session, files, options)?;
    session.program.shadertoy = defines(&session, &trees, "mainImage") && !defines(&session, &trees, "main");
    if files.iter().any(|&file| is_vertex_shader(&session.sources.file(file).name)) {
        session.program.stage = Stage::Vertex;
    }
    for tree in &trees {
        check::file(&mut session, tree, Rules::of(tree));
    }
    session.succeeded()?;

    session.link(0)?;
    let main = session.find_main(files[0])?;
    let outputs = session.lay_out_ports(main)?;
    let entry = lower::entry(&mut session, main, &outputs)?;
    session.finish()?;
    Ok(entry)
}

fn parse(session: &mut Session, files: &[FileId], options: &Options) -> Checked<Vec<TranslationUnit>> {
    let common = options.common.as_ref().map(|common| session.sources.add(&common.name, &common.text));
    let mut trees: Vec<_> = files.iter().map(|&file| session.parse(file, common, options)).collect();
    session.succeeded()?;
    if !defines(session, &trees, "main") && !defines(session, &trees, "mainImage") {
        let first = session.sources.file(files[0]);
        let (name, text) = (first.name.clone(), [&first.text, MAIN_IMAGE_FROM_MACRO].concat());
        let file = session.sources.add(name, &text);
        trees[0] = session.parse(file, common, options);
    }
    session.succeeded().map(|()| trees)
}

fn defines(session: &Session, trees: &[TranslationUnit], name: &str) -> bool {
    let is_named = |item: &Item| matches!(item, Item::Function(it, _) if &session.names[it.name.symbol] == name);
    trees.iter().flat_map(|tree| &tree.items).any(is_named)
}

fn is_vertex_shader(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vert"))
}
