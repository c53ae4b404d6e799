//! Images for programs to read.

use bvm::{Filter, Sampler, Texels, TextureKind, Wrap};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::{ArgumentError, Names, exception};

const KINDS: Names<TextureKind> =
    Names("kind", &[("flat", TextureKind::Flat), ("cube", TextureKind::Cube), ("volume", TextureKind::Volume)]);
const FILTERS: Names<Filter> = Names("a filter", &[("nearest", Filter::Nearest), ("linear", Filter::Linear)]);
const WRAPS: Names<Wrap> = Names("wrap", &[("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)]);

#[pyclass(frozen, module = "bvm._native")]
pub struct Texture(pub bvm::Texture);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Sampling {
    kind: String,
    filter: String,
    mipmap: Option<String>,
    wrap: [String; 3],
    srgb: bool,
}

impl Sampling {
    fn parse(&self) -> PyResult<(TextureKind, Sampler)> {
        let [s, t, r] = self.wrap.each_ref().map(|wrap| WRAPS.parse(wrap));
        let mipmap = self.mipmap.as_deref().map(|filter| FILTERS.parse(filter)).transpose()?;
        let sampler = Sampler { filter: FILTERS.parse(&self.filter)?, mipmap, wrap: [s?, t?, r?], srgb: self.srgb };
        Ok((KINDS.parse(&self.kind)?, sampler))
    }
}

#[derive(FromPyObject)]
enum Channels {
    U8(PyBuffer<u8>),
    U16(PyBuffer<u16>),
    F32(PyBuffer<f32>),
}

#[pymethods]
impl Texture {
    #[staticmethod]
    fn from_texels(python: Python, texels: Channels, size: [u32; 3], sampling: Sampling) -> PyResult<Texture> {
        let (kind, sampler) = sampling.parse()?;
        let new = |texels: Texels| python.detach(|| bvm::Texture::new(kind, size, texels, sampler));
        let texture = match texels {
            Channels::U8(buffer) => new(Texels::U8(&buffer.to_vec(python)?)),
            Channels::U16(buffer) => new(Texels::U16(&buffer.to_vec(python)?)),
            Channels::F32(buffer) => new(Texels::F32(&buffer.to_vec(python)?)),
        };
        texture.map(Texture).map_err(exception)
    }

    #[staticmethod]
    fn decode(python: Python, name: &str, file: &[u8], sampling: Sampling) -> PyResult<Texture> {
        let (kind, sampler) = sampling.parse()?;
        let texture = python.detach(|| bvm_cli::decode_texture(file, kind, sampler));
        texture.map(Texture).map_err(|error| ArgumentError::new_err(format!("{name}: {error:#}")))
    }
}
