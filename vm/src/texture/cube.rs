//! The borders of a cube's faces.

use super::format::Color;
use super::level::Level;

/// The directions in which `s` and `t` grow on each face, and its normal (OpenGL ES 3.0, table 3.21).
const FACES: [[[i32; 3]; 3]; 6] = [
    [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
    [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
    [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
    [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
    [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
];

pub fn append_with_borders(level: &Level, words: &mut Vec<u32>) {
    let side = level.size[0] as i32;
    for face in 0..FACES.len() {
        for y in -1..=side {
            (-1..=side).for_each(|x| level.format.append(color(level, face, x, y), words));
        }
    }
}

/// A texel of a face or of its border. A border's corner is the mean of the three texels that meet there.
fn color(level: &Level, face: usize, x: i32, y: i32) -> Color {
    let side = level.size[0] as i32;
    let [inner_x, inner_y] = [x, y].map(|index| index.clamp(0, side - 1));
    match (x == inner_x, y == inner_y) {
        (true, true) => level.color([x as u32, y as u32, face as u32]),
        (false, false) => {
            let [a, b, c] = [(inner_x, inner_y), (x, inner_y), (inner_x, y)].map(|(x, y)| color(level, face, x, y));
            std::array::from_fn(|channel| (a[channel] + b[channel] + c[channel]) / 3.0)
        }
        _ => level.color(across_edge(face, x, y, side)),
    }
}

/// The texel of a neighbouring face that lies just past an edge.
fn across_edge(face: usize, x: i32, y: i32, side: i32) -> [u32; 3] {
    // In half texels from the cube's centre, folded down over the edge.
    let [s, t] = [x, y].map(|index| (2 * index + 1 - side).clamp(-side, side));
    let [along_s, along_t, normal] = FACES[face];
    let point: [i32; 3] = std::array::from_fn(|i| s * along_s[i] + t * along_t[i] + (side - 1) * normal[i]);
    let along = |direction: [i32; 3]| (0..3).map(|i| point[i] * direction[i]).sum::<i32>();
    let neighbour = (0..FACES.len()).max_by_key(|&other| along(FACES[other][2])).unwrap_or(face);
    let [x, y, _] = FACES[neighbour].map(|direction| ((along(direction) + side - 1) / 2) as u32);
    [x, y, neighbour as u32]
}
