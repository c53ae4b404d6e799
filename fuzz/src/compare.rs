//! Runs contenders side by side, and compares every bit of their outputs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use bvm_vm::{DefaultFloatState, Module, Port, TILE, Verified};

use crate::contender::Data;
use crate::samples::Round;
use crate::{Contender, Difference, Mismatch, Named, Report, Samples};

/// How many times as long as the first contender another may take, on top of [`Samples::patience`].
const SLOWEST_RATIO: u32 = 300;

/// Compares every tier and instruction set that this CPU has, on a module and on its unoptimised form.
pub fn diff(module: &Verified, unoptimized: Option<&Verified>, samples: &Samples) -> Report {
    let (mut contenders, mut unavailable, mut has_jit) = (Vec::new(), Vec::new(), false);
    for (module, suffix) in [(module, "")].into_iter().chain(unoptimized.map(|module| (module, " (unoptimised)"))) {
        let first = contenders.len();
        contenders.extend(Contender::interpreters(module));
        for jit in Contender::jits(module) {
            has_jit |= jit.is_ok();
            match jit {
                Ok(jit) => contenders.push(jit),
                Err(reason) => unavailable.push(reason + suffix),
            }
        }
        contenders[first..].iter_mut().for_each(|contender| contender.name += suffix);
    }
    Report { unavailable, has_jit, ..compare(&contenders, samples) }
}

/// Compares each contender with the first, up to the first difference. Outputs are matched by name.
///
/// # Panics
/// If there is no contender, or if given data is shorter than the samples need.
pub fn compare(contenders: &[Contender], samples: &Samples) -> Report {
    let _float_state = DefaultFloatState::enter();
    let compared = contenders.iter().map(|contender| contender.name.clone()).collect();
    let mut report = Report { compared, ..Report::default() };
    for round in samples.rounds(contenders[0].module) {
        for start in (0..samples.count).step_by(TILE) {
            let range = start..samples.count.min(start + TILE);
            match compare_tile(contenders, round, range.clone()) {
                Tile::Same => report.samples += range.len(),
                Tile::Unfinished => {
                    report.unfinished_rounds += 1;
                    break;
                }
                Tile::Differs(mismatch) => return Report { mismatch: Some(*mismatch), ..report },
            }
        }
    }
    report
}

enum Tile {
    Same,
    Unfinished,
    Differs(Box<Mismatch>),
}

fn compare_tile(contenders: &[Contender], round: Round, range: Range<usize>) -> Tile {
    let (baseline, started) = (&contenders[0], Instant::now());
    let (mut data, mut data_is_for) = (Data::new(round, baseline.module, range.clone()), baseline.module);
    let Ok(expected) = baseline.run(round, &data, range.clone(), round.samples.patience) else {
        return Tile::Unfinished;
    };
    let limit = round.samples.patience.saturating_add(started.elapsed() * SLOWEST_RATIO);

    let mut first: Option<Mismatch> = None;
    for contender in contenders[1..].iter().filter(|contender| contender.reach > range.start) {
        if !std::ptr::eq(data_is_for, contender.module) {
            (data, data_is_for) = (Data::new(round, contender.module, range.clone()), contender.module);
        }
        let found = match contender.run(round, &data, range.start..range.end.min(contender.reach), limit) {
            Ok(actual) => first_difference((baseline.module, &expected), (contender.module, &actual))
                .map(|(at, found)| (at, Some(found))),
            Err(_) => Some((0, None)),
        };
        let is_earlier = |(at, _): &(usize, _)| first.as_ref().is_none_or(|first| range.start + at < first.sample);
        if let Some((at, difference)) = found.filter(is_earlier) {
            let tiers = [baseline.name.clone(), contender.name.clone()];
            first = Some(mismatch(tiers, contender.module, &data, range.start, at, difference));
        }
    }
    first.map_or(Tile::Same, |mismatch| Tile::Differs(Box::new(mismatch)))
}

/// Describes sample `at` of `data`, whose first is sample `start` of its round.
pub(crate) fn mismatch(
    tiers: [String; 2],
    module: &Module,
    data: &Data,
    start: usize,
    at: usize,
    difference: Option<Difference>,
) -> Mismatch {
    let inputs = named(&module.inputs, data.inputs.iter().map(|column| column[at]));
    let parameters = named(&module.parameters, data.parameters.iter().copied());
    Mismatch { tiers, sample: start + at, inputs, parameters, difference }
}

/// A module, and one column for each of its output slots.
type Outputs<'a> = (&'a Module, &'a [Vec<u32>]);

/// The first sample in which the outputs that both have differ.
pub(crate) fn first_difference(expected: Outputs, actual: Outputs) -> Option<(usize, Difference)> {
    let expected: BTreeMap<_, _> =
        slots(expected).map(|(port, component, column)| ((&port.name, component), column)).collect();
    let differences = slots(actual).filter_map(|(port, component, actual)| {
        let expected = expected.get(&(&port.name, component))?;
        let at = expected.iter().zip(actual).position(|(a, b)| a != b)?;
        let output = if port.width() == 1 { port.name.clone() } else { format!("{}[{component}]", port.name) };
        Some((at, Difference { output, scalar: port.scalar, words: [expected[at], actual[at]] }))
    });
    differences.min_by_key(|&(at, _)| at)
}

fn slots<'a>((module, columns): Outputs<'a>) -> impl Iterator<Item = (&'a Port, usize, &'a Vec<u32>)> {
    let components = module.outputs.iter().flat_map(|port| (0..port.width()).map(move |component| (port, component)));
    components.zip(columns).map(|((port, component), column)| (port, component, column))
}

fn named(ports: &[Port], mut words: impl Iterator<Item = u32>) -> Vec<Named> {
    let take = |port: &Port| Named {
        name: port.name.clone(),
        scalar: port.scalar,
        words: words.by_ref().take(port.width()).collect(),
    };
    ports.iter().map(take).collect()
}
