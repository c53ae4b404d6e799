//! Evaluates a shader's tree, as the GLSL specification says.

use std::ops::ControlFlow;

use bvm_vm::{Bindings, Cancelled, Kernel, Module, Port, Scalar, Workspace};

use super::operators::{Operator, visible_bits};
use super::tree::*;

/// A shader's own evaluation, behind the ports of the module that it was compiled to.
pub(crate) struct Evaluator<'a> {
    shader: &'a Shader,
    /// Where each variable's scalars start in memory; the last entry is the size of memory.
    starts: Vec<usize>,
    /// The address of each slot.
    inputs: Vec<usize>,
    parameters: Vec<usize>,
    outputs: Vec<(usize, Scalar)>,
}

impl<'a> Evaluator<'a> {
    /// None if the shader uses built-ins whose results only the library knows.
    pub fn new(shader: &'a Shader, module: &Module) -> Option<Self> {
        if shader.is_opaque {
            return None;
        }
        let mut starts = vec![0];
        for variable in &shader.variables {
            starts.push(starts[starts.len() - 1] + variable.ty.scalars().len());
        }
        let addresses = |port: &Port| {
            let (name, element) = port.name.trim_end_matches(']').split_once('[').unwrap_or((&port.name, "0"));
            let id = shader.variables.iter().position(|variable| variable.name == name).expect("ports are variables");
            let start = starts[id] + element.parse::<usize>().expect("an element has a number") * port.width();
            start..start + port.width()
        };
        let inputs = module.inputs.iter().flat_map(addresses).collect();
        let parameters = module.parameters.iter().flat_map(addresses).collect();
        let outputs = module.outputs.iter().flat_map(|port| addresses(port).map(|at| (at, port.scalar))).collect();
        Some(Evaluator { shader, starts, inputs, parameters, outputs })
    }
}

impl Kernel for Evaluator<'_> {
    fn prepare(&self, _: &Bindings, _: &mut Workspace) -> Result<(), Cancelled> {
        Ok(())
    }

    fn run(&self, bindings: &Bindings, workspace: &mut Workspace, count: usize) -> Result<(), Cancelled> {
        for sample in 0..count {
            let memory = vec![0; self.starts[self.starts.len() - 1]];
            let mut state = State { shader: self.shader, starts: &self.starts, memory };
            self.shader.globals.iter().for_each(|(id, initialiser)| state.declare(*id, initialiser.as_ref()));
            self.inputs.iter().zip(&workspace.inputs).for_each(|(&at, column)| state.memory[at] = column.0[sample]);
            state.write(&self.parameters, bindings.parameters);
            state.call(self.shader.functions.len() - 1, &[]);
            for (&(at, scalar), column) in self.outputs.iter().zip(&mut workspace.outputs) {
                let word = state.memory[at];
                column.0[sample] = if scalar == Scalar::Float { visible_bits(f32::from_bits(word)) } else { word };
            }
        }
        Ok(())
    }
}

/// A value, as its scalars in order.
type Words = Vec<u32>;

enum Jump {
    Break,
    Continue,
    Return(Words),
}

struct State<'a> {
    shader: &'a Shader,
    starts: &'a [usize],
    memory: Words,
}

impl State<'_> {
    fn block(&mut self, statements: &[Statement]) -> ControlFlow<Jump> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> ControlFlow<Jump> {
        match statement {
            Statement::Declare(id, initialiser) => self.declare(*id, initialiser.as_ref()),
            Statement::Expr(expr) => drop(self.value(expr)),
            Statement::If(condition, then, otherwise) => {
                let side = if self.holds(condition) { then } else { otherwise };
                self.block(side)?;
            }
            Statement::Loop { form, counter, limit, body } => self.repeat(*form, self.starts[*counter], limit, body)?,
            Statement::Switch(selector, cases) => {
                let position = |wanted| cases.iter().position(|(label, _)| *label == wanted);
                let first = position(Some(self.value(selector)[0])).or(position(None)).unwrap_or(cases.len());
                match cases[first..].iter().try_for_each(|(_, body)| self.block(body)) {
                    ControlFlow::Break(Jump::Break) => {}
                    other => other?,
                }
            }
            Statement::Break => return ControlFlow::Break(Jump::Break),
            Statement::Continue => return ControlFlow::Break(Jump::Continue),
            Statement::Return(value) => {
                return ControlFlow::Break(Jump::Return(value.as_ref().map_or(Vec::new(), |value| self.value(value))));
            }
            Statement::Discard => unreachable!("only opaque shaders discard"),
        }
        ControlFlow::Continue(())
    }

    fn repeat(&mut self, form: LoopForm, counter: usize, limit: &Expr, body: &[Statement]) -> ControlFlow<Jump> {
        for round in 0.. {
            self.memory[counter] = round;
            if (round > 0 || form != LoopForm::DoWhile) && round >= self.value(limit)[0] {
                break;
            }
            match self.block(body) {
                ControlFlow::Break(Jump::Break) => break,
                ControlFlow::Break(Jump::Continue) => {}
                other => other?,
            }
        }
        ControlFlow::Continue(())
    }

    fn declare(&mut self, id: VariableId, initialiser: Option<&Expr>) {
        let addresses = self.addresses(&Expr::Variable(id));
        let value = initialiser.map_or(vec![0; addresses.len()], |value| self.value(value));
        self.write(&addresses, &value);
    }

    fn holds(&mut self, condition: &Expr) -> bool {
        self.value(condition)[0] != 0
    }

    fn value(&mut self, expr: &Expr) -> Words {
        match expr {
            Expr::Literal(_, word) => vec![*word],
            Expr::Variable(id) => self.memory[self.starts[*id]..self.starts[id + 1]].to_vec(),
            Expr::Select(whole, ty, selector) => {
                let whole = self.value(whole);
                self.select(&whole, *ty, selector)
            }
            Expr::Construct(_, members) => members.iter().flat_map(|member| self.value(member)).collect(),
            Expr::Apply(operator, _, operands) => {
                apply(operator, &operands.iter().map(|it| self.value(it)).collect::<Vec<_>>())
            }
            Expr::Equal { ty, negated, operands } => {
                let [a, b] = operands.each_ref().map(|operand| self.value(operand));
                let same = |(scalar, (a, b))| {
                    if scalar == Scalar::Float { f32::from_bits(a) == f32::from_bits(b) } else { a == b }
                };
                vec![u32::from(ty.scalars().into_iter().zip(a.into_iter().zip(b)).all(same) != *negated)]
            }
            Expr::Logical { stops_at, operands } => {
                if self.holds(&operands[0]) == *stops_at {
                    vec![u32::from(*stops_at)]
                } else {
                    self.value(&operands[1])
                }
            }
            Expr::Conditional(operands) => {
                let side = if self.holds(&operands[0]) { 1 } else { 2 };
                self.value(&operands[side])
            }
            Expr::Sequence(operands) => {
                self.value(&operands[0]);
                self.value(&operands[1])
            }
            Expr::Assign(operator, operands) => {
                let (place, mut value) = (self.addresses(&operands[0]), self.value(&operands[1]));
                if let Some(operator) = operator {
                    value = apply(operator, &[self.read(&place), value]);
                }
                self.write(&place, &value);
                value
            }
            Expr::Increment { place, is_prefix } => {
                let at = self.addresses(place)[0];
                let old = self.memory[at];
                self.memory[at] = old.wrapping_add(1);
                vec![if *is_prefix { self.memory[at] } else { old }]
            }
            Expr::Call(function, args) => self.call(*function, args),
        }
    }

    fn call(&mut self, function: usize, args: &[Expr]) -> Words {
        let Function { params, body, .. } = &self.shader.functions[function];
        let mut passed = Vec::new();
        for (&param, arg) in params.iter().zip(args) {
            let is_copied_out = self.shader.variables[param].qualifier != Qualifier::None;
            let place = if is_copied_out { self.addresses(arg) } else { Vec::new() };
            passed.push((self.addresses(&Expr::Variable(param)), self.value(arg), place));
        }
        passed.iter().for_each(|(param, value, _)| self.write(param, value));
        let ControlFlow::Break(Jump::Return(result)) = self.block(body) else { unreachable!("every function returns") };
        passed.iter().for_each(|(param, _, place)| self.write(place, &self.read(param)));
        result
    }

    fn addresses(&mut self, place: &Expr) -> Vec<usize> {
        match place {
            Expr::Variable(id) => (self.starts[*id]..self.starts[id + 1]).collect(),
            Expr::Select(whole, ty, selector) => {
                let whole = self.addresses(whole);
                self.select(&whole, *ty, selector)
            }
            _ => unreachable!("only parts of variables are written"),
        }
    }

    fn select<T: Copy>(&mut self, whole: &[T], ty: Ty, selector: &Selector) -> Vec<T> {
        let sizes: Vec<usize> = ty.members().into_iter().map(|member| member.scalars().len()).collect();
        let member = match selector {
            Selector::Member(member) => *member,
            Selector::Index(index) => self.value(index)[0] as usize % sizes.len(),
            Selector::Swizzle(components) => return components.iter().map(|&at| whole[at]).collect(),
        };
        whole[sizes[..member].iter().sum()..][..sizes[member]].to_vec()
    }

    fn read(&self, addresses: &[usize]) -> Words {
        addresses.iter().map(|&at| self.memory[at]).collect()
    }

    fn write(&mut self, addresses: &[usize], value: &[u32]) {
        addresses.iter().zip(value).for_each(|(&at, &word)| self.memory[at] = word);
    }
}

fn apply(operator: &Operator, operands: &[Words]) -> Words {
    let meaning = operator.meaning.expect("only opaque shaders use operators with no meaning");
    let component =
        |at: usize| meaning([0, 1, 2].map(|operand| operands.get(operand).map_or(0, |it| it[at % it.len()])));
    (0..operands.iter().map(Vec::len).max().unwrap_or(0)).map(component).collect()
}
