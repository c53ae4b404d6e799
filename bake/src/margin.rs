//! Pads the islands: a texel near one repeats the nearest texel of it, so that filtering brings no background in.
//!
//! This is the distance transform of Felzenszwalb and Huttenlocher: first the nearest covered texel in each column,
//! then for each row the lower envelope of the parabolas that those give. Its cost does not depend on the margin.

use std::ops::Range;

/// A texel's column and row.
pub type Texel = [u32; 2];

/// Calls `pad(texel, source)` for each bare texel of `rows` whose nearest covered one is at most `margin` columns and
/// rows away. `covered` gives the covered columns of a row.
pub fn for_each_padded<Runs: Iterator<Item = Range<u32>>>(
    [width, height]: [u32; 2],
    rows: Range<u32>,
    margin: u32,
    covered: impl Fn(u32) -> Runs,
    mut pad: impl FnMut(Texel, Texel),
) {
    let (top, bottom) = (rows.start.saturating_sub(margin), height.min(rows.end.saturating_add(margin)));
    let mut nearest = vec![vec![None; width as usize]; rows.len()];
    let mut sweep = |order: &mut dyn Iterator<Item = u32>| {
        let mut latest = vec![None; width as usize];
        for row in order {
            covered(row).for_each(|run| latest[run.start as usize..run.end as usize].fill(Some(row)));
            if rows.contains(&row) {
                keep_nearer(&mut nearest[(row - rows.start) as usize], &latest, row, margin);
            }
        }
    };
    sweep(&mut (top..rows.end));
    sweep(&mut (rows.start..bottom).rev());

    for (row, nearest) in rows.zip(&nearest) {
        let mut envelope = lower_envelope(nearest, row).into_iter().peekable();
        let Some(mut current) = envelope.next() else { continue };
        for column in (0..width).filter(|&column| nearest[column as usize] != Some(row)) {
            while let Some(next) = envelope.next_if(|next| next.from < f64::from(column)) {
                current = next;
            }
            if current.source[0].abs_diff(column) <= margin {
                pad([column, row], current.source);
            }
        }
    }
}

fn keep_nearer(nearest: &mut [Option<u32>], candidates: &[Option<u32>], row: u32, margin: u32) {
    let distance = |source: Option<u32>| source.map_or(u32::MAX, |source| source.abs_diff(row));
    for (nearest, &candidate) in nearest.iter_mut().zip(candidates) {
        if distance(candidate) <= margin && distance(candidate) < distance(*nearest) {
            *nearest = candidate;
        }
    }
}

/// A covered texel, and the column from which it is the nearest one.
struct Stretch {
    source: Texel,
    from: f64,
}

fn lower_envelope(nearest: &[Option<u32>], row: u32) -> Vec<Stretch> {
    let offset = |[x, y]: Texel| f64::from(x).powi(2) + f64::from(y.abs_diff(row)).powi(2);
    let halfway = |left: Texel, right: Texel| (offset(right) - offset(left)) / f64::from(2 * (right[0] - left[0]));
    let mut envelope: Vec<Stretch> = Vec::new();
    // A texel between two covered ones is the nearest only to itself.
    let is_inland = |at: usize| at > 0 && nearest.get(at - 1..at + 2).is_some_and(|three| three == [Some(row); 3]);
    let coast = (0..).zip(nearest).filter(|&(column, _)| !is_inland(column as usize));
    for source in coast.filter_map(|(column, &source)| Some([column, source?])) {
        while envelope.pop_if(|last| halfway(last.source, source) <= last.from).is_some() {}
        let from = envelope.last().map_or(f64::NEG_INFINITY, |last| halfway(last.source, source));
        envelope.push(Stretch { source, from });
    }
    envelope
}
