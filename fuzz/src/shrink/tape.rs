//! Shrinks any generator's program, by editing the choices behind it.

use std::ops::Range;
use std::time::Instant;

use crate::Choices;

/// The simplest choices found by `deadline` for which `fails` holds. It must hold for those that `failed` recorded.
pub(crate) fn shrink_tape(failed: Choices, deadline: Instant, mut fails: impl FnMut(&mut Choices) -> bool) -> Choices {
    let (mut tape, mut spans) = failed.into_record();
    let (mut next, mut progressed) = (0, false);
    loop {
        // Spans are recorded as they end, so going backwards tries the outer ones first.
        let Some(span) = spans.iter().rev().nth(next).filter(|_| Instant::now() < deadline) else {
            if !std::mem::take(&mut progressed) {
                return Choices::from_tape(tape);
            }
            next = 0;
            continue;
        };
        let simpler = replacements(&tape, span, &spans).into_iter().find_map(|replacement| {
            let mut choices = Choices::from_tape([&tape[..span.start], replacement, &tape[span.end..]].concat());
            fails(&mut choices).then(|| choices.into_record()).filter(|(new, _)| weight(new) < weight(&tape))
        });
        match simpler {
            Some(record) => ((tape, spans), progressed) = (record, true),
            None => next += 1,
        }
    }
}

/// Nothing, the simplest thing, or one of the span's own largest parts.
fn replacements<'a>(tape: &'a [u32], span: &Range<usize>, spans: &[Range<usize>]) -> Vec<&'a [u32]> {
    let mut replacements: Vec<&[u32]> = vec![&[], &[0]];
    let mut end = span.end;
    for inner in spans.iter().rev().filter(|inner| *inner != span && inner.start >= span.start) {
        if inner.end <= end && replacements.len() < 6 {
            replacements.push(&tape[inner.clone()]);
            end = inner.start;
        }
    }
    replacements
}

fn weight(tape: &[u32]) -> usize {
    tape.iter().filter(|&&choice| choice != 0).count()
}
