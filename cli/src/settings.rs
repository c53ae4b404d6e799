//! The values that `--params` and `--set` give, and loading a program with them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bvm::{Call, Options, Program};
use serde_json::value::RawValue;

use crate::args::ParameterArgs;
use crate::data::{Names, json, value};
use crate::{files, terminal};

/// How deep a parameter file may nest structs and arrays of them.
const MAX_DEPTH: usize = 32;

/// Names and their numbers. A later one overrides an earlier.
#[derive(Clone, Default)]
pub struct Settings(Vec<Setting>);

#[derive(Clone)]
struct Setting {
    name: String,
    numbers: Vec<f64>,
    /// The file or flag that gave it.
    origin: String,
}

impl Settings {
    pub fn read(args: &ParameterArgs) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(path) = &args.params {
            let (bytes, origin) = (files::read(path)?, path.display().to_string());
            settings.add_members("", &files::text(&bytes), &origin, 0).context(origin)?;
        }
        for (name, text) in &args.assignments {
            settings.add(name.clone(), text, "--set").context("--set")?;
        }
        Ok(settings)
    }

    fn add(&mut self, name: String, text: &str, origin: &str) -> Result<()> {
        let numbers = value::scalars(text).map(value::parse_number).collect::<Result<_>>();
        self.0.push(Setting { numbers: numbers.with_context(|| value::quote(&name))?, name, origin: origin.into() });
        Ok(())
    }

    fn add_members(&mut self, prefix: &str, object: &str, origin: &str, depth: usize) -> Result<()> {
        let mut members = json::members(object)?.into_iter();
        members.try_for_each(|(name, text)| self.add_json(format!("{prefix}{name}"), text, origin, depth + 1))
    }

    /// Adds a value. Structs, and arrays of them, are spelled out as OpenGL names them: `lights[0].color`.
    fn add_json(&mut self, name: String, text: &str, origin: &str, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, "values are nested past the limit of {MAX_DEPTH}");
        if text.starts_with('{') {
            self.add_members(&format!("{name}."), text, origin, depth)
        } else if text.starts_with('[') && text.contains('{') {
            let mut elements = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().enumerate();
            elements
                .try_for_each(|(i, element)| self.add_json(format!("{name}[{i}]"), element.get(), origin, depth + 1))
        } else {
            self.add(name, text, origin)
        }
    }

    /// Compiles or loads a program. A graph's `node.socket` settings are built into it, and the others are returned.
    pub fn load(&self, paths: &[impl AsRef<Path>], options: Options) -> Result<(Program, Settings)> {
        let is_graph = paths.iter().any(|path| files::extension(path.as_ref()) == "json");
        let is_socket = |setting: &Setting| is_graph && setting.name.contains('.');
        let (sockets, rest): (Vec<_>, Vec<_>) = self.0.iter().cloned().partition(is_socket);
        let sockets = sockets.into_iter().map(|setting| (setting.name, setting.numbers)).collect();
        let program = Program::load_with(paths, &Options { sockets, ..options })?;
        let rest = Settings(rest).respelled_for(&program);
        Ok((program, rest))
    }

    /// Gives names the program's letter case, and colours their alpha.
    fn respelled_for(mut self, program: &Program) -> Settings {
        let (parameters, inputs) = (Names::new(program.parameters()), Names::new(program.inputs()));
        for setting in &mut self.0 {
            let found = [&parameters, &inputs].map(|names| names.find(&setting.name));
            if let Some(port) = found.into_iter().flatten().min_by_key(|port| port.name != setting.name) {
                setting.name.clone_from(&port.name);
                setting.numbers.extend(value::lacks_alpha(port, setting.numbers.len()).then_some(1.0));
            }
        }
        self
    }

    /// For each of several programs, the settings that it knows. One that none knows is an error.
    ///
    /// The programs were loaded from `paths` with `options`. Only loading one again tells whether it has a socket.
    pub fn share_among(&self, programs: &[Program], paths: &[PathBuf], options: &Options) -> Result<Vec<Settings>> {
        let share = |(program, path): (&Program, &PathBuf)| {
            let (parameters, inputs) = (Names::new(program.parameters()), Names::new(program.inputs()));
            let is_known = |&setting: &&Setting| match setting.name.contains('.') {
                true => Settings(vec![setting.clone()]).load(&[path], options.clone()).is_ok(),
                false => parameters.find(&setting.name).or(inputs.find(&setting.name)).is_some(),
            };
            Settings(self.0.iter().filter(is_known).cloned().collect())
        };
        let shares = Vec::from_iter(programs.iter().zip(paths).map(share));
        for Setting { name, origin, .. } in &self.0 {
            let known = programs.iter().flat_map(Program::parameters).map(|port| port.name.as_str());
            let is_used = shares.iter().any(|share| share.has(name));
            ensure!(is_used, "{origin}: no material has a parameter `{name}`; {}", terminal::suggest(name, known));
        }
        Ok(shares)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|setting| setting.name == name)
    }

    /// Whether a port is set, by itself or as an element of an array.
    pub fn covers(&self, port: &str) -> bool {
        let mut rests = self.0.iter().filter_map(|setting| port.strip_prefix(&setting.name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('['))
    }

    pub fn apply(&self, call: &mut Call) -> Result<()> {
        let mut settings = self.0.iter();
        settings.try_for_each(|Setting { name, numbers, origin }| call.set(name, numbers).context(origin.clone()))
    }

    /// Folds the parameters into a program. The settings of inputs are left.
    pub fn fold_into(&mut self, program: Program) -> Result<Program> {
        let is_input = |setting: &mut Setting| program.inputs().iter().any(|port| port.name == setting.name);
        let fixed: Vec<Setting> = self.0.extract_if(.., |setting| !is_input(setting)).collect();
        let fixed: Vec<_> = fixed.iter().map(|setting| (setting.name.as_str(), &setting.numbers)).collect();
        Ok(if fixed.is_empty() { program } else { program.specialize(&fixed)? })
    }

    /// Loads a program with every setting folded in.
    pub fn load_fixed(&self, paths: &[PathBuf], options: Options) -> Result<Program> {
        let (program, mut settings) = self.load(paths, options)?;
        terminal::show_warnings(&program);
        let program = settings.fold_into(program)?;
        let inputs = Vec::from_iter(settings.0.iter().map(|setting| setting.name.as_str()));
        ensure!(inputs.is_empty(), "only parameters can be fixed, and `{}` is an input", inputs[0]);
        Ok(program)
    }
}
