//! One image file: where its channels come from, and what happens to them on the way.

use std::borrow::Cow;
use std::path::PathBuf;

use bvm::{Dialect, Port, Role};

use super::{Format, Layers, Pixel};
use crate::data::value::count;
use crate::terminal;

/// An image file to write.
#[derive(Clone)]
pub struct Map {
    pub name: String,
    pub path: PathBuf,
    pub format: Format,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    /// One output, as it is.
    Whole(Layer),
    /// A source for each of red, green, blue and alpha.
    Packed([Part; 4]),
}

/// An output that is being drawn.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    /// Its place in the [`Layers`].
    pub index: usize,
    pub look: Look,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Constant(f32),
    Component { layer: Layer, component: usize, inverted: bool },
}

/// What an output stands for, which decides how a PNG holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    /// A graph's colour: encoded as sRGB.
    Color,
    /// A graph's numbers: linear.
    Data,
    /// A graph's normal: mapped from [-1, 1] to [0, 1]. DirectX has green pointing down.
    Normal { directx: bool },
    /// A shader's output: clamped without comment.
    Framebuffer { opaque: bool },
}

impl Look {
    pub fn of(port: &Port, dialect: Dialect, directx: bool) -> Look {
        match dialect {
            Dialect::Graph if port.role == Role::Color => Look::Color,
            Dialect::Graph if bvm_bake::is_normal(port) => Look::Normal { directx },
            Dialect::Graph => Look::Data,
            _ => Look::Framebuffer { opaque: dialect == Dialect::Shadertoy },
        }
    }
}

impl Layer {
    fn pixels(self, layers: &Layers, format: Format) -> Cow<'_, [Pixel]> {
        let pixels = &layers[self.index];
        match self.look {
            Look::Normal { directx } => {
                let oriented = pixels.iter().map(|&[x, y, z, a]| [x, if directx { -y } else { y }, z, a]);
                oriented.map(|normal| if format.is_png() { encode_normal(normal) } else { normal }).collect()
            }
            Look::Framebuffer { opaque: true } if format.is_png() => {
                pixels.iter().map(|&[r, g, b, _]| [r, g, b, 1.0]).collect()
            }
            _ => pixels.into(),
        }
    }
}

/// A direction as a colour. No direction at all, as between a mesh's islands, is flat.
fn encode_normal([x, y, z, alpha]: Pixel) -> Pixel {
    let length = (x * x + y * y + z * z).sqrt();
    let [x, y, z] = if length == 0.0 { [0.0, 0.0, 1.0] } else { [x, y, z].map(|x| x / length) };
    [0.5 + 0.5 * x, 0.5 + 0.5 * y, 0.5 + 0.5 * z, alpha]
}

impl Map {
    pub fn with_path(&self, path: PathBuf) -> Map {
        Map { path, ..self.clone() }
    }

    /// Whether a PNG holds its colours as sRGB. A pack's are colours if its red, green and blue all come from some.
    pub fn is_srgb(&self) -> bool {
        let is_color = |part: &Part| {
            matches!(part, Part::Component { layer: Layer { look: Look::Color, .. }, component: 0..3, .. })
        };
        match &self.content {
            Content::Whole(layer) => layer.look == Look::Color,
            Content::Packed(parts) => parts[..3].iter().all(is_color),
        }
    }

    /// Its pixels, before they are encoded.
    pub fn pixels<'a>(&self, layers: &'a Layers) -> Cow<'a, [Pixel]> {
        let parts = match &self.content {
            Content::Whole(layer) => return layer.pixels(layers, self.format),
            Content::Packed(parts) => parts,
        };
        let mut packed = vec![[0.0; 4]; layers[0].len()];
        for (channel, &part) in parts.iter().enumerate() {
            match part {
                Part::Constant(value) => packed.iter_mut().for_each(|pixel| pixel[channel] = value),
                Part::Component { layer, component, inverted } => {
                    for (pixel, source) in packed.iter_mut().zip(layer.pixels(layers, self.format).iter()) {
                        pixel[channel] = if inverted { 1.0 - source[component] } else { source[component] };
                    }
                }
            }
        }
        packed.into()
    }

    /// Finds the flaws of some rows, whose first pixel is number `first` of the image.
    pub(super) fn inspect(&self, pixels: &[Pixel], first: usize) -> Flaws {
        /// A value this far outside [0, 1] would have had the same byte anyway.
        const SLACK: f32 = 0.5 / 255.0;
        let is_shader = matches!(self.content, Content::Whole(Layer { look: Look::Framebuffer { .. }, .. }));
        let allowed = if self.format.is_png() && !is_shader { -SLACK..=1.0 + SLACK } else { f32::MIN..=f32::MAX };
        let is_allowed = |values: &[f32]| values.iter().fold(true, |all, value| all & allowed.contains(value));
        let mut flaws = Flaws::default();
        if is_allowed(pixels.as_flattened()) {
            return flaws;
        }
        for (index, pixel) in pixels.iter().enumerate().filter(|(_, pixel)| !is_allowed(*pixel)) {
            if pixel.iter().all(|value| value.is_finite()) {
                flaws.clipped += 1;
                flaws.lowest = pixel.iter().copied().fold(flaws.lowest, f32::min);
                flaws.highest = pixel.iter().copied().fold(flaws.highest, f32::max);
            } else {
                flaws.not_finite += 1;
                flaws.first_not_finite.get_or_insert(first + index);
            }
        }
        flaws
    }
}

/// The pixels that a file does not show as the program meant them.
#[derive(Clone, Copy, Default)]
pub(super) struct Flaws {
    not_finite: usize,
    first_not_finite: Option<usize>,
    clipped: usize,
    lowest: f32,
    highest: f32,
}

impl Flaws {
    pub fn add(&mut self, other: Flaws) {
        self.not_finite += other.not_finite;
        self.first_not_finite = self.first_not_finite.into_iter().chain(other.first_not_finite).min();
        self.clipped += other.clipped;
        self.lowest = self.lowest.min(other.lowest);
        self.highest = self.highest.max(other.highest);
    }

    pub fn warn(&self, map: &Map, width: usize) {
        let (name, path) = (&map.name, map.path.display());
        if let Some(first) = self.first_not_finite {
            let (samples, x, y) = (count(self.not_finite, "sample"), first % width, first / width);
            terminal::warn(format_args!("{path}: `{name}` is not finite in {samples}; `--explain {x},{y}` says why"));
        }
        if self.clipped > 0 {
            let extremes = [self.lowest, self.highest].into_iter().filter(|value| !(0.0..=1.0).contains(value));
            terminal::warn(format_args!(
                "{path}: `{name}` reaches {}, so {} clipped to [0, 1]; .exr and .npy keep every value",
                Vec::from_iter(extremes.map(|value| value.to_string())).join(" and "),
                count(self.clipped, "sample") + if self.clipped == 1 { " is" } else { " are" },
            ));
        }
    }
}
