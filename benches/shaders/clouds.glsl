// A slab of cloud, marched front to back: 3D value noise inside a loop that lanes leave once they are opaque.

float hash(ivec3 cell) {
    uint h = uint(cell.x) * 0x8DA6B343u ^ uint(cell.y) * 0xD8163841u ^ uint(cell.z) * 0xCB1AB31Fu;
    h = (h ^ (h >> 13)) * 0x5BD1E995u;
    return float((h ^ (h >> 15)) & 0xFFFFu) / 65535.0;
}

float noise(vec3 p) {
    ivec3 i = ivec3(floor(p));
    vec3 f = fract(p);
    f = f * f * (3.0 - 2.0 * f);
    float near = mix(mix(hash(i), hash(i + ivec3(1, 0, 0)), f.x),
                     mix(hash(i + ivec3(0, 1, 0)), hash(i + ivec3(1, 1, 0)), f.x), f.y);
    float far = mix(mix(hash(i + ivec3(0, 0, 1)), hash(i + ivec3(1, 0, 1)), f.x),
                    mix(hash(i + ivec3(0, 1, 1)), hash(i + ivec3(1, 1, 1)), f.x), f.y);
    return mix(near, far, f.z);
}

float density(vec3 p) {
    vec3 q = p + vec3(0.2, 0.0, 0.4) * iTime;
    float sum = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 3; octave++) {
        sum += amplitude * noise(q);
        q *= 2.03;
        amplitude *= 0.5;
    }
    return clamp(3.0 * sum - 1.1 - 0.8 * abs(p.y), 0.0, 1.0);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 ro = vec3(0.0, 1.0, 0.0), rd = normalize(vec3(uv.x, uv.y - 0.5, 1.5));
    vec3 sun = normalize(vec3(0.6, 0.5, 0.3));

    vec4 sum = vec4(0.0);
    float t = 0.3;
    for (int i = 0; i < 24; i++) {
        vec3 p = ro + rd * t;
        if (sum.a > 0.98 || abs(p.y) > 1.3) break;
        float here = density(p);
        if (here > 0.01) {
            float lit = clamp((here - density(p + 0.3 * sun)) / 0.6, 0.0, 1.0);
            vec3 color = mix(vec3(1.0), vec3(0.3, 0.35, 0.4), here) * (0.7 + 0.6 * lit);
            sum += vec4(color, 1.0) * 0.6 * here * (1.0 - sum.a);
        }
        t += max(0.12, 0.1 * t);
    }
    fragColor = vec4(sum.rgb + (vec3(0.5, 0.65, 0.9) - 0.3 * rd.y) * (1.0 - sum.a), 1.0);
}
