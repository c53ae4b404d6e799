// Functions of whole vectors.

#pragma public 100 110

float dot(float a, float b) { return a * b; }
float dot(vec2 a, vec2 b) { return a.x * b.x + a.y * b.y; }
float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
float dot(vec4 a, vec4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

vec3 cross(vec3 a, vec3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

float length(float x) { return __fabs(x); }
float length(vecN v) { return __fsqrt(dot(v, v)); }

float distance(vecN a, vecN b) { return length(a - b); }

float normalize(float x) { return x / __fabs(x); }
vecN normalize(vecN v) { return v * (1.0 / __fsqrt(dot(v, v))); }

vecN faceforward(vecN normal, vecN incident, vecN reference) {
    return __fselect(dot(reference, incident) < 0.0, normal, -normal);
}

vecN reflect(vecN incident, vecN normal) { return incident - 2.0 * dot(normal, incident) * normal; }

vecN refract(vecN incident, vecN normal, float eta) {
    float cosine = dot(normal, incident), k = 1.0 - eta * eta * (1.0 - cosine * cosine);
    return __fselect(k < 0.0, 0.0, eta * incident - (eta * cosine + __fsqrt(k)) * normal);
}
