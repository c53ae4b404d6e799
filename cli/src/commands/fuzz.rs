//! `bvm fuzz`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bvm_fuzz::{Budget, Campaign, Failure, Language, Summary};
use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use crate::terminal::{self, Progress};
use crate::{Status, args, files};

/// Check the tiers and the compiler on random programs
#[derive(Args)]
#[command(after_help = "\
A failure is shrunk, and saved as a file that `bvm diff` replays.

Examples:
  bvm fuzz --seconds 60
  bvm fuzz --cases 1000 --seed 7 --language bytecode --json")]
pub struct Fuzz {
    /// How long to run
    #[arg(long, value_name = "T", default_value = "10", value_parser = args::seconds)]
    seconds: Duration,
    /// How many programs to try, however long that takes
    #[arg(long, value_name = "N", conflicts_with = "seconds")]
    cases: Option<u64>,
    /// The same seed gives the same programs [default: from the clock]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Generate only this kind of program; may be repeated
    #[arg(long = "language", value_parser = PossibleValuesParser::new(Language::ALL.map(Language::name)))]
    #[arg(value_name = "LANGUAGE")]
    languages: Vec<String>,
    /// Where to save a failure
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    output_dir: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Fuzz {
    pub fn run(&self) -> Result<Status> {
        let clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into());
        let seed = self.seed.unwrap_or_else(clock);
        if self.seed.is_none() && !self.json {
            // Said first, so that a run that crashes can be repeated.
            terminal::print(format_args!("seed {seed}"))?;
        }
        let summary = self.campaign(seed);
        let saved = summary.failure.as_ref().map(|failure| self.save(failure, seed)).transpose();
        let replay = saved.as_ref().ok().and_then(Option::as_ref);
        if self.json {
            terminal::print(format_args!("{:#}", describe(&summary, seed, replay)))?;
        } else {
            terminal::print(&summary)?;
            replay.iter().try_for_each(|(_, command)| terminal::print(format_args!("replay it with: {command}")))?;
        }
        Ok(if saved?.is_some() { Status::Disagreement } else { Status::Done })
    }

    fn campaign(&self, seed: u64) -> Summary {
        const STEPS: usize = 1000;
        let mut campaign = Campaign::new(seed, self.cases.map_or(Budget::Time(self.seconds), Budget::Cases));
        let is_wanted = |language: &Language| self.languages.iter().any(|name| name == language.name());
        campaign.languages.retain(|language| self.languages.is_empty() || is_wanted(language));
        let progress = Progress::new(STEPS);
        campaign.run(|summary| {
            if let Some(Failure { case, .. }) = summary.failure {
                progress.suspend(|| terminal::tell(format_args!("case {case} failed; shrinking it")));
            }
            let done = match self.cases {
                Some(cases) => total_cases(summary) as f64 / cases as f64,
                None => summary.elapsed.div_duration_f64(self.seconds),
            };
            progress.reach((done * STEPS as f64) as usize);
        })
    }

    /// Writes a failure's file, and gives its path and the command that replays it.
    fn save(&self, failure: &Failure, seed: u64) -> Result<(String, String)> {
        let path = self.output_dir.join(format!("fuzz-{seed}-{}.{}", failure.case, failure.language.extension()));
        files::write(&path, failure.text.as_bytes())?;
        let path = path.to_string_lossy();
        let words = ["bvm", "diff", &path].into_iter().chain(failure.arguments.iter().map(String::as_str));
        Ok((path.to_string(), shlex::try_join(words)?))
    }
}

fn total_cases(summary: &Summary) -> u64 {
    summary.cases.iter().map(|(_, cases)| cases).sum()
}

fn describe(summary: &Summary, seed: u64, replay: Option<&(String, String)>) -> Value {
    let failure = |failure: &Failure| {
        json!({
            "case": failure.case,
            "language": failure.language.name(),
            "kind": failure.fault.kind,
            "details": failure.fault.details,
            "file": replay.map(|(file, _)| file),
            "replay": replay.map(|(_, command)| command),
        })
    };
    json!({
        "ok": summary.failure.is_none(),
        "seed": seed,
        "cases": total_cases(summary),
        "languages": Value::from_iter(summary.cases.iter().map(|(language, cases)| (language.name(), *cases))),
        "samples": summary.samples,
        "seconds": summary.elapsed.as_secs_f64(),
        "coverage": Value::from_iter(summary.coverage.counts()),
        "missed": summary.coverage.missed(),
        "failure": summary.failure.as_ref().map(failure),
    })
}
