// A folded sponge, sphere-traced: a fixed loop of `mod`, `abs` and swaps inside a divergent one.

float box(vec3 p, vec3 size) {
    vec3 q = abs(p) - size;
    return min(max(q.x, max(q.y, q.z)), length(max(q, 0.0)));
}

float sponge(vec3 p) {
    float d = box(p, vec3(1.0)), scale = 1.0;
    for (int level = 0; level < 3; level++) {
        vec3 r = abs(1.0 - 3.0 * abs(mod(p * scale, 2.0) - 1.0));
        scale *= 3.0;
        if (r.x < r.y) r.xy = r.yx;
        if (r.y < r.z) r.yz = r.zy;
        d = max(d, (min(r.x, r.y) - 1.0) / scale);
    }
    return d;
}

vec3 normalAt(vec3 p) {
    const vec2 e = vec2(0.001, -0.001);
    return normalize(e.xyy * sponge(p + e.xyy) + e.yyx * sponge(p + e.yyx) + e.yxy * sponge(p + e.yxy) +
                     e.xxx * sponge(p + e.xxx));
}

bool trace(vec3 ro, vec3 rd, out float t, out int steps) {
    t = 0.0;
    for (steps = 0; steps < 64; steps++) {
        float d = sponge(ro + rd * t);
        if (d < 0.002) return true;
        t += d;
        if (t > 8.0) return false;
    }
    return false;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 ro = vec3(2.8 * sin(0.2 * iTime), 1.4, 2.8 * cos(0.2 * iTime));
    vec3 forward = normalize(-ro), right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    vec3 rd = normalize(uv.x * right + uv.y * cross(right, forward) + 1.8 * forward);

    vec3 color = vec3(0.2, 0.25, 0.3) + 0.1 * rd.y;
    float t;
    int steps;
    if (trace(ro, rd, t, steps)) {
        vec3 n = normalAt(ro + rd * t);
        color = vec3(0.9, 0.7, 0.5) * (0.2 + max(dot(n, vec3(0.5, 0.7, 0.5)), 0.0)) * (1.0 - float(steps) / 64.0);
    }
    fragColor = vec4(sqrt(color), 1.0);
}
