//! `--explain`: finding where a pixel's NaN or infinity was made.

use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use bvm::{Call, Frame};
use bvm_vm::{Bindings, Site, SiteId};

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
    outputs.iter().zip(&layers).try_for_each(|(name, layer)| {
        let slots = owners.clone().zip(&origins).filter(|(port, _)| port.name == *name);
        let origins = Vec::from_iter(slots.map(|(_, origin)| *origin).take(4));
        terminal::print(account(name, &layer[0][..origins.len()], &origins, &module.sites))
    })
}

/// An output's value, and the origins of its components that are not finite.
fn account(name: &str, value: &[f32], origins: &[Option<SiteId>], sites: &[Site]) -> String {
    let numbers = Vec::from_iter(value.iter().map(|number| number.to_string())).join(", ");
    let mut text = format!("`{name}` is {numbers}\n");
    let mut components =
        Vec::from_iter(origins.iter().zip(["x", "y", "z", "w"]).filter_map(|(id, letter)| Some(((*id)?, letter))));
    components.sort_by_key(|&(id, _)| id);
    for alike in components.chunk_by(|a, b| a.0 == b.0) {
        let letters = String::from_iter(alike.iter().map(|&(_, letter)| letter));
        let subject = if value.len() == 1 { "it".into() } else { format!(".{letters}") };
        text += &format!("  {subject} first stops being finite {}\n", describe(sites.get(alike[0].0.index())));
    }
    if components.is_empty() && !value.iter().all(|number| number.is_finite()) {
        text += "  its first sample is finite; look for the others at a larger size, without --supersample\n";
    }
    text
}

fn describe(site: Option<&Site>) -> String {
    match site {
        Some(Site { file, line: 0, text }) => format!("in node `{text}` of {file}"),
        Some(Site { file, line, text }) => format!("at {file}:{line}: {}", text.trim()),
        None => "in a constant, a parameter or an input".into(),
    }
}
