// Colour models and adjustments.

const int COLOR_RGB = 0, COLOR_HSV = 1, COLOR_HSL = 2;

// The hue, and the largest and smallest channel.
vec3 hue_and_extremes(vec3 c) {
    float high = max(max(c.r, c.g), c.b), low = min(min(c.r, c.g), c.b);
    vec2 sector = c.r == high ? vec2(0.0, c.g - c.b) : c.g == high ? vec2(2.0, c.b - c.r) : vec2(4.0, c.r - c.g);
    float hue = (sector.x + safe_divide(sector.y, high - low)) * (1.0 / 6.0);
    return vec3(hue < 0.0 ? hue + 1.0 : hue, high, low);
}

vec3 hsv_of_rgb(vec3 color) {
    vec3 parts = hue_and_extremes(color);
    return vec3(parts.x, (parts.y - parts.z) / (parts.y + 1e-20), parts.y);
}

vec3 hsl_of_rgb(vec3 color) {
    vec3 parts = hue_and_extremes(color);
    float high = parts.y, low = parts.z, lightness = min(0.5 * (high + low), 1.0);
    float room = lightness > 0.5 ? 2.0 - high - low : high + low;
    return vec3(parts.x, high == low ? 0.0 : (high - low) / room, lightness);
}

vec3 pure_hue(float hue) {
    vec3 apart = abs(6.0 * hue - vec3(3.0, 2.0, 4.0));
    return saturate(vec3(apart.r - 1.0, 2.0 - apart.gb));
}

vec3 rgb_of_hsv(vec3 hsv) { return hsv.z * (1.0 + hsv.y * (pure_hue(hsv.x) - 1.0)); }

vec3 rgb_of_hsl(vec3 hsl) { return hsl.z + (pure_hue(hsl.x) - 0.5) * (hsl.y * (1.0 - abs(2.0 * hsl.z - 1.0))); }

/// The channels of a colour. The outputs keep their names in every mode.
/// @option mode: rgb hsv hsl = rgb
/// @in color: color = 1
/// @out red: float
/// @out green: float
/// @out blue: float
/// @out alpha: float
vec4 node_separate_color(const int mode, vec4 color) {
    vec3 rgb = color.rgb;
    return vec4(mode == COLOR_HSV ? hsv_of_rgb(rgb) : mode == COLOR_HSL ? hsl_of_rgb(rgb) : rgb, color.a);
}

/// Makes a colour from its channels. The inputs keep their names in every mode.
/// @option mode: rgb hsv hsl = rgb
/// @in red: float
/// @in green: float
/// @in blue: float
/// @in alpha: float = 1
/// @out color: color
vec4 node_combine_color(const int mode, vec3 channels, float alpha) {
    return vec4(mode == COLOR_HSV ? rgb_of_hsv(channels) : mode == COLOR_HSL ? rgb_of_hsl(channels) : channels, alpha);
}

/// Raises each positive channel to a power.
/// @in color: color = 1
/// @in gamma: float = 1
/// @out color: color alpha color
vec4 node_gamma(vec4 color, float gamma) {
    return vec4(mix(color.rgb, pow(color.rgb, vec3(gamma)), greaterThan(color.rgb, vec3(0.0))), color.a);
}

/// Turns the hue, with 0.5 for no change, and scales saturation and value.
/// @in hue: float = 0.5
/// @in saturation: float = 1
/// @in value: float = 1
/// @in factor: float = 1
/// @in color: color = 0.8
/// @out color: color alpha color
vec4 node_hue_saturation_value(float hue, float saturation, float value, float factor, vec4 color) {
    vec3 hsv = hsv_of_rgb(color.rgb);
    hsv = vec3(fract(hsv.x + hue + 0.5), hsv.z == 0.0 ? 0.0 : saturate(hsv.y * saturation), hsv.z * value);
    return vec4(max(lerp(color.rgb, rgb_of_hsv(hsv), factor), 0.0), color.a);
}

/// Adjusts brightness and contrast.
/// @in color: color = 1
/// @in brightness: float
/// @in contrast: float
/// @out color: color alpha color
vec4 node_brightness_contrast(vec4 color, float brightness, float contrast) {
    return vec4(max((1.0 + contrast) * color.rgb + (brightness - 0.5 * contrast), 0.0), color.a);
}

/// The negative of a colour.
/// @in factor: float = 1
/// @in color: color
/// @out color: color alpha color
vec4 node_invert_color(float factor, vec4 color) { return vec4(lerp(color.rgb, 1.0 - color.rgb, factor), color.a); }

/// The luminance of a colour.
/// @in color: color = 0.5
/// @out val: float
float node_rgb_to_bw(vec4 color) { return luminance(color.rgb); }
