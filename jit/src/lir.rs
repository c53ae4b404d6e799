//! The low-level form: machine instructions on virtual registers, in SSA, in the order in which they are emitted.
//!
//! All its control flow is uniform, and lane masks are ordinary values. Labels have parameters in place of phis.

use bvm_vm::SiteId;

use crate::cost::Unit;
use crate::layout::Address;

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VReg(pub u32);

impl VReg {
    /// An operand that is left out, or a variable that no lane has written.
    pub const NONE: VReg = VReg(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != VReg::NONE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Vector,
    Mask,
}

impl Class {
    pub const ALL: [Class; 2] = [Class::Vector, Class::Mask];
}

#[derive(Clone, Copy)]
pub(crate) struct VRegInfo {
    pub class: Class,
    /// Each interleaved vector has its own. Otherwise they share it, and a program's value is the same in all lanes.
    pub wide: bool,
    /// A constant, input, argument or per-call value is defined by no instruction: it is always at this address.
    pub home: Option<Address>,
}

impl VRegInfo {
    /// Whether it takes a register or a slot for each interleaved vector.
    #[inline]
    pub fn needs_copies(&self) -> bool {
        self.wide && self.home.is_none()
    }
}

pub(crate) const SOURCES: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Inst<Opcode> {
    pub kind: Kind<Opcode>,
    pub result: VReg,
    pub sources: [VReg; SOURCES],
    /// It runs once for each interleaved vector.
    pub wide: bool,
    pub unit: Unit,
    pub site: SiteId,
}

impl<Opcode> Inst<Opcode> {
    #[inline]
    pub fn sources(&self) -> impl Iterator<Item = VReg> + use<Opcode> {
        self.sources.into_iter().filter(|source| source.is_some())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<Opcode> {
    Compute(Opcode),
    Access(Access, Address),
    Load(Address),
    Store(Address),
    /// Only edges lead to a label: control never falls into it.
    Label(LabelId),
    Jump(EdgeId),
    /// It only ever goes forward.
    Branch(Test, EdgeId),
    /// Gives the word at this address a value, for [`Test::Countdown`].
    SetCounter(Address, u32),
    /// Calls the routine with this index, which overwrites every register.
    Call(u32),
    CheckCancel,
    Return,
}

impl<Opcode> Kind<Opcode> {
    #[inline]
    pub fn edge(&self) -> Option<EdgeId> {
        match *self {
            Kind::Jump(edge) | Kind::Branch(_, edge) => Some(edge),
            _ => None,
        }
    }

    pub fn is_control(&self) -> bool {
        !matches!(self, Kind::Compute(_) | Kind::Access(..) | Kind::Load(_) | Kind::Store(_))
    }
}

/// Memory that is indexed at run time. The first source is the index, in words, and is known to be in bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Each lane reads the word at its index.
    Gather,
    /// Each lane writes the second source at its index. No two lanes have the same.
    Scatter,
    /// Every lane reads the word at the first lane's index.
    Splat,
    /// Reads the vector that starts at the first lane's index.
    LoadRow,
    /// Writes the second source there.
    StoreRow,
    /// As `Gather`, but through the pointer that the first lane of the second source indexes.
    GatherIndirect,
    /// As `Splat`, but through that pointer.
    SplatIndirect,
}

#[derive(Clone, Copy)]
pub(crate) enum Test {
    /// Of the lanes of the branch's source.
    Lanes(When),
    /// Takes one from the word at this address. What is left counts as a lane that is on, unless it is zero.
    Countdown(When, Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    AnyLane,
    NoLane,
}

impl When {
    pub fn inverse(self) -> When {
        if self == When::AnyLane { When::NoLane } else { When::AnyLane }
    }
}

pub(crate) type LabelId = usize;
pub(crate) type EdgeId = usize;

#[derive(Clone)]
pub(crate) struct Edge {
    pub target: LabelId,
    /// One for each of the target's parameters; [`VReg::NONE`] where any value will do.
    pub args: Vec<VReg>,
}

/// The code of one function, or of the prologue that computes the per-call values.
pub(crate) struct Routine<Opcode> {
    pub insts: Vec<Inst<Opcode>>,
    pub vregs: Vec<VRegInfo>,
    /// The parameters of each label.
    pub labels: Vec<Vec<VReg>>,
    pub edges: Vec<Edge>,
    /// The heads of the loops that lanes leave at different times, in order.
    pub divergent_loops: Vec<LabelId>,
}

impl<Opcode> Default for Routine<Opcode> {
    fn default() -> Self {
        Routine {
            insts: Vec::new(),
            vregs: Vec::new(),
            labels: Vec::new(),
            edges: Vec::new(),
            divergent_loops: Vec::new(),
        }
    }
}

impl<Opcode> Routine<Opcode> {
    #[inline]
    pub fn new_vreg(&mut self, info: VRegInfo) -> VReg {
        self.vregs.push(info);
        VReg(self.vregs.len() as u32 - 1)
    }

    #[inline]
    pub fn info(&self, vreg: VReg) -> &VRegInfo {
        &self.vregs[vreg.index()]
    }

    /// Each parameter of the edge's target that the edge gives a value, with that value.
    pub fn bindings(&self, edge: EdgeId) -> impl Iterator<Item = (VReg, VReg)> {
        let Edge { target, args } = &self.edges[edge];
        self.labels[*target].iter().copied().zip(args.iter().copied()).filter(|(_, arg)| arg.is_some())
    }

    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.insts
            .iter()
            .filter_map(|inst| if let Kind::Call(callee) = inst.kind { Some(callee as usize) } else { None })
    }

    /// After each instruction, the number of wide values that are still to be read further down.
    pub fn wide_pressure(&self) -> Vec<u32> {
        let mut live = vec![false; self.vregs.len()];
        let mut pressure = vec![0; self.insts.len()];
        let mut count = 0;
        for (inst, after) in self.insts.iter().zip(&mut pressure).rev() {
            *after = count;
            let mut set = |value: VReg, is_live: bool| {
                if value.is_some() && self.info(value).needs_copies() {
                    count =
                        count + u32::from(is_live) - u32::from(std::mem::replace(&mut live[value.index()], is_live));
                }
            };
            set(inst.result, false);
            inst.sources().for_each(|source| set(source, true));
            match inst.kind {
                Kind::Label(label) => self.labels[label].iter().for_each(|&param| set(param, false)),
                Kind::Jump(edge) | Kind::Branch(_, edge) => self.bindings(edge).for_each(|(_, arg)| set(arg, true)),
                _ => {}
            }
        }
        pressure
    }

    /// For each label, the position of the last jump back to it, which is where its loop ends.
    pub fn loop_ends(&self) -> Vec<Option<u32>> {
        let mut bound = vec![false; self.labels.len()];
        let mut ends = vec![None; self.labels.len()];
        for (position, inst) in (0..).zip(&self.insts) {
            match inst.kind {
                Kind::Label(label) => bound[label] = true,
                Kind::Jump(edge) if bound[self.edges[edge].target] => ends[self.edges[edge].target] = Some(position),
                _ => {}
            }
        }
        ends
    }
}
