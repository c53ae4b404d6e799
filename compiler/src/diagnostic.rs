//! Errors and warnings that point at source text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::source::{SourceMap, Span};

/// After this many errors the rest are dropped, and a front end should stop.
const MAX_ERRORS: usize = 20;
/// The most that one label underlines, in bytes.
const MAX_UNDERLINED: usize = 400;
/// A label on longer lines than this, as in a minified file, shows only its place.
const MAX_QUOTED: usize = 16 << 10;

/// Whether a diagnostic refuses the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The program is refused.
    Error,
    /// The program compiles, but may not do what was meant.
    Warning,
}

/// Underlined text, and what is said about it.
#[derive(Clone, Debug, PartialEq)]
struct Label {
    span: Span,
    text: String,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first is where the fault is.
    labels: Vec<Label>,
    notes: Vec<String>,
    hints: Vec<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::unplaced(message).label(span, "")
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// An error that no piece of text accounts for. Its message should name the file.
    pub fn unplaced(message: impl Into<String>) -> Diagnostic {
        let (labels, notes, hints) = Default::default();
        Diagnostic { severity: Severity::Error, message: message.into(), labels, notes, hints }
    }

    /// Writes `text` beside the fault's underline.
    pub fn here(mut self, text: impl Into<String>) -> Diagnostic {
        if let Some(primary) = self.labels.first_mut() {
            primary.text = text.into();
        }
        self
    }

    /// Underlines another place, in any file.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Adds a fact that explains the fault.
    pub fn note(mut self, text: impl Into<String>) -> Diagnostic {
        self.notes.push(text.into());
        self
    }

    /// Adds a way to mend the fault.
    pub fn hint(mut self, text: impl Into<String>) -> Diagnostic {
        self.hints.push(text.into());
        self
    }

    /// Adds a hint if one of `candidates` is a near miss of `name`.
    pub fn suggest(self, name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Diagnostic {
        match nearest(name, candidates) {
            Some(found) => self.hint(format!("did you mean `{}`?", found.as_ref())),
            None => self,
        }
    }

    /// Where the fault is.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    /// The message as rustc would print it, without colours or a final line break.
    pub fn render(&self, sources: &SourceMap) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let definition = self.span().and_then(|span| sources.macro_behind(span));
        let definition = definition.map(|span| Label { span, text: "in this macro".to_owned() });
        for excerpt in Excerpt::all(self.labels.iter().chain(&definition), sources) {
            group = excerpt.add_to(group, sources);
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let hints = self.hints.iter().map(|hint| Level::HELP.message(hint));
        Renderer::plain().render(&[group.elements(notes).elements(hints)])
    }
}

/// The part of a file that is shown around some labels.
struct Excerpt<'a> {
    shown: Span,
    too_long: bool,
    labels: Vec<(AnnotationKind, Range<usize>, &'a str)>,
}

impl<'a> Excerpt<'a> {
    /// The labels, with those of one file together unless their lines are too long to show.
    fn all(labels: impl Iterator<Item = &'a Label>, sources: &SourceMap) -> Vec<Excerpt<'a>> {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for (index, label) in labels.enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let new = Excerpt::of(label, kind, sources);
            match excerpts.iter_mut().find(|old| old.shown.file == new.shown.file && !old.too_long && !new.too_long) {
                Some(old) => {
                    old.shown = old.shown.to(new.shown);
                    old.labels.extend(new.labels);
                }
                None => excerpts.push(new),
            }
        }
        excerpts
    }

    fn of(label: &'a Label, kind: AnnotationKind, sources: &SourceMap) -> Excerpt<'a> {
        let file = sources.file(label.span.file);
        let start = file.text.floor_char_boundary(label.span.start as usize);
        let end = file.text.ceil_char_boundary((label.span.end as usize).clamp(start, start + MAX_UNDERLINED));
        let lines = file.line_range(file.line_of(start as u32)).start..file.line_range(file.line_of(end as u32)).end;
        let (too_long, shown) = (lines.len() > MAX_QUOTED, Span::new(label.span.file, lines));
        Excerpt { shown, too_long, labels: vec![(kind, start..end, &label.text)] }
    }

    fn add_to(self, group: Group<'a>, sources: &'a SourceMap) -> Group<'a> {
        let file = sources.file(self.shown.file);
        if self.too_long {
            let at = file.position(self.labels[0].1.start as u32);
            return group.element(Origin::path(&*file.name).line(at.line as usize).char_column(at.column as usize));
        }
        let first_line = file.line_of(self.shown.start) as usize;
        let snippet = Snippet::source(sources.text(self.shown)).path(&*file.name).line_start(first_line);
        let base = self.shown.start as usize;
        group.element(snippet.annotations(self.labels.into_iter().map(|(kind, range, text)| {
            kind.span(range.start - base..range.end - base).label(Some(text).filter(|text| !text.is_empty()))
        })))
    }
}

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn nearest<T: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    const LONGEST_COMPARED: usize = 100;
    let allowed = name.len().max(3) / 3;
    let lower = name.to_lowercase();
    let distance = |other: &str| {
        let comparable = other != name && name.len() <= LONGEST_COMPARED && other.len().abs_diff(name.len()) <= allowed;
        let distance = comparable.then(|| strsim::osa_distance(&lower, &other.to_lowercase()))?;
        (distance <= allowed && distance < name.len()).then_some(distance)
    };
    // Ties go by name, so that the order of a hash table never shows.
    let close = candidates.into_iter().filter_map(|candidate| Some((distance(candidate.as_ref())?, candidate)));
    close.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref()))).map(|(_, candidate)| candidate)
}

/// `1 value`, `2 values`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A failure whose message is already among the [`Diagnostics`].
#[derive(Clone, Copy, Debug)]
pub struct Reported;

/// The errors and warnings of one compilation, in the order in which they were found.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    /// Records a diagnostic. A repeat of an earlier one, as from each use of a faulty macro, is only counted.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= MAX_ERRORS && !self.list.contains(&diagnostic) {
            self.list.push(diagnostic);
        }
    }

    #[cold]
    pub fn fail<T>(&mut self, error: Diagnostic) -> Result<T, Reported> {
        self.push(error);
        Err(Reported)
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter()
    }

    /// Every message, with blank lines between them.
    pub fn render(&self, sources: &SourceMap) -> String {
        self.iter().map(|diagnostic| diagnostic.render(sources)).collect::<Vec<_>>().join("\n\n")
    }
}
