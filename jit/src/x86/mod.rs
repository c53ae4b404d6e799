//! The x86-64 back ends. dynasm does the scalar code and labels, and [`table`] the vector instructions.
//!
//! | register | what it holds |
//! |---|---|
//! | `rbx`, `rsi`, `r8`, `rcx`, `r9`, `r10` | the frames, statics, arrays, constants, inputs and outputs |
//! | `rdi` | the context |
//! | `r11` | the cancellation flag's address |
//! | `r12` | the number of batches left |
//! | `rbp` | the stack pointer of the entry |
//! | `rax`, `rdx` | nothing, from one instruction to the next |

mod avx2;
mod avx512;
mod encode;
mod select;
mod table;
#[cfg(test)]
mod tests;

use std::marker::PhantomData;
use std::mem::offset_of;

use bvm_vm::Op;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

pub(crate) use self::avx2::Avx2;
pub(crate) use self::avx512::Avx512;
use self::encode::{Fields, Index, Rm, Size, encode};
use self::table::Mnemonic::{self, *};
use self::table::{Row, Shape, predicate};
use crate::generator::{CodeGenerator, Form, Operand, Reg, RegSet};
use crate::layout::{Address, Context, Region, STASH};
use crate::lir::{Access, Class, SOURCES, VReg, When};
use crate::select::Selector;

const RAX: u8 = 0;
const RDX: u8 = 2;

fn base_register(region: Region) -> u8 {
    match region {
        Region::Frames => 3,
        Region::Statics => 6,
        Region::Arrays => 8,
        Region::Constants => 1,
        Region::Inputs => 9,
        Region::Outputs => 10,
    }
}

/// What sets AVX2 and AVX-512 apart.
pub(crate) trait Extension: Sized {
    const ZMM: bool;
    const REGISTERS: RegSet;
    const OR: Mnemonic;
    const ROUND: Mnemonic;
    const EXTRACT_HALF: Mnemonic;
    const INSERT_HALF: Mnemonic;

    /// The instruction that is `op` in this extension alone.
    fn direct(op: Op) -> Option<Opcode>;
    /// Has the first say on every operation.
    fn select(selector: &mut Selector<X86<Self>>, op: Op, operands: [VReg; 3]) -> Option<VReg>;
}

/// The source that holds a write mask.
const WRITE_MASK: usize = 3;

#[derive(Clone, Copy)]
pub(crate) struct Opcode {
    name: Mnemonic,
    immediate: u8,
    /// Under a write mask, the source that has the lanes which the mask leaves alone.
    merged: Option<u8>,
    zeroing: bool,
}

impl Mnemonic {
    const fn with(self, immediate: u8) -> Opcode {
        Opcode { name: self, immediate, merged: None, zeroing: false }
    }
}

impl From<Mnemonic> for Opcode {
    fn from(name: Mnemonic) -> Opcode {
        name.with(0)
    }
}

pub(crate) struct X86<E> {
    assembler: VecAssembler<X64Relocation>,
    cancelled: DynamicLabel,
    extension: PhantomData<E>,
}

impl<E: Extension> X86<E> {
    #[inline]
    fn emit_row(&mut self, row: &Row, fields: Fields) {
        self.assembler.extend(encode(row, E::ZMM, fields).as_slice());
    }

    fn emit(&mut self, name: Mnemonic, reg: u8, vvvv: u8, rm: Rm) {
        self.emit_row(name.row(), Fields::new(reg, vvvv, rm));
    }

    fn memory(address: Address, size: Size) -> Rm {
        Rm::Memory { base: base_register(address.region), index: Index::None, offset: address.offset as i32, size }
    }

    fn rm(operand: Operand) -> Rm {
        match operand {
            Operand::Memory(address) if E::ZMM && address.splat => Self::memory(address, Size::Broadcast),
            Operand::Memory(address) => Self::memory(address, Size::Vector),
            register => Rm::Reg(register.number()),
        }
    }

    fn branch_on_flags(&mut self, when: When, target: DynamicLabel) {
        match when {
            When::AnyLane => dynasm!(self.assembler; .arch x64; jnz =>target),
            When::NoLane => dynasm!(self.assembler; .arch x64; jz =>target),
        }
    }

    fn first_lane_to(&mut self, scalar: u8, vector: Operand) {
        self.emit(Vmovd, vector.number(), 0, Rm::Reg(scalar));
    }

    /// A gather or scatter of every lane. It clears its mask as it goes.
    fn all_lanes(&mut self, name: Mnemonic, data: u8, rm: Rm, mask: u8) {
        if E::ZMM {
            self.emit(Kxnorw, mask, 0, Rm::Reg(0));
            self.emit_row(name.row(), Fields { mask, ..Fields::new(data, 0, rm) });
        } else {
            self.emit(Vpcmpeqd, mask, mask, Rm::Reg(mask));
            self.emit(name, data, mask, rm);
        }
    }

    fn scatter_by_lane(&mut self, base: Address, index: Operand, value: Operand) {
        self.emit(VmovupsStore, index.number(), 0, Self::memory(STASH[0], Size::Vector));
        self.emit(VmovupsStore, value.number(), 0, Self::memory(STASH[1], Size::Vector));
        let (stash, target) = (base_register(STASH[0].region), base_register(base.region));
        for lane in 0..Self::LANES {
            let [index, value] = STASH.map(|address| address.plus(4 * lane).offset as i32);
            dynasm!(self.assembler; .arch x64
                ; mov eax, [Rq(stash) + index]
                ; mov edx, [Rq(stash) + value]
                ; mov [Rq(target) + rax * 4 + base.offset as i32], edx
            );
        }
    }
}

/// Orders three sources as an instruction that overwrites one needs them: that one first, and any in memory last.
fn order_for_update(result: Reg, sources: &[Operand; SOURCES]) -> [usize; 3] {
    let tied = (0..3).find(|&i| sources[i] == Operand::Reg(result)).unwrap_or(0);
    let (middle, last) = ((tied + 1) % 3, (tied + 2) % 3);
    if matches!(sources[middle], Operand::Memory(_)) { [tied, last, middle] } else { [tied, middle, last] }
}

/// The truth table of the same function, for sources that come in this order.
fn reorder_truth_table(table: u8, order: [usize; 3]) -> u8 {
    (0..8).fold(0, |reordered, row| {
        let original_row = (0..3).fold(0, |bits, i| bits | (row >> (2 - i) & 1) << (2 - order[i]));
        reordered | (table >> original_row & 1) << row
    })
}

impl<E: Extension> CodeGenerator for X86<E> {
    type Opcode = Opcode;
    type Relocation = X64Relocation;

    const LANES: u32 = if E::ZMM { 16 } else { 8 };
    const REGISTERS: RegSet = E::REGISTERS;
    const BOOL: Class = if E::ZMM { Class::Mask } else { Class::Vector };
    const BROADCASTS: bool = E::ZMM;
    const OR: Opcode = E::OR.with(0);

    fn select(selector: &mut Selector<Self>, op: Op, operands: [VReg; 3]) -> Option<VReg> {
        select::select(selector, op, operands)
    }

    fn select_permute(selector: &mut Selector<Self>, table: VReg, index: VReg) -> VReg {
        selector.compute(Vpermps, &[index, table])
    }

    #[inline]
    fn form(opcode: Opcode) -> Form {
        let row = opcode.name.row();
        let (tied, memory) = match row.shape {
            Shape::Unary | Shape::Shift(_) | Shape::Extract => (0, 0b001),
            Shape::Binary | Shape::Blend => (0, 0b010),
            Shape::Commutes | Shape::Compare => (0, 0b011),
            Shape::Fused | Shape::Logic => (0b111, 0b111),
            Shape::Update => (0b001, 0b100),
        };
        let tied = opcode.merged.map_or(tied, |source| 1 << source);
        Form { tied, memory: if row.takes_memory { memory } else { 0 }, ..Form::PLAIN }
    }

    fn access_form(access: Access) -> Form {
        match access {
            Access::Gather | Access::GatherIndirect | Access::Scatter => {
                Form { early_result: true, scratch: Some(Self::BOOL), ..Form::PLAIN }
            }
            _ => Form::PLAIN,
        }
    }

    fn new(mut assembler: VecAssembler<X64Relocation>, _far_branches: bool) -> Self {
        X86 { cancelled: assembler.new_dynamic_label(), assembler, extension: PhantomData }
    }

    fn assembler(&mut self) -> &mut VecAssembler<X64Relocation> {
        &mut self.assembler
    }

    fn entry(&mut self, batch_bytes: u32) {
        let [next_batch, done] = [(); 2].map(|()| self.assembler.new_dynamic_label());
        dynasm!(self.assembler; .arch x64
            ; push rbp
            ; mov rbp, rsp
            ; push rbx
            ; push r12
        );
        for (position, region) in Region::ALL.into_iter().enumerate() {
            let field = (offset_of!(Context, regions) + 8 * position) as i32;
            dynasm!(self.assembler; .arch x64; mov Rq(base_register(region)), [rdi + field]);
        }
        dynasm!(self.assembler; .arch x64
            ; mov r11, [rdi + offset_of!(Context, cancel) as i32]
            ; mov r12, [rdi + offset_of!(Context, batches) as i32]
            ; =>next_batch
            ; cmp BYTE [r11], 0
            ; jne =>self.cancelled
            ; call QWORD [rdi + offset_of!(Context, routine) as i32]
            ; add Rq(base_register(Region::Inputs)), batch_bytes as i32
            ; add Rq(base_register(Region::Outputs)), batch_bytes as i32
            ; dec r12
            ; jnz =>next_batch
            ; xor eax, eax
            ; =>done
            ; vzeroupper
            ; mov rbx, [rbp - 8]
            ; mov r12, [rbp - 16]
            ; leave
            ; ret
            ; =>self.cancelled
            ; mov eax, 1
            ; jmp =>done
        );
    }

    fn enter(&mut self, _leaf: bool) {}

    fn leave(&mut self, _leaf: bool) {
        dynasm!(self.assembler; .arch x64; ret);
    }

    fn call(&mut self, routine: DynamicLabel) {
        dynasm!(self.assembler; .arch x64; call =>routine);
    }

    fn check_cancel(&mut self) {
        dynasm!(self.assembler; .arch x64; cmp BYTE [r11], 0; jne =>self.cancelled);
    }

    fn jump(&mut self, target: DynamicLabel) {
        dynasm!(self.assembler; .arch x64; jmp =>target);
    }

    fn branch(&mut self, when: When, lanes: Reg, target: DynamicLabel) {
        self.emit(if E::ZMM { Kortestw } else { Vtestps }, lanes.number(), 0, Rm::Reg(lanes.number()));
        self.branch_on_flags(when, target);
    }

    fn set_counter(&mut self, counter: Address, value: u32) {
        let (base, offset) = (base_register(counter.region), counter.offset as i32);
        dynasm!(self.assembler; .arch x64; mov DWORD [Rq(base) + offset], value as i32);
    }

    fn count_down(&mut self, when: When, counter: Address, target: DynamicLabel) {
        dynasm!(self.assembler; .arch x64; sub DWORD [Rq(base_register(counter.region)) + counter.offset as i32], BYTE 1);
        self.branch_on_flags(when, target);
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        self.emit(if to.class() == Class::Mask { Kmovw } else { Vmovaps }, to.number(), 0, Rm::Reg(from.number()));
    }

    fn load(&mut self, to: Reg, from: Address) {
        let (name, size) = match to.class() {
            Class::Mask => (Kmovw, Size::Word),
            Class::Vector if E::ZMM && from.splat => (Vbroadcastss, Size::Word),
            Class::Vector => (Vmovups, Size::Vector),
        };
        self.emit(name, to.number(), 0, Self::memory(from, size));
    }

    fn store(&mut self, to: Address, from: Reg) {
        let name = if from.class() == Class::Mask { KmovwStore } else { VmovupsStore };
        self.emit(name, from.number(), 0, Self::memory(to, Size::Vector));
    }

    fn compute(&mut self, opcode: Opcode, result: Reg, sources: [Operand; SOURCES]) {
        let (mut row, mut immediate) = (*opcode.name.row(), opcode.immediate);
        let ([a, b, c, _], reg) = (sources, result.number());
        let fields = match row.shape {
            Shape::Unary => Fields::new(reg, 0, Self::rm(a)),
            Shape::Shift(digit) => Fields::new(digit, reg, Self::rm(a)),
            Shape::Extract => Fields::new(a.number(), 0, Rm::Reg(reg)),
            Shape::Commutes | Shape::Compare if matches!(a, Operand::Memory(_)) => {
                immediate = predicate::mirrored(immediate, opcode.name == Vcmpps);
                Fields::new(reg, b.number(), Self::rm(a))
            }
            Shape::Binary | Shape::Commutes | Shape::Compare => Fields::new(reg, a.number(), Self::rm(b)),
            Shape::Blend => {
                immediate = c.number() << 4;
                Fields::new(reg, a.number(), Self::rm(b))
            }
            Shape::Update => Fields::new(reg, b.number(), Self::rm(c)),
            Shape::Fused | Shape::Logic => {
                let order = order_for_update(result, &sources);
                if row.shape == Shape::Logic {
                    immediate = reorder_truth_table(immediate, order);
                } else {
                    // The addend is the second operand of the 132 form, the third of 213 and the first of 231.
                    row.opcode += [32, 0, 16][order.iter().position(|&source| source == 2).unwrap_or(0)];
                }
                Fields::new(reg, sources[order[1]].number(), Self::rm(sources[order[2]]))
            }
        };
        let mask = sources[WRITE_MASK].register().map_or(0, Reg::number);
        self.emit_row(&row, Fields { immediate, mask, zeroing: opcode.zeroing, ..fields });
    }

    fn access(&mut self, access: Access, base: Address, result: Reg, sources: [Operand; SOURCES], scratch: Reg) {
        let ([index, second, ..], result) = (sources, result.number());
        let (mut pointer, mut offset) = (base_register(base.region), base.offset as i32);
        if matches!(access, Access::GatherIndirect | Access::SplatIndirect) {
            self.first_lane_to(RDX, second);
            dynasm!(self.assembler; .arch x64; mov rdx, [Rq(pointer) + rdx * 4 + offset]);
            (pointer, offset) = (RDX, 0);
        }
        let at = |index, size| Rm::Memory { base: pointer, index, offset, size };
        let each_lane = at(Index::Vector(index.number()), Size::Word);
        let (name, data, size) = match access {
            Access::Gather | Access::GatherIndirect => {
                // A gather merges into its result, so it would otherwise wait for that register's last value.
                self.emit(Vxorps, result, result, Rm::Reg(result));
                return self.all_lanes(Vgatherdps, result, each_lane, scratch.number());
            }
            Access::Scatter if E::ZMM => {
                return self.all_lanes(Vscatterdps, second.number(), each_lane, scratch.number());
            }
            Access::Scatter => return self.scatter_by_lane(base, index, second),
            Access::Splat | Access::SplatIndirect => (Vbroadcastss, result, Size::Word),
            Access::LoadRow => (Vmovups, result, Size::Vector),
            Access::StoreRow => (VmovupsStore, second.number(), Size::Vector),
        };
        self.first_lane_to(RAX, index);
        self.emit(name, data, 0, at(Index::Scalar(RAX), size));
    }
}
