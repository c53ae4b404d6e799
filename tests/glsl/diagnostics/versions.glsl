#version 300 es
uniform sampler2D image;
in vec2 uv;
in int id;

float fract(float x) { return x; }

void main() {
    gl_FragColor = texture2D(image, uv * iTime);
    int grid[2][2];
}
