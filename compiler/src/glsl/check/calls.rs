//! Calls: which overload a call means, and what to say if there is none.

use bvm_vm::TextureKind;
use smallvec::SmallVec;

use super::super::library::{self, Overload, Visibility};
use super::super::program::{FunctionRef, Signature, Stage};
use super::super::tree::{Expr, ExprId, ExprKind, Primitive, Variable, Write};
use super::super::types::{Shape, Ty};
use super::constructors::count;
use super::expressions::Operands;
use super::type_specs::glsl_spelling;
use super::{Binding, Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::Version;
use crate::syntax::ast::{self, Name};

/// The largest literal exponent of `pow` that is multiplied out.
const MAX_EXPONENT: f32 = 32.0;
/// How many overloads a message lists.
const SHOWN_OVERLOADS: usize = 12;

/// Extensions that bring built-in functions of later versions, and a part of each such function's name.
const EXTENSIONS: &[(&str, &[&str])] = &[
    ("OES_standard_derivatives", &["dFd", "fwidth"]),
    ("shader_texture_lod", &["DLod", "CubeLod", "ProjLod"]),
    ("ARB_shader_bit_encoding", &["BitsTo"]),
    ("ARB_shading_language_packing", &["pack"]),
    ("gpu_shader5", &["fma", "exp", "BitsTo", "pack", "bit", "SB", "Carry", "Borrow", "Extended"]),
];

#[derive(Clone, Copy)]
enum Source<'o> {
    Declared(FunctionRef),
    Library(&'o Overload, Shape),
}

/// An overload that can take a call's arguments.
struct Candidate<'o> {
    source: Source<'o>,
    signature: Signature,
    /// How many arguments it converts, and how many of those to `uint`. The lowest wins.
    conversions: (usize, usize),
}

/// A call, as far as it is known before its function is.
struct Call<'c> {
    name: Name,
    args: &'c [ast::Expr],
    types: &'c [Ty],
    declared: &'c [FunctionRef],
    library: &'c [Overload],
    span: Span,
}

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
            Some(Binding::Function(_)) | None => {
                let first_expr = self.body.exprs.len();
                let values = self.expressions(args)?;
                self.call_function(name, args, values, first_expr, span)
            }
            Some(_) => self.refuse_variable_call(name),
        }
    }

    #[cold]
    fn refuse_variable_call(&mut self, name: Name) -> Checked<ExprId> {
        let error = Diagnostic::error(name.span, format!("`{}` is a variable, not a function", self.name(name.symbol)));
        let declaration = self.session.scopes.lookup(name.symbol).next();
        self.fail(declaration.into_iter().fold(error, |error, (_, span)| error.label(span, "declared here")))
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
        let mut types: SmallVec<[Ty; 4]> = values.iter().map(|&value| self.ty(value)).collect();
        if self.session.program.shadertoy && matches!(types[..], [Ty::Sampler(_), ..]) {
            types[0] = self.infer_channel(
                values[0],
                &Call { name, args, types: &types, declared: &declared, library: &library, span },
            );
        }
        let call = Call { name, args, types: &types, declared: &declared, library: &library, span };
        let Candidate { source, signature, .. } = self.choose(&call)?;

        for ((value, param), arg) in values.iter_mut().zip(&signature.params).zip(args) {
            if param.direction.is_output() {
                self.check_writable(*value, arg.span)?;
                self.note_write(*value, first_expr);
            } else {
                *value = self.convert(*value, param.ty);
            }
        }
        let (list, ty) = (self.list(&values), signature.result);
        Ok(match source {
            Source::Declared(function) => {
                self.body.calls.push((function, name.span));
                self.body.writes.push(Write::Call(function));
                self.effect(ExprKind::Call(function, list), ty)
            }
            Source::Library(overload, shape) => match self.literal_exponent(name, args) {
                Some(exponent) => self.derive(ExprKind::Power(values[0], exponent), ty, &values, 2 * shape.width()),
                None => {
                    let function = self.session.instance(overload, shape);
                    self.derive(ExprKind::Call(function, list), ty, &values, Expr::COSTLY.into())
                }
            },
        })
    }

    /// The exponent of `pow(x, 3.0)` or `pow(v, vec2(3.0))`, if it is small and whole.
    fn literal_exponent(&self, name: Name, args: &[ast::Expr]) -> Option<u8> {
        let ("pow", [_, exponent]) = (self.name(name.symbol), args) else { return None };
        let literal = match &exponent.kind {
            ast::ExprKind::Construct(_, parts) if parts.len() == 1 => &parts[0].kind,
            literal => literal,
        };
        let number = match *literal {
            ast::ExprKind::Float(number) => number,
            ast::ExprKind::Int(number) => number as f32,
            _ => return None,
        };
        (number == f32::from(number as u8) && (1.0..=MAX_EXPONENT).contains(&number)).then_some(number as u8)
    }

    /// Shadertoy declares a channel to suit the image bound to it. Here its first use decides, and this is its type.
    fn infer_channel(&mut self, sampler: ExprId, call: &Call) -> Ty {
        let Some(Variable::Global(id)) = self.body.root(sampler) else { return call.types[0] };
        if !std::mem::take(&mut self.session.program[id].undecided) {
            return call.types[0];
        }
        let fits = |&ty: &Ty| {
            let types = [&[ty], &call.types[1..]].concat();
            !self.candidates(&Call { types: &types, ..*call }).is_empty()
        };
        let kinds = [TextureKind::Flat, TextureKind::Cube, TextureKind::Volume];
        let ty = kinds.into_iter().map(Ty::Sampler).find(fits).unwrap_or(call.types[0]);
        (self.session.program[id].ty, self.body.exprs[sampler.0 as usize].ty) = (ty, ty);
        ty
    }

    fn is_available(&self, visibility: Visibility, name: &str) -> bool {
        let enables = |(extension, parts): &(&str, &[&str])| {
            self.rules.extensions.iter().any(|it| it.ends_with(extension))
                && parts.iter().any(|part| name.contains(part))
        };
        let stage = visibility.stage(self.rules.version);
        self.rules.library
            || visibility.in_version(self.rules.features) && stage.is_none_or(|it| it == self.session.program.stage)
            || visibility.in_version(Version::Any) && EXTENSIONS.iter().any(enables)
    }

    fn available<'c>(&self, call: &Call<'c>) -> impl Iterator<Item = &'c Overload> {
        let name = self.name(call.name.symbol);
        call.library.iter().filter(move |overload| self.is_available(overload.visibility(), name))
    }

    /// The shader's own functions come first, so that they win over built-ins of the same parameter types.
    fn candidates<'c>(&self, call: &Call<'c>) -> SmallVec<[Candidate<'c>; 2]> {
        let program = &self.session.program;
        let declared = call.declared.iter().map(|&it| (Source::Declared(it), Signature::clone(&program[it].signature)));
        let built_in = self.available(call).filter_map(|overload| {
            let shape = overload.shape_for(call.types)?;
            Some((Source::Library(overload, shape), overload.signature(shape)))
        });
        let mut candidates = SmallVec::new();
        for (source, signature) in declared.chain(built_in) {
            let Some(conversions) = self.conversions(&signature, call.types) else { continue };
            let is_final =
                conversions.0 == 0 && !matches!(source, Source::Library(overload, _) if overload.is_generic());
            candidates.push(Candidate { source, signature, conversions });
            if is_final {
                candidates.drain(..candidates.len() - 1);
                break;
            }
        }
        candidates
    }

    fn conversions(&self, signature: &Signature, types: &[Ty]) -> Option<(usize, usize)> {
        let pairs = signature.params.iter().zip(types);
        let fits = pairs.clone().all(|(param, &ty)| {
            (!param.direction.is_input() || self.converts(ty, param.ty))
                && (!param.direction.is_output() || self.converts(param.ty, ty))
        });
        let converted = pairs.filter(|&(param, &ty)| param.ty != ty);
        let to_unsigned = converted.clone().filter(|(param, _)| param.ty.scalar() == Some(bvm_vm::Scalar::Uint));
        (fits && signature.params.len() == types.len()).then(|| (converted.count(), to_unsigned.count()))
    }

    fn choose<'c>(&mut self, call: &Call<'c>) -> Checked<Candidate<'c>> {
        let mut candidates = self.candidates(call);
        let Some(best) = (0..candidates.len()).min_by_key(|&position| candidates[position].conversions) else {
            let error = self.no_overload(call);
            return self.fail(error);
        };
        let best = candidates.remove(best);
        let is_rival = |other: &&Candidate| {
            let is_peer = matches!(other.source, Source::Declared(_)) && other.conversions == best.conversions;
            is_peer && !other.signature.takes_same_types(&best.signature)
        };
        let Some(rival) = candidates.iter().find(is_rival) else { return Ok(best) };
        let [first, second] = [&best, rival].map(|candidate| self.describe(call.name, &candidate.signature));
        let error =
            Diagnostic::error(call.span, format!("this call of `{}` is ambiguous", self.name(call.name.symbol)));
        self.fail(error.note(format!("it fits both `{first}` and `{second}`")))
    }

    fn describe(&self, name: Name, signature: &Signature) -> String {
        let params = signature.params.iter().map(|param| {
            let direction = [["", "out "], ["", "inout "]][usize::from(param.direction.is_input())];
            direction[usize::from(param.direction.is_output())].to_owned() + &self.type_name(param.ty)
        });
        format!(
            "{} {}({})",
            self.type_name(signature.result),
            self.name(name.symbol),
            params.collect::<Vec<_>>().join(", ")
        )
    }

    #[cold]
    fn no_overload(&self, call: &Call) -> Diagnostic {
        let (name, program) = (self.name(call.name.symbol), &self.session.program);
        let mut overloads: Vec<String> =
            call.declared.iter().rev().map(|&it| self.describe(call.name, &program[it].signature)).collect();
        overloads
            .extend(self.available(call).map(|overload| overload.text().trim_start_matches("precise ").to_owned()));
        if overloads.is_empty() {
            return self.unknown_function(call);
        }
        if let (&[function], 1) = (call.declared, overloads.len()) {
            let params = &program[function].signature.params;
            let wrong =
                params.iter().zip(call.types).zip(call.args).find(|&((param, &ty), _)| !self.converts(ty, param.ty));
            let error = match wrong {
                _ if params.len() != call.args.len() => {
                    let wanted = count(params.len(), "argument");
                    Some(Diagnostic::error(call.span, format!("`{name}` takes {wanted}, not {}", call.args.len())))
                }
                wrong => wrong.map(|((param, &ty), arg)| self.mismatch(ty, param.ty, arg.span)),
            };
            if let Some(error) = error {
                return error.label(program[function].span, format!("declared as `{}`", overloads[0]));
            }
        }
        let types = call.types.iter().map(|&ty| self.type_name(ty)).collect::<Vec<_>>().join(", ");
        let mut error = Diagnostic::error(call.span, format!("no overload of `{name}` takes `({types})`"));
        if call.types.iter().any(|ty| ty.scalar() == Some(bvm_vm::Scalar::Int)) {
            error = self.with_conversion_note(error, bvm_vm::Scalar::Int, bvm_vm::Scalar::Float);
        }
        if overloads.len() > SHOWN_OVERLOADS {
            overloads.splice(SHOWN_OVERLOADS.., [format!("and {} more", overloads.len() - SHOWN_OVERLOADS)]);
        }
        error.hint(format!("these exist:\n{}", overloads.join("\n")))
    }

    fn unknown_function(&self, call: &Call) -> Diagnostic {
        let (name, version) = (self.name(call.name.symbol), self.rules.version);
        let error = Diagnostic::error(call.name.span, format!("cannot find the function `{name}`"));
        let public = call.library.iter().map(Overload::visibility).find(|it| it.in_version(Version::Any));
        let is_named =
            |item: &ast::Item| matches!(item, ast::Item::Function(it, _) if it.name.symbol == call.name.symbol);
        match (public, glsl_spelling(name)) {
            (Some(it), _) if !it.in_version(version) => error.note(format!("it is built in, but not in {version}")),
            (Some(it), _) if it.stage(version) == Some(Stage::Vertex) => error.note("only vertex shaders have it"),
            (Some(_), _) => error.note("only fragment shaders have it"),
            (None, Some(spelling)) => error.hint(format!("GLSL calls it `{spelling}`")),
            (None, None) if self.rules.items.iter().any(is_named) => {
                error.hint("it is defined further down; move it up, or put its prototype before this call")
            }
            (None, None) => {
                let is_callable = |it: &(_, Binding)| matches!(it.1, Binding::Function(_) | Binding::Struct(_));
                let declared = self.session.scopes.visible().filter(is_callable).map(|(symbol, _)| self.name(symbol));
                let built_in = library::function_names(|visibility| self.is_available(visibility, ""));
                error.suggest(name, declared.chain(built_in.map(|name| name as &str)))
            }
        }
    }
}
