//! That a graph pays only for the nodes that run, and that compiling grows no faster than the graph.

use bvm::{Graph, Node, Options, Outputs, Program, Tier};

use crate::timing::race;
use crate::{build, call, fill};

pub fn run() {
    unused_side();
    one_output_of_five();
    long_chains();
}

fn plain() -> Graph {
    Graph::new().input("position", "vector").node("plain", Node::new("noise_texture"))
}

fn costly(scale: f64) -> Node {
    Node::new("gabor_texture").option("gabor_type", "3d").input("scale", scale)
}

/// How many times as long as the plain noise alone it takes to evaluate `value`.
fn beside_plain(program: &Program) -> f64 {
    let alone = build(&plain().output("value", "float", "plain.factor").source("alone"));
    let [mut alone, mut rival] = [&alone, program].map(|program| {
        let (mut call, mut values) = (call(program, Tier::Jit, 1), vec![0.0; 10_000]);
        move || fill(&mut call, &mut values)
    });
    let [alone, rival] = race([&mut alone, &mut rival]);
    rival / alone
}

fn unused_side() {
    // The condition differs per sample, as far as the compiler knows, and holds for none.
    let is_far = Node::new("math").option("operation", "greater_than").input("value", "position").input("value_2", 100);
    let switch = Node::new("switch").option("input_type", "float").input("switch", "is_far.value");
    let graph = plain()
        .node("costly", costly(5.0))
        .node("is_far", is_far)
        .node("switch", switch.input("false", "plain.factor").input("true", "costly.value"))
        .output("value", "float", "switch.output");
    let ratio = beside_plain(&build(&graph.source("switch")));
    println!("  a switch with an unused costly side takes {ratio:.2}× the graph without it");
}

fn one_output_of_five() {
    let graph = (1..5).fold(plain().output("value", "float", "plain.factor"), |graph, index| {
        let name = format!("other{index}");
        graph.node(&name, costly(index.into())).output(&name, "float", format!("{name}.value"))
    });
    let options = Options { outputs: Outputs::Named(vec!["value".into()]), ..Options::default() };
    let ratio = beside_plain(&Program::compile(&[graph.source("five")], &options).unwrap());
    println!("  one output of five takes {ratio:.2}× the graph that has only that one");
}

fn long_chains() {
    let [mut short, mut long] = [10_000, 100_000].map(|count| {
        let (mut graph, mut last) = (Graph::new().input("position", "vector"), "position".to_owned());
        for index in 0..count {
            graph = graph.node(&format!("n{index}"), Node::new("math").input("value", last));
            last = format!("n{index}.value");
        }
        let source = graph.output("value", "float", last).source("chain");
        move || drop(build(&source).with_tier(Tier::Jit).unwrap())
    });
    let [short, long] = race([&mut short, &mut long]).map(|time| time * 1e3);
    println!("  10,000 nodes compile to machine code in {short:.0} ms, 100,000 in {long:.0} ms ({:.1}×)", long / short);
}
