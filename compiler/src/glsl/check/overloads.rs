//! Which overload a call means.

use bvm_vm::Scalar;
use smallvec::SmallVec;

use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::glsl::library::{Overload, Visibility};
use crate::glsl::program::{FunctionRef, Signature};
use crate::glsl::types::{Shape, Ty};
use crate::source::Span;
use crate::syntax::Version;
use crate::syntax::ast::{self, Name};

/// Extensions, without their vendors' prefixes, and the built-in functions that they bring to earlier versions.
const EXTENSIONS: &[(&str, &str)] = &[
    ("shader_bit_encoding", "floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat"),
    (
        "shading_language_packing",
        "packSnorm2x16 packUnorm2x16 packHalf2x16 packSnorm4x8 packUnorm4x8 \
         unpackSnorm2x16 unpackUnorm2x16 unpackHalf2x16 unpackSnorm4x8 unpackUnorm4x8",
    ),
    (
        "gpu_shader5",
        "fma frexp ldexp floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat \
         packUnorm2x16 packSnorm4x8 packUnorm4x8 unpackUnorm2x16 unpackSnorm4x8 unpackUnorm4x8 \
         bitfieldExtract bitfieldInsert bitfieldReverse bitCount findLSB findMSB \
         uaddCarry usubBorrow umulExtended imulExtended",
    ),
];

#[derive(Clone, Copy)]
pub enum Source<'o> {
    Declared(FunctionRef),
    Library(&'o Overload, Shape),
}

/// An overload that can take a call's arguments.
pub struct Candidate<'o> {
    pub source: Source<'o>,
    pub signature: Signature,
    /// How many arguments it converts, and how many of those to `uint`. The lowest wins.
    conversions: (usize, usize),
}

/// A call, as far as it is known before its function is.
pub struct Call<'c> {
    pub name: Name,
    pub args: &'c [ast::Expr],
    pub types: &'c [Ty],
    pub declared: &'c [FunctionRef],
    pub library: &'c [Overload],
    pub span: Span,
}

impl Checker<'_, '_> {
    pub(super) fn is_available(&self, visibility: Visibility, name: &str) -> bool {
        let enables = |(extension, functions): &(&str, &str)| {
            let is_enabled = self.rules.extensions.iter().any(|it| it.ends_with(extension));
            is_enabled && functions.split_whitespace().any(|function| function == name)
        };
        self.rules.library
            || visibility.reaches(self.rules.features, self.session.program.stage)
            || visibility.in_version(Version::Any) && EXTENSIONS.iter().any(enables)
    }

    pub(super) fn available<'c>(&self, call: &Call<'c>) -> impl Iterator<Item = &'c Overload> {
        let name = self.name(call.name.symbol);
        call.library.iter().filter(move |overload| self.is_available(overload.visibility(), name))
    }

    /// The shader's own functions come first, so that they win over built-ins of the same parameter types.
    pub(super) fn candidates<'c>(&self, call: &Call<'c>) -> SmallVec<[Candidate<'c>; 2]> {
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
        let to_unsigned = converted.clone().filter(|(param, _)| param.ty.scalar() == Some(Scalar::Uint));
        (fits && signature.params.len() == types.len()).then(|| (converted.count(), to_unsigned.count()))
    }

    pub(super) fn choose<'c>(&mut self, call: &Call<'c>) -> Checked<Candidate<'c>> {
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
}
