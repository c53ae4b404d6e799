// A Julia set coloured by an orbit trap: a short `while` loop that carries several values out.

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 z = 1.2 * (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec2 c = vec2(-0.78, 0.15) + 0.01 * vec2(cos(iTime), sin(iTime));

    float trap = 1e9, rounds = 0.0;
    while (rounds < 150.0 && dot(z, z) < 64.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        trap = min(trap, abs(z.x * z.y));
        rounds += 1.0;
    }
    vec3 color = 0.5 + 0.5 * sin(0.1 * rounds + vec3(0.0, 0.7, 1.4));
    fragColor = vec4(color * smoothstep(0.0, 0.05, sqrt(trap)), 1.0);
}
