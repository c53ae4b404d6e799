// Open water as a sum of sharpened waves: `sin`, `cos` and `exp` in a counted loop, with no divergence.

vec3 surface(vec2 p) {
    float frequency = 1.0, weight = 1.0, total = 0.0, angle = 0.0;
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 14; i++) {
        vec2 direction = vec2(sin(angle), cos(angle));
        float phase = dot(direction, p) * frequency + iTime * sqrt(frequency);
        float height = exp(sin(phase) - 1.0), slope = height * cos(phase);
        sum += weight * vec3(slope * frequency * direction, height);
        p -= 0.25 * direction * slope * weight;
        total += weight;
        weight *= 0.8;
        frequency *= 1.2;
        angle += 2.4;
    }
    return sum / total;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 rd = normalize(vec3(uv.x, 0.4 * uv.y - 0.6, 1.0));
    vec3 water = surface(-3.0 * rd.xz / rd.y);
    vec3 n = normalize(vec3(-water.x, 1.0, -water.y)), bounce = reflect(rd, n);

    float fresnel = 0.04 + 0.96 * pow(1.0 - max(dot(-n, rd), 0.0), 5.0);
    vec3 sky = mix(vec3(0.8, 0.85, 0.9), vec3(0.2, 0.4, 0.8), clamp(bounce.y, 0.0, 1.0));
    sky += 8.0 * pow(max(dot(bounce, normalize(vec3(0.2, 0.5, 1.0))), 0.0), 200.0);
    fragColor = vec4(pow(fresnel * sky + vec3(0.0, 0.06, 0.1) * (0.5 + water.z), vec3(1.0 / 2.2)), 1.0);
}
