//! A node's type and options, which decide what sockets it has.

use std::path::Path;
use std::rc::Rc;

use super::json::{Item, Object, unknown};
use super::ramp::Ramp;
use super::{Reader, curve, too_many_nodes, weight};
use crate::diagnostic::Diagnostic;
use crate::glsl::Namespace;
use crate::graph::Result;
use crate::graph::catalog::declaration::{NodeOption, OptionKind};
use crate::graph::catalog::{Definition, Form, structural};
use crate::graph::document::{Node, Source, Wire};
use crate::graph::limits::{MAX_NODES, MAX_SOCKETS, MAX_TABLE_WORDS};
use crate::graph::types::{Literal, SocketType};
use crate::source::MAX_SOURCE_BYTES;

impl Reader<'_, '_> {
    /// A node without its inputs, and the object that gives those.
    pub(super) fn node<'a>(&mut self, item: Item<'a>) -> Result<(Node, Object<'a>)> {
        let object = item.record(&["type", "options", "inputs"])?;
        let options = object.child("options")?;
        let index = self.definition(object.require("type")?, &options)?;
        let definition = Rc::clone(&self.document.definitions[index]);
        self.weight += weight(&definition);
        if self.weight > MAX_NODES {
            return Err(too_many_nodes(item.key_span).into());
        }
        let declared = &definition.node;
        let names = declared.options.iter().map(|option| option.name.as_str());
        if let Some(given) = options.items.iter().find(|given| !names.clone().any(|name| name == given.key)) {
            return Err(unknown(given.key_span, "option", given.key, names).into());
        }
        let mut node = Node { name: item.key.to_owned(), span: item.key_span, definition: index, ..Node::default() };
        for option in &declared.options {
            let choice = self.option(&mut node, option, &options)?;
            node.choices.push(choice);
        }
        if !declared.valid.holds(&node.choices) {
            let error = Diagnostic::error(options.span, "these options do not go together");
            return Err(error.note(format!("they do if {}", declared.condition_text(&declared.valid))).into());
        }
        Ok((node, object.child("inputs")?))
    }

    fn definition(&mut self, ty: Item, options: &Object) -> Result<usize> {
        let name = ty.string()?;
        let switched =
            |key| options.require(key)?.choice(&structural::SWITCH_TYPES).map(|index| SocketType::ALL[index]);
        match name {
            "group" | "repeat" => self.group(name, options.require("group")?),
            "script" => self.script(options.require("file")?, options.require("function")?),
            "switch" => {
                let ty = switched(structural::SWITCH_TYPE)?;
                self.define(&format!("switch {ty:?}"), |_| {
                    Ok(Definition { node: structural::switch(&[ty]), form: Form::Switch })
                })
            }
            "index_switch" => {
                let ty = switched(structural::INDEX_SWITCH_TYPE)?;
                let items = options.read_or(structural::INDEX_SWITCH_ITEMS, 2.0, |item| {
                    item.whole_number().and(within(item, [0.0, MAX_SOCKETS as f64]))
                })?;
                self.define(&format!("index_switch {ty:?} {items}"), |_| {
                    Ok(Definition { node: structural::index_switch(&[ty], items as usize), form: Form::IndexSwitch })
                })
            }
            _ => self.define(&format!("function {name}"), |reader| {
                reader.functions.find(reader.session, name)?.ok_or_else(|| {
                    let error = ty.error(format!("there is no node type `{name}`"));
                    error.suggest(name, reader.functions.names(reader.session)).into()
                })
            }),
        }
    }

    /// The index of the definition that `key` stands for, which is made the first time.
    fn define(&mut self, key: &str, make: impl FnOnce(&mut Self) -> Result<Definition>) -> Result<usize> {
        if let Some(&index) = self.known.definitions.get(key) {
            return Ok(index);
        }
        let definition = make(self)?;
        self.known.definitions.insert(key.to_owned(), self.document.definitions.len());
        self.document.definitions.push(Rc::new(definition));
        Ok(self.document.definitions.len() - 1)
    }

    fn group(&mut self, ty: &str, group: Item) -> Result<usize> {
        let name = group.string()?;
        let Some(&index) = self.known.groups.get(name) else {
            return Err(group
                .error(format!("there is no group `{name}`"))
                .suggest(name, self.known.groups.keys())
                .into());
        };
        self.define(&format!("{ty} {name}"), |reader| {
            let (inputs, outputs) = (&reader.groups[index].inputs, &reader.groups[index].outputs);
            if ty == "group" {
                return Ok(Definition { node: structural::group(inputs, outputs), form: Form::Group(index) });
            }
            let node = structural::repeat(inputs, outputs);
            let counter =
                inputs.iter().filter(|input| input.name == structural::ITERATION).map(|it| (SocketType::Int, it));
            let mut fed = outputs.iter().map(|output| output.ty).zip(&node.outputs).chain(counter);
            match fed.find(|(from, input)| !from.converts_to(input.ty)) {
                Some((from, input)) => {
                    let (from, to) = (from.name(), input.ty.name());
                    Err(group
                        .error(format!("`{from}` does not convert to `{to}`, to feed the input `{}`", input.name))
                        .into())
                }
                None => Ok(Definition { node, form: Form::Repeat(index) }),
            }
        })
    }

    fn script(&mut self, file: Item, function: Item) -> Result<usize> {
        let (path, name) = (file.string()?, function.string()?);
        self.define(&format!("script {name:?} {path}"), |reader| {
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
        let graph = Path::new(&*self.session.sources.file(file.key_span.file).name);
        let path = graph.parent().unwrap_or(Path::new("")).join(name);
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

    /// Adds what an option passes to the node's function, and returns the number of its value.
    fn option(&mut self, node: &mut Node, option: &NodeOption, given: &Object) -> Result<u8> {
        let item = given.get(&option.name);
        match &option.kind {
            OptionKind::Choice { values, default } => {
                let choice = match (item, *default) {
                    (None, Some(default)) => default,
                    _ => given.require(&option.name)?.choice(values)? as u8,
                };
                node.settings.push(Literal::int(choice.into()).into());
                return Ok(choice);
            }
            OptionKind::Value { default, .. } if default.ty == SocketType::Bool => {
                let truth = item.map_or(Ok(default.words[0] != 0), Item::truth)?;
                node.settings.push(Literal::bool(truth).into());
                return Ok(truth.into());
            }
            OptionKind::Value { default, range } => {
                item.filter(|_| default.ty == SocketType::Int).map(Item::whole_number).transpose()?;
                item.zip(*range).map(|(item, range)| within(item, range)).transpose()?;
                let literal = item.map_or(Ok(default.clone()), |item| item.literal(default.ty))?;
                node.settings.push(Wire { source: Source::Literal(literal), ty: default.ty });
            }
            OptionKind::Ramp => {
                let ramp = item.map_or(Ok(Ramp::default()), Ramp::read)?;
                node.opaque = ramp.is_opaque();
                self.add_table(node, ramp.table())?;
                node.settings.extend(ramp.modes.map(|mode| Wire::from(Literal::int(mode as i32))));
            }
            OptionKind::Curves { count, range } => self.add_table(node, curve::table(item, given, *count, *range)?)?,
            OptionKind::Image => {
                let image = self.image(item.map_or(Ok(node.name.as_str()), Item::string)?);
                node.settings.push(Wire { source: Source::Image(image), ty: SocketType::Int });
            }
            OptionKind::Text => {}
        }
        Ok(0)
    }

    fn add_table(&mut self, node: &mut Node, table: Vec<f32>) -> Result<()> {
        let tables = &mut self.document.tables;
        let index =
            *self.known.tables.entry(table.iter().map(|number| number.to_bits()).collect()).or_insert_with(|| {
                self.table_words += table.len();
                tables.push(table);
                tables.len() - 1
            });
        if self.table_words > MAX_TABLE_WORDS {
            let message = format!("the graph's ramps and curves need more than {MAX_TABLE_WORDS} numbers");
            return Err(Diagnostic::error(node.span, message).into());
        }
        node.settings.push(Wire { source: Source::Table(index), ty: SocketType::Int });
        Ok(())
    }
}

fn within(item: Item, [low, high]: [f64; 2]) -> Result<f64> {
    match item.number()? {
        number if (low..=high).contains(&number) => Ok(number),
        number => Err(item.error(format!("`{}` is from {low} to {high}, not {number}", item.key)).into()),
    }
}
