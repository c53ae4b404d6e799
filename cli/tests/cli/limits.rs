//! Input that would exhaust time, memory or the stack is refused by name, in a small address space.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::sandbox::{BVM, Outcome, Sandbox};

/// The limit on CPU time ends a run that fails to stop, however busy the machine is.
#[track_caller]
fn refuses(sandbox: &Sandbox, line: &str, message: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -v 2000000 && ulimit -t 5 && exec \"$0\" {line}"), BVM]);
    Outcome::of(shell.current_dir(sandbox.path(""))).expect(1, message);
}

#[test]
fn sources_past_a_limit() {
    let nested = format!("float x = {}1.0{};", "(".repeat(100_000), ")".repeat(100_000));
    let doubling = String::from_iter((1..=40).map(|n| format!("#define M{n} M{0} + M{0}\n", n - 1)));
    let doubled = format!("#define M0 1.0\n{doubling}float x = M40;");
    for (declaration, limit) in [(&*nested, "nested"), (&doubled, "limit"), ("float a[1000000000];", "at most")] {
        let sandbox = Sandbox::with(&[("s.glsl", &format!("{declaration}\nvoid main() {{}}"))]);
        refuses(&sandbox, "check s.glsl", limit);
    }
}

#[test]
fn requests_past_a_limit() {
    let sandbox = Sandbox::with(&[("s.glsl", "void main() { gl_FragColor = vec4(1); }")]);
    refuses(&sandbox, "render s.glsl --size 1000000x1000000 --output a.png", "image size limit");
    refuses(&sandbox, "bench s.glsl --size 30000x30000", "image size limit");
    refuses(&sandbox, "eval s.glsl --samples 1000000000000", "past the limit");
    assert_eq!(sandbox.list(""), ["s.glsl"]);
}

#[test]
fn truncated_bytecode() {
    let sandbox = Sandbox::with(&[("s.glsl", "void main() { gl_FragColor = vec4(1); }")]);
    sandbox.ok("compile s.glsl --output whole.bvm");
    let whole = sandbox.read("whole.bvm");
    for length in [0, 3, 10, whole.len() / 2, whole.len() - 1] {
        sandbox.write("cut.bvm", &whole[..length]);
        refuses(&sandbox, "eval cut.bvm", "cut.bvm: ");
    }
}

#[test]
fn an_endless_loop() {
    let sandbox = Sandbox::with(&[("s.glsl", "void main() { for (;;) gl_FragColor += gl_FragCoord; }")]);
    refuses(&sandbox, "render s.glsl --size 512x512 --threads 2 --timeout 1 --output a.png", "timed out after 1s");
    for tier in ["interp", if bvm::Isa::available().is_empty() { "auto" } else { "jit" }] {
        refuses(&sandbox, &format!("eval s.glsl --set gl_FragCoord=1,1,1,1 --tier {tier} --timeout 0.1"), "timed out");
    }
}

#[test]
fn a_source_cannot_name_a_device_even_when_it_is_watched() {
    let sandbox = Sandbox::with(&[("s.glsl", "#include \"/dev/null\"\nvoid main() { gl_FragColor = vec4(1); }")]);
    let mut command = sandbox.command("render s.glsl --size 1x1 --watch --output a.npy");
    let mut watcher = command.stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(watcher.stderr.take().unwrap()).lines().next();
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert!(said.unwrap().unwrap().contains("not an ordinary file"));
}
