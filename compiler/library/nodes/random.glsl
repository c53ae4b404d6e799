// Random values and hashes.

const int RANDOM_FLOAT = 0, RANDOM_INT = 1, RANDOM_BOOLEAN = 2, RANDOM_VECTOR = 3;

/// A random value for each `id`.
/// @option data_type: float int boolean float_vector = float
/// @in min: float if data_type is float
/// @in max: float = 1 if data_type is float
/// @in min: int if data_type is int
/// @in max: int = 100 if data_type is int
/// @in probability: float = 0.5 if data_type is boolean
/// @in min: vector if data_type is float_vector
/// @in max: vector = 1 if data_type is float_vector
/// @in id: int = sample_index
/// @in seed: int
/// @out value: float if data_type is float
/// @out value: int if data_type is int
/// @out value: bool if data_type is boolean
/// @out value: vector if data_type is float_vector
#pragma inline
precise void node_random_value(const int type, float low, float high, int first, int last, float probability,
                               vec3 low_vector, vec3 high_vector, int id, int seed,
                               out float number, out int integer, out bool truth, out vec3 vector) {
    number = 0.0, integer = 0, truth = false, vector = vec3(0.0);
    if (type == RANDOM_FLOAT) number = low + (high - low) * hash_fraction(hash_bits(uint(seed), uint(id)));
    if (type == RANDOM_BOOLEAN) truth = hash_fraction(hash_bits(uint(id), uint(seed))) <= probability;
    if (type == RANDOM_INT) {
        uint count = uint(max(first, last) - min(first, last)) + 1u;
        integer = min(first, last) + int(hash_bits(uint(id), uint(seed)) % count);
    }
    if (type == RANDOM_VECTOR) {
        for (int axis = 0; axis < 3; axis++) vector[axis] = hash_fraction(hash_bits(uvec3(seed, id, axis)));
        vector = low_vector + (high_vector - low_vector) * vector;
    }
}

const int HASHED_FLOAT = 0, HASHED_INT = 1, HASHED_VECTOR = 2, HASHED_COLOR = 3, HASHED_ROTATION = 4;

/// An integer hash of any value.
/// @option data_type: float int vector rgba rotation matrix = int
/// @in value: float if data_type is float
/// @in value: int if data_type is int
/// @in value: vector if data_type is vector
/// @in value: color = 0.8 if data_type is rgba
/// @in value: rotation if data_type is rotation
/// @in value: matrix if data_type is matrix
/// @in seed: int
/// @out hash: int
int node_hash_value(const int type, float number, int integer, vec3 vector, vec4 color, Rotation q, mat4 m, int seed) {
    uint hash = type == HASHED_FLOAT ? hash_bits(__tobits(number))
        : type == HASHED_INT ? hash_bits(uint(integer))
        : type == HASHED_VECTOR ? hash_bits(__tobits(vector))
        : type == HASHED_COLOR ? hash_bits(__tobits(color))
        : type == HASHED_ROTATION ? hash_bits(__tobits(vec4(q.w, q.v)))
        : hash_bits(uvec4(hash_bits(__tobits(m[0])), hash_bits(__tobits(m[1])), hash_bits(__tobits(m[2])),
                          hash_bits(__tobits(m[3]))));
    return int(hash_bits(hash, uint(seed)));
}
