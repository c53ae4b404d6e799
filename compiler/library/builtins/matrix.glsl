// Functions of matrices.

// The first three rows of a 4x4 matrix's columns are a, b, c and d, and its last row is x, y, z and w. These four
// products of them make up its determinant and its inverse.
struct Minors {
    vec3 ab, cd, ay_bx, cw_dz;
};

Minors minors_of(mat4 m) {
    vec3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    return Minors(cross(a, b), cross(c, d), a * m[1].w - b * m[0].w, c * m[3].w - d * m[2].w);
}

float determinant_of(Minors minors) { return dot(minors.ab, minors.cw_dz) + dot(minors.cd, minors.ay_bx); }

#pragma public 100 110

mat matrixCompMult(mat x, mat y) { return x * y; }

#pragma public 300 120

mat2 outerProduct(vec2 column, vec2 row) { return mat2(column * row.x, column * row.y); }
mat2x3 outerProduct(vec3 column, vec2 row) { return mat2x3(column * row.x, column * row.y); }
mat2x4 outerProduct(vec4 column, vec2 row) { return mat2x4(column * row.x, column * row.y); }
mat3x2 outerProduct(vec2 column, vec3 row) { return mat3x2(column * row.x, column * row.y, column * row.z); }
mat3 outerProduct(vec3 column, vec3 row) { return mat3(column * row.x, column * row.y, column * row.z); }
mat3x4 outerProduct(vec4 column, vec3 row) { return mat3x4(column * row.x, column * row.y, column * row.z); }
mat4x2 outerProduct(vec2 column, vec4 row) {
    return mat4x2(column * row.x, column * row.y, column * row.z, column * row.w);
}
mat4x3 outerProduct(vec3 column, vec4 row) {
    return mat4x3(column * row.x, column * row.y, column * row.z, column * row.w);
}
mat4 outerProduct(vec4 column, vec4 row) {
    return mat4(column * row.x, column * row.y, column * row.z, column * row.w);
}

mat2 transpose(mat2 m) { return mat2(m[0].x, m[1].x, m[0].y, m[1].y); }
mat3x2 transpose(mat2x3 m) { return mat3x2(m[0].x, m[1].x, m[0].y, m[1].y, m[0].z, m[1].z); }
mat4x2 transpose(mat2x4 m) { return mat4x2(m[0].x, m[1].x, m[0].y, m[1].y, m[0].z, m[1].z, m[0].w, m[1].w); }
mat2x3 transpose(mat3x2 m) { return mat2x3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y); }
mat3 transpose(mat3 m) { return mat3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y, m[0].z, m[1].z, m[2].z); }
mat4x3 transpose(mat3x4 m) {
    return mat4x3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y, m[0].z, m[1].z, m[2].z, m[0].w, m[1].w, m[2].w);
}
mat2x4 transpose(mat4x2 m) { return mat2x4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y); }
mat3x4 transpose(mat4x3 m) {
    return mat3x4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y, m[0].z, m[1].z, m[2].z, m[3].z);
}
mat4 transpose(mat4 m) {
    return mat4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y,
                m[0].z, m[1].z, m[2].z, m[3].z, m[0].w, m[1].w, m[2].w, m[3].w);
}

#pragma public 300 150

float determinant(mat2 m) { return m[0].x * m[1].y - m[1].x * m[0].y; }
float determinant(mat3 m) { return dot(m[0], cross(m[1], m[2])); }
float determinant(mat4 m) { return determinant_of(minors_of(m)); }

#pragma public 300 140

mat2 inverse(mat2 m) { return mat2(m[1].y, -m[0].y, -m[1].x, m[0].x) * (1.0 / determinant(m)); }

mat3 inverse(mat3 m) {
    return transpose(mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))) * (1.0 / determinant(m));
}

mat4 inverse(mat4 m) {
    Minors minors = minors_of(m);
    vec3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    mat4 rows = mat4(cross(b, minors.cw_dz) + minors.cd * m[1].w, -dot(b, minors.cd),
                     cross(minors.cw_dz, a) - minors.cd * m[0].w, dot(a, minors.cd),
                     cross(d, minors.ay_bx) + minors.ab * m[3].w, -dot(d, minors.ab),
                     cross(minors.ay_bx, c) - minors.ab * m[2].w, dot(c, minors.ab));
    return transpose(rows) * (1.0 / determinant_of(minors));
}
