// The implicit conversions, which `graph/types.rs` lists. Those between other types go through these.

int float_to_int(float x) { return int(x); }
bool float_to_bool(float x) { return x > 0.0; }
vec3 float_to_vector(float x) { return vec3(x); }
float int_to_float(int i) { return float(i); }
float bool_to_float(bool b) { return b ? 1.0 : 0.0; }
float vector_to_float(vec3 v) { return (v.x + v.y + v.z) / 3.0; }
bool vector_to_bool(vec3 v) { return !is_zero(v); }
vec4 vector_to_color(vec3 v) { return vec4(v, 1.0); }
float color_to_float(vec4 color) { return luminance(color.rgb); }
vec3 color_to_vector(vec4 color) { return color.rgb; }
Rotation vector_to_rotation(vec3 euler) { return rotation_of_euler(euler); }
vec3 rotation_to_vector(Rotation q) { return euler_of_matrix(matrix_of_rotation(q)); }
mat4 rotation_to_matrix(Rotation q) { return mat4(matrix_of_rotation(q)); }
Rotation matrix_to_rotation(mat4 m) {
    return rotation_of_euler(euler_of_matrix(mat3(unit(m[0].xyz), unit(m[1].xyz), unit(m[2].xyz))));
}
