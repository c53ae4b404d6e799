// The power-8 Mandelbulb: one divergent loop inside another, full of inverse trigonometry and powers.

float bulb(vec3 p, out float trap) {
    vec3 z = p;
    float slope = 1.0, r = length(z);
    trap = r;
    for (int i = 0; i < 5; i++) {
        if (r > 2.0) break;
        float theta = 8.0 * acos(z.y / r) + 0.2 * iTime, phi = 8.0 * atan(z.x, z.z);
        slope = 8.0 * pow(r, 7.0) * slope + 1.0;
        z = p + pow(r, 8.0) * vec3(sin(theta) * sin(phi), cos(theta), sin(theta) * cos(phi));
        r = length(z);
        trap = min(trap, r);
    }
    return 0.5 * log(r) * r / slope;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 ro = vec3(0.0, 0.1, -2.4), rd = normalize(vec3(uv, 1.8));

    vec3 color = vec3(0.05, 0.06, 0.1);
    float t = 1.0, trap;
    for (int i = 0; i < 48; i++) {
        float d = bulb(ro + rd * t, trap);
        if (d < 0.002) {
            color = mix(vec3(0.9, 0.4, 0.1), vec3(1.0, 0.9, 0.7), trap * trap) * (1.0 - float(i) / 48.0);
            break;
        }
        t += d;
        if (t > 4.0) break;
    }
    fragColor = vec4(color, 1.0);
}
