//! Pads the islands: a texel near one repeats the nearest texel of it, so that filtering brings no background in.
//!
//! This is the distance transform of Felzenszwalb and Huttenlocher: first the nearest covered texel in each column,
//! then for each gap in a row the lower envelope of the parabolas that those give.

use std::ops::Range;

/// A texel's column and row.
pub type Texel = [u32; 2];

/// A row that is further from every real one than any margin.
const NOWHERE: u32 = u32::MAX;

/// Calls `pad(texel, source)` for each bare texel of `rows` whose nearest covered one is at most `margin` columns and
/// rows away. `covered` gives the covered columns of a row.
pub fn for_each_padded<Runs: Iterator<Item = Range<u32>>>(
    size: [u32; 2],
    rows: Range<u32>,
    margin: u32,
    covered: impl Fn(u32) -> Runs,
    mut pad: impl FnMut(Texel, Texel),
) {
    let nearest = nearest_rows(size, rows.clone(), margin, covered);
    let mut envelope = Vec::new();
    for (row, nearest) in rows.zip(nearest.chunks(size[0] as usize)) {
        for gap in gaps(nearest, row) {
            // The covered texels at its ends are nearer than any beyond them.
            let columns = gap.start.saturating_sub(1)..size[0].min(gap.end + 1);
            let sources = columns.map(|column| [column, nearest[column as usize]]);
            lower_envelope(sources.filter(|&[_, y]| y.abs_diff(row) <= margin), row, &mut envelope);
            let mut stretches = envelope.iter().peekable();
            let Some(mut current) = stretches.next() else { continue };
            for column in gap {
                while let Some(next) = stretches.next_if(|next| next.from < f64::from(column)) {
                    current = next;
                }
                if current.source[0].abs_diff(column) <= margin {
                    pad([column, row], current.source);
                }
            }
        }
    }
}

/// For each texel of `rows`, the nearest row in which its column is covered, if that is within the margin.
fn nearest_rows<Runs: Iterator<Item = Range<u32>>>(
    [width, height]: [u32; 2],
    rows: Range<u32>,
    margin: u32,
    covered: impl Fn(u32) -> Runs,
) -> Vec<u32> {
    let mut nearest = vec![NOWHERE; rows.len() * width as usize];
    let mut sweep = |order: &mut dyn Iterator<Item = u32>| {
        let mut latest = vec![NOWHERE; width as usize];
        for row in order {
            covered(row).for_each(|run| latest[run.start as usize..run.end as usize].fill(row));
            if rows.contains(&row) {
                let in_row = &mut nearest[(row - rows.start) as usize * width as usize..];
                for (nearest, &latest) in in_row.iter_mut().zip(&latest) {
                    *nearest = if latest.abs_diff(row) < nearest.abs_diff(row) { latest } else { *nearest };
                }
            }
        }
    };
    sweep(&mut (rows.start.saturating_sub(margin)..rows.end));
    sweep(&mut (rows.start..height.min(rows.end + margin)).rev());
    nearest
}

/// The runs of bare columns in a row.
fn gaps(nearest: &[u32], row: u32) -> impl Iterator<Item = Range<u32>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + nearest[end..].iter().position(|&y| y != row)?;
        end = start + nearest[start..].iter().take_while(|&&y| y != row).count();
        Some(start as u32..end as u32)
    })
}

/// A covered texel, and the column from which it is the nearest one.
struct Stretch {
    source: Texel,
    from: f64,
}

fn lower_envelope(sources: impl Iterator<Item = Texel>, row: u32, envelope: &mut Vec<Stretch>) {
    let offset = |[x, y]: Texel| f64::from(x).powi(2) + f64::from(y.abs_diff(row)).powi(2);
    let halfway = |left: Texel, right: Texel| (offset(right) - offset(left)) / f64::from(2 * (right[0] - left[0]));
    envelope.clear();
    for source in sources {
        while envelope.pop_if(|last| halfway(last.source, source) <= last.from).is_some() {}
        let from = envelope.last().map_or(f64::NEG_INFINITY, |last| halfway(last.source, source));
        envelope.push(Stretch { source, from });
    }
}
