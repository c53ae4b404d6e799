//! `bvm diff`.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Result, ensure};
use bvm::{Frame, Options, Port, Verified};
use bvm_fuzz::{Mismatch, Named, Report, Samples};
use clap::Args;
use serde_json::{Value, json};

use super::eval::ResultArgs;
use super::golden::GoldenArgs;
use crate::args::{RunArgs, SourceArgs};
use crate::data::Table;
use crate::data::json::to_value;
use crate::runner::{Deadline, Runner};
use crate::settings::Settings;
use crate::{Status, Usage, terminal};

/// Check that every tier and instruction set gives the same bits, optimised or not
#[derive(Args)]
#[command(after_help = "\
Inputs, parameters and textures that are not given are made up, from ordinary and edge values.

Examples:
  bvm diff shader.glsl
  bvm diff terrain.json --wrt position --samples 100000 --seed 7 --json
  bvm diff terrain.json --input points.csv --expect heights.csv --tolerance 1e-5
  bvm diff shader.glsl --time 2.5 --expect golden.png --tolerance 0.004")]
pub struct Diff {
    /// The inputs, as a .json, .csv, .npy or .npz file
    #[arg(long, short, value_name = "FILE", conflicts_with = "samples")]
    input: Option<PathBuf>,
    /// Without --input, how many samples to make up for each set of parameters
    #[arg(long, value_name = "N", default_value_t = Samples::default().count as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
    /// What made-up values depend on
    #[arg(long, value_name = "S", default_value_t = Samples::default().seed)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    results: ResultArgs,
    #[command(flatten)]
    golden: GoldenArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    run: RunArgs,
}

impl Diff {
    pub fn run(&self) -> Result<Status> {
        ensure!(!self.run.specialize, Usage("`diff` cannot --specialize; give it the result of `bvm compile --set`"));
        let options = self.results.options(&self.source)?;
        let runner = Runner::new(&self.source.paths, options.clone(), &self.run)?;
        let inputs = self.input.as_ref().map(|path| Table::read(path, runner.program.inputs())).transpose()?;
        let (modules, samples) = (self.modules(&runner, options)?, self.samples(&runner, inputs.as_ref())?);
        let deadline = Deadline::start(&self.run);
        let golden = self.golden.compare(&runner, self.results.channels.first(), inputs.as_ref(), deadline)?;
        let report = compare(modules, samples, deadline)?;

        let differs = report.mismatch.is_some() || golden.as_ref().is_some_and(|golden| !golden.matches());
        if self.json {
            let mut description = describe(&report);
            description["ok"] = (!differs && report.has_jit && report.samples > 0).into();
            description["expect"] = golden.map_or(Value::Null, |golden| golden.to_json());
            terminal::print(format_args!("{description:#}"))?;
        } else {
            terminal::print(&report)?;
            golden.iter().try_for_each(terminal::print)?;
        }
        if differs {
            return Ok(Status::Disagreement);
        }
        ensure!(report.has_jit, "only the interpreter could run, so no tiers were compared");
        ensure!(
            report.samples > 0,
            "no sample was compared; give values on which the program ends, with --input or --set"
        );
        Ok(Status::Done)
    }

    /// The program optimised, and not.
    fn modules(&self, runner: &Runner, options: Options) -> Result<[Verified; 2]> {
        let options = Options { optimize: false, ..options };
        let (plain, _) = Settings::read(&self.run.parameters)?.load(&self.source.paths, options)?;
        let (optimized, plain) = (runner.program.module(), plain.module());
        // Bytecode loads as it is, whatever the options.
        let optimized = if **optimized == **plain { bvm_compiler::optimize(plain)? } else { optimized.clone() };
        Ok([optimized, plain.clone()])
    }

    fn samples(&self, runner: &Runner, inputs: Option<&Table>) -> Result<Samples> {
        let count = inputs.map_or(self.samples as usize, |inputs| inputs.samples);
        let mut samples = Samples { count, seed: self.seed, ..Samples::default() };
        let program = &runner.program;
        let (held, parameters) = runner.call(&[], &[] as &[&str])?.pixel_slots(&Frame::new(1, 1), 0, 0)?;
        let given = |ports, words| by_port(ports, words).filter(|(name, _)| runner.settings.covers(name));
        samples.parameters.extend(given(program.parameters(), &parameters).map(|(name, words)| (name, words.to_vec())));
        for (name, words) in given(program.inputs(), &held) {
            Table::check_size(count, words.len())?;
            samples.inputs.insert(name, words.repeat(count));
        }
        let columns = inputs.iter().flat_map(|inputs| &inputs.columns);
        samples.inputs.extend(columns.map(|column| (column.port.name.clone(), column.words.clone())));
        samples.textures.extend(runner.textures.iter().map(|(name, texture)| (name.clone(), texture.clone())));
        Ok(samples)
    }
}

fn by_port<'a>(ports: &'a [Port], mut slots: &'a [u32]) -> impl Iterator<Item = (String, &'a [u32])> {
    ports.iter().map_while(move |port| Some((port.name.clone(), slots.split_off(..port.width())?)))
}

/// Compares on a thread of its own, which is left behind if the time runs out.
fn compare([optimized, plain]: [Verified; 2], mut samples: Samples, deadline: Deadline) -> Result<Report> {
    let Some(left) = deadline.left() else { return Ok(bvm_fuzz::diff(&optimized, Some(&plain), &samples)) };
    samples.patience = samples.patience.max(left);
    let (sender, report) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(bvm_fuzz::diff(&optimized, Some(&plain), &samples)).is_ok())?;
    report.recv_timeout(left).map_err(|error| match error {
        mpsc::RecvTimeoutError::Timeout => deadline.timed_out(),
        error => error.into(),
    })
}

fn describe(report: &Report) -> Value {
    json!({
        "ok": null,
        "compared": report.compared,
        "unavailable": report.unavailable,
        "samples": report.samples,
        "unfinished_rounds": report.unfinished_rounds,
        "mismatch": report.mismatch.as_ref().map(describe_mismatch),
    })
}

fn describe_mismatch(Mismatch { tiers, sample, inputs, parameters, difference }: &Mismatch) -> Value {
    let object = |values: &[Named]| {
        Value::from_iter(values.iter().map(|value| (value.name.as_str(), to_value(&value.words, value.scalar))))
    };
    let difference = difference.as_ref();
    json!({
        "tiers": tiers,
        "sample": sample,
        "output": difference.map(|difference| &difference.output),
        "values": difference.map(|difference| to_value(&difference.words, difference.scalar)),
        "bits": difference.map(|difference| difference.words.map(|word| format!("{word:#010x}"))),
        "inputs": object(inputs),
        "parameters": object(parameters),
    })
}
