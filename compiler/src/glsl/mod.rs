//! The GLSL front end, from syntax trees on.
//!
//! `check` turns each file's syntax into the typed `tree`, and adds its functions and globals to one `program`. `link`
//! follows the calls between them, `interface` lays out the ports, and `lower` drives the builder. A `library` function
//! goes through the same steps when it is first needed. The stages meet in one place: the checker evaluates a constant
//! expression by lowering it, so that it has the bits that run time would give.

/// Lets an id index one list of its owner.
macro_rules! index_by {
    ($owner:ident[$id:ty] => $field:ident: $item:ty) => {
        impl std::ops::Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    };
}

mod callees;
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

pub use callees::Parameter;
pub use library::library_names;
pub use program::{FunctionRef as Callee, Namespace};
pub use session::Session;

use crate::Options;
use crate::diagnostic::Reported;
use crate::source::FileId;
use crate::syntax::ast::{Item, TranslationUnit};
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

type Checked<T> = Result<T, Reported>;

/// Compiles the files of one shader, and returns its entry function.
pub fn compile(session: &mut Session, files: &[FileId], options: &Options) -> Checked<FunctionId> {
    let trees = parse(session, files, options)?;
    session.program.shadertoy = defines(session, &trees, "mainImage") && !defines(session, &trees, "main");
    if files.iter().any(|&file| is_vertex_shader(session.sources.file(file).path())) {
        session.program.stage = Stage::Vertex;
    }
    for tree in &trees {
        check::file(session, tree, Rules::of(tree));
    }
    session.succeeded()?;

    session.link(0)?;
    let main = session.find_main(files[0])?;
    let outputs = session.lay_out_ports(main)?;
    lower::entry(session, main, &outputs)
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

fn is_vertex_shader(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vert"))
}
