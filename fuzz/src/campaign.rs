//! Generates and checks cases until one fails or the budget is spent.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};

use crate::shrink::shrink_tape;
use crate::{Case, Choices, Coverage, Fault, Language, Samples, shrink_module};

/// One case in this many gets the slower oracles too.
const THOROUGH_EVERY: u64 = 61;

/// Shrinking stops with the best case so far after this long.
const SHRINK_TIME: Duration = Duration::from_secs(30);

/// Shrinking makes many endless loops, and cannot wait long for each.
const SHRINK_PATIENCE: Duration = Duration::from_millis(30);

/// When a campaign ends, if nothing fails.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    /// After this many cases.
    Cases(u64),
    /// After this long.
    Time(Duration),
}

/// A run of the fuzzer.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// The same seed gives the same cases.
    pub seed: u64,
    /// When to stop.
    pub budget: Budget,
    /// The languages to take turns with. One that is named twice gets twice the cases.
    pub languages: Vec<Language>,
}

/// What a campaign has done.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many cases of each language passed.
    pub cases: Vec<(Language, u64)>,
    /// How many samples were the same in every tier.
    pub samples: u64,
    /// The instructions in those cases.
    pub coverage: Coverage,
    /// How long it has run.
    pub elapsed: Duration,
    /// What ended it early.
    pub failure: Option<Failure>,
}

/// A case that failed, shrunk.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its number in the campaign, from 0.
    pub case: u64,
    /// What the shrunk case does wrong.
    pub fault: Fault,
    /// What it is written in.
    pub language: Language,
    /// Its file's contents.
    pub text: String,
    /// What `bvm diff` needs after the file's name in order to replay it; often nothing.
    pub arguments: Vec<String>,
}

impl Campaign {
    /// A campaign in every language. Bytecode gets the most cases, as they are the quickest.
    pub fn new(seed: u64, budget: Budget) -> Campaign {
        Campaign { seed, budget, languages: [&[Language::Bytecode; 5][..], &Language::ALL].concat() }
    }

    /// Runs it, and calls `progress` before each case, and once with a failure before that is shrunk.
    pub fn run(&self, mut progress: impl FnMut(&Summary)) -> Summary {
        let (started, mut seeds) = (Instant::now(), fastrand::Rng::with_seed(self.seed));
        let mut summary = Summary { cases: Language::ALL.map(|language| (language, 0)).into(), ..Summary::default() };
        for (number, &language) in (0..).zip(self.languages.iter().cycle()) {
            summary.elapsed = started.elapsed();
            match self.budget {
                Budget::Cases(cases) if number >= cases => break,
                Budget::Time(time) if summary.elapsed >= time => break,
                _ => progress(&summary),
            }
            let mut choices = Choices::from_seed(seeds.u64(..));
            let samples = Samples { count: seeds.usize(1..=160), seed: seeds.u64(..1000), ..Samples::default() };
            let (case, thorough) = (Case::generate(language, &mut choices), number % THOROUGH_EVERY == 0);
            match case.check(&samples, thorough) {
                Ok(checked) => {
                    summary.cases[language as usize].1 += 1;
                    summary.samples += checked.samples as u64;
                    summary.coverage.add(&checked.module);
                }
                Err(fault) => {
                    let shrinking = Shrinking { number, samples, thorough, fault };
                    summary.failure = Some(shrinking.failure(&case, shrinking.fault.clone(), &shrinking.samples));
                    progress(&summary);
                    summary.failure = Some(shrinking.run(case, choices));
                    break;
                }
            }
        }
        summary
    }
}

/// A failure on its way to being small.
struct Shrinking {
    number: u64,
    samples: Samples,
    thorough: bool,
    fault: Fault,
}

impl Shrinking {
    fn run(mut self, case: Case, choices: Choices) -> Failure {
        let (language, deadline) = (case.language(), Instant::now() + SHRINK_TIME);
        self.thorough &= self.reproduce(&case, &self.samples, false).is_none();
        let hasty = Samples { patience: SHRINK_PATIENCE, ..self.samples.clone() };
        let fails = |case: Case| self.reproduce(&case, &hasty, self.thorough).is_some();
        let small = match case.bytecode() {
            Some(module) => shrink_module(module.clone(), deadline, |module| fails(module.clone().into())).into(),
            None => Case::generate(
                language,
                &mut shrink_tape(choices, deadline, |choices| fails(Case::generate(language, choices))),
            ),
        };

        let replay = |samples| Some(self.failure(&small, self.reproduce(&small, samples, self.thorough)?, samples));
        [&Samples::default(), &self.samples]
            .into_iter()
            .find_map(replay)
            .unwrap_or_else(|| self.failure(&case, self.fault.clone(), &self.samples))
    }

    fn failure(&self, case: &Case, fault: Fault, samples: &Samples) -> Failure {
        let mut arguments: Vec<String> = case.wrt().iter().map(|name| format!("--wrt={name}")).collect();
        if samples.count != Samples::default().count {
            arguments.extend([format!("--samples={}", samples.count), format!("--seed={}", samples.seed)]);
        }
        Failure { case: self.number, fault, language: case.language(), text: case.text(), arguments }
    }

    fn reproduce(&self, case: &Case, samples: &Samples, thorough: bool) -> Option<Fault> {
        case.check(samples, thorough).err().filter(|fault| fault.kind == self.fault.kind)
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let cases: Vec<String> =
            self.cases.iter().map(|(language, count)| format!("{count} {}", language.name())).collect();
        let seconds = self.elapsed.as_secs_f64();
        writeln!(out, "cases that passed: {}; {} samples in {seconds:.1} s", cases.join(", "), self.samples)?;
        let (all, missed) = (self.coverage.counts().len(), self.coverage.missed());
        write!(out, "covered {} of {all} instructions", all - missed.len())?;
        if !missed.is_empty() {
            write!(out, "; missed {}", missed.join(", "))?;
        }
        self.failure.iter().try_for_each(|failure| write!(out, "\ncase {} failed: {}", failure.case, failure.fault))
    }
}
