// Blocks, found by stepping a ray through a grid: integer vectors, comparisons and a three-way branch in a loop.

bool isSolid(ivec3 cell) {
    uint h = uint(cell.x) * 0x9E3779B1u + uint(cell.z) * 0x85EBCA77u;
    h = (h ^ (h >> 15)) * 0xC2B2AE3Du;
    return cell.y < int(h >> 30) + (cell.x * cell.x + cell.z * cell.z) / 90;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 ro = vec3(0.3 + sin(0.1 * iTime), 9.5, -6.2), rd = normalize(vec3(uv.x, uv.y - 0.7, 1.4));

    ivec3 cell = ivec3(floor(ro)), way = ivec3(sign(rd));
    vec3 stride = abs(1.0 / rd), next = (sign(rd) * (vec3(cell) - ro + 0.5) + 0.5) * stride;
    int face = -1;
    for (int i = 0; i < 60 && !isSolid(cell); i++) {
        if (next.x < next.y && next.x < next.z) {
            next.x += stride.x;
            cell.x += way.x;
            face = 0;
        } else if (next.y < next.z) {
            next.y += stride.y;
            cell.y += way.y;
            face = 1;
        } else {
            next.z += stride.z;
            cell.z += way.z;
            face = 2;
        }
    }
    const float SHADES[3] = float[](0.6, 1.0, 0.8);
    vec3 color = (0.5 + 0.3 * cos(0.7 * float(cell.y) + vec3(0.0, 1.0, 2.0))) * SHADES[max(face, 0)];
    fragColor = vec4(mix(vec3(0.7, 0.8, 0.9), color, exp(-0.02 * length(vec3(cell) - ro))), 1.0);
}
