// Woven Truchet tiles, written as some authors like to: mostly in macros.
#define R iResolution.xy
#define S(edge, d) smoothstep(1.5 * ZOOM / R.y, -1.5 * ZOOM / R.y, (d) - (edge))
#define ROT(a) mat2(cos(a), sin(a), -sin(a), cos(a))
#define PALETTE(t) (.55 + .45 * cos(6.2832 * ((t) + vec3(0, .12, .25))))
#define REPEAT(i, n) for (int i = 0; i < (n); ++i)
#define CHANNEL(name, scale) float layer_##name(float d) { return .5 + .5 * cos(d * scale); }
#define ZOOM 7.
#define STRANDS 2

#if STRANDS > 1 && !defined(FLAT)
#  define SHADE(d) (1. - .7 * smoothstep(.32, .12, d))
#else
#  define SHADE(d) 1.
#endif

CHANNEL(ribs, 70.)

uint hash(ivec2 cell) {
    uvec2 q = uvec2(cell) * uvec2(1597334673u, 3812015801u);
    return (q.x ^ q.y) * 1597334673u >> 16;
}

void mainImage(out vec4 color, vec2 pixel) {
    vec2 p = ROT(.3) * (pixel - .5 * R) / R.y * ZOOM + .2 * iTime, f = fract(p) - .5;
    uint h = hash(ivec2(floor(p)));
    if ((h & 1u) == 0u) f.x = -f.x;

    vec3 c = vec3(.06, .05, .08);
    REPEAT(strand, STRANDS) {
        float side = strand == 0 ? 1. : -1.;
        float d = (h & 6u) == 0u ? abs(f[strand ^ int(h >> 3 & 1u)])
                                 : abs(length(f - .5 * side) - .5);
        vec3 dye = PALETTE(.04 * (p.x + p.y)) * max(1. - 2.5 * d, 0.) * (.8 + .2 * layer_ribs(d));
        c = mix(c * SHADE(d), dye, S(.16, d));
    }
    color = vec4(sqrt(c), 1);
}
