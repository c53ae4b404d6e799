//! Tables as NumPy arrays. A `.npz` has an array per column; a `.npy` has one column, or records with a field for each.

use std::io::{BufWriter, Cursor, Seek, Write};

use anyhow::{Context, Result, ensure};
use bvm::{Port, Scalar};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::npy::{self, Array, Field};
use super::{Column, Names, Table, value};
use crate::files;

pub(super) fn read_npy<'a>(bytes: &[u8], names: &mut Names<'a>) -> Result<Table<'a>> {
    let array = Array::parse(bytes)?;
    let mut columns = Vec::new();
    for field in &array.fields {
        let port = if field.name.is_empty() && array.fields.len() == 1 {
            let advice = || format!("a plain array cannot say which column it is ({}); use a .npz", names.list());
            Some(names.sole().with_context(advice)?)
        } else {
            names.claim(&field.name)
        };
        columns.extend(port.map(|port| column(&array, field, port)).transpose()?);
    }
    Table::from_columns(columns, array.records())
}

pub(super) fn read_npz<'a>(bytes: &[u8], names: &mut Names<'a>) -> Result<Table<'a>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).context("it is not a .npz file")?;
    let mut columns = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let (name, size) = (entry.name()?.trim_end_matches(".npy").to_owned(), entry.size());
        // `arr_0` is what `savez` calls an array that it was given without a name.
        let Some(port) = names.sole().filter(|_| name == "arr_0").or_else(|| names.claim(&name)) else { continue };
        let place = || format!("array `{name}`");
        let bytes = files::read_limited(entry, size).with_context(place)?;
        let array = Array::parse(&bytes).with_context(place)?;
        ensure!(array.fields.len() == 1, "array `{name}` holds records, not numbers");
        columns.push(column(&array, &array.fields[0], port)?);
    }
    ensure!(!columns.is_empty(), "no array is named after a column of the program; {}", names.list());
    Table::from_columns(columns, 0)
}

/// A port's column. The last axes hold its components, and those before them are flattened into samples.
fn column<'a>(array: &Array, field: &Field, port: &'a Port) -> Result<Column<'a>> {
    let name = &port.name;
    let mut shape = array.shape.clone();
    shape.extend((field.width != 1).then_some(field.width));
    let width = match shape[..] {
        [.., columns, rows] if port.columns > 1 && (columns, rows) == (port.columns.into(), port.rows.into()) => {
            port.width()
        }
        [.., last] if port.width() > 1 => last,
        [_, last @ 2..=4] => last, // More likely a list of vectors than a thin grid of scalars.
        _ => 1,
    };
    let lacks_alpha = value::lacks_alpha(port, width);
    let wanted = if port.width() == 1 { "(N,)".into() } else { format!("(N, {})", port.width()) };
    ensure!(width == port.width() || lacks_alpha, "column `{name}` has shape {}, not {wanted}", npy::tuple(&shape));
    let samples = array.records().saturating_mul(field.width) / width;
    Table::check_size(samples, port.width()).with_context(|| format!("column `{name}`"))?;
    let mut words = Vec::with_capacity(samples * port.width());
    for (index, number) in array.numbers(field).with_context(|| format!("column `{name}`"))?.enumerate() {
        words.push(port.scalar.word(number).with_context(|| {
            let (row, expected) = (index / width, value::describe(port.scalar));
            format!("column `{name}`, row {} (index {row}): {number} is not {expected}", row + 1)
        })?);
        words.extend((lacks_alpha && index % 3 == 2).then_some(value::OPAQUE));
    }
    Ok(Column { port, words })
}

pub(super) fn write_npy(columns: &[Column], samples: usize, output: &mut impl Write) -> Result<()> {
    let shape = |port: &Port| Vec::from_iter((port.width() > 1).then_some(port.width()));
    if let [Column { port, .. }] = columns {
        npy::write_header(output, dtype(port), &[vec![samples], shape(port)].concat())?;
    } else {
        let field = |Column { port, .. }: &Column| {
            format!("({}, {}, {})", python_string(&port.name), dtype(port), npy::tuple(&shape(port)))
        };
        npy::write_header(output, &format!("[{}]", Vec::from_iter(columns.iter().map(field)).join(", ")), &[samples])?;
    }
    for sample in 0..samples {
        for column in columns {
            for &word in column.sample(sample) {
                match column.port.scalar {
                    Scalar::Bool => output.write_all(&[u8::from(word != 0)])?,
                    _ => output.write_all(&word.to_le_bytes())?,
                }
            }
        }
    }
    Ok(())
}

pub(super) fn write_npz(table: &Table, output: impl Write + Seek) -> Result<()> {
    let mut archive = ZipWriter::new(output);
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for column in &table.columns {
        archive.start_file(format!("{}.npy", column.port.name), stored)?;
        let mut entry = BufWriter::new(&mut archive);
        write_npy(std::slice::from_ref(column), table.samples, &mut entry)?;
        entry.flush()?;
    }
    archive.finish()?;
    Ok(())
}

fn dtype(port: &Port) -> &'static str {
    match port.scalar {
        Scalar::Float => "'<f4'",
        Scalar::Int => "'<i4'",
        Scalar::Uint => "'<u4'",
        Scalar::Bool => "'|b1'",
    }
}

fn python_string(text: &str) -> String {
    let escape = |c: char| match c {
        ' '..='~' if c != '\'' && c != '\\' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}
