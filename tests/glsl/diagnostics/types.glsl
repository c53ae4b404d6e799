#version 300 es
precision highp float;
in vec3 normal;
out vec4 color;

void main() {
    float half_ = 1 / 2;
    vec2 flat_ = normal;
    color = vec4(normal.xy, 1.0);
    color.rgb = normal * 2;
    if (normal.x % 2.0 > 1.0 || normal > vec3(0)) discard;
    if (normal.y) color.xq = normal.zw;
    color.a = half_ > 0.0 ? 1.0 : normal;
    color[4] = color[half_];
}
