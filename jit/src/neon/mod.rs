//! The AArch64 back end: thirty-two 128-bit registers, which hold the masks too.
//!
//! | register | what it holds |
//! |---|---|
//! | `x1` to `x6` | the frames, statics, arrays, constants, inputs and outputs |
//! | `x7` | the cancellation flag's address |
//! | `x8` | the routine to run |
//! | `x9` | the number of batches left |
//! | `x29` | the stack pointer of the entry |
//! | `x15` to `x17`, `v31` | nothing, from one instruction to the next |
//!
//! `x18` is the platform's on Apple's systems and Windows, and is never touched.

mod opcode;
mod select;

use std::mem::offset_of;

use bvm_vm::Op;
use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use self::opcode::Opcode;
use crate::generator::{CodeGenerator, Form, Operand, Reg, RegSet};
use crate::layout::{Address, Context, Region};
use crate::lir::{Access, Class, SOURCES, VReg, When};
use crate::select::Selector;

type Assembler = VecAssembler<Aarch64Relocation>;

const SCRATCH: u8 = 31;
/// Holds an address that is out of an offset's reach.
const POINTER: u8 = 17;
/// Both `add` and a load's offset, which counts vectors, have twelve bits.
const IMMEDIATE_BITS: u32 = 12;

fn base_register(region: Region) -> u8 {
    1 + region as u8
}

pub(crate) struct Neon {
    assembler: Assembler,
    cancelled: DynamicLabel,
    far_branches: bool,
}

impl Neon {
    /// A register that holds `address`.
    fn pointer_to(&mut self, address: Address) -> u8 {
        let mut base = base_register(address.region);
        let (low, high) = (address.offset & ((1 << IMMEDIATE_BITS) - 1), address.offset >> IMMEDIATE_BITS);
        if high >> IMMEDIATE_BITS != 0 {
            dynasm!(self.assembler; .arch aarch64
                ; movz W(POINTER), address.offset & 0xffff
                ; movk W(POINTER), address.offset >> 16, lsl 16
                ; add X(POINTER), X(base), X(POINTER)
            );
            return POINTER;
        }
        if high != 0 {
            dynasm!(self.assembler; .arch aarch64; add XSP(POINTER), XSP(base), high, lsl 12);
            base = POINTER;
        }
        if low != 0 {
            dynasm!(self.assembler; .arch aarch64; add XSP(POINTER), XSP(base), low);
            base = POINTER;
        }
        base
    }

    /// A register and an offset that a vector's load or store can encode.
    fn reach(&mut self, address: Address) -> (u8, u32) {
        let offset = address.offset % (Self::VECTOR_BYTES << IMMEDIATE_BITS);
        (self.pointer_to(Address { offset: address.offset - offset, ..address }), offset)
    }

    /// Puts the address of the word that a lane of `index` names in `x16`.
    fn element(&mut self, base: u8, index: Operand, lane: u32) {
        dynasm!(self.assembler; .arch aarch64
            ; umov w16, V(index.number()).S[lane]
            ; add x16, X(base), x16, lsl 2
        );
    }

    /// Branches on whether `x16` is zero. `cbz` reaches 1 MiB, and `b` 128 MiB.
    fn branch_on_x16(&mut self, when: When, target: DynamicLabel) {
        let near = if self.far_branches { self.assembler.new_dynamic_label() } else { target };
        match if self.far_branches { when.inverse() } else { when } {
            When::AnyLane => dynasm!(self.assembler; .arch aarch64; cbnz x16, =>near),
            When::NoLane => dynasm!(self.assembler; .arch aarch64; cbz x16, =>near),
        }
        if self.far_branches {
            dynasm!(self.assembler; .arch aarch64; b =>target; =>near);
        }
    }
}

impl CodeGenerator for Neon {
    type Opcode = Opcode;
    type Relocation = Aarch64Relocation;

    const LANES: u32 = 4;
    const REGISTERS: RegSet = RegSet::new(!(1 << SCRATCH), 0);
    const BOOL: Class = Class::Vector;
    const BROADCASTS: bool = false;
    const OR: Opcode = Opcode::Orr;

    fn select(selector: &mut Selector<Self>, op: Op, operands: [VReg; 3]) -> Option<VReg> {
        select::select(selector, op, operands)
    }

    fn select_permute(selector: &mut Selector<Self>, table: VReg, index: VReg) -> VReg {
        select::permute(selector, table, index)
    }

    fn form(opcode: Opcode) -> Form {
        opcode.form()
    }

    fn access_form(access: Access) -> Form {
        Form { early_result: matches!(access, Access::Gather | Access::GatherIndirect), ..Form::PLAIN }
    }

    fn new(mut assembler: Assembler, far_branches: bool) -> Self {
        Neon { cancelled: assembler.new_dynamic_label(), assembler, far_branches }
    }

    fn assembler(&mut self) -> &mut Assembler {
        &mut self.assembler
    }

    fn entry(&mut self, batch_bytes: u32) {
        let [next_batch, done] = [(); 2].map(|()| self.assembler.new_dynamic_label());
        // The caller owns the low halves of v8 to v15.
        dynasm!(self.assembler; .arch aarch64
            ; stp x29, x30, [sp, -80]!
            ; mov x29, sp
            ; stp d8, d9, [sp, 16]
            ; stp d10, d11, [sp, 32]
            ; stp d12, d13, [sp, 48]
            ; stp d14, d15, [sp, 64]
        );
        for (position, region) in Region::ALL.into_iter().enumerate() {
            let field = (offset_of!(Context, regions) + 8 * position) as u32;
            dynasm!(self.assembler; .arch aarch64; ldr X(base_register(region)), [x0, field]);
        }
        let (inputs, outputs) = (base_register(Region::Inputs), base_register(Region::Outputs));
        dynasm!(self.assembler; .arch aarch64
            ; ldr x7, [x0, offset_of!(Context, cancel) as u32]
            ; ldr x8, [x0, offset_of!(Context, routine) as u32]
            ; ldr x9, [x0, offset_of!(Context, batches) as u32]
            ; =>next_batch
            ;; self.check_cancel()
            ; blr x8
            ; add XSP(inputs), XSP(inputs), batch_bytes
            ; add XSP(outputs), XSP(outputs), batch_bytes
            ; sub x9, x9, 1
            ; cbnz x9, =>next_batch
            ; mov w0, 0
            ; =>done
            ; mov sp, x29
            ; ldp d8, d9, [sp, 16]
            ; ldp d10, d11, [sp, 32]
            ; ldp d12, d13, [sp, 48]
            ; ldp d14, d15, [sp, 64]
            ; ldp x29, x30, [sp], 80
            ; ret
            ; =>self.cancelled
            ; mov w0, 1
            ; b =>done
        );
    }

    fn enter(&mut self, leaf: bool) {
        if !leaf {
            dynasm!(self.assembler; .arch aarch64; str x30, [sp, -16]!);
        }
    }

    fn leave(&mut self, leaf: bool) {
        if !leaf {
            dynasm!(self.assembler; .arch aarch64; ldr x30, [sp], 16);
        }
        dynasm!(self.assembler; .arch aarch64; ret);
    }

    fn call(&mut self, routine: DynamicLabel) {
        dynasm!(self.assembler; .arch aarch64; bl =>routine);
    }

    fn check_cancel(&mut self) {
        dynasm!(self.assembler; .arch aarch64; ldrb w16, [x7]);
        self.branch_on_x16(When::AnyLane, self.cancelled);
    }

    fn jump(&mut self, target: DynamicLabel) {
        dynasm!(self.assembler; .arch aarch64; b =>target);
    }

    fn branch(&mut self, when: When, lanes: Reg, target: DynamicLabel) {
        dynasm!(self.assembler; .arch aarch64
            ; umaxp V(SCRATCH).S4, V(lanes.number()).S4, V(lanes.number()).S4
            ; fmov x16, D(SCRATCH)
        );
        self.branch_on_x16(when, target);
    }

    fn set_counter(&mut self, counter: Address, value: u32) {
        let pointer = self.pointer_to(counter);
        dynasm!(self.assembler; .arch aarch64
            ; movz w16, value & 0xffff
            ; movk w16, value >> 16, lsl 16
            ; str w16, [XSP(pointer)]
        );
    }

    fn count_down(&mut self, when: When, counter: Address, target: DynamicLabel) {
        let pointer = self.pointer_to(counter);
        dynasm!(self.assembler; .arch aarch64
            ; ldr w16, [XSP(pointer)]
            ; sub w16, w16, 1
            ; str w16, [XSP(pointer)]
        );
        self.branch_on_x16(when, target);
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        dynasm!(self.assembler; .arch aarch64; mov V(to.number()).B16, V(from.number()).B16);
    }

    fn load(&mut self, to: Reg, from: Address) {
        let (base, offset) = self.reach(from);
        dynasm!(self.assembler; .arch aarch64; ldr Q(to.number()), [XSP(base), offset]);
    }

    fn store(&mut self, to: Address, from: Reg) {
        let (base, offset) = self.reach(to);
        dynasm!(self.assembler; .arch aarch64; str Q(from.number()), [XSP(base), offset]);
    }

    fn compute(&mut self, opcode: Opcode, result: Reg, [a, b, c, _]: [Operand; SOURCES]) {
        let sources = [a, b, c].map(|source| source.register().map_or(0, Reg::number));
        opcode.emit(&mut self.assembler, result.number(), sources);
    }

    fn access(&mut self, access: Access, base: Address, result: Reg, sources: [Operand; SOURCES], _scratch: Reg) {
        let ([index, second, ..], result) = (sources, result.number());
        let mut base = self.pointer_to(base);
        if matches!(access, Access::GatherIndirect | Access::SplatIndirect) {
            self.element(base, second, 0);
            dynasm!(self.assembler; .arch aarch64; ldr x15, [x16]);
            base = 15;
        }
        let by_lane = matches!(access, Access::Gather | Access::GatherIndirect | Access::Scatter);
        for lane in 0..if by_lane { Self::LANES } else { 1 } {
            self.element(base, index, lane);
            let out = &mut self.assembler;
            match access {
                // This clears the other lanes, so the result does not wait for the register's last value.
                Access::Gather | Access::GatherIndirect if lane == 0 => {
                    dynasm!(out; .arch aarch64; ldr S(result), [x16])
                }
                Access::Gather | Access::GatherIndirect => {
                    dynasm!(out; .arch aarch64; ld1 {V(result).S * 1}[lane], [x16])
                }
                Access::Scatter => dynasm!(out; .arch aarch64; st1 {V(second.number()).S * 1}[lane], [x16]),
                Access::Splat | Access::SplatIndirect => dynasm!(out; .arch aarch64; ld1r {V(result).S4 * 1}, [x16]),
                Access::LoadRow => dynasm!(out; .arch aarch64; ldr Q(result), [x16]),
                Access::StoreRow => dynasm!(out; .arch aarch64; str Q(second.number()), [x16]),
            }
        }
    }
}
