uniform vec3 tint;
uniform float gain = 1.0;
float state;
float shade(float x) { return x; }
vec2 warp(vec2 p);
void main() {}
//- other.glsl
uniform vec4 tint;
uniform float gain = 2.0;
uniform float state;
float shade(float x) { return -x; }
vec3 warp(vec2 p) { return p.xyy; }
