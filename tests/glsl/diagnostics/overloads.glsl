float sphere(vec3 p, float radius) { return length(p) - radius; }
void pick(float a, int b) {}
void pick(int a, float b) {}

void main() {
    vec2 p = gl_FragCoord.xy;
    sphere(p, 1.0);
    sphere(p.xyy);
    pick(1, 2);
    gl_FragColor.rgb = mix(p.xyy, p, 0.5);
}
