//! `--explain`: finding where a pixel's NaN or infinity was made.

use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use bvm::{Call, Frame, Scalar};
use bvm_vm::{Bindings, Site};

use crate::data::json;
use crate::runner::{Deadline, Runner};
use crate::{picture, terminal};

/// Replays the first sample of a pixel, and prints each of `outputs` with the origin of what is not finite in it.
///
/// `call` belongs to `runner`, and has those outputs. The program should be unoptimised, to keep its sites apart.
pub fn pixel(
    runner: &Runner,
    mut call: Call,
    outputs: &[String],
    frame: &Frame,
    [x, y]: [u32; 2],
    deadline: Deadline,
) -> Result<()> {
    // Drawing it first shows that it ends in time, and that nothing is missing.
    let mut layers = picture::blank_layers(outputs.len(), 1);
    let window = frame.with_window(bvm::Rect { x, y, width: 1, height: 1 });
    deadline.run(&mut call, |call| call.render(&window, &mut picture::images(&mut layers)))?;

    let (inputs, parameters) = call.pixel_slots(frame, x, y)?;
    let textures = Vec::from_iter(runner.textures.iter().map(|(_, texture)| texture.words()));
    let bindings = Bindings { parameters: &parameters, textures: &textures, cancel: &AtomicBool::new(false) };
    let module = runner.program.module();
    let origins = bvm_vm::explain(module, &bindings, &inputs).map_err(|_| anyhow!("the replay was cancelled"))?;
    let owners = module.outputs.iter().flat_map(|port| std::iter::repeat_n(port, port.width()));
    for (name, layer) in outputs.iter().zip(&layers) {
        let slots = || owners.clone().zip(&origins).filter(|(port, _)| port.name == *name);
        let value = json::to_value(&layer[0].map(f32::to_bits)[..slots().count().min(4)], Scalar::Float);
        let mut sites = Vec::from_iter(slots().filter_map(|(_, origin)| *origin));
        sites.dedup();
        terminal::print(format_args!("`{name}` is {}", value.to_string().replace('"', "").replace(',', ", ")))?;
        for site in &sites {
            terminal::print(format_args!(
                "  it first stops being finite {}",
                describe(module.sites.get(site.index()))
            ))?;
        }
        if sites.is_empty() && !layer[0].iter().all(|value| value.is_finite()) {
            terminal::print("  its first sample is finite; look for another without --supersample, at a larger size")?;
        }
    }
    Ok(())
}

fn describe(site: Option<&Site>) -> String {
    match site {
        Some(Site { file, line: 0, text }) => format!("in node `{text}` of {file}"),
        Some(Site { file, line, text }) => format!("at {file}:{line}: {}", text.trim()),
        None => "in a constant, a parameter or an input".into(),
    }
}
