//! JSON that keeps what messages need: the order of keys, repeated keys, and where each string is.

use std::borrow::Cow;
use std::fmt;

use hashbrown::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::diagnostic::Diagnostic;
use crate::graph::types::{Literal, SocketType};
use crate::graph::{Result, listed};
use crate::source::{FileId, Span};

/// A string without escapes is borrowed from the file, so its address gives its place.
enum Json<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

type Visited<'a, E> = Result<Json<'a>, E>;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Visited<'de, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Visited<'de, E> {
        Ok(Json::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Visited<'de, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Visited<'de, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Visited<'de, E> {
        Ok(Json::Number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Visited<'de, E> {
        Ok(Json::String(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Visited<'de, E> {
        Ok(Json::String(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Visited<'de, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Visited<'de, A::Error> {
        let mut entries = Vec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            entries.push((key, value));
        }
        Ok(Json::Object(entries))
    }
}

pub struct Tree<'a> {
    file: FileId,
    text: &'a str,
    root: Json<'a>,
}

impl<'a> Tree<'a> {
    pub fn parse(file: FileId, text: &'a str) -> Result<Tree<'a>> {
        let root = serde_json::from_str(text).map_err(|error| {
            let line: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = text.floor_char_boundary(line + error.column().saturating_sub(1));
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |parts| parts.0);
            Diagnostic::error(Span::new(file, at..at), format!("this is not valid JSON: {cause}"))
        })?;
        Ok(Tree { file, text, root })
    }

    pub fn root(&self) -> Item<'_> {
        Item { tree: self, json: &self.root, key: "the graph", key_span: Span::new(self.file, 0..0) }
    }

    fn span_of(&self, part: &str) -> Option<Span> {
        let start = part.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (start < self.text.len()).then(|| Span::new(self.file, start..start + part.len()))
    }
}

/// A value, and the key under which it or its list stands.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    tree: &'a Tree<'a>,
    json: &'a Json<'a>,
    pub key: &'a str,
    pub key_span: Span,
}

impl<'a> Item<'a> {
    /// The place of a string, or else of the key.
    pub fn span(self) -> Span {
        self.as_str().and_then(|text| self.tree.span_of(text)).unwrap_or(self.key_span)
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(), message)
    }

    pub fn key_error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.key_span, message)
    }

    fn expected<T>(self, what: &str) -> Result<T> {
        let found = match self.json {
            Json::Null => "null",
            Json::Bool(_) => "a truth value",
            Json::Number(_) => "a number",
            Json::String(_) => "a string",
            Json::List(_) => "a list",
            Json::Object(_) => "an object",
        };
        Err(self.error(format!("expected {what} for `{}`, found {found}", self.key)).into())
    }

    pub fn as_str(self) -> Option<&'a str> {
        if let Json::String(text) = self.json { Some(text) } else { None }
    }

    pub fn string(self) -> Result<&'a str> {
        self.as_str().map_or_else(|| self.expected("a string"), Ok)
    }

    pub fn truth(self) -> Result<bool> {
        if let Json::Bool(truth) = *self.json { Ok(truth) } else { self.expected("true or false") }
    }

    pub fn number(self) -> Result<f64> {
        match *self.json {
            Json::Number(number) if (number as f32).is_finite() => Ok(number),
            Json::Number(number) => Err(self.error(format!("{number:e} is beyond the range of a float")).into()),
            _ => self.expected("a number"),
        }
    }

    pub fn whole_number(self) -> Result<f64> {
        match self.number()? {
            number if number.fract() == 0.0 => Ok(number),
            number => Err(self.error(format!("`{}` takes a whole number, not {number}", self.key)).into()),
        }
    }

    pub fn number_within(self, [low, high]: [f64; 2]) -> Result<f64> {
        match self.number()? {
            number if (low..=high).contains(&number) => Ok(number),
            number => Err(self.error(format!("`{}` is from {low} to {high}, not {number}", self.key)).into()),
        }
    }

    pub fn list(self) -> Result<Vec<Item<'a>>> {
        let Json::List(items) = self.json else { return self.expected("a list") };
        Ok(items.iter().map(|json| Item { json, ..self }).collect())
    }

    pub fn numbers(self) -> Result<Vec<f64>> {
        self.list()?.into_iter().map(Item::number).collect()
    }

    pub fn pair(self) -> Result<[f32; 2]> {
        let pair = <[f64; 2]>::try_from(self.numbers()?)
            .map_err(|_| self.error(format!("`{}` takes two numbers", self.key)))?;
        Ok(pair.map(|number| number as f32))
    }

    /// The position of a string among `values`, in any letter case.
    pub fn choice(self, values: &[impl AsRef<str>]) -> Result<usize> {
        let text = self.string()?;
        values.iter().position(|value| value.as_ref().eq_ignore_ascii_case(text)).ok_or_else(|| {
            let unknown = self.error(format!("`{}` cannot be `{text}`", self.key));
            unknown.note(format!("it takes {}", listed(values))).suggest(text, values).into()
        })
    }

    /// A constant that converts to `ty`.
    pub fn literal(self, ty: SocketType) -> Result<Literal> {
        let literal = match self.json {
            Json::Bool(truth) => Ok(Literal::bool(*truth)),
            Json::Number(number) => Literal::of_numbers(&[*number], ty),
            Json::List(_) => Literal::of_numbers(&self.numbers()?, ty),
            _ => return self.expected("a number, a truth value or a list"),
        };
        let literal = literal.map_err(|fault| self.error(fault))?;
        check_conversion(literal.ty, ty, self.span())?;
        Ok(literal)
    }

    /// The entries of an object, in which no key may be repeated.
    pub fn object(self) -> Result<Object<'a>> {
        let Json::Object(entries) = self.json else { return self.expected("an object") };
        let item = |(key, json): &'a (Cow<str>, Json)| Item {
            json,
            key,
            key_span: self.tree.span_of(key).unwrap_or(self.key_span),
            ..self
        };
        let items: Vec<Item> = entries.iter().map(item).collect();
        let mut seen = HashMap::with_capacity(items.len());
        for item in &items {
            if let Some(first) = seen.insert(item.key, item.key_span) {
                return Err(item.key_error(format!("`{}` is given twice", item.key)).label(first, "first here").into());
            }
        }
        Ok(Object { span: self.key_span, items })
    }

    /// An object that has no other keys than these and a `description`.
    pub fn record(self, keys: &[&str]) -> Result<Object<'a>> {
        let object = self.object()?;
        match object.items.iter().find(|item| !keys.contains(&item.key) && item.key != "description") {
            Some(item) => Err(unknown(item.key_span, "key", item.key, keys.iter().copied()).into()),
            None => Ok(object),
        }
    }
}

pub struct Object<'a> {
    pub span: Span,
    pub items: Vec<Item<'a>>,
}

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.items.iter().copied().find(|item| item.key == key)
    }

    pub fn require(&self, key: &str) -> Result<Item<'a>> {
        self.get(key).ok_or_else(|| Diagnostic::error(self.span, format!("`{key}` is missing")).into())
    }

    /// What `read` makes of a key's value, or `default` if it is left out.
    pub fn read_or<T>(&self, key: &str, default: T, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<T> {
        self.get(key).map_or(Ok(default), read)
    }

    /// The object under a key; an empty one if it is left out.
    pub fn child(&self, key: &str) -> Result<Object<'a>> {
        self.read_or(key, Object { span: self.span, items: Vec::new() }, Item::object)
    }
}

/// The error for a name that is not one of `known`.
pub fn unknown<'a>(span: Span, kind: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Diagnostic {
    let error = Diagnostic::error(span, format!("there is no {kind} `{name}`"));
    error.note(format!("the choices are: {}", listed(known.clone()))).suggest(name, known)
}

pub fn check_conversion(from: SocketType, to: SocketType, span: Span) -> Result<()> {
    let refusal = || Diagnostic::error(span, format!("`{}` does not convert to `{}`", from.name(), to.name()));
    if from.converts_to(to) { Ok(()) } else { Err(refusal().into()) }
}
