//! Ports and arrays hold a `bool` as the integer 0 or 1, and every other value as it is.

use bvm_vm::{Op, Type, Value};

use crate::Builder;

pub fn stored_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

/// What a port holds for a constant.
pub fn stored_word(ty: Type, word: u32) -> u32 {
    if ty == Type::Bool { word & 1 } else { word }
}

impl Builder {
    /// A value as a port or an array holds it.
    pub fn pack(&mut self, value: Value) -> Value {
        if self.type_of(value) != Type::Bool {
            return value;
        }
        let (one, zero) = (self.int(1), self.int(0));
        self.select(value, one, zero)
    }

    /// The value of type `ty` that was read from a port or an array as `stored`.
    pub fn unpack(&mut self, stored: Value, ty: Type) -> Value {
        if ty != Type::Bool {
            return stored;
        }
        let zero = self.int(0);
        self.op(Op::INe, &[stored, zero])
    }
}
