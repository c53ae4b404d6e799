#include "shapes.glsl"
#define TINT(c) (c * vec2(1.0, 0.5))

void main() {
    gl_FragColor.rgb = TINT(vec3(1));
    gl_FragColor.a = SQUARE(radious);
}
//+ shapes.glsl
#define SQUARE(x) ((x) * (x))
uniform float radius;
float circle(vec2 p) { return p - radius; }
