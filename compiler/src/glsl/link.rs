//! Follows the calls between a program's functions: each must be defined, and none may reach itself.

use std::rc::Rc;

use hashbrown::HashMap;

use super::library::Visibility;
use super::program::{Direction, Effects, FunctionRef, GlobalId, Namespace};
use super::tree::{Body, Variable};
use super::types::Ty;
use super::{Checked, Reported, Session};
use crate::diagnostic::{Diagnostic, nearest};
use crate::source::{FileId, Span};

/// How many calls of a cycle a message shows.
const SHOWN_CALLS: usize = 8;

impl Session<'_> {
    /// Links the functions from number `first` on, and works out their effects.
    pub(super) fn link(&mut self, first: usize) -> Checked<()> {
        let functions = (first as u32..self.program.functions.len() as u32).map(FunctionRef);
        let defined: Vec<_> = functions.filter(|&function| self.program[function].definition.is_some()).collect();
        let bodies = defined.iter().filter_map(|&function| self.program[function].body.clone());
        for body in bodies.chain(self.program.initialisers.iter().cloned()).collect::<Vec<_>>() {
            for &(callee, span) in &body.calls {
                if self.resolve(callee, span).is_err() && self.diagnostics.is_full() {
                    return Err(Reported);
                }
            }
        }
        self.succeeded()?;
        for (function, body) in self.callees_first(defined)? {
            let effects = self.effects(&body, self.program[function].span)?;
            self.program[function].effects = Some(Rc::new(effects));
        }
        Ok(())
    }

    /// Makes sure that a function has a definition. A prototype that no file defines may be one of BVM's additions.
    fn resolve(&mut self, function: FunctionRef, call: Span) -> Checked<()> {
        if self.program[function].definition.is_some() || self.program[function].library.is_some() {
            return Ok(());
        }
        let (name, declared) = (self.program[function].name, self.program[function].signature.clone());
        for overload in self.library_overloads(name)?.iter() {
            let instance = self.scalar_instance(overload);
            let offered = &self.program[instance];
            let is_public = !matches!(overload.visibility(), Visibility::Private);
            if is_public && offered.signature.takes_same_types(&declared) && offered.signature.agrees_with(&declared) {
                (self.program[function].library, self.program[function].precise) = (offered.library, offered.precise);
                return Ok(());
            }
        }
        let mut error = Diagnostic::error(call, format!("`{}` is declared but never defined", &self.names[name]))
            .here("called here")
            .label(self.program[function].span, "declared here");
        let namesake = self.program.functions.iter().find(|other| other.name == name && other.definition.is_some());
        error = match namesake {
            Some(other) => error.label(other.span, "this definition has other parameter types"),
            None => error.hint("define it, or compile the file that defines it together with this one"),
        };
        self.fail(error)
    }

    /// The program's own functions that `roots` reach, each after all that it calls.
    pub(super) fn callees_first(
        &mut self,
        roots: impl IntoIterator<Item = FunctionRef>,
    ) -> Checked<Vec<(FunctionRef, Rc<Body>)>> {
        let (mut order, mut finished) = (Vec::new(), HashMap::new());
        // The chain of calls being followed, and how many of each function's calls have been.
        let mut chain: Vec<(FunctionRef, Rc<Body>, usize)> = Vec::new();
        let mut roots = roots.into_iter();
        loop {
            let next = match chain.last_mut() {
                None => roots.next(),
                Some((_, body, followed)) => {
                    *followed += 1;
                    body.calls.get(*followed - 1).map(|&(callee, _)| callee)
                }
            };
            let Some(next) = next else {
                let Some((function, body, _)) = chain.pop() else { return Ok(order) };
                finished.insert(function, true);
                order.push((function, body));
                continue;
            };
            match (finished.get(&next), &self.program[next].body) {
                (Some(false), _) => {
                    let cycle = chain.iter().skip_while(|link| link.0 != next);
                    let error =
                        self.recursion(cycle.map(|(caller, body, followed)| (*caller, body.calls[followed - 1])));
                    return self.fail(error);
                }
                (None, Some(body)) if self.program[next].library.is_none() => {
                    finished.insert(next, false);
                    chain.push((next, body.clone(), 0));
                }
                _ => {}
            }
        }
    }

    fn recursion(&self, cycle: impl Iterator<Item = (FunctionRef, (FunctionRef, Span))>) -> Diagnostic {
        let name = |function: FunctionRef| &self.names[self.program[function].name];
        let mut cycle = cycle.peekable();
        let first = cycle.peek().map_or("", |&(caller, _)| name(caller));
        let error = Diagnostic::unplaced(format!("`{first}` calls itself")).note("GLSL does not allow recursion");
        cycle.take(SHOWN_CALLS).fold(error, |error, (caller, (callee, span))| {
            error.label(span, format!("`{}` calls `{}` here", name(caller), name(callee)))
        })
    }

    /// What a body does, once that is known of its callees.
    pub(super) fn effects(&mut self, body: &Body, span: Span) -> Checked<Effects> {
        let threaded = |variable| match variable {
            Variable::Global(id) if self.program.is_threaded(id) => Some(id),
            _ => None,
        };
        let mut effects = Effects {
            uses: body.variables(0..body.exprs.len()).filter_map(threaded).collect(),
            writes: body.assignments().filter_map(|(variable, _)| threaded(variable)).collect(),
            discards: body.discards,
        };
        for &(callee, _) in &body.calls {
            let Some(inherited) = self.program[callee].effects.clone() else { continue };
            self.spend(inherited.uses.len(), span)?;
            effects.uses.extend(&inherited.uses);
            effects.writes.extend(&inherited.writes);
            effects.discards |= inherited.discards;
        }
        for globals in [&mut effects.uses, &mut effects.writes] {
            globals.sort_unstable();
            Vec::<GlobalId>::dedup(globals);
        }
        Ok(effects)
    }

    fn no_main(&self, file: FileId) -> Diagnostic {
        const MESSAGE: &str = "there is no `main` or `mainImage` function";
        let defined = self.program.functions.iter().filter(|function| function.definition.is_some());
        let mut slips = defined.filter_map(|it| Some((it.span, nearest(&self.names[it.name], ["main", "mainImage"])?)));
        match slips.next() {
            Some((span, meant)) => Diagnostic::error(span, MESSAGE).here(format!("did you mean `{meant}`?")),
            None => Diagnostic::unplaced(format!("{}: {MESSAGE}", self.sources.file(file).name)),
        }
    }

    /// The shader's `main` or `mainImage`.
    pub(super) fn find_main(&mut self, file: FileId) -> Checked<FunctionRef> {
        let name = if self.program.shadertoy { "mainImage" } else { "main" };
        let Some(first) = self.function_in(Namespace::default(), name) else {
            let error = self.no_main(file);
            return self.fail(error);
        };
        if !self.program.shadertoy {
            return Ok(first);
        }
        let fits = |&function: &FunctionRef| {
            let function = &self.program[function];
            let [color, position] = function.signature.params[..] else { return false };
            let types = (function.signature.result, color.ty, position.ty) == (Ty::Void, Ty::VEC4, Ty::VEC2);
            function.body.is_some() && types && color.direction.is_output() && position.direction == Direction::In
        };
        match self.program.overloads[&(Namespace::default(), self.program[first].name)].iter().copied().find(fits) {
            Some(main) => Ok(main),
            None => self.fail(
                Diagnostic::error(self.program[first].span, "`mainImage` has the wrong signature")
                    .hint("write `void mainImage(out vec4 fragColor, in vec2 fragCoord)`"),
            ),
        }
    }
}
