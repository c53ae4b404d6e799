// Vectors packed into one word, first component lowest.

uint joined_fields(ivec2 v) { return uint((v.x & 0xffff) | (v.y << 16)); }
uint joined_fields(ivec4 v) { return uint((v.x & 0xff) | ((v.y & 0xff) << 8) | ((v.z & 0xff) << 16) | (v.w << 24)); }

genIType quantized(genType x, float low, float scale) { return __ftos(__fround(clamp(x, low, 1.0) * scale)); }

const float HALF_MIN_NORMAL = 6.103515625e-5, HALF_DENORMAL_STEPS = 16777216.0;
const int HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_SIGN = 0x8000;

// What turns the bits of a half's exponent into those of a float's.
const int HALF_REBIAS = (127 - 15) * EXPONENT_UNIT;

// Rounds to the nearest half, ties to even.
genIType half_of_float(genType x) {
    float a = abs(x);
    int bits = int(__tobits(x)), magnitude = (bits & 0x7fffffff) - HALF_REBIAS;
    int normal = min((magnitude + 0xfff + ((magnitude >> 13) & 1)) >> 13, HALF_INFINITY);
    int finite = __iselect(a < HALF_MIN_NORMAL, __ftos(__fround(a * HALF_DENORMAL_STEPS)), normal);
    return __iselect(x != x, HALF_NAN, finite | ((bits >> 16) & HALF_SIGN));
}

genType float_of_half(genIType bits) {
    int magnitude = bits & (HALF_SIGN - 1);
    float normal = __frombits((magnitude << 13) + __iselect(magnitude < HALF_INFINITY, HALF_REBIAS, 2 * HALF_REBIAS));
    return __fflip(__fselect(magnitude < 0x400, float(magnitude) / HALF_DENORMAL_STEPS, normal), bits << 16);
}

#pragma public 300 400

uint packUnorm2x16(vec2 v) { return joined_fields(quantized(v, 0.0, 65535.0)); }
vec2 unpackUnorm2x16(uint word) { return vec2(ivec2(word & 0xffffu, word >> 16)) / 65535.0; }

#pragma public 300 420

uint packSnorm2x16(vec2 v) { return joined_fields(quantized(v, -1.0, 32767.0)); }
vec2 unpackSnorm2x16(uint word) { return max(vec2(ivec2(word << 16, word) >> 16) / 32767.0, -1.0); }

uint packHalf2x16(vec2 v) { return joined_fields(half_of_float(v)); }
vec2 unpackHalf2x16(uint word) { return float_of_half(ivec2(word, word >> 16)); }

#pragma public 310 400

uint packUnorm4x8(vec4 v) { return joined_fields(quantized(v, 0.0, 255.0)); }
vec4 unpackUnorm4x8(uint word) { return vec4(ivec4(word, word >> 8, word >> 16, word >> 24) & 0xff) / 255.0; }

uint packSnorm4x8(vec4 v) { return joined_fields(quantized(v, -1.0, 127.0)); }
vec4 unpackSnorm4x8(uint word) { return max(vec4((ivec4(word) << ivec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0); }
