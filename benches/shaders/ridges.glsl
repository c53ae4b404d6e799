// Eroded mountains from float-hashed noise with its gradient, lit from above: long chains of `fract` and matrices.

float hash(vec2 p) {
    vec3 q = fract(p.xyx * vec3(0.1381, 0.1137, 0.0953));
    q += dot(q, q.yzx + 27.19);
    return fract((q.x + q.y) * q.z);
}

// The value, and then its gradient.
vec3 noise(vec2 p) {
    vec2 i = floor(p), f = fract(p);
    vec2 u = f * f * (3.0 - 2.0 * f), du = 6.0 * f * (1.0 - f);
    float a = hash(i), b = hash(i + vec2(1.0, 0.0)), c = hash(i + vec2(0.0, 1.0)), d = hash(i + 1.0);
    float twist = a - b - c + d;
    return vec3(a + (b - a) * u.x + (c - a) * u.y + twist * u.x * u.y, du * (vec2(b, c) - a + twist * u.yx));
}

float height(vec2 p) {
    float sum = 0.0, amplitude = 0.5;
    vec2 slope = vec2(0.0);
    for (int i = 0; i < 7; i++) {
        vec3 n = noise(p);
        slope += n.yz;
        sum += amplitude * n.x / (1.0 + dot(slope, slope));
        p = mat2(1.6, -1.2, 1.2, 1.6) * p;
        amplitude *= 0.5;
    }
    return sum;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = 4.0 * fragCoord / iResolution.y + 0.1 * iTime;
    float h = height(p);
    vec3 n = normalize(vec3(h - height(p + vec2(0.01, 0.0)), 0.01, h - height(p + vec2(0.0, 0.01))));
    vec3 color = mix(vec3(0.2, 0.3, 0.1), vec3(0.4, 0.35, 0.3), smoothstep(0.9, 0.7, n.y));
    color = mix(color, vec3(1.0), smoothstep(0.55, 0.6, h));
    fragColor = vec4(color * (0.3 + max(dot(n, vec3(0.6, 0.6, 0.5)), 0.0)), 1.0);
}
