void mainImage(out vec4 color, vec2 pixel) {
    vec2 uv = pixel / iResolution;
    color += vec3(uv, 1.0);
}
