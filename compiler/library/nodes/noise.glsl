// The noise textures. Their `dimensions` option counts from 0.

#pragma inline
vec4 texture_point(const int dimensions, vec3 vector, float w) {
    if (dimensions == 1) return vec4(w, 0.0, 0.0, 0.0);
    return vec4(vector.xy, dimensions >= 3 ? vector.z : 0.0, dimensions == 4 ? w : 0.0);
}

// The point `p`, moved to an unrelated part of the noise.
#pragma inline
precise vec4 noise_shifted(const int dimensions, vec4 p, float seed) {
    p.x += 100.0 + 100.0 * (dimensions == 1 ? hash_float(seed) : hash_float(vec2(seed, 0.0)));
    if (dimensions >= 2) p.y += 100.0 + 100.0 * hash_float(vec2(seed, 1.0));
    if (dimensions >= 3) p.z += 100.0 + 100.0 * hash_float(vec2(seed, 2.0));
    if (dimensions == 4) p.w += 100.0 + 100.0 * hash_float(vec2(seed, 3.0));
    return p;
}

#pragma noinline
vec4 noise_drift(const int dimensions, vec4 p) {
    vec4 drift = vec4(perlin(dimensions, noise_shifted(dimensions, p, 0.0)), 0.0, 0.0, 0.0);
    if (dimensions >= 2) drift.y = perlin(dimensions, noise_shifted(dimensions, p, 1.0));
    if (dimensions >= 3) drift.z = perlin(dimensions, noise_shifted(dimensions, p, 2.0));
    if (dimensions == 4) drift.w = perlin(dimensions, noise_shifted(dimensions, p, 3.0));
    return drift;
}

precise vec4 noise_distorted(vec4 p, float distortion, vec4 drift) { return p + distortion * drift; }

/// Fractal Perlin noise.
/// @option noise_dimensions: 1d 2d 3d 4d = 3d
/// @option noise_type: multifractal ridged_multifractal hybrid_multifractal fbm hetero_terrain = fbm
/// @option normalize: bool = true
/// @in vector: vector = position if noise_dimensions is 2d 3d 4d
/// @in w: float if noise_dimensions is 1d 4d
/// @in scale: float = 5
/// @in detail: float = 2
/// @in roughness: float = 0.5
/// @in lacunarity: float = 2
/// @in offset: float if noise_type is ridged_multifractal hybrid_multifractal hetero_terrain
/// @in gain: float = 1 if noise_type is ridged_multifractal hybrid_multifractal
/// @in distortion: float
/// @out factor: float
/// @out color: color opaque
/// @wanted color
/// @costly
#pragma inline
float node_noise_texture(const int dimensions, const int type, const bool normalized, vec3 vector, float w, float scale,
                         float detail, float roughness, float lacunarity, float offset, float gain,
                         const float distortion, const bool colored, out vec4 color) {
    const int n = dimensions + 1;
    const bool scaled = normalized && type == FRACTAL_FBM;
    vec4 p = texture_point(n, vector * scale, w * scale);
    if (distortion != 0.0) {
        p = noise_distorted(p, distortion, noise_drift(n, p));
    } else if (!__constant(distortion)) {
        p = with_slope_of(p, distortion * __hold(noise_drift(n, p)));
    }
    roughness = max(roughness, 0.0);
    color = vec4(perlin_fractal(n, type, scaled, p, detail, roughness, lacunarity, offset, gain), 0.0, 0.0, 1.0);
    if (colored) {
        vec4 green = noise_shifted(n, p, float(n)), blue = noise_shifted(n, p, float(n + 1));
        color.g = perlin_fractal(n, type, scaled, green, detail, roughness, lacunarity, offset, gain);
        color.b = perlin_fractal(n, type, scaled, blue, detail, roughness, lacunarity, offset, gain);
    }
    return color.r;
}

/// A random number or colour for each point.
/// @option noise_dimensions: 1d 2d 3d 4d = 3d
/// @in vector: vector = position if noise_dimensions is 2d 3d 4d
/// @in w: float if noise_dimensions is 1d 4d
/// @out value: float
/// @out color: color opaque
/// @costly
#pragma inline
float node_white_noise_texture(const int dimensions, vec3 vector, float w, out vec4 color) {
    color = vec4(hash_color(dimensions + 1, texture_point(dimensions + 1, vector, w)), 1.0);
    return color.r;
}

/// Cellular noise: distances to sites that are scattered over a grid.
/// @option voronoi_dimensions: 1d 2d 3d 4d = 3d
/// @option distance: euclidean manhattan chebychev minkowski = euclidean
/// @option feature: f1 f2 smooth_f1 distance_to_edge n_sphere_radius = f1
/// @option normalize: bool
/// @in vector: vector = position if voronoi_dimensions is 2d 3d 4d
/// @in w: float if voronoi_dimensions is 1d 4d
/// @in scale: float = 5
/// @in detail: float if feature is not n_sphere_radius
/// @in roughness: float = 0.5 if feature is not n_sphere_radius
/// @in lacunarity: float = 2 if feature is not n_sphere_radius
/// @in smoothness: float = 1 if feature is smooth_f1
/// @in exponent: float = 0.5 if voronoi_dimensions is 2d 3d 4d and distance is minkowski and feature is f1 f2 smooth_f1
/// @in randomness: float = 1
/// @out distance: float if feature is not n_sphere_radius
/// @out color: color opaque if feature is f1 f2 smooth_f1
/// @out position: vector if voronoi_dimensions is 2d 3d 4d and feature is f1 f2 smooth_f1
/// @out w: float if voronoi_dimensions is 1d 4d and feature is f1 f2 smooth_f1
/// @out radius: float if feature is n_sphere_radius
/// @wanted color
/// @costly
#pragma inline
float node_voronoi_texture(const int dimensions, const int chosen_metric, const int feature, const bool normalized,
                           vec3 vector, float w, float scale, const float detail, float roughness, float lacunarity,
                           const float smoothness, float exponent, float randomness, const bool colored,
                           out vec4 color, out vec3 position, out float position_w, out float radius) {
    const int n = dimensions + 1, metric = n == 1 ? METRIC_MANHATTAN : chosen_metric;
    vec4 p = texture_point(n, vector * scale, w * scale), site = vec4(0.0);
    roughness = saturate(roughness);
    randomness = saturate(randomness);
    float octaves = roughness == 0.0 ? 0.0 : clamp(detail, 0.0, 15.0), distance = 0.0, total = 1.0, largest = 1.0;
    color = vec4(0.0, 0.0, 0.0, 1.0);
    radius = feature == VORONOI_RADIUS ? voronoi_radius(n, voronoi_point(p, randomness)) : 0.0;
    if (feature == VORONOI_EDGE) {
        distance = voronoi_edge_fractal(n, p, octaves, roughness, lacunarity, randomness, largest);
    } else if (feature != VORONOI_RADIUS) {
        if (feature == VORONOI_SMOOTH && smoothness > 1e-20) {
            voronoi_fractal(n, metric, VORONOI_SMOOTH, colored, p, octaves, roughness, lacunarity, randomness, exponent,
                            min(0.5 * smoothness, 0.5), total, distance, color.rgb, site);
        } else {
            voronoi_fractal(n, metric, feature == VORONOI_F2 ? VORONOI_F2 : VORONOI_F1, colored, p, octaves, roughness,
                            lacunarity, randomness, exponent, 0.0, total, distance, color.rgb, site);
        }
        float diagonal = voronoi_distance(metric, voronoi_rank(n, metric, vec4(0.5 + 0.5 * randomness), exponent));
        largest = total * diagonal * (feature == VORONOI_F2 ? 2.0 : 1.0);
    }
    site = safe_divide(site, vec4(scale));
    position = vec3(site.xy, n >= 3 ? site.z : 0.0);
    position_w = n == 1 ? site.x : site.w;
    if (normalized) color.rgb /= total;
    return normalized ? distance / largest : distance;
}

/// Blender's Gabor noise: bands of one frequency. With `filter` it fades what the sample's footprint cannot resolve.
/// @option gabor_type: 2d 3d = 2d
/// @option filter: bool
/// @in vector: vector = position
/// @in scale: float = 5
/// @in frequency: float = 2
/// @in anisotropy: float = 1
/// @in orientation: float = 0.7853982 if gabor_type is 2d
/// @in orientation: vector = 1.4142135,1.4142135,0 if gabor_type is 3d
/// @out value: float
/// @out phase: float
/// @out intensity: float
/// @costly
#pragma inline
float node_gabor_texture(const int dimensions, const bool filtered, vec3 vector, float scale, float frequency,
                         float anisotropy, float angle, vec3 orientation, out float phase, out float intensity) {
    const int n = dimensions + 2;
    vec3 p = texture_point(n, vector * scale, 0.0).xyz, direction;
    vec2 heading = vec2(angle * (1.0 / TAU), 0.0);
    if (n == 2) {
        direction = gabor_direction(2, heading);
    } else {
        direction = unit(orientation);
        float azimuth = direction.y == 0.0 && direction.x <= 0.0 ? 0.0 : atan(direction.y, direction.x);
        heading = vec2(acos(clamp(direction.z, -1.0, 1.0)), azimuth) * (1.0 / TAU);
    }
    GaborFilter blur = GaborFilter(vec3(0.0), vec3(0.0), 1.0);
    if (filtered) blur = gabor_filter(__hold(__dfdx(p)), __hold(__dfdy(p)), 1.0);
    float spread = 0.5 - 0.5 * saturate(anisotropy);
    vec2 phasor = gabor_phasor(n, filtered, p, max(frequency, 0.001), direction, heading, spread, blur);
    // Blender takes the deviation to be 1 in 2D and 2^(-1/4) in 3D, and divides by six of them.
    float norm = n == 2 ? 1.0 / 6.0 : 1.18920712 / 6.0;
    phase = angle_of(phasor.x, phasor.y) * (1.0 / TAU) + 0.5;
    intensity = length(phasor) * norm;
    return 0.5 + 0.5 * norm * phasor.y;
}

/// Gabor noise with a chosen spectrum, which can tile and which filters itself.
/// `value` has mean 0 and deviation 1/3, and `factor` is that mapped from [-1, 1] to [0, 1]. `gradient` is the slope
/// of `value` along `vector`. `frequency` and `bandwidth` are per unit of `vector * scale`. The noise repeats along
/// each axis of `vector` whose `period` is above zero. `hybrid` is isotropic in the xy plane and has no waves along z.
/// @option gabor_type: 2d 3d = 2d
/// @option kind: isotropic anisotropic hybrid = isotropic
/// @option filter: bool = true
/// @in vector: vector = position
/// @in scale: float = 5
/// @in frequency: float = 2
/// @in bandwidth: float = 1
/// @in orientation: float = 0.7853982 if gabor_type is 2d and kind is anisotropic
/// @in orientation: vector = 1,1,0 if gabor_type is 3d and kind is anisotropic
/// @in impulses: int = 8
/// @in period: vector
/// @in seed: int
/// @out value: float
/// @out factor: float
/// @out gradient: vector
/// @costly
#pragma inline
float node_gabor_noise(const int dimensions, const int kind, const bool filtered, vec3 vector, float scale,
                       float frequency, float bandwidth, float angle, vec3 orientation, int impulses, vec3 period,
                       int seed, out float factor, out vec3 gradient) {
    const int n = dimensions + 2;
    vec3 p = texture_point(n, vector * scale, 0.0).xyz, tile = texture_point(n, period * abs(scale), 0.0).xyz;
    vec3 direction = vec3(1.0, 0.0, 0.0), dpdx = vec3(0.0), dpdy = vec3(0.0);
    if (kind == GABOR_ANISOTROPIC) direction = n == 2 ? vec3(unit_circle(angle * (1.0 / TAU)), 0.0) : unit(orientation);
    if (filtered) dpdx = __hold(__dfdx(p)), dpdy = __hold(__dfdy(p));
    float value = gabor_sum(n, kind, filtered, p, frequency * direction, bandwidth, impulses, tile, seed, dpdx, dpdy,
                            gradient);
    gradient *= scale;
    factor = 0.5 + 0.5 * value;
    return value;
}
