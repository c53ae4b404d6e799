//! Declarations of variables, and their initialisers.

use super::type_specs::Written;
use super::{Binding, Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::glsl::tree::{ExprId, ExprKind, Local, LocalId, Stmt, StmtKind, Usage, Variable, Write};
use crate::glsl::types::Ty;
use crate::source::Span;
use crate::syntax::Version;
use crate::syntax::ast::{self, Declaration, Declarator, Name, Qualifiers, TypeSpec, Variables};

/// A variable's type and checked initialiser.
pub struct Declared {
    pub name: Name,
    pub ty: Ty,
    /// Whether it is an array without a size, which for now has one element.
    pub is_unsized: bool,
    pub value: Option<(ExprId, Span)>,
    /// The first of the initialiser's expressions.
    pub first_expr: usize,
}

impl Checker<'_, '_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration, out: &mut Vec<Stmt>) -> Checked<()> {
        match declaration {
            Declaration::Variables(variables) => self.variables(variables, out),
            Declaration::Prototype(prototype) => self.prototype(prototype),
            Declaration::Block(block) => self.interface_block(block),
            Declaration::Precision(spec) => self.default_precision(spec),
            Declaration::Qualify(qualifiers, names) => self.requalify(qualifiers, names),
        }
    }

    fn default_precision(&mut self, spec: &TypeSpec) -> Checked<()> {
        match self.type_spec(spec)? {
            Written::Complete(Ty::FLOAT) => self.session.scopes.set_float_precision(),
            Written::Complete(Ty::INT | Ty::Sampler(_)) => {}
            _ => return self.refuse(spec.span, "only `float`, `int` and samplers have a default precision"),
        }
        Ok(())
    }

    /// `invariant a;`, `precise a;` or `layout(std140) uniform;`
    fn requalify(&mut self, qualifiers: &Qualifiers, names: &[Name]) -> Checked<()> {
        self.layout(qualifiers)?;
        for &name in names {
            let is_plain = qualifiers.storage.is_none() && !qualifiers.constant && !qualifiers.precision;
            self.forbid(!is_plain, name.span, "this declaration lacks a type")?;
            let binding = self.resolve(name)?;
            if qualifiers.invariant {
                self.forbid(self.function.is_some(), name.span, "`invariant` cannot stand inside a function")?;
                let kind = match binding {
                    Binding::Variable(Variable::Global(id)) => Some(self.session.program[id].kind),
                    _ => None,
                };
                self.check_invariant(kind, name.span)?;
            }
            let (Binding::Variable(variable) | Binding::Unsized(variable)) = binding else {
                return self.refuse(name.span, format!("`{}` is not a variable", self.name(name.symbol)));
            };
            self.usage(variable).precise |= qualifiers.precise;
        }
        Ok(())
    }

    pub(super) fn variables(&mut self, variables: &Variables, out: &mut Vec<Stmt>) -> Checked<()> {
        let Variables { qualifiers, ty: spec, declarators } = variables;
        let mut outcome = Ok(());
        if self.function.is_some() {
            outcome = self.only_local_qualifiers(qualifiers, "a local variable");
        }
        let base = self.type_spec(spec);
        if declarators.is_empty() && self.rules.version.is_es() {
            self.complete(base?, spec.span)?;
        }
        for declarator in declarators {
            let base = self.or_invalid(declarator.name, base);
            outcome = outcome.and(base.and_then(|base| self.declare_variable(variables, base, declarator, out)));
        }
        outcome
    }

    fn declare_variable(
        &mut self,
        line: &Variables,
        base: Written,
        it: &Declarator,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if self.redeclares(&line.qualifiers, base, it)? {
            return Ok(());
        }
        let declared = self.declarator(&line.qualifiers, base, line.ty.span, it);
        let declared = self.or_invalid(it.name, declared)?;
        let (constant, is_unsized) = (self.constant_variable(&line.qualifiers, &declared), declared.is_unsized);
        match self.or_invalid(it.name, constant)? {
            Some(constant) => self.declare(it.name, constant)?,
            None if self.function.is_some() => self.local(&line.qualifiers, declared, out)?,
            None => self.global(&line.qualifiers, declared, out)?,
        }
        if is_unsized { self.leave_unsized(it.name) } else { Ok(()) }
    }

    fn declarator(&mut self, qualifiers: &Qualifiers, base: Written, at: Span, it: &Declarator) -> Checked<Declared> {
        let (name, first_expr) = (it.name, self.body.exprs.len());
        let written = self.with_brackets(base, &it.array)?;
        let (Written::Complete(leaf) | Written::Unsized(leaf)) = written;
        self.forbid(leaf == Ty::Void, name.span, "a variable cannot be `void`")?;
        self.check_precision(qualifiers, leaf, at)?;
        let is_uniform = qualifiers.storage == Some(ast::Storage::Uniform);
        let is_misplaced = self.contents(leaf).samplers && !is_uniform;
        self.forbid(is_misplaced, name.span, "a sampler must be a uniform or a parameter")?;
        let plain = Declared { name, ty: leaf, is_unsized: false, value: None, first_expr };
        let Some(initializer) = &it.initializer else {
            self.forbid(qualifiers.constant, name.span, "a `const` variable needs a value")?;
            if matches!(written, Written::Unsized(_)) && !self.rules.version.is_es() {
                return Ok(Declared { ty: self.array(leaf, 1, name.span)?, is_unsized: true, ..plain });
            }
            return self.complete(written, name.span).map(|_| plain);
        };
        match (self.initializer(written, initializer), written) {
            (Ok(value), _) => {
                self.check_copyable(self.ty(value), initializer.span)?;
                Ok(Declared { ty: self.ty(value), value: Some((value, initializer.span)), ..plain })
            }
            // The variable's later uses can still be checked.
            (Err(_), Written::Complete(_)) if !qualifiers.constant => Ok(plain),
            (Err(reported), _) => Err(reported),
        }
    }

    fn initializer(&mut self, written: Written, initializer: &ast::Expr) -> Checked<ExprId> {
        let span = initializer.span;
        if let ast::ExprKind::List(items) = &initializer.kind {
            return self.initializer_list(written, items, span);
        }
        let value = self.expression(initializer)?;
        let found = self.ty(value);
        let len = self.session.program.types.elements(found).filter(|_| found.is_array()).map(|(_, len)| len);
        let ty = match (written, len) {
            (Written::Complete(ty), _) => ty,
            (Written::Unsized(element), Some(len)) => self.array(element, len, span)?,
            (_, None) => return self.refuse(span, format!("expected an array, found `{}`", self.type_name(found))),
        };
        self.coerce(value, ty, span)
    }

    fn initializer_list(&mut self, written: Written, items: &[ast::Expr], span: Span) -> Checked<ExprId> {
        let ty = self.sized_to_hold(written, items.len(), span)?;
        let parts = self.parts(ty, items.len(), span)?;
        let values = items.iter().zip(parts).map(|(item, part)| self.initializer(Written::Complete(part), item));
        let values = values.collect::<Checked<Vec<_>>>()?;
        Ok(self.construction(ty, &values))
    }

    /// The binding of a variable whose value is known now.
    fn constant_variable(&mut self, qualifiers: &Qualifiers, declared: &Declared) -> Checked<Option<Binding>> {
        let Some((value, span)) = declared.value.filter(|_| qualifiers.constant) else { return Ok(None) };
        if self.function.is_none() {
            self.only_local_qualifiers(qualifiers, "a constant")?;
        } else if !self.body[value].constant && self.rules.features.has(Version::NEVER, 420) {
            return Ok(None);
        }
        Ok(Some(Binding::Constant(self.constant(value, span, "the value of a `const` variable")?, declared.ty)))
    }

    fn local(&mut self, qualifiers: &Qualifiers, declared: Declared, out: &mut Vec<Stmt>) -> Checked<()> {
        let Declared { name, ty, mut value, first_expr, .. } = declared;
        if let Some((value, span)) = value.as_mut().filter(|_| ty.is_array()) {
            *value = self.folded(*value, *span)?;
        }
        let id = self.add_local(Some(name), ty, qualifiers);
        let target = self.variable(Variable::Local(id));
        self.body.writes.push(Write::Place(target, first_expr..self.body.exprs.len()));
        out.push(Stmt { kind: StmtKind::Declare(id, value.map(|(value, _)| value)), span: name.span });
        self.declare(name, Binding::Variable(Variable::Local(id)))
    }

    pub(super) fn add_local(&mut self, name: Option<Name>, ty: Ty, qualifiers: &Qualifiers) -> LocalId {
        let usage = Usage { precise: qualifiers.precise, ..Usage::default() };
        self.body.locals.push(Local { name: name.map(|name| name.symbol), ty, read_only: qualifiers.constant, usage });
        LocalId(self.body.locals.len() as u32 - 1)
    }

    /// Refuses the qualifiers that only a shader's interface can have.
    pub(super) fn only_local_qualifiers(&mut self, qualifiers: &Qualifiers, what: &str) -> Checked<()> {
        self.without_interface_qualifiers(qualifiers, qualifiers.storage.is_some(), what)
    }

    pub(super) fn without_interface_qualifiers(
        &mut self,
        it: &Qualifiers,
        bad_storage: bool,
        what: &str,
    ) -> Checked<()> {
        let is_wrong =
            bad_storage || it.interpolation.is_some() || it.centroid || it.invariant || !it.layout.is_empty();
        match it.span.filter(|_| is_wrong) {
            Some(span) => self.fail(Diagnostic::error(span, format!("{what} cannot have this qualifier"))),
            None => Ok(()),
        }
    }

    /// Refuses to treat as one value what the version cannot assign, compare or return.
    pub(super) fn check_copyable(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let contents = self.contents(ty);
        self.forbid(contents.samplers && !self.rules.library, span, "a sampler can only be passed to a function")?;
        if contents.has_arrays() { self.require(300, 120, span, "operations on whole arrays") } else { Ok(()) }
    }

    /// An expression as a constant, if it is one. A table then stays one array, however often it is read.
    pub(super) fn folded(&mut self, expr: ExprId, span: Span) -> Checked<ExprId> {
        if !self.body[expr].constant || matches!(self.body[expr].kind, ExprKind::Constant(_)) {
            return Ok(expr);
        }
        let constant = self.constant(expr, span, "this")?;
        Ok(self.derive(ExprKind::Constant(constant), self.ty(expr), &[], 0))
    }
}
