void mainImage(out vec4 color, vec2 pixel) {
    if (pixel.x > 1.0) color.r = 1.0; color.g = 1.0;
    else color.b = 1.0;
}
