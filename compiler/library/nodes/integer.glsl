// Integers, truth values and comparisons.

// Wraps on overflow. A negative exponent truncates to 0 unless the base is 1 or -1.
int integer_power(int base, int exponent) {
    if (exponent < 0) return abs(base) != 1 ? 0 : (exponent & 1) == 0 ? 1 : base;
    int power = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) power *= (exponent & 1) != 0 ? base : 1;
    return power;
}

int common_divisor(int a, int b) {
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return abs(a);
}

// Rounds down, or up, or to the nearest with halves away from zero, as `direction` is -1, 1 or 0.
#pragma inline
int rounded_quotient(const int direction, int a, int b) {
    int quotient = a / b, rest = a - quotient * b, away = (a ^ b) < 0 ? -1 : 1;
    uint over = uint(abs(rest)), under = uint(abs(b)) - over;
    bool moves = direction == 0 ? over >= under : __and(rest != 0, away == direction);
    return b == 0 ? 0 : moves ? quotient + away : quotient;
}

const int INTEGER_ADD = 0, INTEGER_SUBTRACT = 1, INTEGER_MULTIPLY = 2, INTEGER_DIVIDE = 3, INTEGER_MULTIPLY_ADD = 4,
    INTEGER_ABSOLUTE = 5, INTEGER_NEGATE = 6, INTEGER_POWER = 7, INTEGER_MINIMUM = 8, INTEGER_MAXIMUM = 9,
    INTEGER_SIGN = 10, INTEGER_DIVIDE_ROUND = 11, INTEGER_DIVIDE_FLOOR = 12, INTEGER_DIVIDE_CEIL = 13,
    INTEGER_FLOORED_MODULO = 14, INTEGER_MODULO = 15, INTEGER_GCD = 16, INTEGER_LCM = 17;

/// Arithmetic on integers. It wraps, and a division by zero gives 0.
/// @option operation: add subtract multiply divide multiply_add absolute negate power minimum maximum sign
///     divide_round divide_floor divide_ceil floored_modulo modulo gcd lcm = add
/// @in value: int
/// @in value_2: int if operation is not absolute negate sign
/// @in value_3: int if operation is multiply_add
/// @out value: int
#pragma inline
int node_integer_math(const int operation, int a, int b, int c) {
    switch (operation) {
    case INTEGER_ADD: return a + b;
    case INTEGER_SUBTRACT: return a - b;
    case INTEGER_MULTIPLY: return a * b;
    case INTEGER_DIVIDE: return a / b;
    case INTEGER_MULTIPLY_ADD: return a * b + c;
    case INTEGER_ABSOLUTE: return abs(a);
    case INTEGER_NEGATE: return -a;
    case INTEGER_POWER: return integer_power(a, b);
    case INTEGER_MINIMUM: return min(a, b);
    case INTEGER_MAXIMUM: return max(a, b);
    case INTEGER_SIGN: return clamp(a, -1, 1);
    case INTEGER_DIVIDE_ROUND: return rounded_quotient(0, a, b);
    case INTEGER_DIVIDE_FLOOR: return rounded_quotient(-1, a, b);
    case INTEGER_DIVIDE_CEIL: return rounded_quotient(1, a, b);
    case INTEGER_FLOORED_MODULO: return __iselect(b == 0, 0, a - rounded_quotient(-1, a, b) * b);
    case INTEGER_MODULO: return __iselect(b == 0, 0, a % b);
    case INTEGER_GCD: return common_divisor(a, b);
    default: return abs(a / common_divisor(a, b) * b);
    }
}

const int BITS_AND = 0, BITS_OR = 1, BITS_XOR = 2, BITS_NOT = 3, BITS_SHIFT = 4, BITS_ROTATE = 5;

/// Operations on the bits of integers. A positive `shift` goes left, and zeros fill in.
/// @option operation: and or xor not shift rotate = and
/// @in a: int
/// @in b: int if operation is not not shift rotate
/// @in shift: int if operation is shift rotate
/// @out value: int
int node_bit_math(const int operation, int a, int b, int shift) {
    switch (operation) {
    case BITS_AND: return a & b;
    case BITS_OR: return a | b;
    case BITS_XOR: return a ^ b;
    case BITS_NOT: return ~a;
    case BITS_SHIFT: return uint(abs(shift)) >= 32u ? 0 : shift >= 0 ? a << shift : __ushr(a, -shift);
    default: return __rotl(a, shift);
    }
}

const int ROUNDING_NEAREST = 0, ROUNDING_FLOOR = 1, ROUNDING_CEILING = 2;

/// Rounds a float to an integer. `round` takes halves away from zero.
/// @option rounding_mode: round floor ceiling truncate = round
/// @in float: float
/// @out integer: int
int node_float_to_integer(const int mode, float x) {
    if (mode == ROUNDING_NEAREST) return int(trunc(x) + trunc(2.0 * (x - trunc(x))));
    return int(mode == ROUNDING_FLOOR ? floor(x) : mode == ROUNDING_CEILING ? ceil(x) : x);
}

const int LOGIC_AND = 0, LOGIC_OR = 1, LOGIC_NOT = 2, LOGIC_NAND = 3, LOGIC_NOR = 4, LOGIC_XNOR = 5, LOGIC_XOR = 6,
    LOGIC_IMPLY = 7, LOGIC_NIMPLY = 8;

/// Logic on truth values.
/// @option operation: and or not nand nor xnor xor imply nimply = and
/// @in boolean: bool
/// @in boolean_2: bool if operation is not not
/// @out boolean: bool
bool node_boolean_math(const int operation, bool a, bool b) {
    switch (operation) {
    case LOGIC_AND: return a && b;
    case LOGIC_OR: return a || b;
    case LOGIC_NOT: return !a;
    case LOGIC_NAND: return !(a && b);
    case LOGIC_NOR: return !(a || b);
    case LOGIC_XNOR: return a == b;
    case LOGIC_XOR: return a != b;
    case LOGIC_IMPLY: return !a || b;
    default: return a && !b;
    }
}

const int COMPARE_LESS = 0, COMPARE_LESS_EQUAL = 1, COMPARE_GREATER = 2, COMPARE_GREATER_EQUAL = 3, COMPARE_EQUAL = 4,
    COMPARE_NOT_EQUAL = 5, COMPARE_BRIGHTER = 6, COMPARE_DARKER = 7;
const int COMPARED_FLOAT = 0, COMPARED_INT = 1, COMPARED_VECTOR = 2;
const int COMPARED_ELEMENTS = 0, COMPARED_LENGTHS = 1, COMPARED_AVERAGES = 2, COMPARED_DOT = 3;

#pragma inline
bool compare_floats(const int operation, float a, float b, float epsilon) {
    switch (operation) {
    case COMPARE_LESS: case COMPARE_DARKER: return a < b;
    case COMPARE_LESS_EQUAL: return a <= b;
    case COMPARE_GREATER: case COMPARE_BRIGHTER: return a > b;
    case COMPARE_GREATER_EQUAL: return a >= b;
    case COMPARE_EQUAL: return abs(a - b) <= epsilon;
    default: return abs(a - b) > epsilon;
    }
}

#pragma inline
bool compare_elements(const int operation, vec3 a, vec3 b, float epsilon) {
    bvec3 passed = bvec3(compare_floats(operation, a.x, b.x, epsilon), compare_floats(operation, a.y, b.y, epsilon),
                         compare_floats(operation, a.z, b.z, epsilon));
    return operation == COMPARE_NOT_EQUAL ? any(passed) : all(passed);
}

/// Compares two values.
/// @option data_type: float int vector rgba = float
/// @option operation: less_than less_equal greater_than greater_equal equal not_equal brighter darker = greater_than
/// @option mode: element length average dot_product direction = element
/// @valid data_type is not rgba and operation is not brighter darker
///     or data_type is rgba and operation is equal not_equal brighter darker
/// @in a: float if data_type is float
/// @in b: float if data_type is float
/// @in a: int if data_type is int
/// @in b: int if data_type is int
/// @in a: vector if data_type is vector
/// @in b: vector if data_type is vector
/// @in a: color = 0.8 if data_type is rgba
/// @in b: color = 0.8 if data_type is rgba
/// @in c: float = 0.9 if data_type is vector and mode is dot_product
/// @in angle: float = 0.0872665 if data_type is vector and mode is direction
/// @in epsilon: float = 0.001 if data_type is not int and operation is equal not_equal
/// @out result: bool
#pragma inline
bool node_compare(const int type, const int operation, const int mode, float a, float b, int i, int j, vec3 u, vec3 v,
                  vec4 first, vec4 second, float product, float angle, float epsilon) {
    if (type == COMPARED_FLOAT) return compare_floats(operation, a, b, epsilon);
    if (type == COMPARED_INT) return compare_floats(operation, float(i > j), float(i < j), 0.0);
    if (type != COMPARED_VECTOR) {
        if (operation < COMPARE_BRIGHTER) return compare_elements(operation, first.rgb, second.rgb, epsilon);
        return compare_floats(operation, luminance(first.rgb), luminance(second.rgb), 0.0);
    }
    switch (mode) {
    case COMPARED_ELEMENTS: return compare_elements(operation, u, v, epsilon);
    case COMPARED_LENGTHS: return compare_floats(operation, sqrt(exact_dot(u, u)), sqrt(exact_dot(v, v)), epsilon);
    case COMPARED_AVERAGES: return compare_floats(operation, vector_to_float(u), vector_to_float(v), epsilon);
    case COMPARED_DOT: return compare_floats(operation, exact_dot(u, v), product, epsilon);
    default: return compare_floats(operation, angle_between(unit(u), unit(v)), angle, epsilon);
    }
}
