// Arithmetic on floats and vectors. Results are fed to hashes and to floor, where one bit changes the answer, so these
// round after each step as Blender does.

// The rule keeps the slope along `b` where a short cut does not read it.
#pragma derivative pow_slopes
float exact_power(float a, float b) { return b == 2.0 ? a * a : b == 1.0 ? a : pow(a, b); }

genType real_power(genType a, genType b) {
    float magnitude = exact_power(abs(a), b);
    float halved = 0.5 * b;
    return a >= 0.0 ? magnitude : b != floor(b) ? 0.0 : halved == floor(halved) ? magnitude : -magnitude;
}

genType safe_remainder(genType a, genType b) { return __fselect(b == 0.0, 0.0, exact_remainder(a, b)); }

precise genType wrap_between(genType a, genType high, genType low) {
    float range = high - low;
    return __fselect(range == 0.0, low, a - range * floor((a - low) / range));
}

precise float smooth_minimum(float a, float b, float width) {
    float h = safe_divide(max(width - abs(a - b), 0.0), width);
    return min(a, b) - h * h * h * width * (1.0 / 6.0);
}

precise float ping_pong(float a, float b) {
    float turns = (a - b) / (b * 2.0);
    return b == 0.0 ? 0.0 : abs((turns - floor(turns)) * b * 2.0 - b);
}

const int MATH_ADD = 0, MATH_SUBTRACT = 1, MATH_MULTIPLY = 2, MATH_DIVIDE = 3, MATH_MULTIPLY_ADD = 4, MATH_POWER = 5,
    MATH_LOGARITHM = 6, MATH_SQRT = 7, MATH_INVERSE_SQRT = 8, MATH_ABSOLUTE = 9, MATH_EXPONENT = 10, MATH_MINIMUM = 11,
    MATH_MAXIMUM = 12, MATH_LESS_THAN = 13, MATH_GREATER_THAN = 14, MATH_SIGN = 15, MATH_COMPARE = 16,
    MATH_SMOOTH_MIN = 17, MATH_SMOOTH_MAX = 18, MATH_ROUND = 19, MATH_FLOOR = 20, MATH_CEIL = 21, MATH_TRUNC = 22,
    MATH_FRACT = 23, MATH_MODULO = 24, MATH_FLOORED_MODULO = 25, MATH_WRAP = 26, MATH_SNAP = 27, MATH_PINGPONG = 28,
    MATH_SINE = 29, MATH_COSINE = 30, MATH_TANGENT = 31, MATH_ARCSINE = 32, MATH_ARCCOSINE = 33, MATH_ARCTANGENT = 34,
    MATH_ARCTAN2 = 35, MATH_SINH = 36, MATH_COSH = 37, MATH_TANH = 38, MATH_RADIANS = 39, MATH_DEGREES = 40;

// The operations are split among functions, because only the functions that a graph reaches are parsed.
precise genType math_arithmetic(const int operation, genType a, genType b, genType c) {
    switch (operation) {
    case MATH_ADD: return a + b;
    case MATH_SUBTRACT: return a - b;
    case MATH_MULTIPLY: return a * b;
    case MATH_DIVIDE: return safe_divide(a, b);
    default: return a * b + c;
    }
}

#pragma inline
float math_exponential(const int operation, float a, float b) {
    switch (operation) {
    case MATH_POWER: return real_power(a, b);
    case MATH_LOGARITHM: return __fselect(__or(a <= 0.0, b <= 0.0), 0.0, safe_divide(log(a), log(b)));
    case MATH_SQRT: return sqrt(max(a, 0.0));
    case MATH_INVERSE_SQRT: return __fselect(a > 0.0, 1.0 / sqrt(a), 0.0);
    case MATH_ABSOLUTE: return abs(a);
    default: return exp(a);
    }
}

#pragma inline
precise genType math_piecewise(const int operation, genType a, genType b, genType c) {
    switch (operation) {
    case MATH_MINIMUM: return min(a, b);
    case MATH_MAXIMUM: return max(a, b);
    case MATH_LESS_THAN: return float(a < b);
    case MATH_GREATER_THAN: return float(a > b);
    case MATH_SIGN: return float(a > 0.0) - float(a < 0.0);
    case MATH_COMPARE: return float(__or(a == b, abs(a - b) <= max(c, 1.1920929e-7)));
    case MATH_SMOOTH_MIN: return smooth_minimum(a, b, c);
    case MATH_SMOOTH_MAX: return -smooth_minimum(-a, -b, c);
    case MATH_ROUND: return floor(a + 0.5);
    case MATH_FLOOR: return floor(a);
    case MATH_CEIL: return ceil(a);
    case MATH_TRUNC: return trunc(a);
    case MATH_FRACT: return a - floor(a);
    case MATH_MODULO: return safe_remainder(a, b);
    case MATH_FLOORED_MODULO: return __fselect(b == 0.0, 0.0, a - floor(a / b) * b);
    case MATH_WRAP: return wrap_between(a, b, c);
    case MATH_SNAP: return floor(safe_divide(a, b)) * b;
    default: return ping_pong(a, b);
    }
}

#pragma inline
float math_angular(const int operation, float a, float b) {
    switch (operation) {
    case MATH_SINE: return sin(a);
    case MATH_COSINE: return cos(a);
    case MATH_TANGENT: return tan(a);
    case MATH_ARCSINE: return asin(clamp(a, -1.0, 1.0));
    case MATH_ARCCOSINE: return acos(clamp(a, -1.0, 1.0));
    case MATH_ARCTANGENT: return atan(a);
    case MATH_ARCTAN2: return angle_of(b, a);
    case MATH_SINH: return sinh(a);
    case MATH_COSH: return cosh(a);
    case MATH_TANH: return tanh(a);
    case MATH_RADIANS: return radians(a);
    default: return degrees(a);
    }
}

/// Arithmetic on floats. What has no real result, such as a division by zero, gives 0.
/// @option operation: add subtract multiply divide multiply_add power logarithm sqrt inverse_sqrt absolute exponent
///     minimum maximum less_than greater_than sign compare smooth_min smooth_max round floor ceil trunc fract modulo
///     floored_modulo wrap snap pingpong sine cosine tangent arcsine arccosine arctangent arctan2 sinh cosh tanh
///     radians degrees = add
/// @option use_clamp: bool
/// @in value: float = 0.5
/// @in value_2: float = 0.5 if operation is add subtract multiply divide multiply_add power logarithm minimum maximum
///     less_than greater_than compare smooth_min smooth_max modulo floored_modulo wrap snap pingpong arctan2
/// @in value_3: float = 0.5 if operation is multiply_add compare smooth_min smooth_max wrap
/// @out value: float
#pragma inline
float node_math(const int operation, const bool clamped, float a, float b, float c) {
    float value = operation <= MATH_MULTIPLY_ADD ? math_arithmetic(operation, a, b, c)
        : operation <= MATH_EXPONENT ? math_exponential(operation, a, b)
        : operation <= MATH_PINGPONG ? math_piecewise(operation, a, b, c)
        : math_angular(operation, a, b);
    return clamped ? saturate(value) : value;
}

const int VECTOR_CROSS = 5, VECTOR_PROJECT = 6, VECTOR_REFLECT = 7, VECTOR_REFRACT = 8, VECTOR_FACEFORWARD = 9,
    VECTOR_DOT = 10, VECTOR_DISTANCE = 11, VECTOR_LENGTH = 12, VECTOR_SCALE = 13, VECTOR_NORMALIZE = 14,
    VECTOR_ABSOLUTE = 15, VECTOR_POWER = 16, VECTOR_SIGN = 17, VECTOR_MINIMUM = 18, VECTOR_MAXIMUM = 19,
    VECTOR_FLOOR = 20, VECTOR_CEIL = 21, VECTOR_FRACTION = 22, VECTOR_MODULO = 23, VECTOR_WRAP = 24, VECTOR_SNAP = 25,
    VECTOR_SINE = 26, VECTOR_COSINE = 27, VECTOR_TANGENT = 28;

precise vec3 vector_refract(vec3 incident, vec3 normal, float eta) {
    float cosine = exact_dot(normal, incident), k = 1.0 - eta * eta * (1.0 - cosine * cosine);
    return k < 0.0 ? vec3(0.0) : eta * incident - (eta * cosine + sqrt(k)) * normal;
}

#pragma inline
precise vec3 vector_function(const int operation, vec3 a, vec3 b, vec3 c, float scale, inout float value) {
    switch (operation) {
    case VECTOR_CROSS: return exact_cross(a, b);
    case VECTOR_PROJECT: return b * safe_divide(exact_dot(a, b), exact_dot(b, b));
    case VECTOR_REFLECT: return a - 2.0 * exact_dot(unit(b), a) * unit(b);
    case VECTOR_REFRACT: return vector_refract(a, unit(b), scale);
    case VECTOR_FACEFORWARD: return exact_dot(b, c) < 0.0 ? a : -a;
    case VECTOR_DOT: value = exact_dot(a, b); return a;
    case VECTOR_DISTANCE: value = sqrt(exact_dot(a - b, a - b)); return a;
    case VECTOR_LENGTH: value = sqrt(exact_dot(a, a)); return a;
    case VECTOR_NORMALIZE: return unit(a);
    case VECTOR_ABSOLUTE: return abs(a);
    case VECTOR_POWER: return real_power(a, b);
    case VECTOR_SIGN: return math_piecewise(MATH_SIGN, a, b, c);
    case VECTOR_MINIMUM: return min(a, b);
    case VECTOR_MAXIMUM: return max(a, b);
    case VECTOR_FLOOR: return floor(a);
    case VECTOR_CEIL: return ceil(a);
    case VECTOR_FRACTION: return a - floor(a);
    case VECTOR_MODULO: return safe_remainder(a, b);
    case VECTOR_WRAP: return wrap_between(a, b, c);
    case VECTOR_SNAP: return math_piecewise(MATH_SNAP, a, b, c);
    case VECTOR_SINE: return sin(a);
    case VECTOR_COSINE: return cos(a);
    default: return tan(a);
    }
}

/// Arithmetic on vectors.
/// @option operation: add subtract multiply divide multiply_add cross_product project reflect refract faceforward
///     dot_product distance length scale normalize absolute power sign minimum maximum floor ceil fraction modulo wrap
///     snap sine cosine tangent = add
/// @in vector: vector
/// @in vector_2: vector if operation is add subtract multiply divide multiply_add cross_product project reflect
///     refract faceforward dot_product distance power minimum maximum modulo wrap snap
/// @in vector_3: vector if operation is multiply_add faceforward wrap
/// @in scale: float = 1 if operation is refract scale
/// @out vector: vector if operation is not dot_product distance length
/// @out value: float if operation is dot_product distance length
#pragma inline
precise vec3 node_vector_math(const int operation, vec3 a, vec3 b, vec3 c, float scale, out float value) {
    value = 0.0;
    // The first operations have the numbers that they have for floats.
    if (operation <= MATH_MULTIPLY_ADD) return math_arithmetic(operation, a, b, c);
    return operation == VECTOR_SCALE ? a * scale : vector_function(operation, a, b, c, scale, value);
}

float clamp_between(float x, float a, float b) { return min(max(x, min(a, b)), max(a, b)); }

const int CLAMP_MINMAX = 0;

/// Holds a value between two bounds. `range` takes them in either order.
/// @option clamp_type: minmax range = minmax
/// @in value: float = 1
/// @in min: float
/// @in max: float = 1
/// @out result: float
#pragma inline
float node_clamp(const int type, float value, float low, float high) {
    return type == CLAMP_MINMAX ? min(max(value, low), high) : clamp_between(value, low, high);
}

const int MAPPED_FLOAT = 0;
const int RANGE_STEPPED = 1, RANGE_SMOOTHSTEP = 2, RANGE_SMOOTHERSTEP = 3;

#pragma inline
precise genType map_range(const bool clamped, const int interpolation, genType value, genType from_min,
                          genType from_max, genType to_min, genType to_max, genType steps) {
    float t = safe_divide(value - from_min, from_max - from_min), s = saturate(t);
    if (interpolation == RANGE_STEPPED) t = safe_divide(floor(t * (steps + 1.0)), steps);
    if (interpolation == RANGE_SMOOTHSTEP) t = (3.0 - 2.0 * s) * (s * s);
    if (interpolation == RANGE_SMOOTHERSTEP) t = s * s * s * (s * (s * 6.0 - 15.0) + 10.0);
    float mapped = to_min + t * (to_max - to_min);
    return clamped ? clamp_between(mapped, to_min, to_max) : mapped;
}

/// Maps one range onto another.
/// @option data_type: float float_vector = float
/// @option clamp: bool = true
/// @option interpolation_type: linear stepped smoothstep smootherstep = linear
/// @in value: float = 1 if data_type is float
/// @in from_min: float if data_type is float
/// @in from_max: float = 1 if data_type is float
/// @in to_min: float if data_type is float
/// @in to_max: float = 1 if data_type is float
/// @in steps: float = 4 if data_type is float and interpolation_type is stepped
/// @in vector: vector if data_type is float_vector
/// @in from_min: vector if data_type is float_vector
/// @in from_max: vector = 1 if data_type is float_vector
/// @in to_min: vector if data_type is float_vector
/// @in to_max: vector = 1 if data_type is float_vector
/// @in steps: vector = 4 if data_type is float_vector and interpolation_type is stepped
/// @out result: float if data_type is float
/// @out vector: vector if data_type is float_vector
#pragma inline
float node_map_range(const int type, const bool clamped, const int interpolation,
                     float value, float from_min, float from_max, float to_min, float to_max, float steps,
                     vec3 values, vec3 from_mins, vec3 from_maxes, vec3 to_mins, vec3 to_maxes, vec3 step_counts,
                     out vec3 vector) {
    vector = vec3(0.0);
    if (type == MAPPED_FLOAT) {
        return map_range(clamped, interpolation, value, from_min, from_max, to_min, to_max, steps);
    }
    vector = map_range(clamped, interpolation, values, from_mins, from_maxes, to_mins, to_maxes, step_counts);
    return 0.0;
}

/// Makes a vector from its components.
/// @in x: float
/// @in y: float
/// @in z: float
/// @out vector: vector
vec3 node_combine_xyz(float x, float y, float z) { return vec3(x, y, z); }

/// The components of a vector.
/// @in vector: vector
/// @out x: float
/// @out y: float
/// @out z: float
vec3 node_separate_xyz(vec3 vector) { return vector; }
