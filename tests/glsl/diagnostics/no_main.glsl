void mainimage(out vec4 color, in vec2 position) {}
