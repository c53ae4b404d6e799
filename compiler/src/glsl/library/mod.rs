//! Finds items of the GLSL library in the index that the build script makes, and reads them on first use.
//!
//! `library/README.md` describes how the library is written.

mod index;
mod overload;

use std::rc::Rc;

use hashbrown::HashMap;
use index::{Entry, FILES, HEADERS, ITEMS, Item, NAMES, find, range};
pub use index::{Visibility, function_names, library_names};
pub use overload::{Generic, Overload};

use super::check::{self, Binding, Rules};
use super::program::{Function, FunctionRef};
use super::tree::Body;
use super::types::Shape;
use super::{Checked, Reported, Session};
use crate::Facts;
use crate::source::{FileId, Span};
use crate::syntax::{self, Symbol, Version, ast};

/// A library function, with a size for its [`Generic::Whole`] types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub(super) item: u32,
    size: u8,
}

impl Instance {
    pub fn facts(self) -> Facts {
        let item = &ITEMS[self.item as usize];
        Facts { inline: item.inline, has_rule: item.rule.is_some() }
    }

    pub fn rule(self) -> Option<&'static str> {
        ITEMS[self.item as usize].rule.map(|name| &NAMES[range(name)])
    }
}

/// What one compilation has read of the library.
#[derive(Default)]
pub struct Library {
    files: HashMap<u16, FileId>,
    headers: Option<FileId>,
    overloads: HashMap<Symbol, Rc<[Overload]>>,
    instances: HashMap<Instance, FunctionRef>,
    /// Structs and constants.
    values: HashMap<Symbol, Binding>,
}

impl Session<'_> {
    /// Every library function of a name, whoever may call it.
    pub(super) fn library_overloads(&mut self, name: Symbol) -> Checked<Rc<[Overload]>> {
        if let Some(overloads) = self.library.overloads.get(&name) {
            return Ok(overloads.clone());
        }
        let overloads = find(&self.names[name]).map_or(Ok(Rc::default()), |entry| self.read_headers(entry))?;
        self.library.overloads.insert(name, overloads.clone());
        Ok(overloads)
    }

    fn read_headers(&mut self, entry: &Entry) -> Checked<Rc<[Overload]>> {
        let file = *self.library.headers.get_or_insert_with(|| self.sources.add_static("library", HEADERS));
        let mut overloads = Vec::with_capacity(range(entry.items).len());
        for (header, item) in self.parse_library(Span::new(file, range(entry.headers)))?.iter().zip(entry.items[0]..) {
            let ast::Item::Declaration(ast::Declaration::Prototype(header)) = header else { continue };
            let generic = |ty: &ast::TypeSpec| match ty.kind {
                ast::TypeKind::Named(name) => Generic::named(&self.names[name.symbol]).map(|(generic, _)| generic),
                _ => None,
            };
            overloads.push(Overload {
                item,
                name: header.name,
                text: header.span,
                precise: header.qualifiers.precise,
                generics: header.parameters.iter().map(|it| &it.ty).chain([&header.result]).map(generic).collect(),
                scalar_signature: check::isolated(self, Rules::library(1), |checker| checker.signature(header))?,
            });
        }
        Ok(overloads.into())
    }

    /// The function that a call runs when the overload's generic types have this shape.
    pub(super) fn instance(&mut self, overload: &Overload, shape: Shape) -> FunctionRef {
        let shape = if overload.takes_whole_vectors() { shape } else { Shape::SCALAR };
        let instance = Instance { item: overload.item, size: shape.rows };
        *self.library.instances.entry(instance).or_insert_with(|| {
            let function = Function::new(overload.name.symbol, overload.name.span, overload.signature(shape));
            self.program.add_function(Function { library: Some(instance), precise: overload.precise, ..function })
        })
    }

    pub(super) fn scalar_instance(&mut self, overload: &Overload) -> FunctionRef {
        self.instance(overload, Shape::SCALAR)
    }

    pub(super) fn library_body(&mut self, function: FunctionRef, instance: Instance) -> Checked<Rc<Body>> {
        let text = self.library_text(instance.item);
        let items = self.parse_library(text)?;
        let [ast::Item::Function(header, block)] = &items[..] else { unreachable!("the index says it is a function") };
        check::isolated(self, Rules::library(instance.size), |checker| checker.define(function, header, block))
    }

    /// The library's struct or constant of this name.
    pub(super) fn library_value(&mut self, name: Symbol, private_too: bool) -> Checked<Option<Binding>> {
        let is_public = |entry: &Entry| ITEMS[entry.items[0] as usize].visibility.in_version(Version::Any);
        let is_wanted = |entry: &&Entry| range(entry.headers).is_empty() && (private_too || is_public(entry));
        let Some(entry) = find(&self.names[name]).filter(is_wanted) else { return Ok(None) };
        if let Some(&binding) = self.library.values.get(&name) {
            return Ok(Some(binding));
        }
        let text = self.library_text(entry.items[0]);
        let items = self.parse_library(text)?;
        let declared = check::isolated(self, Rules::library(1), |checker| checker.declared_by(&items))?;
        for (name, binding) in declared {
            self.library.values.entry(name).or_insert(binding);
        }
        Ok(self.library.values.get(&name).copied())
    }

    pub(super) fn library_text(&mut self, item: u32) -> Span {
        let Item { file, text, .. } = ITEMS[item as usize];
        let (name, whole) = FILES[usize::from(file)];
        Span::new(*self.library.files.entry(file).or_insert_with(|| self.sources.add_static(name, whole)), range(text))
    }

    fn parse_library(&mut self, span: Span) -> Checked<Vec<ast::Item>> {
        let errors = self.diagnostics.error_count();
        let items = syntax::parse_fragment(span, self.sources, &mut self.names, self.diagnostics);
        if self.diagnostics.error_count() == errors { Ok(items) } else { Err(Reported) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Unit;
    use crate::diagnostic::Diagnostics;
    use crate::glsl::lower;
    use crate::source::SourceMap;

    /// The library is read lazily, so no other test would notice a fault in a function that it does not call.
    #[test]
    fn every_function_compiles_at_every_size() {
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let mut unit = Unit::default();
        unit.wants_gradients = true;
        let mut session = Session::new(&mut sources, &mut unit, &mut diagnostics);
        session.add_table(&[0.0]);
        for name in library_names() {
            let name = session.names.intern(name);
            for overload in session.library_overloads(name).unwrap_or_default().iter() {
                let admitted = |&shape: &Shape| {
                    overload.generics.iter().flatten().all(|it| !matches!(it, Generic::Whole(_)) || it.admits(shape))
                };
                for shape in (1..=4).map(Shape::vector).filter(admitted) {
                    let function = session.instance(overload, shape);
                    _ = lower::function(&mut session, function, Default::default());
                }
            }
        }
        _ = session.finish();
        assert!(!diagnostics.has_errors(), "{}", diagnostics.render(&sources));
        assert!(unit.module.functions.len() >= library_names().count());
    }
}
