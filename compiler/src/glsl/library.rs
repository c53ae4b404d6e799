//! Finds items of the GLSL library in the index that the build script makes, and reads them on first use.
//!
//! `library/README.md` describes how the library is written.

use std::ops::Range;
use std::rc::Rc;

use bvm_vm::Scalar;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::check::{self, Binding, Rules};
use super::program::Stage::{self, Fragment, Vertex};
use super::program::{Function, FunctionRef, Signature};
use super::tree::Body;
use super::types::{Shape, Ty};
use super::{Checked, Session};
use crate::source::{FileId, Span};
use crate::syntax::{self, Symbol, Version, ast};
use crate::{Facts, Inline};

include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// A name, with ranges of [`NAMES`], [`HEADERS`] and [`ITEMS`].
struct Entry {
    name: [u32; 2],
    /// A prototype of each overload; nothing for a struct or a constant.
    headers: [u32; 2],
    items: [u32; 2],
}

struct Item {
    file: u16,
    text: [u32; 2],
    visibility: Visibility,
    inline: Inline,
    /// The name of its derivative rule, in [`NAMES`].
    rule: Option<[u32; 2]>,
}

/// Which shaders may call a function.
#[derive(Clone, Copy)]
pub enum Visibility {
    Private,
    /// BVM's own addition to every version. A shader may define a function of the same name.
    Addition,
    /// Part of the first to the last version of each family.
    Standard {
        es: [u16; 2],
        desktop: [u16; 2],
        stage: Option<Stage>,
    },
}

impl Visibility {
    pub fn in_version(self, version: Version) -> bool {
        match (self, version) {
            (Visibility::Private, _) => false,
            (Visibility::Standard { es: [first, last], .. }, Version::Es(number))
            | (Visibility::Standard { desktop: [first, last], .. }, Version::Desktop(number)) => {
                (first..=last).contains(&number)
            }
            _ => true,
        }
    }

    /// The stage that it is limited to. Only ES keeps any function from fragment shaders.
    pub fn stage(self, version: Version) -> Option<Stage> {
        match self {
            Visibility::Standard { stage: Some(Fragment), .. } => Some(Fragment),
            Visibility::Standard { stage: Some(Vertex), .. } if version.is_es() => Some(Vertex),
            _ => None,
        }
    }
}

fn range([start, end]: [u32; 2]) -> Range<usize> {
    start as usize..end as usize
}

fn find(name: &str) -> Option<&'static Entry> {
    let position = ENTRIES.binary_search_by(|entry| NAMES.as_bytes()[range(entry.name)].cmp(name.as_bytes()));
    position.ok().map(|position| &ENTRIES[position])
}

/// The names of the library's functions that have an overload whose visibility passes a test.
pub fn function_names(wanted: impl Fn(Visibility) -> bool) -> impl Iterator<Item = &'static str> {
    let is_wanted = move |entry: &&Entry| {
        !range(entry.headers).is_empty() && ITEMS[range(entry.items)].iter().any(|item| wanted(item.visibility))
    };
    ENTRIES.iter().filter(is_wanted).map(|entry| &NAMES[range(entry.name)])
}

/// The names of all the library's functions, sorted.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    function_names(|_| true)
}

/// A name that stands for several types in a signature. All of one signature take the same shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generic {
    /// A scalar or vector, taken one component at a time.
    Components,
    /// A vector, taken one component at a time.
    VectorComponents,
    /// A matrix, taken one component at a time.
    MatrixComponents,
    /// A whole vector of at least this size, for which the function is compiled anew.
    Whole(u8),
}

impl Generic {
    pub fn named(name: &str) -> Option<(Generic, Scalar)> {
        Some(match name {
            "genType" => (Generic::Components, Scalar::Float),
            "genIType" => (Generic::Components, Scalar::Int),
            "genUType" => (Generic::Components, Scalar::Uint),
            "genBType" => (Generic::Components, Scalar::Bool),
            "vec" => (Generic::VectorComponents, Scalar::Float),
            "ivec" => (Generic::VectorComponents, Scalar::Int),
            "uvec" => (Generic::VectorComponents, Scalar::Uint),
            "bvec" => (Generic::VectorComponents, Scalar::Bool),
            "mat" => (Generic::MatrixComponents, Scalar::Float),
            "vecN" => (Generic::Whole(1), Scalar::Float),
            "bvecN" => (Generic::Whole(2), Scalar::Bool),
            _ => return None,
        })
    }

    fn admits(self, shape: Shape) -> bool {
        match self {
            Generic::MatrixComponents => shape.is_matrix(),
            _ if shape.is_matrix() => false,
            Generic::Components => true,
            Generic::VectorComponents => shape.rows >= 2,
            Generic::Whole(smallest) => shape.rows >= smallest,
        }
    }
}

/// The header of a library function.
pub struct Overload {
    item: u32,
    name: ast::Name,
    text: Span,
    precise: bool,
    /// With each generic type as its scalar.
    scalar_signature: Signature,
    /// For each parameter, and then the result.
    generics: SmallVec<[Option<Generic>; 8]>,
}

impl Overload {
    pub fn visibility(&self) -> Visibility {
        ITEMS[self.item as usize].visibility
    }

    pub fn is_generic(&self) -> bool {
        self.generics.iter().any(Option::is_some)
    }

    /// The header as it is written.
    pub fn text(&self) -> &'static str {
        &HEADERS[self.text.range()]
    }

    /// The shape that its generic types take for these arguments, unless it cannot take them at all.
    pub fn shape_for(&self, args: &[Ty]) -> Option<Shape> {
        if args.len() != self.scalar_signature.params.len() {
            return None;
        }
        match self.generics.iter().zip(args).find_map(|(&generic, arg)| Some((generic?, arg))) {
            Some((generic, arg)) => Some(arg.basic()?.1).filter(|&shape| generic.admits(shape)),
            None => Some(Shape::SCALAR),
        }
    }

    pub fn signature(&self, shape: Shape) -> Signature {
        let mut signature = self.scalar_signature.clone();
        let types = signature.params.iter_mut().map(|param| &mut param.ty).chain([&mut signature.result]);
        for (ty, generic) in types.zip(&self.generics) {
            if let (Ty::Basic(_, scalar_shape), Some(_)) = (ty, generic) {
                *scalar_shape = shape;
            }
        }
        signature
    }
}

/// A library function, with a size for its [`Generic::Whole`] types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub item: u32,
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
        let is_whole = overload.generics.iter().any(|generic| matches!(generic, Some(Generic::Whole(_))));
        let shape = if is_whole { shape } else { Shape::SCALAR };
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
        if self.diagnostics.error_count() == errors { Ok(items) } else { Err(super::Reported) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Unit;
    use crate::diagnostic::Diagnostics;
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
                    _ = super::super::lower::function(&mut session, function, Default::default());
                }
            }
        }
        _ = session.finish();
        assert!(!diagnostics.has_errors(), "{}", diagnostics.render(&sources));
        assert!(unit.module.functions.len() >= library_names().count());
    }
}
