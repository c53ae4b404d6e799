//! Finds the triangle under each sample of the maps.
//!
//! A row's samples belong to a triangle from where one of its edges crosses the row up to, but not including, where
//! the other does. Two triangles that share an edge compute the same crossing from the same numbers, so no sample
//! between them is missed or taken twice, however the arithmetic rounds.

use std::ops::Range;

use glam::{DVec2, Vec2};
use rayon::prelude::*;

use crate::{Mesh, Triangle, Warning};

/// Triangles are sorted into strips of this many rows, which are then filled in parallel.
const STRIP_ROWS: u32 = 32;

/// How far beyond the unit square a UV may be by rounding alone.
const SLACK: f32 = 1e-4;

/// Neighbouring samples of a row that one triangle covers.
#[derive(Clone, Debug)]
pub struct Span {
    pub columns: Range<u32>,
    pub triangle: u32,
}

/// The samples of the maps. The one in column x and row y, counted from the top, is at exactly (x, y).
#[derive(Clone, Copy)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    /// The number of samples along each side of a texel.
    pub supersample: u32,
}

impl Grid {
    /// Where a triangle's corners are.
    pub fn corners(self, mesh: &Mesh, triangle: &Triangle) -> [DVec2; 3] {
        mesh.corners(triangle).map(|vertex| {
            let uv = Vec2::from(vertex.uv).as_dvec2();
            DVec2::new(uv.x * f64::from(self.width), (1.0 - uv.y) * f64::from(self.height)) - 0.5
        })
    }

    /// The number of a sample's texel, row by row from the bottom left.
    pub fn texel_number(self, [x, y]: [u32; 2]) -> i32 {
        let [column, row, width] = [x, self.height - 1 - y, self.width].map(|samples| samples / self.supersample);
        row.wrapping_mul(width).wrapping_add(column).cast_signed()
    }

    fn uv(self, column: u32, row: u32) -> [f32; 2] {
        [(column as f32 + 0.5) / self.width as f32, 1.0 - (row as f32 + 0.5) / self.height as f32]
    }

    fn outline(self, mesh: &Mesh, triangle: &Triangle) -> Outline {
        let mut corners = self.corners(mesh, triangle);
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        Outline(corners)
    }
}

/// A triangle's corners, from top to bottom.
struct Outline([DVec2; 3]);

impl Outline {
    fn rows(&self, within: Range<u32>) -> Range<u32> {
        let [top, middle, bottom] = self.0;
        if (middle - top).perp_dot(bottom - top) == 0.0 { 0..0 } else { between(top.y, bottom.y, within) }
    }

    fn columns(&self, row: u32, width: u32) -> Range<u32> {
        let ([top, middle, bottom], y) = (self.0, f64::from(row));
        let crossing = |from: DVec2, to: DVec2| from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x);
        let long = crossing(top, bottom);
        let short = if y < middle.y { crossing(top, middle) } else { crossing(middle, bottom) };
        between(long.min(short), long.max(short), 0..width)
    }
}

/// The whole numbers from `low` on and below `high`.
fn between(low: f64, high: f64, within: Range<u32>) -> Range<u32> {
    let next = |bound: f64| (bound.ceil() as u32).clamp(within.start, within.end);
    next(low)..next(high)
}

/// Which triangle covers each sample.
pub struct Layout {
    pub grid: Grid,
    /// The spans of each row, in order.
    rows: Vec<Box<[Span]>>,
    pub warnings: Vec<Warning>,
}

impl Layout {
    pub fn new(mesh: &Mesh, grid: Grid) -> Layout {
        let strips = sort_into_strips(mesh, grid).into_par_iter().enumerate();
        let strips: Vec<Strip> = strips.map(|(at, triangles)| Strip::fill(mesh, grid, at as u32, &triangles)).collect();
        let overlap = strips.iter().find_map(|strip| strip.overlap);
        let rows: Vec<_> = strips.into_iter().flat_map(|strip| strip.rows).collect();

        let is_inside = |uv: f32| (-SLACK..=1.0 + SLACK).contains(&uv);
        let is_outside = |face: &&Triangle| !mesh.corners(face).iter().flat_map(|vertex| vertex.uv).all(is_inside);
        let outside = mesh.triangles.iter().filter(is_outside).count();
        let warnings = [
            overlap.map(|uv| Warning::Overlap { uv }),
            (outside > 0).then_some(Warning::Outside(outside)),
            (mesh.unmapped > 0).then_some(Warning::Unmapped(mesh.unmapped)),
            rows.iter().all(|row| row.is_empty()).then_some(Warning::Empty),
        ];
        Layout { grid, rows, warnings: warnings.into_iter().flatten().collect() }
    }

    /// The covered samples among some columns of a row.
    pub fn spans(&self, row: u32, within: Range<u32>) -> impl Iterator<Item = Span> {
        let (spans, Range { start, end }) = (&self.rows[row as usize], within);
        let from_start = &spans[spans.partition_point(|span| span.columns.end <= start)..];
        from_start.iter().take_while(move |span| span.columns.start < end).map(move |span| Span {
            columns: span.columns.start.max(start)..span.columns.end.min(end),
            triangle: span.triangle,
        })
    }
}

fn sort_into_strips(mesh: &Mesh, grid: Grid) -> Vec<Vec<u32>> {
    let mut strips = vec![Vec::new(); grid.height.div_ceil(STRIP_ROWS) as usize];
    for (triangle, index) in mesh.triangles.iter().zip(0..) {
        let rows = grid.outline(mesh, triangle).rows(0..grid.height);
        if !rows.is_empty() {
            (rows.start / STRIP_ROWS..rows.end.div_ceil(STRIP_ROWS)).for_each(|at| strips[at as usize].push(index));
        }
    }
    strips
}

struct Strip {
    rows: Vec<Box<[Span]>>,
    overlap: Option<[f32; 2]>,
}

impl Strip {
    fn fill(mesh: &Mesh, grid: Grid, index: u32, triangles: &[u32]) -> Strip {
        let first = index * STRIP_ROWS;
        let range = first..grid.height.min(first + STRIP_ROWS);
        let mut rows: Vec<Row> = range.clone().map(|_| Row::new(grid.width)).collect();
        let mut overlap = None;
        // As in Blender, the last of overlapping triangles shows.
        for &triangle in triangles.iter().rev() {
            let outline = grid.outline(mesh, &mesh.triangles[triangle as usize]);
            for row in outline.rows(range.clone()) {
                let taken = rows[(row - first) as usize].claim(outline.columns(row, grid.width), triangle);
                overlap = overlap.or(taken.map(|column| grid.uv(column, row)));
            }
            // Faces that were never unwrapped all cover the whole square.
            if overlap.is_some() && rows.iter_mut().all(|row| row.first_free(0) == grid.width) {
                break;
            }
        }
        Strip { rows: rows.into_iter().map(Row::finish).collect(), overlap }
    }
}

/// A row that is being shared out.
struct Row {
    spans: Vec<Span>,
    /// A free column holds itself. A taken one leads towards the next free one, so that a thousand islands on top of
    /// each other do not take a thousand passes over the row.
    next_free: Vec<u32>,
}

impl Row {
    fn new(width: u32) -> Row {
        Row { spans: Vec::new(), next_free: (0..=width).collect() }
    }

    /// Gives the free ones of these columns to a triangle. Returns one that was taken already, if any was.
    fn claim(&mut self, columns: Range<u32>, triangle: u32) -> Option<u32> {
        let (mut start, mut taken) = (columns.start, None);
        while start < columns.end {
            let end = (start..columns.end).find(|&at| self.next_free[at as usize] != at).unwrap_or(columns.end);
            if end > start {
                self.next_free[start as usize..end as usize].fill(end);
                self.spans.push(Span { columns: start..end, triangle });
            }
            taken = taken.or((end < columns.end).then_some(end));
            start = self.first_free(end);
        }
        taken
    }

    fn first_free(&mut self, mut column: u32) -> u32 {
        while self.next_free[column as usize] != column {
            let skipped = self.next_free[self.next_free[column as usize] as usize];
            self.next_free[column as usize] = skipped;
            column = skipped;
        }
        column
    }

    fn finish(mut self) -> Box<[Span]> {
        self.spans.sort_unstable_by_key(|span| span.columns.start);
        self.spans.into()
    }
}
