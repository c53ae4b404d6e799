// A clock in a bitmap font: constant tables, bit operations, `switch` with fall-through, and arrays as values.

const int FONT[10] = int[](0x7B6F, 0x2C97, 0x73E7, 0x72CF, 0x5BC9, 0x79CF, 0x79EF, 0x7292, 0x7BEF, 0x7BCF);
const int COLON = 0x0410;

int[4] split(int seconds) {
    int minutes = seconds / 60 % 60;
    return int[](minutes / 10, minutes % 10, seconds % 60 / 10, seconds % 10);
}

int glyph(int column, int digits[4]) {
    int skipped = 0;
    switch (column) {
    case 2:
        return COLON;
    case 3:
    case 4:
        skipped = 1;
    case 0:
    case 1:
        return FONT[digits[column - skipped]];
    }
    return 0;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (fragCoord - 0.5 * iResolution.xy) / iResolution.x * 23.0 + vec2(9.5, 2.5);
    ivec2 lamp = ivec2(floor(p));
    bool lit = false;
    if (all(greaterThanEqual(lamp, ivec2(0))) && lamp.y < 5 && (lamp.x & 3) < 3) {
        lit = bool(glyph(lamp.x >> 2, split(754 + int(iTime))) >> 3 * lamp.y + 2 - (lamp.x & 3) & 1);
    }
    float radius = length(fract(p) - 0.5);
    vec3 color = lit ? vec3(1.0, 0.55, 0.1) * (1.4 - 1.6 * radius) : vec3(0.12, 0.08, 0.06);
    fragColor = vec4(color * smoothstep(0.48, 0.4, radius), 1.0);
}
