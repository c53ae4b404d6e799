//! What a back end provides.

use bvm_vm::Op;
use dynasmrt::relocations::Relocation;
use dynasmrt::{DynamicLabel, VecAssembler};

use crate::layout::Address;
use crate::lir::{Access, Class, SOURCES, VReg, When};
use crate::select::Selector;

/// One instruction set. It chooses and encodes instructions; masks, order and registers are the driver's.
pub(crate) trait CodeGenerator: Sized {
    /// A machine instruction without its operands.
    type Opcode: Copy;
    type Relocation: Relocation;

    /// The 32-bit lanes of a vector.
    const LANES: u32;
    const VECTOR_BYTES: u32 = 4 * Self::LANES;
    /// The registers that the allocator may hand out.
    const REGISTERS: RegSet;
    /// The class that holds `bool`. In a vector, true is all ones.
    const BOOL: Class;
    /// Whether a memory operand can be one word, repeated in every lane.
    const BROADCASTS: bool;
    /// The `or` of two `bool`s.
    const OR: Self::Opcode;

    /// Selects instructions for `op`, or leaves it to the portable expansion.
    fn select(selector: &mut Selector<Self>, op: Op, operands: [VReg; 3]) -> Option<VReg>;
    /// Selects instructions that give each lane the lane of `table` that its index names, modulo [`Self::LANES`].
    fn select_permute(selector: &mut Selector<Self>, table: VReg, index: VReg) -> VReg;
    fn form(opcode: Self::Opcode) -> Form;
    fn access_form(access: Access) -> Form;

    /// With `far_branches`, conditional branches must reach anywhere in the code.
    fn new(assembler: VecAssembler<Self::Relocation>, far_branches: bool) -> Self;
    fn assembler(&mut self) -> &mut VecAssembler<Self::Relocation>;

    /// Emits the function that the host calls with a [`Context`](crate::layout::Context). For each batch it calls the
    /// context's routine, and moves the columns on by `batch_bytes`. It returns whether it was cancelled.
    fn entry(&mut self, batch_bytes: u32);
    /// Starts a routine. A leaf makes no calls.
    fn enter(&mut self, leaf: bool);
    fn leave(&mut self, leaf: bool);
    fn call(&mut self, routine: DynamicLabel);
    /// Leaves the entry at once, from any depth, if the cancellation flag is set.
    fn check_cancel(&mut self);
    fn jump(&mut self, target: DynamicLabel);
    fn branch(&mut self, when: When, lanes: Reg, target: DynamicLabel);
    fn set_counter(&mut self, counter: Address, value: u32);
    /// As [`Test::Countdown`](crate::lir::Test::Countdown).
    fn count_down(&mut self, when: When, counter: Address, target: DynamicLabel);

    fn copy(&mut self, to: Reg, from: Reg);
    fn load(&mut self, to: Reg, from: Address);
    fn store(&mut self, to: Address, from: Reg);
    fn compute(&mut self, opcode: Self::Opcode, result: Reg, sources: [Operand; SOURCES]);
    /// The sources are as [`Access`] lists them.
    fn access(&mut self, access: Access, base: Address, result: Reg, sources: [Operand; SOURCES], scratch: Reg);
}

/// What an instruction asks of the allocator. Sets of sources have one bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// Unless this is empty, the result goes in the register of one of these sources.
    pub tied: u8,
    /// One of these sources may stay in memory.
    pub memory: u8,
    /// The result is written before the sources are done with, so it shares no register with them.
    pub early_result: bool,
    /// A register that the instruction overwrites.
    pub scratch: Option<Class>,
}

impl Form {
    /// Every operand is in a register, and any will do.
    pub const PLAIN: Form = Form { tied: 0, memory: 0, early_result: false, scratch: None };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Absent,
    Reg(Reg),
    Memory(Address),
}

impl Operand {
    #[inline]
    pub fn register(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    /// The number of a source that its [`Form`] keeps in a register.
    #[inline]
    pub fn number(self) -> u8 {
        self.register().expect("the form asks for a register").number()
    }
}

/// A machine register: 32 vectors, then 8 masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reg(u8);

impl Reg {
    const FIRST_MASK: u8 = 32;
    pub const COUNT: usize = 40;

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// Its number within its class, as instructions encode it.
    #[inline]
    pub fn number(self) -> u8 {
        self.0 % Reg::FIRST_MASK
    }

    #[inline]
    pub fn class(self) -> Class {
        if self.0 < Reg::FIRST_MASK { Class::Vector } else { Class::Mask }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegSet(u64);

impl RegSet {
    /// The registers whose numbers are the set bits.
    pub const fn new(vectors: u32, masks: u8) -> RegSet {
        RegSet(vectors as u64 | (masks as u64) << Reg::FIRST_MASK)
    }

    #[inline]
    pub fn of_class(self, class: Class) -> RegSet {
        let vectors = u64::from(u32::MAX);
        RegSet(self.0 & if class == Class::Vector { vectors } else { !vectors })
    }

    #[inline]
    pub fn without(self, others: RegSet) -> RegSet {
        RegSet(self.0 & !others.0)
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.0;
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.0);
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl FromIterator<Reg> for RegSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> RegSet {
        RegSet(registers.into_iter().fold(0, |bits, reg| bits | 1 << reg.0))
    }
}
