//! Adds instructions to a finished function.

use bvm_vm::{Expr, Function, Inst, InstKind, Op, SiteId, Type, Value};
use hashbrown::HashMap;

use crate::Builder;

/// Somewhere to put arithmetic.
pub trait Arithmetic {
    fn op(&mut self, op: Op, operands: &[Value]) -> Value;
    fn float(&mut self, number: f32) -> Value;
}

impl Arithmetic for Builder {
    fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        Builder::op(self, op, operands)
    }

    fn float(&mut self, number: f32) -> Value {
        Builder::float(self, number)
    }
}

/// Emits exactly what it is given, and leaves every simplification to the passes that follow.
pub struct Emitter {
    pub function: Function,
    /// The block that is being written, so far.
    pub insts: Vec<Inst>,
    pub site: SiteId,
    constants: Vec<Inst>,
    known: HashMap<Expr, Value>,
}

impl Emitter {
    pub fn new(function: Function) -> Emitter {
        Emitter { function, insts: Vec::new(), site: SiteId::NONE, constants: Vec::new(), known: HashMap::new() }
    }

    pub fn finish(mut self) -> Function {
        self.function.body.insts.splice(0..0, self.constants);
        self.function
    }

    pub fn push(&mut self, kind: InstKind) {
        self.insts.push(Inst { kind, site: self.site });
    }

    pub fn define(&mut self, ty: Type, expr: Expr) -> Value {
        let value = self.function.new_value(ty);
        self.push(InstKind::Define(value, expr));
        value
    }

    /// Makes the expression that was emitted last define `value` instead.
    pub fn rename_last(&mut self, value: Value) {
        if let Some(Inst { kind: InstKind::Define(defined, _), .. }) = self.insts.last_mut() {
            *defined = value;
        }
    }

    pub fn constant(&mut self, ty: Type, word: u32) -> Value {
        *self.known.entry(Expr::Const(ty, word)).or_insert_with_key(|&expr| {
            let value = self.function.new_value(ty);
            self.constants.push(Inst { kind: InstKind::Define(value, expr), site: SiteId::NONE });
            value
        })
    }
}

impl Arithmetic for Emitter {
    fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        self.define(op.result(), Expr::op(op, operands))
    }

    fn float(&mut self, number: f32) -> Value {
        self.constant(Type::F32, number.to_bits())
    }
}
