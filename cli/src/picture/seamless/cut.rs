//! Finds where one picture can give way to another least visibly: the cut of least error of Efros and Freeman's image
//! quilting, with a fade along it.

use anyhow::Result;

use super::{Layers, difference, mean, spread};

/// The overlap is sampled along this many lines across it, each divided into this many cells.
const LINES: u32 = 192;
const CELLS: u32 = 64;
/// The widths of fade to try, as parts of the overlap. A wide one shows both pictures at once, and a narrow one shows
/// as an edge unless the pattern has as steep ones of its own.
const FADE_PARTS: [u32; 5] = [16, 8, 4, 2, 1];
/// By how much the two pictures may differ more across a fade than the pattern does over that distance.
const TOLERANCE: f32 = 1.1;

/// A closed path along the overlap of two pictures.
pub struct Cut {
    /// For each line across the overlap, the depth in pixels at which the fade starts.
    starts: Vec<f32>,
    width: f32,
    /// The depth from which the inner picture is untouched.
    pub depth: u32,
}

impl Cut {
    /// The cut through an overlap of `length` lines of `depth` pixels. `draw` gives one of them, from the edge inwards,
    /// in the picture that holds the inside and in the one that holds the edge.
    pub fn find(length: u32, depth: u32, draw: impl Fn(u32) -> Result<[Layers; 2]>) -> Result<Cut> {
        let cells = CELLS.min(depth);
        let widths = FADE_PARTS.map(|parts| cells.div_ceil(parts) as usize);
        let measure = |line| Ok(Line::measure(&draw(line)?, cells as usize, widths));
        let lines = spread(LINES, length).map(measure).collect::<Result<Vec<_>>>()?;
        let mut fades = widths.into_iter().enumerate().map(|(index, width)| Fade::best(&lines, index, width));
        let fade = fades.find(|fade| fade.is_hidden || fade.width == cells as usize).expect("the last is that wide");

        let cell = depth as f32 / cells as f32;
        let start = |line: u32| {
            let knots = fade.path.len();
            let along = (line as f32 + 0.5) / length as f32 * knots as f32 + (knots as f32 - 0.5);
            let [before, after] = [0, 1].map(|next| fade.path[(along as usize + next) % knots] as f32);
            cell * (before + along.fract() * (after - before))
        };
        let deepest = fade.path.iter().max().expect("a line was sampled") + fade.width;
        let depth = (deepest as u32 * depth).div_ceil(cells);
        Ok(Cut { starts: (0..length).map(start).collect(), width: cell * fade.width as f32, depth })
    }

    /// The inner picture's share of a pixel.
    pub fn share(&self, line: u32, depth: u32) -> f32 {
        if depth >= self.depth {
            return 1.0;
        }
        let t = ((depth as f32 - self.starts[line as usize]) / self.width).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    }
}

/// What one layer is like along one line across the overlap.
struct Line {
    /// How much the two pictures differ in each cell.
    mismatch: Vec<f32>,
    /// How much the pattern changes by itself over each width of fade.
    changes: [f32; FADE_PARTS.len()],
}

impl Line {
    fn measure([inner, outer]: &[Layers; 2], cells: usize, widths: [usize; FADE_PARTS.len()]) -> Vec<Line> {
        let of_layer = |(inner, outer): (&Vec<_>, &Vec<_>)| {
            let pixel = |cell: usize| cell * inner.len() / cells;
            let mismatch = |cell| difference(&inner[pixel(cell)..pixel(cell + 1)], &outer[pixel(cell)..]);
            let changes = widths.map(|width| difference(inner, &inner[pixel(width)..]));
            Line { mismatch: (0..cells).map(mismatch).collect(), changes }
        };
        inner.iter().zip(outer).map(of_layer).collect()
    }

    fn mismatch_within(&self, start: usize, width: usize) -> f32 {
        self.mismatch[start..start + width].iter().sum::<f32>() / width as f32
    }
}

/// A fade of one width, in cells.
struct Fade {
    width: usize,
    /// Its first cell in each sampled line.
    path: Vec<usize>,
    is_hidden: bool,
}

impl Fade {
    /// `lines` has each sampled line's layers, and `index` is that of `width` in their changes.
    fn best(lines: &[Vec<Line>], index: usize, width: usize) -> Fade {
        let of_layer = |layer: usize| lines.iter().map(move |layers| &layers[layer]);
        let layers = 0..lines[0].len();
        // Layers count alike, whatever their range.
        let usual = |layer| mean(of_layer(layer).flat_map(|line| line.mismatch.iter().copied())).max(f32::EPSILON);
        let usual = Vec::from_iter(layers.clone().map(usual));
        let costs = |layers: &Vec<Line>| {
            let cost =
                |start| layers.iter().zip(&usual).map(|(line, usual)| line.mismatch_within(start, width) / usual).sum();
            Vec::from_iter((0..=layers[0].mismatch.len() - width).map(cost))
        };
        let path = cheapest_loop(&Vec::from_iter(lines.iter().map(costs)));
        let is_hidden = layers.into_iter().all(|layer| {
            let mismatch = mean(of_layer(layer).zip(&path).map(|(line, &start)| line.mismatch_within(start, width)));
            mismatch <= TOLERANCE * mean(of_layer(layer).map(|line| line.changes[index])) + f32::EPSILON
        });
        Fade { width, path, is_hidden }
    }
}

/// A cheap path with a cell in each row of `costs`, which moves by at most one from row to row and ends where it began.
fn cheapest_loop(costs: &[Vec<f32>]) -> Vec<usize> {
    let cells = costs[0].len();
    let end = cheapest(&totals(costs, vec![0.0; cells])[costs.len() - 1], 0..cells);
    let from_end = (0..cells).map(|cell| if cell == end { 0.0 } else { f32::INFINITY }).collect();
    let mut path = vec![end];
    for totals in totals(costs, from_end).iter().rev().skip(1) {
        path.push(cheapest(totals, neighbours(path[path.len() - 1], cells)));
    }
    path.reverse();
    path
}

/// The least cost of reaching each cell of each row, given that of the row before the first.
fn totals(costs: &[Vec<f32>], mut before: Vec<f32>) -> Vec<Vec<f32>> {
    let row = |costs: &Vec<f32>| {
        let total = |(cell, cost)| cost + before[cheapest(&before, neighbours(cell, costs.len()))];
        before = costs.iter().enumerate().map(total).collect();
        before.clone()
    };
    costs.iter().map(row).collect()
}

/// A cell comes before those beside it, so that a path goes straight where nothing is gained.
fn neighbours(cell: usize, cells: usize) -> [usize; 3] {
    [cell, cell.saturating_sub(1), (cell + 1).min(cells - 1)]
}

fn cheapest(totals: &[f32], cells: impl IntoIterator<Item = usize>) -> usize {
    cells.into_iter().min_by(|&a, &b| totals[a].total_cmp(&totals[b])).expect("there is a cell")
}
