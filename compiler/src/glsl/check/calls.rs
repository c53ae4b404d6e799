//! Calls.

use bvm_vm::TextureKind;
use smallvec::SmallVec;

use super::expressions::Operands;
use super::overloads::{Call, Candidate, Source};
use super::{Binding, Checked, Checker};
use crate::glsl::library::{Overload, Visibility};
use crate::glsl::program::{FunctionRef, GlobalId};
use crate::glsl::tree::{Expr, ExprId, ExprKind, Primitive, Variable, Write};
use crate::glsl::types::{Shape, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// The largest constant exponent of `pow` that is multiplied out.
const MAX_EXPONENT: f32 = 32.0;

impl Checker<'_, '_> {
    pub(super) fn call(&mut self, name: Name, args: &[ast::Expr], span: Span) -> Checked<ExprId> {
        if let Some(ty) = self.generic_type(name) {
            return self.construct(ty, args, span);
        }
        if let Some(primitive) = Primitive::named(self.name(name.symbol)).filter(|_| self.rules.library) {
            return self.primitive(primitive, name, args, span);
        }
        match self.lookup(name.symbol)? {
            Some(Binding::Struct(ty)) => self.construct(ty, args, span),
            None if args.is_empty() && self.name(name.symbol) == "ftransform" && !self.rules.version.is_es() => {
                self.fixed_function_position(span)
            }
            Some(Binding::Function(_)) | None => {
                let first_expr = self.body.exprs.len();
                let values = self.expressions(args)?;
                self.call_function(name, args, values, first_expr, span)
            }
            Some(_) => self.refuse_call(name),
        }
    }

    /// `ftransform()`. It cannot be in the library, which sees none of a shader's variables.
    #[cold]
    fn fixed_function_position(&mut self, span: Span) -> Checked<ExprId> {
        let [matrix, operand] = ["gl_ModelViewProjectionMatrix", "gl_Vertex"]
            .map(|name| ast::Expr::leaf(ast::ExprKind::Variable(self.session.names.intern(name)), span));
        self.chain(&matrix, &[ast::Step { op: ast::BinaryOp::Mul, op_span: span, operand }])
    }

    #[inline(never)]
    fn call_function(
        &mut self,
        name: Name,
        args: &[ast::Expr],
        mut values: Operands,
        first_expr: usize,
        span: Span,
    ) -> Checked<ExprId> {
        let overload = |(binding, _)| if let Binding::Function(function) = binding { Some(function) } else { None };
        let declared: SmallVec<[FunctionRef; 4]> =
            self.session.scopes.lookup(name.symbol).map_while(overload).collect();
        let library = self.session.library_overloads(name.symbol)?;
        let unsettled = Call { name, args, types: &[], declared: &declared, library: &library, span };
        let types = self.argument_types(&values, &unsettled);
        let call = Call { types: &types, ..unsettled };
        let Candidate { source, signature, .. } = self.choose(&call)?;

        for ((value, param), arg) in values.iter_mut().zip(&signature.params).zip(args) {
            if param.direction.is_output() {
                self.check_writable(*value, arg.span)?;
                self.note_write(*value, first_expr);
            } else {
                *value = self.convert(*value, param.ty);
            }
        }
        match source {
            Source::Declared(function) => Ok(self.call_declared(function, name.span, &values, signature.result)),
            Source::Library(overload, shape) => self.call_library(overload, shape, &call, values, signature.result),
        }
    }

    fn call_declared(&mut self, function: FunctionRef, span: Span, values: &[ExprId], ty: Ty) -> ExprId {
        self.body.calls.push((function, span));
        self.body.writes.push(Write::Call(function));
        let list = self.list(values);
        self.effect(ExprKind::Call(function, list), ty)
    }

    fn call_library(
        &mut self,
        overload: &Overload,
        shape: Shape,
        call: &Call,
        mut values: Operands,
        ty: Ty,
    ) -> Checked<ExprId> {
        match (self.name(call.name.symbol), &values[..]) {
            ("pow", &[base, exponent]) => {
                values[1] = self.folded(exponent, call.args[1].span)?;
                if let Some(exponent) = self.whole_exponent(values[1]) {
                    return Ok(self.derive(ExprKind::Power(base, exponent), ty, &values, 2 * shape.width()));
                }
            }
            // A NaN yields the second operand. GPUs yield the other one, and shaders count on it in `max(0.0, x)`.
            ("min" | "max", &[a, b]) if self.body[a].constant && !self.body[b].constant => values.swap(0, 1),
            _ => {}
        }
        let kind = ExprKind::Call(self.session.instance(overload, shape), self.list(&values));
        Ok(match overload.visibility() {
            // BVM's additions may be too long to run while compiling.
            Visibility::Addition => self.effect(kind, ty),
            _ => self.derive(kind, ty, &values, Expr::COSTLY.into()),
        })
    }

    /// The number that all components of a constant are, if it is small and whole.
    fn whole_exponent(&self, exponent: ExprId) -> Option<u8> {
        let Expr { kind: ExprKind::Constant(constant), ty, .. } = self.body[exponent] else { return None };
        let (&first, others) = self.session.program.words(constant, ty).split_first()?;
        let number = f32::from_bits(first);
        let is_small_and_whole = (1.0..=MAX_EXPONENT).contains(&number) && number == f32::from(number as u8);
        (is_small_and_whole && others.iter().all(|&other| other == first)).then_some(number as u8)
    }

    /// The types of a call's arguments, once those of Shadertoy's channels among them are decided.
    fn argument_types(&mut self, values: &[ExprId], call: &Call) -> SmallVec<[Ty; 4]> {
        let mut types: SmallVec<[Ty; 4]> = values.iter().map(|&value| self.ty(value)).collect();
        for (position, &value) in values.iter().enumerate() {
            if let Some(channel) = self.undecided_channel(value) {
                types[position] = self.infer_channel(channel, &Call { types: &types, ..*call }, position);
                self.body[value].ty = types[position];
            }
        }
        types
    }

    fn undecided_channel(&self, value: ExprId) -> Option<GlobalId> {
        let ExprKind::Variable(Variable::Global(id)) = self.body[value].kind else { return None };
        self.session.program[id].undecided.then_some(id)
    }

    /// Shadertoy declares a channel to suit the image bound to it. Here the first call that takes it decides its type.
    fn infer_channel(&mut self, channel: GlobalId, call: &Call, position: usize) -> Ty {
        let fits = |&ty: &Ty| {
            let types = [&call.types[..position], &[ty], &call.types[position + 1..]].concat();
            !self.candidates(&Call { types: &types, ..*call }).is_empty()
        };
        let kinds = [TextureKind::Flat, TextureKind::Cube, TextureKind::Volume];
        let ty = kinds.into_iter().map(Ty::Sampler).find(fits).unwrap_or(call.types[position]);
        let channel = &mut self.session.program[channel];
        (channel.ty, channel.undecided) = (ty, false);
        ty
    }
}
