//! A node type's options and sockets, and the comment that declares them.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;

use crate::graph::limits::MAX_CHOICES;
use crate::graph::types::{Literal, SocketType};

const TAGS: &str = "`@option`, `@in`, `@out`, `@valid`, `@reads`, `@wanted` and `@costly`";

/// A kind of node. It prints as a description of its options and sockets.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NodeType {
    /// The `type` that a graph gives for it.
    pub name: String,
    /// What it does. The first line is a summary.
    pub description: String,
    pub(in crate::graph) options: Vec<NodeOption>,
    pub(in crate::graph) inputs: Vec<Socket>,
    pub(in crate::graph) outputs: Vec<Socket>,
    /// The combinations of options that are allowed.
    pub(in crate::graph) valid: Condition,
    /// Vector inputs of the program, which its function takes after its sockets.
    pub(in crate::graph) reads: Vec<String>,
    /// Outputs for which its function takes, last of all, whether they are used.
    pub(in crate::graph) wanted: Vec<usize>,
    /// Whether skipping it is worth a branch.
    pub(in crate::graph) costly: bool,
}

#[derive(Clone, Debug)]
pub(in crate::graph) struct NodeOption {
    pub name: String,
    pub kind: OptionKind,
}

#[derive(Clone, Debug)]
pub(in crate::graph) enum OptionKind {
    Choice {
        values: Vec<String>,
        default: Option<u8>,
    },
    Value {
        default: Literal,
        range: Option<[f64; 2]>,
    },
    Ramp,
    Curves {
        count: usize,
        range: [f64; 2],
    },
    Image,
    /// A name that the front end reads, and that no function is passed.
    Text,
}

#[derive(Clone, Debug)]
pub(in crate::graph) struct Socket {
    pub name: String,
    pub ty: SocketType,
    pub default: Literal,
    /// The input of the program that it reads if it is left out.
    pub implicit: Option<String>,
    pub when: Condition,
    pub alpha: Alpha,
}

/// What is known about the alpha of a colour output. It lets a mix skip a colour whose alpha it keeps.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::graph) enum Alpha {
    Unknown,
    Opaque,
    OfInput(String),
}

/// Alternatives, each of which gives some options a mask of allowed values. With none it always holds.
#[derive(Clone, Debug, Default)]
pub(in crate::graph) struct Condition(pub Vec<Vec<(usize, u64)>>);

impl Condition {
    pub fn holds(&self, choices: &[u8]) -> bool {
        let passes = |&(option, allowed): &(usize, u64)| allowed >> choices[option] & 1 != 0;
        self.0.is_empty() || self.0.iter().any(|clauses| clauses.iter().all(passes))
    }
}

impl Socket {
    pub fn new(name: impl Into<String>, ty: SocketType) -> Socket {
        let (default, when) = (Literal::neutral(ty), Condition::default());
        Socket { name: name.into(), ty, default, implicit: None, when, alpha: Alpha::Unknown }
    }

    /// The position of the socket of this name that the options leave available.
    pub fn find(sockets: &[Socket], name: &str, choices: &[u8]) -> Option<usize> {
        sockets.iter().position(|socket| socket.name == name && socket.when.holds(choices))
    }
}

impl NodeType {
    /// Reads a comment without its slashes: a description, then tags, each starting a line with `@`.
    pub(in crate::graph) fn parse(name: &str, comment: &str) -> Result<NodeType, String> {
        let comment = format!("\n{comment}");
        let mut parts = comment.split("\n@");
        let description = parts.next().unwrap_or_default().trim().to_owned();
        let mut node = NodeType { name: name.to_owned(), description, ..NodeType::default() };
        for tag in parts {
            let mut words = Words(tag.split_ascii_whitespace().peekable());
            let read = node.add_tag(&mut words).and_then(|()| words.end());
            read.map_err(|fault| format!("{fault}, in `@{}`", tag.lines().next().unwrap_or_default()))?;
        }
        Ok(node)
    }

    fn add_tag(&mut self, words: &mut Words) -> Result<(), String> {
        match words.next("a tag")? {
            "option" => self.options.push(NodeOption { name: words.name()?, kind: words.option_kind()? }),
            "in" => self.inputs.push(words.socket(&self.options)?),
            "out" => self.outputs.push(words.socket(&self.options)?),
            "valid" => self.valid = words.condition(&self.options)?,
            "reads" => self.reads.extend(words.0.by_ref().map(str::to_owned)),
            "wanted" => {
                let name = words.next("an output")?;
                let output = self.outputs.iter().position(|socket| socket.name == name);
                self.wanted.push(output.ok_or_else(|| format!("no output `{name}` is declared above"))?);
            }
            "costly" => self.costly = true,
            other => return Err(format!("`@{other}` is none of the tags {TAGS}")),
        }
        Ok(())
    }
}

struct Words<'a>(Peekable<SplitAsciiWhitespace<'a>>);

impl<'a> Words<'a> {
    fn next(&mut self, what: &str) -> Result<&'a str, String> {
        self.0.next().ok_or_else(|| format!("{what} is missing"))
    }

    fn take(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&word).is_some()
    }

    fn end(&mut self) -> Result<(), String> {
        self.0.next().map_or(Ok(()), |word| Err(format!("`{word}` is not expected")))
    }

    fn name(&mut self) -> Result<String, String> {
        let name = self.next("a name")?.strip_suffix(':');
        name.map(str::to_owned).ok_or_else(|| "the name must be followed by a colon".into())
    }

    fn range(&mut self) -> Result<Option<[f64; 2]>, String> {
        if !self.take("within") {
            return Ok(None);
        }
        Ok(Some([number(self.next("a lower bound")?)?, number(self.next("an upper bound")?)?]))
    }

    fn option_kind(&mut self) -> Result<OptionKind, String> {
        let rest = self.0.clone().nth(1);
        let first = self.next("a type")?;
        if let Some(ty) = SocketType::from_name(first).filter(|_| matches!(rest, None | Some("=" | "within"))) {
            let default = if self.take("=") { literal(self.next("a default")?, ty)? } else { Literal::neutral(ty) };
            return Ok(OptionKind::Value { default, range: self.range()? });
        }
        Ok(match (first, rest) {
            ("color_ramp", None) => OptionKind::Ramp,
            ("image", None) => OptionKind::Image,
            ("string", None) => OptionKind::Text,
            ("curve_mapping", _) => {
                let count = number(self.next("a count")?)?.clamp(1.0, 4.0) as usize;
                OptionKind::Curves { count, range: self.range()?.unwrap_or([0.0, 1.0]) }
            }
            _ => self.choice(first)?,
        })
    }

    fn choice(&mut self, first: &str) -> Result<OptionKind, String> {
        let mut values = vec![first.to_owned()];
        values.extend(std::iter::from_fn(|| self.0.next_if(|&word| word != "=")).map(str::to_owned));
        if values.len() > MAX_CHOICES {
            return Err(format!("an option has at most {MAX_CHOICES} values"));
        }
        let default = if self.take("=") { Some(position(&values, self.next("a default")?)?) } else { None };
        Ok(OptionKind::Choice { values, default })
    }

    fn socket(&mut self, options: &[NodeOption]) -> Result<Socket, String> {
        let (name, ty) = (self.name()?, self.next("a type")?);
        let mut socket = Socket::new(name, SocketType::from_name(ty).ok_or_else(|| format!("`{ty}` is not a type"))?);
        if self.take("=") {
            match self.next("a default")? {
                word if word.starts_with(char::is_alphabetic) && !matches!(word, "true" | "false") => {
                    socket.implicit = Some(word.to_owned());
                }
                word => socket.default = literal(word, socket.ty)?,
            }
        }
        if self.take("opaque") {
            socket.alpha = Alpha::Opaque;
        } else if self.take("alpha") {
            socket.alpha = Alpha::OfInput(self.next("an input")?.to_owned());
        }
        if self.take("if") {
            socket.when = self.condition(options)?;
        }
        Ok(socket)
    }

    fn condition(&mut self, options: &[NodeOption]) -> Result<Condition, String> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.take("or") {
            let mut clauses = vec![self.clause(options)?];
            while self.take("and") {
                clauses.push(self.clause(options)?);
            }
            alternatives.push(clauses);
        }
        Ok(Condition(alternatives))
    }

    /// `OPTION is VALUE...` or `OPTION is not VALUE...`.
    fn clause(&mut self, options: &[NodeOption]) -> Result<(usize, u64), String> {
        let name = self.next("an option")?;
        let found = options.iter().enumerate().find(|(_, option)| option.name == name);
        let Some((option, NodeOption { kind: OptionKind::Choice { values, .. }, .. })) = found else {
            return Err(format!("no option `{name}` with a list of values is declared above"));
        };
        if !self.take("is") {
            return Err(format!("`is` must follow `{name}`"));
        }
        let negated = self.take("not");
        let mut mask = 1 << position(values, self.next("a value")?)?;
        while let Some(value) = self.0.next_if(|word| !matches!(*word, "and" | "or")) {
            mask |= 1 << position(values, value)?;
        }
        Ok((option, if negated { !mask } else { mask }))
    }
}

fn position(values: &[String], value: &str) -> Result<u8, String> {
    let found = values.iter().position(|other| other == value);
    found.map(|index| index as u8).ok_or_else(|| format!("`{value}` is not one of the option's values"))
}

fn number(word: &str) -> Result<f64, String> {
    word.parse().map_err(|_| format!("`{word}` is not a number"))
}

fn literal(word: &str, ty: SocketType) -> Result<Literal, String> {
    let literal = match word.parse() {
        Ok(truth) => Literal::bool(truth),
        Err(_) => Literal::of_numbers(&word.split(',').map(number).collect::<Result<Vec<_>, _>>()?, ty)?,
    };
    if literal.ty == ty { Ok(literal) } else { Err(format!("`{word}` is not a {}", ty.name())) }
}
