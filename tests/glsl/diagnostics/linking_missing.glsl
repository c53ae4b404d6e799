float noise(vec2 p);
float hash(float x);
void main() { gl_FragColor = vec4(noise(vec2(1)), hash(1.0), 0, 1); }
//- noise.glsl
float noise(vec3 p) { return p.x; }
