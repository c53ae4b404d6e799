// Truchet tiles and a polar rosette: flat 2D drawing with `atan`, `smoothstep` and a hash made of `sin`.

float hash(vec2 p) { return fract(sin(dot(p, vec2(41.3, 289.1))) * 4375.85); }

float stroke(float d, float width) { return 1.0 - smoothstep(width - 0.02, width + 0.02, abs(d)); }

vec3 tint(float t) { return clamp(abs(mod(6.0 * t + vec3(0.0, 4.0, 2.0), 6.0) - 3.0) - 1.0, 0.0, 1.0); }

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (fragCoord - 0.5 * iResolution.xy) / iResolution.y;
    vec3 color = vec3(0.05);
    for (int layer = 0; layer < 3; layer++) {
        vec2 p = uv * (4.0 + 3.0 * float(layer)) + 0.1 * iTime;
        vec2 cell = floor(p), f = fract(p) - 0.5;
        float pick = hash(cell + float(layer));
        if (pick < 0.5) f.x = -f.x;
        vec2 corner = f - 0.5 * sign(f.x + f.y);
        float along = atan(corner.y, corner.x), line = stroke(length(corner) - 0.5, 0.08);
        color = mix(color, tint(pick) * (0.7 + 0.3 * cos(16.0 * along)), line);
    }
    float petals = 0.25 + 0.05 * cos(7.0 * atan(uv.y, uv.x) + iTime);
    color = mix(color, vec3(1.0), stroke(8.0 * (length(uv) - petals), 0.06));
    fragColor = vec4(color, 1.0);
}
