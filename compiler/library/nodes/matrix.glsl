// Matrices and transforms.

/// Makes a matrix from its elements.
/// @in column_1_row_1: float = 1
/// @in column_1_row_2: float
/// @in column_1_row_3: float
/// @in column_1_row_4: float
/// @in column_2_row_1: float
/// @in column_2_row_2: float = 1
/// @in column_2_row_3: float
/// @in column_2_row_4: float
/// @in column_3_row_1: float
/// @in column_3_row_2: float
/// @in column_3_row_3: float = 1
/// @in column_3_row_4: float
/// @in column_4_row_1: float
/// @in column_4_row_2: float
/// @in column_4_row_3: float
/// @in column_4_row_4: float = 1
/// @out matrix: matrix
mat4 node_combine_matrix(mat4 m) { return m; }

/// The elements of a matrix.
/// @in matrix: matrix
/// @out column_1_row_1: float
/// @out column_1_row_2: float
/// @out column_1_row_3: float
/// @out column_1_row_4: float
/// @out column_2_row_1: float
/// @out column_2_row_2: float
/// @out column_2_row_3: float
/// @out column_2_row_4: float
/// @out column_3_row_1: float
/// @out column_3_row_2: float
/// @out column_3_row_3: float
/// @out column_3_row_4: float
/// @out column_4_row_1: float
/// @out column_4_row_2: float
/// @out column_4_row_3: float
/// @out column_4_row_4: float
mat4 node_separate_matrix(mat4 m) { return m; }

/// The matrix that scales, then rotates, then translates.
/// @in translation: vector
/// @in rotation: rotation
/// @in scale: vector = 1
/// @out transform: matrix
mat4 node_combine_transform(vec3 translation, Rotation q, vec3 scale) {
    mat3 m = matrix_of_rotation(q);
    return mat4(m[0] * scale.x, 0.0, m[1] * scale.y, 0.0, m[2] * scale.z, 0.0, translation, 1.0);
}

/// The translation, rotation and scale of a matrix. Scales are never negative.
/// @in transform: matrix
/// @out translation: vector
/// @out rotation: rotation
/// @out scale: vector
vec3 node_separate_transform(mat4 m, out Rotation rotation, out vec3 scale) {
    rotation = matrix_to_rotation(m);
    scale = vec3(length(m[0].xyz), length(m[1].xyz), length(m[2].xyz));
    return m[3].xyz;
}

/// The product of two matrices.
/// @in matrix: matrix
/// @in matrix_2: matrix
/// @out matrix: matrix
mat4 node_multiply_matrices(mat4 a, mat4 b) { return a * b; }

// Unfused, so that a matrix with two equal columns has a determinant of exactly zero.
precise float exact_determinant(mat4 m) {
    vec3 s = exact_cross(m[0].xyz, m[1].xyz), t = exact_cross(m[2].xyz, m[3].xyz);
    vec3 u = m[0].xyz * m[1].w - m[1].xyz * m[0].w, v = m[2].xyz * m[3].w - m[3].xyz * m[2].w;
    return exact_dot(s, v) + exact_dot(t, u);
}

/// The inverse of a matrix, or the identity if it has none.
/// @in matrix: matrix
/// @out matrix: matrix
/// @out invertible: bool
mat4 node_invert_matrix(mat4 m, out bool invertible) {
    invertible = exact_determinant(m) != 0.0;
    return invertible ? inverse(m) : mat4(1.0);
}

/// The determinant of a matrix.
/// @in matrix: matrix
/// @out determinant: float
float node_matrix_determinant(mat4 m) { return exact_determinant(m); }

/// Exchanges the rows and columns of a matrix.
/// @in matrix: matrix
/// @out matrix: matrix
mat4 node_transpose_matrix(mat4 m) { return transpose(m); }

/// Applies a matrix to a point.
/// @in vector: vector
/// @in transform: matrix
/// @out vector: vector
vec3 node_transform_point(vec3 point, mat4 m) { return (m * vec4(point, 1.0)).xyz; }

/// Applies a matrix to a direction, without its translation.
/// @in direction: vector
/// @in transform: matrix
/// @out direction: vector
vec3 node_transform_direction(vec3 direction, mat4 m) { return mat3(m) * direction; }

/// Applies a matrix to a point, and divides by the magnitude of the resulting w.
/// @in vector: vector
/// @in transform: matrix
/// @out vector: vector
vec3 node_project_point(vec3 point, mat4 m) {
    vec4 projected = m * vec4(point, 1.0);
    return projected.xyz / abs(projected.w);
}

const int MAPPING_POINT = 0, MAPPING_TEXTURE = 1, MAPPING_VECTOR = 2;

// Most mappings turn nothing, and a product with a constant zero cannot be folded away.
#pragma inline
vec3 mapping_turn(const bool inverted, vec3 euler, vec3 v) {
    if (is_zero(euler)) return with_slope_of(v, cross(euler, __hold(inverted ? -v : v)));
    return inverted ? v * matrix_of_euler(euler) : matrix_of_euler(euler) * v;
}

/// Scales, rotates and translates a vector. `texture` applies the inverse.
/// @option vector_type: point texture vector normal = point
/// @in vector: vector
/// @in location: vector if vector_type is point texture
/// @in rotation: vector
/// @in scale: vector = 1
/// @out vector: vector
#pragma inline
vec3 node_mapping(const int type, vec3 vector, vec3 location, vec3 euler, vec3 scale) {
    if (type == MAPPING_POINT) return mapping_turn(false, euler, vector * scale) + location;
    if (type == MAPPING_TEXTURE) return safe_divide(mapping_turn(true, euler, vector - location), scale);
    if (type == MAPPING_VECTOR) return mapping_turn(false, euler, vector * scale);
    return unit(mapping_turn(false, euler, safe_divide(vector, scale)));
}
