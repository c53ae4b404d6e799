//! What lowering must know about a function before it gets there.

use bvm_vm::{Block, Exit, Function, InstKind, Label, Value};

pub(super) struct Survey {
    /// The values that may be waiting around each block, summed. Lowering's time and memory grow with this.
    pub waiting_values: usize,
    reads: Vec<u8>,
    /// For each loop, the exits inside it that go to it or beyond it.
    exits: Vec<Vec<Exit>>,
    enclosing: Vec<Label>,
}

impl Survey {
    pub fn of(function: &Function) -> Survey {
        let mut survey = Survey {
            waiting_values: 0,
            reads: vec![0; function.types.len()],
            exits: vec![Vec::new(); function.label_count as usize],
            enclosing: Vec::new(),
        };
        survey.block(&function.body, function.results.len());
        survey
    }

    pub fn is_read_once(&self, value: Value) -> bool {
        self.reads[value.index()] == 1
    }

    pub fn contains_exit(&self, label: Label, exit: Exit) -> bool {
        self.exits[label.index()].contains(&exit)
    }

    fn read(&mut self, value: Value) {
        self.reads[value.index()] = self.reads[value.index()].saturating_add(1);
    }

    fn block(&mut self, block: &Block, waiting: usize) {
        self.waiting_values += waiting;
        for inst in &block.insts {
            inst.kind.for_each_operand(|operand| self.read(operand));
            match &inst.kind {
                InstKind::Loop(repeat) => {
                    self.enclosing.push(repeat.label);
                    self.block(&repeat.body, waiting + repeat.carried.len() + repeat.results.len());
                    self.enclosing.pop();
                }
                other => other.blocks().for_each(|side| self.block(side, waiting + other.results().len())),
            }
        }
        block.operands.iter().for_each(|&operand| self.read(operand));
        if block.exit == Exit::Yield {
            return;
        }
        for &label in self.enclosing.iter().rev() {
            let exits = &mut self.exits[label.index()];
            if exits.contains(&block.exit) {
                break;
            }
            exits.push(block.exit);
            if block.exit == Exit::Break(label) || block.exit == Exit::Continue(label) {
                break;
            }
        }
    }
}
