// The nodes that read images. They filter and wrap as their options say, whatever the texture's own settings.

const int IMAGE_LINEAR = 0, IMAGE_CLOSEST = 1;
const int EXTENSION_REPEAT = 0, EXTENSION_EXTEND = 1, EXTENSION_CLIP = 2, EXTENSION_MIRROR = 3;

// The texel that a whole number stands for, on an axis of `size` texels.
#pragma inline
ivec2 image_index(const int extension, vec2 at, vec2 size) {
    if (extension == EXTENSION_REPEAT) at -= size * floor((at + 0.5) * (1.0 / size));
    if (extension == EXTENSION_MIRROR) {
        at -= 2.0 * size * floor((at + 0.5) * (0.5 / size));
        at = min(at, 2.0 * size - 1.0 - at);
    }
    return ivec2(clamp(at, vec2(0.0), size - 1.0));
}

#pragma inline
vec4 image_texel(const int extension, sampler2D image, vec2 at, vec2 size) {
    ivec2 index = image_index(extension, at, size);
    vec4 texel = texelFetch(image, index, 0);
    return extension == EXTENSION_CLIP && vec2(index) != at ? vec4(0.0) : texel;
}

#pragma inline
vec4 image_row(const int extension, sampler2D image, vec2 at, vec2 size, float t) {
    vec4 left = image_texel(extension, image, at, size);
    return lerp(left, image_texel(extension, image, vec2(at.x + 1.0, at.y), size), t);
}

#pragma noinline
vec4 image_sample(const int interpolation, const int extension, sampler2D image, vec2 uv) {
    vec2 size = vec2(textureSize(image, 0));
    if (interpolation == IMAGE_CLOSEST) return image_texel(extension, image, floor(uv * size), size);
    vec2 p = uv * size - 0.5, at = floor(p), t = p - at;
    if (interpolation == IMAGE_LINEAR) {
        vec2 above = vec2(at.x, at.y + 1.0);
        return lerp(image_row(extension, image, at, size, t.x), image_row(extension, image, above, size, t.x), t.y);
    }
    // The weights are turned round as they are used, which needs no indexing.
    vec4 across = ramp_spline_weights(RAMP_B_SPLINE, t.x), up = ramp_spline_weights(RAMP_B_SPLINE, t.y);
    vec4 sum = vec4(0.0);
    for (float y = -1.0; y <= 2.0; y++, up = up.yzwx) {
        for (float x = -1.0; x <= 2.0; x++, across = across.yzwx) {
            sum += across.x * up.x * image_texel(extension, image, at + vec2(x, y), size);
        }
    }
    return sum;
}

// How much a box projection reads from the side that faces each axis.
vec3 image_box_weights(vec3 normal, float fade) {
    vec3 a = abs(normal);
    a /= a.x + a.y + a.z;
    // Each axis against the next, and against the one before.
    vec3 over_next = a / (a + a.yzx), over_last = a / (a + a.zxy);
    float limit = 0.5 + 0.5 * fade;
    if (over_next.x > limit && over_last.x > limit) return vec3(1.0, 0.0, 0.0);
    if (over_next.y > limit && over_last.y > limit) return vec3(0.0, 1.0, 0.0);
    if (over_next.z > limit && over_last.z > limit) return vec3(0.0, 0.0, 1.0);
    if (fade <= 0.0) return a.x >= max(a.y, a.z) ? vec3(1.0, 0.0, 0.0) : vec3(0.0, a.y >= a.z, a.y < a.z);
    vec3 first = saturate((over_next - (1.0 - limit)) / fade);
    if (a.z < (1.0 - limit) * (a.x + a.y)) return vec3(first.x, 1.0 - first.x, 0.0);
    if (a.x < (1.0 - limit) * (a.y + a.z)) return vec3(0.0, first.y, 1.0 - first.y);
    if (a.y < (1.0 - limit) * (a.z + a.x)) return vec3(1.0 - first.z, 0.0, first.z);
    return ((3.0 - fade) * a + fade - 1.0) / (2.0 * fade);
}

vec4 image_box(const int interpolation, const int extension, sampler2D image, vec3 p, vec3 normal, float fade) {
    vec3 weights = image_box_weights(normal, fade);
    vec3 u = vec3(normal.x < 0.0 ? 1.0 - p.y : p.y, normal.y > 0.0 ? 1.0 - p.x : p.x, normal.z > 0.0 ? 1.0 - p.y : p.y);
    vec3 v = p.zzx;
    vec4 sum = vec4(0.0);
    for (int side = 0; side < 3; side++, weights = weights.yzx, u = u.yzx, v = v.yzx) {
        if (weights.x > 0.0) sum += weights.x * image_sample(interpolation, extension, image, vec2(u.x, v.x));
    }
    return sum;
}

// The height on a sphere, from 0 at the bottom to 1 at the top.
float image_latitude(vec3 direction) { return 1.0 - acos(clamp(unit(direction).z, -1.0, 1.0)) * (1.0 / PI); }

const int PROJECTION_FLAT = 0, PROJECTION_BOX = 1, PROJECTION_SPHERE = 2;

// Where a point falls on a sphere or a tube around the middle of the unit cube.
#pragma noinline
vec2 image_wrapped(const int projection, vec3 p) {
    vec3 q = 2.0 * p - 1.0;
    return vec2(0.5 - angle_of(q.y, q.x) * (1.0 / TAU), projection == PROJECTION_SPHERE ? image_latitude(q) : p.z);
}

/// Reads an image, whose origin is at its bottom left.
/// @option image: image
/// @option projection: flat box sphere tube = flat
/// @option interpolation: linear closest cubic smart = linear
/// @option projection_blend: float within 0 1
/// @option extension: repeat extend clip mirror = repeat
/// @in vector: vector = position
/// @reads normal
/// @out color: color
/// @out alpha: float
/// @costly
#pragma inline
vec4 node_image_texture(sampler2D image, const int projection, const int interpolation, float fade, const int extension,
                        vec3 vector, vec3 normal, out float alpha) {
    vec2 uv = projection >= PROJECTION_SPHERE ? image_wrapped(projection, vector) : vector.xy;
    vec4 color = projection == PROJECTION_BOX
        ? image_box(interpolation, extension, image, vector, normal, fade)
        : image_sample(interpolation, extension, image, uv);
    alpha = color.a;
    return color;
}

const int PROJECTION_EQUIRECTANGULAR = 0;

/// Reads a panorama in a direction.
/// @option image: image
/// @option projection: equirectangular mirror_ball = equirectangular
/// @option interpolation: linear closest cubic smart = linear
/// @in vector: vector = position
/// @out color: color
/// @costly
vec4 node_environment_texture(sampler2D image, const int projection, const int interpolation, vec3 vector) {
    vec3 d = unit(vector);
    vec2 uv = projection == PROJECTION_EQUIRECTANGULAR
        ? vec2(0.5 - angle_of(d.x, d.y) * (1.0 / TAU), image_latitude(vector))
        : 0.5 + 0.5 * safe_divide(d.xz, vec2(sqrt(max(2.0 - 2.0 * d.y, 0.0))));
    return image_sample(interpolation, EXTENSION_REPEAT, image, uv);
}
