//! Tables as CSV: a header, then one row per sample and one cell per component.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use bvm::{Port, Role};
use csv::{ReaderBuilder, StringRecord};

use super::{Column, Names, Table, value};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may stand above the header.
const MAX_TITLE_ROWS: usize = 50;

pub(super) fn read<'a>(text: &str, names: &mut Names<'a>) -> Result<Table<'a>> {
    let (separator, title_rows) = find_header(text, names)?;
    let mut records = records(text, separator).skip(title_rows);
    let header = records.next().context("the file is empty")??;
    let (mut columns, cells) = plan_columns(&header, names)?;
    let mut decimals = Decimals::default();
    let mut samples = 0;
    for record in records {
        let record = record?;
        if record.iter().all(|cell| matches!(cell.trim(), "" | "```")) {
            continue;
        }
        let row = || row_number(text, &record);
        ensure!(
            record.iter().skip(header.len()).all(|cell| cell.trim().is_empty()),
            "row {} has {} cells, but the header has {}; a decimal comma needs quotes or another separator",
            row(),
            record.len(),
            header.len()
        );
        for (column, cells) in columns.iter_mut().zip(&cells) {
            for &cell in cells {
                let place = || format!("row {}, column `{}`", row(), header[cell].trim());
                let number = decimals.normalize(record.get(cell).unwrap_or_default().trim(), place)?;
                column.words.push(value::parse(&number, column.port.scalar).with_context(place)?);
            }
            column.words.extend(value::lacks_alpha(column.port, cells.len()).then_some(value::OPAQUE));
        }
        samples += 1;
    }
    decimals.confirm(separator)?;
    Table::from_columns(columns, samples)
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records()
}

/// A record's line in the file. The reader's own count leaves out the empty lines before it.
fn row_number(text: &str, record: &StringRecord) -> usize {
    let start = record.position().map_or(0, |position| position.byte() as usize);
    let above = &text[..text.len() - text[start..].trim_start_matches(['\r', '\n']).len()];
    above.matches('\n').count().max(above.matches('\r').count()) + 1
}

/// The separator, and the number of records above the header: those under which most cells name a port.
fn find_header(text: &str, names: &Names) -> Result<(u8, usize)> {
    let mut best = (0, b',', 0);
    for separator in SEPARATORS {
        for (row, record) in records(text, separator).take(MAX_TITLE_ROWS + 1).enumerate() {
            let known = components(&record?, names).flatten().count();
            if known > best.0 {
                best = (known, separator, row);
            }
        }
    }
    if best.0 == 0 && !names.ports.is_empty() {
        let example = Vec::from_iter(names.ports.iter().flat_map(headings).take(8)).join(",");
        bail!("no header names a column of the program; it needs one such as `{example}`");
    }
    Ok((best.1, best.2))
}

/// An empty column for each port that the header names, and the cells of its components.
fn plan_columns<'a>(header: &StringRecord, names: &mut Names<'a>) -> Result<(Vec<Column<'a>>, Vec<Vec<usize>>)> {
    let mut found = std::collections::BTreeMap::<&str, (&Port, Vec<Option<usize>>)>::new();
    let components = Vec::from_iter(components(header, names));
    for (cell, (name, component)) in header.iter().zip(components).enumerate() {
        let Some((port, index)) = component else {
            names.ignore(name.trim());
            continue;
        };
        let (_, cells) = found.entry(&port.name).or_insert_with(|| (port, vec![None; port.width()]));
        let Some(index) = index else {
            bail!("`{}` needs a column for each component: {}", port.name, headings(port).join(", "))
        };
        ensure!(cells[index].replace(cell).is_none(), "column `{}` is given twice", name.trim());
    }
    let plan = |(port, cells): (&'a Port, Vec<Option<usize>>)| {
        let cells: Vec<usize> = cells.into_iter().map_while(|cell| cell).collect();
        let complete = cells.len() == port.width() || value::lacks_alpha(port, cells.len());
        ensure!(complete, "column `{}` is missing", headings(port)[cells.len()]);
        Ok((Column { port, words: Vec::new() }, cells))
    };
    found.into_values().map(plan).collect()
}

/// A port, and the index of one of its components unless the whole of a vector is meant.
type Component<'a> = (&'a Port, Option<usize>);

/// What each heading names: `t`, `p.x`, `p_x`, `p[0]`, or `x` for the only port.
fn components<'a>(header: &StringRecord, names: &Names<'a>) -> impl Iterator<Item = Option<Component<'a>>> {
    let headings = header.iter().map(|heading| heading.trim().trim_start_matches(['\'', '#', ' ']));
    let sole = names.sole().filter(|port| port.width() > 1);
    // A point cloud has both `x,y,z` and `r,g,b`, and only one of them is the port's.
    let has_first = |letters: &&str| headings.clone().any(|heading| heading.eq_ignore_ascii_case(&letters[..1]));
    let bare = sole.and_then(|port| Some((port, alphabets(port).into_iter().find(has_first)?)));
    headings.map(move |heading| match names.find(heading) {
        Some(port) => Some((port, (port.width() == 1).then_some(0))),
        None => {
            let lettered = || bare.and_then(|(port, letters)| Some((port, position(heading, letters)?)));
            let (port, index) = suffixed(heading, names).or_else(lettered)?;
            (port.width() > 1 && index < port.width()).then_some((port, Some(index)))
        }
    })
}

/// The port and the index in a heading such as `p.x` or `p[0]`.
fn suffixed<'a>(heading: &str, names: &Names<'a>) -> Option<(&'a Port, usize)> {
    let (name, suffix) = heading.trim_end_matches(']').rsplit_once(['.', '_', '[', ' '])?;
    let port = names.find(name)?;
    let by_letter = || alphabets(port).into_iter().find_map(|letters| position(suffix, letters));
    Some((port, suffix.parse().ok().or_else(by_letter)?))
}

fn position(letter: &str, letters: &str) -> Option<usize> {
    letters.bytes().position(|known| letter.as_bytes().eq_ignore_ascii_case(&[known]))
}

/// The letters that may name a port's components. Its own come first.
fn alphabets(port: &Port) -> [&'static str; 2] {
    match port.role {
        Role::Color => ["rgba", "xyzw"],
        Role::Rotation => ["wxyz", "rgba"],
        _ => ["xyzw", "rgba"],
    }
}

/// The headings of a port's components.
fn headings(port: &Port) -> Vec<String> {
    let [letters, _] = alphabets(port);
    let heading = |index: usize| match (port.width(), port.columns) {
        (1, _) => port.name.clone(),
        (..=4, 1) => format!("{}.{}", port.name, &letters[index..=index]),
        _ => format!("{}[{index}]", port.name),
    };
    (0..port.width()).map(heading).collect()
}

/// Works out whether a file's commas are decimal marks, as they are in much of the world.
#[derive(Default)]
struct Decimals {
    has_points: bool,
    has_commas: bool,
    /// Whether some comma cannot be a thousands separator.
    is_certain: bool,
    /// The first cell such as `1,234`, and its place.
    doubtful: Option<(String, String)>,
}

impl Decimals {
    /// The cell with a decimal point and a plain minus sign.
    fn normalize<'t>(&mut self, cell: &'t str, place: impl Fn() -> String) -> Result<Cow<'t, str>> {
        let comma = cell.split_once(',');
        self.has_points |= cell.contains('.');
        self.has_commas |= comma.is_some();
        if self.has_points && self.has_commas {
            let cell = value::quote(cell);
            bail!(
                "{}: {cell} mixes points and commas in one file; write numbers without thousands separators",
                place()
            );
        }
        if let Some((whole, fraction)) = comma {
            let whole = whole.trim_start_matches(['-', '+', '−']);
            if fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0') {
                self.is_certain = true;
            } else if self.doubtful.is_none() {
                self.doubtful = Some((value::quote(cell), place()));
            }
        }
        let is_plain = comma.is_none() && cell.is_ascii();
        Ok(if is_plain { cell.into() } else { cell.replace(',', ".").replace('−', "-").into() })
    }

    /// Refuses a file whose commas could all be thousands separators. Semicolons imply that they are not.
    fn confirm(self, separator: u8) -> Result<()> {
        match self.doubtful {
            Some((cell, place)) if !self.is_certain && separator != b';' => {
                bail!("{place}: the comma in {cell} may mark decimals or thousands; use a decimal point, or no comma")
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn write(table: &Table, output: &mut impl Write) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(table.columns.iter().flat_map(|column| headings(column.port)).map(as_text))?;
    output.write_all(&header.into_inner().map_err(csv::IntoInnerError::into_error)?)?;
    for sample in 0..table.samples {
        let mut separator: &[u8] = b"";
        for column in &table.columns {
            for &word in column.sample(sample) {
                output.write_all(std::mem::replace(&mut separator, b","))?;
                value::write(output, word, column.port.scalar, "")?;
            }
        }
        output.write_all(b"\n")?;
    }
    Ok(())
}

/// Keeps a spreadsheet from running a name as a formula. Bytecode can name its ports anything.
fn as_text(name: String) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name }
}
