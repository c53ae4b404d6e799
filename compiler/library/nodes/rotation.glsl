// Rotations. Euler angles turn about x, then y, then z. A quaternion's sign is the one that Blender gives.

struct Rotation { float w; vec3 v; };

const Rotation NO_ROTATION = Rotation(1.0, vec3(0.0));

vec3 axis_vector(int axis) { return vec3(axis == 0, axis == 1, axis == 2); }

// `axis` is a unit vector, or zero for no rotation.
Rotation rotation_about(vec3 axis, float angle) {
    return Rotation(__fselect(is_zero(axis), 1.0, cos(0.5 * angle)), axis * sin(0.5 * angle));
}

// `b`, then `a`.
Rotation rotation_product(Rotation a, Rotation b) {
    return Rotation(a.w * b.w - dot(a.v, b.v), a.w * b.v + b.w * a.v + cross(a.v, b.v));
}

vec3 rotated(Rotation q, vec3 v) {
    return (q.w * q.w - dot(q.v, q.v)) * v + 2.0 * (dot(q.v, v) * q.v + q.w * cross(q.v, v));
}

Rotation rotation_of_euler(vec3 euler) {
    vec3 c = cos(0.5 * euler), s = sin(0.5 * euler);
    float cc = c.x * c.z, cs = c.x * s.z, sc = s.x * c.z, ss = s.x * s.z;
    return Rotation(c.y * cc + s.y * ss, vec3(c.y * sc - s.y * cs, c.y * ss + s.y * cc, c.y * cs - s.y * sc));
}

mat3 matrix_of_euler(vec3 euler) {
    vec3 c = cos(euler), s = sin(euler);
    float cc = c.x * c.z, cs = c.x * s.z, sc = s.x * c.z, ss = s.x * s.z;
    return mat3(c.y * c.z, c.y * s.z, -s.y,
                s.y * sc - cs, s.y * ss + cc, c.y * s.x,
                s.y * cc + ss, s.y * cs - sc, c.y * c.x);
}

mat3 matrix_of_rotation(Rotation q) {
    vec3 v = q.v, twice = v + v, w = q.w * twice;
    return mat3(1.0 - v.y * twice.y - v.z * twice.z, v.x * twice.y + w.z, v.x * twice.z - w.y,
                v.x * twice.y - w.z, 1.0 - v.x * twice.x - v.z * twice.z, v.y * twice.z + w.x,
                v.x * twice.z + w.y, v.y * twice.z - w.x, 1.0 - v.x * twice.x - v.y * twice.y);
}

// Of the two sets of angles that give a matrix, the smaller.
vec3 euler_of_matrix(mat3 m) {
    float level = length(m[0].xy);
    if (level <= 1.9073486e-6) return vec3(angle_of(m[1].y, -m[2].y), angle_of(level, -m[0].z), 0.0);
    vec3 first = vec3(angle_of(m[2].z, m[1].z), atan(-m[0].z, level), atan(m[0].y, m[0].x));
    vec3 second = vec3(angle_of(-m[2].z, -m[1].z), atan(-m[0].z, -level), atan(-m[0].y, -m[0].x));
    return sum_of(3, abs(first).xyzz) > sum_of(3, abs(second).xyzz) ? second : first;
}

// For an orthonormal matrix. Each row below is a multiple of the quaternion; the largest is the most exact.
Rotation rotation_of_frame(mat3 m) {
    vec3 twist = vec3(m[1].z - m[2].y, m[2].x - m[0].z, m[0].y - m[1].x);
    float xy = m[0].y + m[1].x, xz = m[2].x + m[0].z, yz = m[1].z + m[2].y;
    float xx = m[0].x, yy = m[1].y, zz = m[2].z;
    vec4 q = zz < 0.0
        ? (xx > yy ? vec4(twist.x, 1.0 + xx - yy - zz, xy, xz) : vec4(twist.y, xy, 1.0 - xx + yy - zz, yz))
        : (xx < -yy ? vec4(twist.z, xz, yz, 1.0 - xx - yy + zz) : vec4(1.0 + xx + yy + zz, twist));
    q *= (q.x < 0.0 ? -1.0 : 1.0) / length(q);
    return Rotation(q.x, q.yzw);
}

// For unit vectors. Unlike an arc cosine, it is exact for small angles.
float angle_between(vec3 a, vec3 b) {
    bool acute = dot(a, b) >= 0.0;
    float angle = 2.0 * asin(min(0.5 * length(a - (acute ? b : -b)), 1.0));
    return acute ? angle : PI - angle;
}

// Spherical interpolation, the short way round.
Rotation rotation_between(Rotation a, Rotation b, float t) {
    float cosine = a.w * b.w + dot(a.v, b.v);
    vec2 weights = vec2(1.0 - t, t);
    if (abs(cosine) < 0.9999) {
        float angle = acos(abs(cosine));
        weights = sin(weights * angle) / sin(angle);
    }
    weights.x *= cosine < 0.0 ? -1.0 : 1.0;
    return Rotation(weights.x * a.w + weights.y * b.w, weights.x * a.v + weights.y * b.v);
}

/// The rotation that Euler angles describe.
/// @in euler: vector
/// @out rotation: rotation
Rotation node_euler_to_rotation(vec3 euler) { return rotation_of_euler(euler); }

/// The Euler angles of a rotation.
/// @in rotation: rotation
/// @out euler: vector
vec3 node_rotation_to_euler(Rotation q) { return rotation_to_vector(q); }

/// The rotation that a quaternion describes, once normalised.
/// @in w: float = 1
/// @in x: float
/// @in y: float
/// @in z: float
/// @out rotation: rotation
Rotation node_quaternion_to_rotation(vec4 q) {
    float size = length(q);
    return size == 0.0 ? NO_ROTATION : Rotation(q.x / size, q.yzw / size);
}

/// The components of a rotation's quaternion.
/// @in rotation: rotation
/// @out w: float
/// @out x: float
/// @out y: float
/// @out z: float
Rotation node_rotation_to_quaternion(Rotation q) { return q; }

/// The rotation by an angle about an axis.
/// @in axis: vector = 0,0,1
/// @in angle: float
/// @out rotation: rotation
Rotation node_axis_angle_to_rotation(vec3 axis, float angle) { return rotation_about(unit(axis), angle); }

/// The axis and angle of a rotation.
/// @in rotation: rotation
/// @out axis: vector
/// @out angle: float
vec3 node_rotation_to_axis_angle(Rotation q, out float angle) {
    float sine = length(q.v);
    angle = sine < 0.0005 ? 0.0 : 2.0 * atan(sine, q.w);
    return sine < 0.0005 ? vec3(0.0, q.w < 0.0 ? -1.0 : 1.0, 0.0) : q.v / sine;
}

/// The opposite rotation.
/// @in rotation: rotation
/// @out rotation: rotation
Rotation node_invert_rotation(Rotation q) { return Rotation(q.w, -q.v); }

/// Applies a rotation to a vector.
/// @in vector: vector
/// @in rotation: rotation
/// @out vector: vector
vec3 node_rotate_vector(vec3 vector, Rotation q) { return rotated(q, vector); }

const int SPACE_GLOBAL = 0;

/// Applies one rotation to another.
/// @option rotation_space: global local = global
/// @in rotation: rotation
/// @in rotate_by: rotation
/// @out rotation: rotation
Rotation node_rotate_rotation(const int space, Rotation q, Rotation by) {
    return space == SPACE_GLOBAL ? rotation_product(by, q) : rotation_product(q, by);
}

const int TURN_AXIS_ANGLE = 0, TURN_X_AXIS = 1, TURN_Y_AXIS = 2, TURN_EULER_XYZ = 4;

/// Applies a rotation to Euler angles.
/// @option rotation_type: axis_angle euler = euler
/// @option space: object local = object
/// @in rotation: vector
/// @in rotate_by: vector if rotation_type is euler
/// @in axis: vector = 0,0,1 if rotation_type is axis_angle
/// @in angle: float if rotation_type is axis_angle
/// @out rotation: vector
vec3 node_rotate_euler(const int type, const int space, vec3 euler, vec3 by_euler, vec3 axis, float angle) {
    mat3 m = matrix_of_euler(euler);
    mat3 by = type == TURN_AXIS_ANGLE
        ? matrix_of_rotation(rotation_about(unit(axis), angle))
        : matrix_of_euler(by_euler);
    return euler_of_matrix(space == SPACE_GLOBAL ? by * m : m * by);
}

vec2 turned_in_plane(vec2 v, float angle) { return cos(angle) * v + sin(angle) * vec2(-v.y, v.x); }

/// Turns a point about a centre.
/// @option rotation_type: axis_angle x_axis y_axis z_axis euler_xyz = axis_angle
/// @option invert: bool
/// @in vector: vector
/// @in center: vector
/// @in axis: vector = 0,0,1 if rotation_type is axis_angle
/// @in angle: float if rotation_type is not euler_xyz
/// @in rotation: vector if rotation_type is euler_xyz
/// @out vector: vector
#pragma inline
vec3 node_vector_rotate(const int type, const bool inverted, vec3 vector, vec3 center, vec3 axis, float angle,
                        vec3 euler) {
    vec3 v = vector - center;
    if (inverted) angle = -angle;
    if (type == TURN_AXIS_ANGLE) v = matrix_of_rotation(rotation_about(unit(axis), angle)) * v;
    else if (type == TURN_EULER_XYZ) v = inverted ? v * matrix_of_euler(euler) : matrix_of_euler(euler) * v;
    else if (type == TURN_X_AXIS) v.yz = turned_in_plane(v.yz, angle);
    else if (type == TURN_Y_AXIS) v.zx = turned_in_plane(v.zx, angle);
    else v.xy = turned_in_plane(v.xy, angle);
    return center + v;
}

const int PIVOT_AUTO = 0;

/// Turns a rotation so that one of its axes points along a vector.
/// @option axis: x y z = z
/// @option pivot_axis: auto x y z = auto
/// @in rotation: rotation
/// @in factor: float = 1
/// @in vector: vector = 0,0,1
/// @out rotation: rotation
Rotation node_align_rotation_to_vector(const int axis, const int pivot, Rotation q, float factor, vec3 vector) {
    if (pivot == axis + 1 || is_zero(vector)) return q;
    vec3 from = rotated(q, axis_vector(axis)), to = unit(vector), about;
    float angle;
    if (pivot == PIVOT_AUTO) {
        about = exact_cross(from, to);
        if (is_zero(about)) about = exact_cross(from, axis_vector(0));
        if (is_zero(about)) about = exact_cross(from, axis_vector(1));
        angle = angle_between(from, to);
    } else {
        about = rotated(q, axis_vector(pivot - 1));
        angle = angle_of(dot(from, to), dot(cross(about, from), to));
    }
    return rotation_product(rotation_about(unit(about), factor * angle), q);
}

/// Turns Euler angles so that one of their axes points along a vector.
/// @option axis: x y z = x
/// @option pivot_axis: auto x y z = auto
/// @in rotation: vector
/// @in factor: float = 1
/// @in vector: vector = 0,0,1
/// @out rotation: vector
vec3 node_align_euler_to_vector(const int axis, const int pivot, vec3 euler, float factor, vec3 vector) {
    if (pivot == axis + 1 || is_zero(vector)) return euler;
    return rotation_to_vector(node_align_rotation_to_vector(axis, pivot, rotation_of_euler(euler), factor, vector));
}

vec3 perpendicular(vec3 v) {
    return unit(v.x != -v.y ? vec3(-v.y, v.x, 0.0) : v.x != -v.z ? vec3(-v.z, 0.0, v.x) : vec3(0.0, -v.z, v.y));
}

/// The rotation that points one axis along a vector, and another as near as it can to a second.
/// @option primary_axis: x y z = z
/// @option secondary_axis: x y z = x
/// @in primary_axis: vector = 0,0,1
/// @in secondary_axis: vector = 1,0,0
/// @out rotation: rotation
Rotation node_axes_to_rotation(const int primary_axis, const int secondary_axis, vec3 primary, vec3 secondary) {
    primary = unit(primary);
    if (primary_axis == secondary_axis || is_zero(primary) && is_zero(secondary)) return NO_ROTATION;
    if (is_zero(secondary)) {
        secondary = perpendicular(primary);
    } else if (is_zero(primary)) {
        secondary = unit(secondary);
        primary = perpendicular(secondary);
    } else {
        vec3 normal = unit(exact_cross(primary, secondary));
        secondary = cross(is_zero(normal) ? perpendicular(primary) : normal, primary);
    }
    mat3 frame;
    frame[primary_axis] = primary;
    frame[secondary_axis] = secondary;
    float handedness = (primary_axis + 1) % 3 == secondary_axis ? 1.0 : -1.0;
    frame[3 - primary_axis - secondary_axis] = handedness * cross(primary, secondary);
    return rotation_of_frame(frame);
}
