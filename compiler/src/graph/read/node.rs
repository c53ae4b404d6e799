//! A node's options, which decide what sockets it has.

use std::rc::Rc;

use super::expansion::weight;
use super::json::{Item, Object, unknown};
use super::ramp::Ramp;
use super::{Reader, curve};
use crate::diagnostic::Diagnostic;
use crate::graph::Result;
use crate::graph::catalog::declaration::{NodeOption, OptionKind};
use crate::graph::document::{Node, Source, Wire};
use crate::graph::limits::{MAX_NODES, MAX_TABLE_WORDS, too_many_nodes};
use crate::graph::types::{Literal, SocketType};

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
                let literal = item.map_or(Ok(default.clone()), |item| value(item, default.ty, *range))?;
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
        let bits = table.iter().map(|number| number.to_bits()).collect();
        let index = *self.known.tables.entry(bits).or_insert_with(|| {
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

fn value(item: Item, ty: SocketType, range: Option<[f64; 2]>) -> Result<Literal> {
    if ty == SocketType::Int {
        item.whole_number()?;
    }
    if let Some(range) = range {
        item.number_within(range)?;
    }
    item.literal(ty)
}
