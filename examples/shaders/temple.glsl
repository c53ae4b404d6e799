// A ray marcher in the usual shape: a distance field that reports its material through an `out` parameter, soft
// shadows, ambient occlusion and one reflection.

struct Material {
    vec3 albedo;
    float gloss;
};

const Material MATERIALS[3] = Material[](
    Material(vec3(0.32, 0.29, 0.25), 0.25),
    Material(vec3(0.62, 0.52, 0.38), 0.0),
    Material(vec3(0.75, 0.30, 0.08), 0.6));

const vec3 SUN = normalize(vec3(-0.6, 0.55, 0.5));

float box(vec3 p, vec3 size) {
    vec3 q = abs(p) - size;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

void nearer(inout float best, inout int id, float d, int candidate) {
    if (d < best) {
        best = d;
        id = candidate;
    }
}

float scene(vec3 p, out int id) {
    float d = p.y;
    id = 0;
    vec3 q = vec3(abs(p.x) - 2.0, p.y, p.z - 2.0 * clamp(round(p.z / 2.0), -3.0, 1.0));
    float flutes = 0.012 * sin(14.0 * atan(q.z, q.x));
    nearer(d, id, max(length(q.xz) - 0.28 + flutes, q.y - 2.4), 1);
    nearer(d, id, box(vec3(q.x, abs(q.y - 1.25) - 1.17, q.z), vec3(0.38, 0.08, 0.38)) - 0.01, 1);
    nearer(d, id, box(vec3(q.x, p.y - 2.65, p.z + 2.0), vec3(0.42, 0.15, 4.5)), 1);
    nearer(d, id, length(p - vec3(0.0, 1.0 + 0.2 * sin(iTime), -0.5)) - 0.75, 2);
    return d;
}

float scene(vec3 p) {
    int unused;
    return scene(p, unused);
}

bool trace(vec3 origin, vec3 direction, out float t, out int id) {
    t = 0.02;
    for (int i = 0; i < 96; i++) {
        float d = scene(origin + t * direction, id);
        if (d < 0.0005 * t) return true;
        if ((t += d) > 30.0) break;
    }
    return false;
}

vec3 normalAt(vec3 p) {
    const vec2 e = vec2(0.002, -0.002);
    return normalize(e.xyy * scene(p + e.xyy) + e.yyx * scene(p + e.yyx) +
                     e.yxy * scene(p + e.yxy) + e.xxx * scene(p + e.xxx));
}

float shadow(vec3 p) {
    float light = 1.0, t = 0.05;
    while (t < 9.0 && light > 0.005) {
        float d = scene(p + t * SUN);
        light = min(light, 12.0 * d / t);
        t += clamp(d, 0.04, 0.5);
    }
    return smoothstep(0.0, 1.0, light);
}

float occlusion(vec3 p, vec3 n) {
    float open = 1.0;
    for (float h = 0.08; h < 0.5; h *= 2.0) open -= 0.25 * (h - scene(p + h * n)) / h;
    return open;
}

vec3 sky(vec3 direction) {
    return mix(vec3(0.85, 0.75, 0.62), vec3(0.2, 0.38, 0.7), sqrt(max(direction.y, 0.0)));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 origin = vec3(1.0, 1.5, 5.5), forward = normalize(vec3(0.0, 1.2, 0.0) - origin);
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    vec3 direction = mat3(right, cross(right, forward), forward) * normalize(vec3(uv, 1.9));

    vec3 color = vec3(0);
    float weight = 1.0;
    for (int bounce = 0; bounce < 2 && weight > 0.0; bounce++) {
        float t;
        int id;
        if (!trace(origin, direction, t, id)) {
            color += weight * sky(direction);
            break;
        }
        origin += t * direction;
        vec3 n = normalAt(origin);
        Material material = MATERIALS[id];
        vec3 light = vec3(1.9, 1.6, 1.2) * max(dot(n, SUN), 0.0) * shadow(origin) + 0.6 * sky(n) * occlusion(origin, n);
        float gloss = material.gloss * mix(0.4, 1.0, pow(1.0 + dot(n, direction), 5.0));
        color += weight * (1.0 - gloss) * mix(sky(direction), material.albedo * light, exp(-0.002 * t * t));
        weight *= gloss;
        direction = reflect(direction, n);
    }
    fragColor = vec4(pow(color, vec3(0.4545)), 1.0);
}
