// From a direction to a place on a cube's face (OpenGL ES 3.0, table 3.21).

// Which component is longest. A tie goes to the later one.
bvec3 cube_axis(vec3 direction) {
    vec3 a = abs(direction);
    bool z = a.z >= max(a.x, a.y), y = __andnot(a.y >= a.x, z);
    return bvec3(!__or(y, z), y, z);
}

float cube_major(bvec3 axis, vec3 v) { return __fselect(axis.x, v.x, __fselect(axis.y, v.y, v.z)); }

// `v` along the s, t and outward axes of the face that `direction` points at.
vec3 cube_frame(vec3 direction, vec3 v) {
    bvec3 axis = cube_axis(direction);
    vec3 flipped = __fflip(v, __tobits(cube_major(axis, direction)));
    float s = __fselect(axis.x, -flipped.z, __fselect(axis.y, v.x, flipped.x));
    return vec3(s, __fselect(axis.y, flipped.z, -v.y), cube_major(axis, flipped));
}

// The coordinates on a face, from 0 to 1, and that face's number.
vec3 cube_place(vec3 direction) {
    bvec3 axis = cube_axis(direction);
    vec3 p = cube_frame(direction, direction);
    float face = cube_major(axis, vec3(0.0, 2.0, 4.0)) + float(cube_major(axis, direction) < 0.0);
    return vec3(p.xy * (0.5 / p.z) + 0.5, face);
}

// How far the coordinates on a face move when the direction changes a little.
vec2 cube_step(vec3 direction, vec3 change) {
    vec3 p = cube_frame(direction, direction), d = cube_frame(direction, change);
    return (d.xy - p.xy * (d.z / p.z)) * (0.5 / p.z);
}
