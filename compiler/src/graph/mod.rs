//! The front end for node graphs.
//!
//! A file is `read` into checked nodes, whose types come from the `catalog`. Groups and bumps are then `expand`ed into
//! one graph of `terms`, in which equal nodes are one. The `schedule` places each term in a scope, and `emit` builds
//! the entry function from calls to the library.

mod bump;
mod catalog;
mod document;
mod emit;
mod expand;
mod limits;
mod read;
mod schedule;
mod terms;
mod types;

use bvm_vm::FunctionId;
pub use catalog::{Catalog, NodeType};

use crate::Options;
use crate::diagnostic::{Diagnostic, Reported};
use crate::glsl::Session;
use crate::source::FileId;

/// Compiles the graph in `file`, and returns its entry function.
pub fn compile(session: &mut Session, file: FileId, options: &Options) -> Result<FunctionId, Reported> {
    let entry = read::document(session, file, options).and_then(|document| {
        let (terms, outputs) = expand::document(&document)?;
        emit::entry(session, &document, &terms, &outputs)
    });
    entry.map_err(|refusal| refusal.report(session))
}

/// Why a graph is refused. It is empty if the GLSL front end has already said so.
#[derive(Debug)]
struct Refusal(Option<Box<Diagnostic>>);

type Result<T, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    /// Names the part of the graph in which the fault lies.
    fn within(mut self, kind: &str, name: &str) -> Refusal {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.message.insert_str(0, &format!("{kind} `{name}`: "));
        }
        self
    }

    fn report(self, session: &mut Session) -> Reported {
        if let Some(diagnostic) = self.0 {
            session.diagnostics.push(*diagnostic);
        }
        Reported
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal(Some(Box::new(diagnostic)))
    }
}

impl From<Reported> for Refusal {
    fn from(_: Reported) -> Refusal {
        Refusal(None)
    }
}

/// Names in backticks, separated by commas, and cut short if there are many.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 48;
    let mut names: Vec<_> = names.into_iter().take(MOST + 1).map(|name| format!("`{}`", name.as_ref())).collect();
    if names.len() > MOST {
        names[MOST] = "...".into();
    }
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
