// An orbit-trapped fractal. It keeps its state in mutable globals, leaves variables uninitialised, and loops with
// `for (;;)` and the comma operator.

float time = iTime * 0.15, nearest;
vec3 trap;
int rounds;

void fold(inout vec2 z) {
    z = abs(z) / clamp(dot(z, z), 0.35, 1.0) - vec2(0.82 + 0.05 * sin(time), 0.63);
    trap += exp(-14.0 * abs(vec3(z, length(z) - 0.6)));
    nearest = rounds++ == 0 ? length(z) : min(nearest, length(z));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 z = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    float angle = abs(mod(atan(z.y, z.x), 1.0472) - 0.5236), glow;
    z = 0.6 * length(z) * vec2(cos(angle), sin(angle));

    for (;;) {
        if (fold(z), glow += 0.02 / (0.1 + nearest), rounds >= 5) break;
    }
    vec3 color = trap.x * vec3(0.30, 0.09, 0.02) + trap.y * vec3(0.02, 0.14, 0.26) + trap.z * vec3(0.12, 0.10, 0.06);
    fragColor = vec4(sqrt(1.0 - exp(-color * color * 4.0 - 0.02 * glow)), 1.0);
}
