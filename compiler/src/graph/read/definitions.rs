//! What a node's `type` stands for.

use std::rc::Rc;

use super::json::{Item, Object};
use super::{Interface, Reader};
use crate::glsl::Namespace;
use crate::graph::Result;
use crate::graph::catalog::{Definition, Form, structural};
use crate::graph::limits::MAX_SOCKETS;
use crate::graph::types::SocketType;
use crate::source::MAX_SOURCE_BYTES;

/// What nodes have in common if they share a [`Definition`].
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Function(String),
    Script { file: String, function: String },
    Switch(SocketType),
    IndexSwitch(SocketType, usize),
    Group(usize),
    Repeat(usize),
}

impl Reader<'_, '_> {
    /// The index of the definition for a node of this type and these options.
    pub(super) fn definition(&mut self, ty: Item, options: &Object) -> Result<usize> {
        match ty.string()? {
            "group" => self.group(options.require("group")?),
            "repeat" => self.repeat(options.require("group")?),
            "script" => self.script(options.require("file")?, options.require("function")?),
            "switch" => self.switch(options),
            "index_switch" => self.index_switch(options),
            name => self.define(Key::Function(name.to_owned()), |reader| {
                reader.functions.find(reader.session, name)?.ok_or_else(|| {
                    let error = ty.error(format!("there is no node type `{name}`"));
                    error.suggest(name, reader.functions.names(reader.session)).into()
                })
            }),
        }
    }

    /// The index of the definition that `key` stands for, which is made the first time.
    fn define(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Result<Definition>) -> Result<usize> {
        if let Some(&index) = self.known.definitions.get(&key) {
            return Ok(index);
        }
        let definition = make(self)?;
        self.known.definitions.insert(key, self.document.definitions.len());
        self.document.definitions.push(Rc::new(definition));
        Ok(self.document.definitions.len() - 1)
    }

    fn switch(&mut self, options: &Object) -> Result<usize> {
        let ty = switched_type(options, structural::SWITCH_TYPE)?;
        self.define(Key::Switch(ty), |_| Ok(Definition { node: structural::switch(&[ty]), form: Form::Switch }))
    }

    fn index_switch(&mut self, options: &Object) -> Result<usize> {
        let ty = switched_type(options, structural::INDEX_SWITCH_TYPE)?;
        let count = |item: Item| item.whole_number().and(item.number_within([0.0, MAX_SOCKETS as f64]));
        let items = options.read_or(structural::INDEX_SWITCH_ITEMS, 2.0, count)? as usize;
        self.define(Key::IndexSwitch(ty, items), |_| {
            Ok(Definition { node: structural::index_switch(&[ty], items), form: Form::IndexSwitch })
        })
    }

    fn find_group(&self, group: Item) -> Result<usize> {
        let name = group.string()?;
        let unknown = || group.error(format!("there is no group `{name}`")).suggest(name, self.known.groups.keys());
        Ok(*self.known.groups.get(name).ok_or_else(unknown)?)
    }

    fn group(&mut self, group: Item) -> Result<usize> {
        let index = self.find_group(group)?;
        self.define(Key::Group(index), |reader| {
            let Interface { inputs, outputs } = &reader.groups[index];
            Ok(Definition { node: structural::group(inputs, outputs), form: Form::Group(index) })
        })
    }

    fn repeat(&mut self, group: Item) -> Result<usize> {
        let index = self.find_group(group)?;
        self.define(Key::Repeat(index), |reader| {
            let Interface { inputs, outputs } = &reader.groups[index];
            let node = structural::repeat(inputs, outputs);
            let counter = inputs.iter().filter(|it| it.name == structural::ITERATION).map(|it| (SocketType::Int, it));
            let mut fed = outputs.iter().map(|output| output.ty).zip(&node.outputs).chain(counter);
            if let Some((from, input)) = fed.find(|(from, input)| !from.converts_to(input.ty)) {
                let (from, to, name) = (from.name(), input.ty.name(), &input.name);
                let message = format!("`{from}` does not convert to `{to}`, to feed the input `{name}`");
                return Err(group.error(message).into());
            }
            Ok(Definition { node, form: Form::Repeat(index) })
        })
    }

    fn script(&mut self, file: Item, function: Item) -> Result<usize> {
        let (path, name) = (file.string()?, function.string()?);
        self.define(Key::Script { file: path.to_owned(), function: name.to_owned() }, |reader| {
            let namespace = reader.script_file(file)?;
            let Some(callee) = reader.session.function_in(namespace, name) else {
                let error = function.error(format!("{path} defines no function `{name}`"));
                return Err(error.suggest(name, reader.session.names_in(namespace)).into());
            };
            let mut definition = Definition::custom(reader.session, name, callee)?;
            definition.node.options.extend(structural::declaration("script").options);
            Ok(definition)
        })
    }

    fn script_file(&mut self, file: Item) -> Result<Namespace> {
        let name = file.string()?;
        if let Some(&namespace) = self.known.scripts.get(name) {
            return Ok(namespace);
        }
        let path = self.session.sources.file(file.key_span.file).resolve(name);
        let unreadable = |cause: &dyn std::fmt::Display| file.error(format!("cannot read {}: {cause}", path.display()));
        let loader = self.options.loader.as_ref().ok_or_else(|| unreadable(&"this compilation may read no files"))?;
        let text = loader(&path).map_err(|error| unreadable(&error))?;
        if text.len() > MAX_SOURCE_BYTES {
            return Err(unreadable(&"it is too large").into());
        }
        let source = self.session.sources.add(path.display().to_string(), &text);
        let namespace = self.session.add_library(source, self.options)?;
        self.known.scripts.insert(name.to_owned(), namespace);
        Ok(namespace)
    }
}

fn switched_type(options: &Object, key: &str) -> Result<SocketType> {
    Ok(SocketType::ALL[options.require(key)?.choice(&structural::SWITCH_TYPES)?])
}
