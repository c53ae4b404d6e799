//! Finds the slots behind the names of a module's ports.

use std::collections::HashMap;
use std::ops::Range;

use bvm_vm::{Expr, InstKind, Module, Port, Role, Scalar};

use crate::{Error, Kind, Result};

/// What every call needs to know about a module, worked out once.
pub(crate) struct Interface {
    pub inputs: Ports,
    pub parameters: Ports,
    pub outputs: Ports,
    /// For each input slot, whether any instruction reads it.
    pub is_read: Vec<bool>,
    /// The input slot that counts samples.
    pub index_slot: Option<usize>,
    /// The output slot that flags discarded samples.
    pub discarded_slot: Option<usize>,
}

impl Interface {
    pub fn of(module: &Module) -> Interface {
        let inputs = Ports::new(Kind::Input, &module.inputs);
        let outputs = Ports::new(Kind::Output, &module.outputs);
        let mut is_read = vec![false; inputs.defaults.len()];
        for function in &module.functions {
            function.body.walk(&mut |block| {
                for inst in &block.insts {
                    if let InstKind::Define(_, Expr::Input(slot)) = inst.kind {
                        is_read[slot as usize] = true;
                    }
                }
            });
        }
        let flag_slot = |ports: &Ports, role| {
            let mut flags = ports.iter().filter(|(port, _)| port.role == role && port.scalar != Scalar::Float);
            flags.next().map(|(_, slots)| slots.start)
        };
        Interface {
            index_slot: flag_slot(&inputs, Role::SampleIndex),
            discarded_slot: flag_slot(&outputs, Role::Discarded),
            parameters: Ports::new(Kind::Parameter, &module.parameters),
            inputs,
            outputs,
            is_read,
        }
    }
}

/// One of a module's lists of ports.
pub(crate) struct Ports {
    pub kind: Kind,
    /// The default word of each slot.
    pub defaults: Vec<u32>,
    list: Vec<(Port, Range<usize>)>,
    by_name: HashMap<String, usize>,
    /// The slots of each footprint along x and y, by the name of its input.
    footprints: HashMap<String, [Range<usize>; 2]>,
}

impl Ports {
    fn new(kind: Kind, ports: &[Port]) -> Ports {
        let (mut defaults, mut list) = (Vec::new(), Vec::new());
        for port in ports {
            let slots = defaults.len()..defaults.len() + port.width();
            defaults.extend(port.default.iter().flatten());
            defaults.resize(slots.end, 0);
            list.push((port.clone(), slots));
        }
        let by_name = ports.iter().enumerate().map(|(index, port)| (port.name.clone(), index)).collect();
        Ports { kind, defaults, footprints: find_footprints(&list), list, by_name }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Port, Range<usize>)> {
        self.list.iter().map(|(port, slots)| (port, slots.clone()))
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn at(&self, index: usize) -> (&Port, Range<usize>) {
        let (port, slots) = &self.list[index];
        (port, slots.clone())
    }

    pub fn get(&self, name: &str) -> Option<(&Port, Range<usize>)> {
        self.index_of(name).map(|index| self.at(index))
    }

    /// The port that `slot` is a component of.
    pub fn owner(&self, slot: usize) -> &Port {
        &self.list[self.list.partition_point(|(_, slots)| slots.end <= slot)].0
    }

    /// The indices of the port `name`, or else of the elements of the array `name`.
    pub fn group(&self, name: &str) -> Option<Range<usize>> {
        if let Some(index) = self.index_of(name) {
            return Some(index..index + 1);
        }
        let is_element = |(port, _): &(Port, _)| port.name.strip_prefix(name).is_some_and(|rest| rest.starts_with('['));
        let first = self.list.iter().position(is_element)?;
        Some(first..first + self.list[first..].iter().take_while(|entry| is_element(entry)).count())
    }

    /// The slots of the port `name`, or of one component such as `position.x`.
    pub fn bind(&self, name: &str) -> Result<Binding> {
        let component = || {
            let (vector, letter) = name.rsplit_once('.')?;
            let index = ["x", "y", "z", "w"].iter().position(|&known| known == letter)?;
            let (port, mut slots) = self.get(vector).filter(|(port, _)| port.role != Role::Rotation)?;
            slots.nth(index).map(|slot| (port, slot..slot + 1))
        };
        let (port, slots) = self.get(name).or_else(component).ok_or_else(|| self.unknown(name))?;
        Ok(Binding { kind: self.kind, name: name.into(), scalar: port.scalar, slots })
    }

    /// The slots of the footprint of the input `name`: how it changes along x and along y.
    pub fn footprints(&self, name: &str) -> [Range<usize>; 2] {
        self.footprints.get(name).cloned().unwrap_or_default()
    }

    pub fn unknown(&self, name: &str) -> Error {
        Error::unknown(self.kind, name, self.list.iter().map(|(port, _)| &port.name))
    }
}

fn find_footprints(ports: &[(Port, Range<usize>)]) -> HashMap<String, [Range<usize>; 2]> {
    let mut found = HashMap::<String, [Range<usize>; 2]>::new();
    for (port, slots) in ports.iter().filter(|(port, _)| port.scalar == Scalar::Float) {
        if let Some((input, axis)) = port.footprint_of() {
            found.entry(input.into()).or_default()[axis] = slots.clone();
        }
    }
    found
}

/// A name that a call has resolved to slots.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub kind: Kind,
    pub name: String,
    pub scalar: Scalar,
    pub slots: Range<usize>,
}

impl Binding {
    #[cold]
    pub fn mismatch(&self, problem: impl Into<String>) -> Error {
        Error::mismatch(self.kind, &self.name, problem)
    }
}
