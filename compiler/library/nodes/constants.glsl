// The nodes that hold a constant.

/// A constant truth value.
/// @option boolean: bool
/// @out boolean: bool
bool node_boolean(bool value) { return value; }

/// A constant integer.
/// @option integer: int
/// @out integer: int
int node_integer(int value) { return value; }

/// A constant float.
/// @option value: float
/// @out value: float
float node_value(float value) { return value; }

/// A constant vector.
/// @option vector: vector
/// @out vector: vector
vec3 node_vector(vec3 value) { return value; }

/// A constant colour.
/// @option value: color = 0.5
/// @out color: color
vec4 node_color(vec4 value) { return value; }

/// A constant rotation, given as Euler angles.
/// @option rotation_euler: vector
/// @out rotation: rotation
Rotation node_rotation(vec3 euler) { return rotation_of_euler(euler); }
