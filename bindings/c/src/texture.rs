//! Images for programs to read.

use std::ffi::c_void;

use bvm::{Error, Filter, Sampler, Texels, Texture, TextureKind, Wrap};

use crate::boundary::{array, handle, required, same_variants};

/// An image, with its mip levels and the way it is read.
pub struct BvmTexture(pub(crate) Texture);

/// The shape of a texture.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum BvmTextureKind {
    /// A 2D image. Its depth is 1.
    Flat = 0,
    /// Six square faces: +X, -X, +Y, -Y, +Z, -Z. Its depth is 6.
    Cube = 1,
    /// A 3D image.
    Volume = 2,
}

same_variants!(BvmTextureKind, TextureKind: Flat, Cube, Volume);

/// The type of a texel's four channels.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum BvmChannel {
    /// `float`.
    Float = 0,
    /// `uint8_t`.
    Uint8 = 1,
    /// `uint16_t`.
    Uint16 = 2,
}

/// What lies outside the coordinates 0 to 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum BvmWrap {
    /// The image again.
    Repeat = 0,
    /// The texel at the edge.
    Clamp = 1,
    /// The image again, with every other copy reflected.
    Mirror = 2,
}

same_variants!(BvmWrap, Wrap: Repeat, Clamp, Mirror);

/// RGBA texels, row by row from the bottom and then slice by slice, and how to read them.
#[repr(C)]
pub struct BvmImage {
    /// The texels.
    pub texels: *const c_void,
    /// Their type.
    pub channel: BvmChannel,
    /// The shape.
    pub kind: BvmTextureKind,
    /// The width, height and depth.
    pub size: [u32; 3],
    /// The wrap along each of them.
    pub wrap: [BvmWrap; 3],
    /// Whether to take the nearest texel and level, rather than blend.
    pub nearest: bool,
    /// Whether to make mip levels.
    pub mipmap: bool,
    /// Whether red, green and blue are sRGB-encoded.
    pub srgb: bool,
}

/// Copies an image into a texture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvm_texture_new(image: Option<&BvmImage>) -> *mut BvmTexture {
    handle(|| {
        let image = required(image)?;
        let count = image.size.iter().fold(1usize, |count, &side| count.saturating_mul(side as usize));
        // An impossible size is refused below, with no texel read.
        let channels = if count <= Texture::MAX_TEXELS { 4 * count } else { 0 };
        // SAFETY: the header's rules.
        let texels = unsafe {
            match image.channel {
                BvmChannel::Float => Texels::F32(array(image.texels.cast(), channels)?),
                BvmChannel::Uint8 => Texels::U8(array(image.texels.cast(), channels)?),
                BvmChannel::Uint16 => Texels::U16(array(image.texels.cast(), channels)?),
            }
        };
        let filter = if image.nearest { Filter::Nearest } else { Filter::Linear };
        let wrap = image.wrap.map(Wrap::from);
        let sampler = Sampler { filter, mipmap: image.mipmap.then_some(filter), wrap, srgb: image.srgb };
        Texture::new(image.kind.into(), image.size, texels, sampler).map(BvmTexture).map_err(Error::from)
    })
}

/// Frees a texture. The calls that it is bound to keep it.
#[unsafe(no_mangle)]
pub extern "C" fn bvm_texture_free(texture: Option<Box<BvmTexture>>) {
    drop(texture);
}
