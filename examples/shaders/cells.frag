// Drifting cells, in the manner of The Book of Shaders: GLSL ES 1.00, `main`, and uniforms for the size and the time.
#ifdef GL_ES
precision mediump float;
#endif

uniform vec2 u_resolution;
uniform float u_time;

vec2 random2(vec2 cell) {
    vec3 q = fract(cell.xyx * vec3(0.1875, 0.3125, 0.4375) + 0.21875);
    return fract((q.xy + q.yz) * (q.zx * 16.0 + 7.0));
}

void main() {
    vec2 st = 6.0 * gl_FragCoord.xy / u_resolution.y;
    float first = 8.0, second = 8.0;
    vec2 owner;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 cell = floor(st) + vec2(float(x), float(y)), seed = random2(cell);
            float distance = distance(st, cell + 0.5 + 0.4 * sin(u_time + 6.2831 * seed));
            if (distance < first) {
                second = first;
                first = distance;
                owner = seed;
            } else if (distance < second) {
                second = distance;
            }
        }
    }
    vec3 color = mix(vec3(0.1, 0.45, 0.5), vec3(0.95, 0.7, 0.3), owner.x) * (1.1 - 0.6 * first);
    gl_FragColor = vec4(color * smoothstep(0.02, 0.07, second - first), 1.0);
}
