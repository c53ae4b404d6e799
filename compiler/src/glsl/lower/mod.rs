//! Lowers checked functions to bytecode, through the builder.
//!
//! Each scalar of a variable is a *slot* that holds its latest value. A branch or loop merges only the slots that the
//! checker saw written inside it. Mutable globals are slots too, passed to and from the functions that use them.

mod arrays;
mod calls;
mod entry;
mod expressions;
mod flow;
mod operators;
mod places;
mod precise;
mod statements;

use bvm_vm::{Array, ArrayId, FunctionId, SiteId, Storage, Type, Value};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

pub use entry::entry;

use super::program::{FunctionRef, GlobalId, Program};
use super::tree::{Body, ConstantId, ExprId, LocalId, Variable};
use super::types::Ty;
use super::{Checked, Session};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use crate::{Builder, Facts, Unit, Values};
use arrays::ArrayKey;
use flow::Target;
use places::Home;

/// How much of a line its site keeps, in bytes.
const MAX_SITE_TEXT: usize = 200;

/// The positions of the parameters that a copy of a function has fixed, and their values.
pub type Constants = SmallVec<[(usize, u32); 4]>;
type Types = SmallVec<[Type; 16]>;

/// What is already in the unit.
#[derive(Default)]
pub struct Lowered {
    functions: HashMap<(FunctionRef, Constants), FunctionId>,
    /// Functions whose derivative rules have not been lowered.
    lacking_rules: Vec<(FunctionRef, Constants, FunctionId)>,
    arrays: HashMap<ArrayKey, ArrayId>,
    memories: u32,
    /// What `__table` reads.
    table: Option<ArrayId>,
    sites: HashMap<(FileId, u32), SiteId>,
}

impl Lowered {
    fn table(&mut self, unit: &mut Unit) -> ArrayId {
        let storage = || Storage::Constant(vec![0]);
        *self.table.get_or_insert_with(|| {
            unit.add_array(Array { name: "table".into(), ty: Type::F32, len: 1, storage: storage() })
        })
    }

    pub fn add_table(&mut self, unit: &mut Unit, numbers: &[f32]) -> i32 {
        let id = self.table(unit);
        let array = &mut unit.module.arrays[id.index()];
        let first = array.len;
        if let Storage::Constant(words) = &mut array.storage {
            words.extend(numbers.iter().map(|number| number.to_bits()));
            array.len = words.len() as u32;
        }
        first as i32
    }
}

/// What the function being lowered gives back after its return value.
#[derive(Default)]
struct Returns {
    /// So many scalars of each of these.
    variables: SmallVec<[(Variable, u32); 2]>,
    /// Whether a last result tells if the sample was discarded.
    discards: bool,
    /// Whether the results are the module's outputs, which are never `bool`.
    is_entry: bool,
    /// Those of all results.
    types: Vec<Type>,
}

struct Lowerer<'s, 'a> {
    session: &'s mut Session<'a>,
    builder: Builder,
    body: &'s Body,
    slots: Vec<Value>,
    /// Where each local is, once it has been declared.
    locals: Vec<Option<Home>>,
    /// The first slot of each threaded global, sorted.
    globals: Vec<(GlobalId, u32)>,
    returns: Returns,
    breaks: Vec<Target>,
    continues: Vec<Target>,
    /// Whether multiplications and additions must round apart.
    precise: bool,
    precise_variables: HashSet<Variable>,
    /// The current statement.
    span: Span,
    /// The library has no sites: its code counts as the line that calls it.
    has_sites: bool,
    depth: u32,
}

/// The `const` scalar parameters to which these arguments give constant values.
pub fn constant_arguments(program: &Program, builder: &Builder, function: FunctionRef, args: &[Value]) -> Constants {
    let (mut constants, mut next) = (Constants::new(), 0);
    for (position, param) in
        program[function].signature.params.iter().enumerate().filter(|it| it.1.direction.is_input())
    {
        if param.constant && matches!(param.ty, Ty::FLOAT | Ty::INT | Ty::UINT | Ty::BOOL) {
            constants.extend(builder.as_constant(args[next]).map(|word| (position, word)));
        }
        next += program.types.width(param.ty) as usize;
    }
    constants
}

/// Lowers a function and all that it calls, unless that has been done.
pub fn function(session: &mut Session, function: FunctionRef, constants: Constants) -> Checked<FunctionId> {
    let key = (function, constants);
    if let Some(&id) = session.lowered.functions.get(&key) {
        return Ok(id);
    }
    if let Some(body) = session.program[function].body.clone() {
        callees(session, &body)?;
    }
    define(session, key.0, key.1)
}

/// Lowers the program's own functions that a body reaches. A chain of calls may be longer than the stack is deep.
fn callees(session: &mut Session, body: &Body) -> Checked<()> {
    for (callee, _) in session.callees_first(body.calls.iter().map(|&(callee, _)| callee))? {
        if !session.lowered.functions.contains_key(&(callee, Constants::new())) {
            define(session, callee, Constants::new())?;
        }
    }
    Ok(())
}

fn define(session: &mut Session, function: FunctionRef, constants: Constants) -> Checked<FunctionId> {
    let library = session.program[function].library;
    let body = match (session.program[function].body.clone(), library) {
        (Some(body), _) => body,
        (None, Some(instance)) => session.library_body(function, instance)?,
        (None, None) => unreachable!("linking found every definition"),
    };
    let name = session.names[session.program[function].name].to_owned();
    let span = session.program[function].span;
    let mut lowerer = Lowerer { has_sites: library.is_none(), ..Lowerer::new(session, name, &body, span) };
    lowerer.start(&body, function);
    lowerer.receive(function, &constants)?;
    lowerer.run(lowerer.session.program[function].signature.result)?;
    let facts = library.map_or(Facts::default(), |instance| instance.facts());
    let id = lowerer.finish(facts);
    if facts.has_rule {
        session.lowered.lacking_rules.push((function, constants.clone(), id));
    }
    session.lowered.functions.insert((function, constants), id);
    Ok(id)
}

/// Gives every lowered function its derivative rule, those that the rules call included.
pub fn rules(session: &mut Session) -> Checked<()> {
    while let Some((ruled, mut constants, id)) = session.lowered.lacking_rules.pop() {
        let Some(name) = session.program[ruled].library.and_then(|instance| instance.rule()) else { continue };
        let (name, signature) = (session.names.intern(name), session.program[ruled].signature.clone());
        let (inputs, outputs) = (signature.inputs(), std::iter::once(signature.result).chain(signature.outputs()));
        let wanted: Vec<Ty> = inputs.chain(outputs).filter(|&ty| ty != Ty::Void).collect();
        let overloads = session.library_overloads(name)?;
        let fitting = overloads.iter().find_map(|overload| {
            Some((overload, overload.shape_for(&wanted)?))
                .filter(|(it, shape)| it.signature(*shape).inputs().eq(wanted.iter().copied()))
        });
        let Some((overload, shape)) = fitting else {
            let message = "a derivative rule must take its function's arguments and then its results";
            return session.fail(Diagnostic::error(session.program[ruled].span, message));
        };
        let rule = session.instance(overload, shape);
        constants.retain(|&mut (position, _)| signature.params[..position].iter().all(|it| it.direction.is_input()));
        let rule = function(session, rule, constants)?;
        session.unit.set_rule(id, rule);
    }
    Ok(())
}

/// The value of a constant expression: what the builder folds it to.
pub fn constant(session: &mut Session, body: &Body, expr: ExprId, span: Span) -> Checked<ConstantId> {
    let mut lowerer = Lowerer::new(session, String::new(), body, span);
    let values = lowerer.value(expr)?;
    let words: Option<SmallVec<[u32; 16]>> = values.iter().map(|&value| lowerer.builder.as_constant(value)).collect();
    match words {
        Some(words) => Ok(session.program.add_constant(words)),
        None => session.fail(Diagnostic::error(span, "this cannot be evaluated while compiling")),
    }
}

impl<'s, 'a> Lowerer<'s, 'a> {
    fn new(session: &'s mut Session<'a>, name: String, body: &'s Body, span: Span) -> Lowerer<'s, 'a> {
        let (slots, locals, globals, returns, breaks, continues, precise, precise_variables, has_sites, depth) =
            Default::default();
        let builder = Builder::new(name);
        Lowerer {
            session,
            builder,
            body,
            slots,
            locals,
            globals,
            returns,
            breaks,
            continues,
            precise,
            precise_variables,
            span,
            has_sites,
            depth,
        }
    }

    /// Turns to the body of a function.
    fn start(&mut self, body: &'s Body, function: FunctionRef) {
        self.turn_to(body);
        self.precise = self.session.program[function].precise;
    }

    fn turn_to(&mut self, body: &'s Body) {
        self.body = body;
        self.locals = vec![None; body.locals.len()];
        self.precise_variables = precise::variables(&self.session.program, body);
    }

    /// Declares the function's arguments and results.
    fn receive(&mut self, function: FunctionRef, constants: &Constants) -> Checked<()> {
        let (signature, effects) = (&self.session.program[function].signature, &self.session.program[function].effects);
        let (signature, effects) = (signature.clone(), effects.clone());
        self.session.program.types.flatten(signature.result, &mut self.returns.types);
        for (position, param) in signature.params.iter().enumerate() {
            let (local, types) = (LocalId(position as u32), self.types(param.ty)?);
            let mut values = param.direction.is_input().then(|| self.params(&types));
            if let Some(&(_, word)) = constants.iter().find(|constant| constant.0 == position) {
                values = Some([self.builder.constant(types[0], word)].into_iter().collect());
            }
            self.declare(local, values)?;
            if param.direction.is_output() {
                self.add_result(Variable::Local(local), &types);
            }
        }
        let Some(effects) = effects else { return Ok(()) };
        for &global in &effects.uses {
            let types = self.types(self.session.program[global].ty)?;
            let values = self.params(&types);
            self.thread(global, &values);
            if effects.writes.binary_search(&global).is_ok() {
                self.add_result(Variable::Global(global), &types);
            }
        }
        self.returns.discards = effects.discards;
        self.returns.types.extend(effects.discards.then_some(Type::Bool));
        Ok(())
    }

    fn params(&mut self, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.builder.param(ty)).collect()
    }

    fn add_result(&mut self, variable: Variable, types: &[Type]) {
        self.returns.variables.push((variable, types.len() as u32));
        self.returns.types.extend(types);
    }

    fn thread(&mut self, global: GlobalId, values: &[Value]) {
        self.globals.push((global, self.slots.len() as u32));
        self.slots.extend(values);
    }

    /// Lowers the body. If it ends without a `return`, it returns zero.
    fn run(&mut self, result: Ty) -> Checked<()> {
        self.statements(&self.body.statements)?;
        if self.builder.is_reachable() {
            let zeros = self.zeros(result)?;
            self.leave(zeros)?;
        }
        Ok(())
    }

    fn finish(self, facts: Facts) -> FunctionId {
        self.session.unit.add(self.builder.finish(self.returns.types), facts)
    }

    #[inline]
    fn spend(&mut self, scalars: usize) -> Checked<()> {
        self.session.spend(scalars, self.span)
    }

    fn width(&self, ty: Ty) -> u32 {
        self.session.program.types.width(ty)
    }

    fn types(&mut self, ty: Ty) -> Checked<Types> {
        self.spend(self.width(ty) as usize)?;
        let mut types = Types::new();
        self.session.program.types.flatten(ty, &mut types);
        Ok(types)
    }

    fn zeros(&mut self, ty: Ty) -> Checked<Values> {
        Ok(self.types(ty)?.into_iter().map(|ty| self.builder.zero(ty)).collect())
    }

    /// Says that the next instructions come from the line on which `span` starts.
    fn locate(&mut self, span: Span) {
        if !self.has_sites {
            return;
        }
        self.span = span;
        let Session { sources, unit, lowered, .. } = self.session;
        let file = sources.file(span.file);
        let line = file.line_of(span.start);
        let site = *lowered.sites.entry((span.file, line)).or_insert_with(|| {
            let text = file.line_text(line).trim();
            unit.site(&file.name, line, &text[..text.floor_char_boundary(MAX_SITE_TEXT)])
        });
        self.builder.set_site(site);
    }
}
