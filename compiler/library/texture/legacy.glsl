// The names that lookups had in GLSL ES 1.00 and desktop 1.10, and in the extensions that gave them explicit levels.

#pragma public 100-100 110

vec4 texture2D(sampler2D s, vec2 p) { return texture(s, p); }
vec4 texture2DProj(sampler2D s, vec3 p) { return textureProj(s, p); }
vec4 texture2DProj(sampler2D s, vec4 p) { return textureProj(s, p); }
vec4 textureCube(samplerCube s, vec3 p) { return texture(s, p); }

#pragma public 100-100 110 fragment

vec4 texture2D(sampler2D s, vec2 p, float bias) { return texture(s, p, bias); }
vec4 texture2DProj(sampler2D s, vec3 p, float bias) { return textureProj(s, p, bias); }
vec4 texture2DProj(sampler2D s, vec4 p, float bias) { return textureProj(s, p, bias); }
vec4 textureCube(samplerCube s, vec3 p, float bias) { return texture(s, p, bias); }

#pragma public 100-100 110 vertex

vec4 texture2DLod(sampler2D s, vec2 p, float lod) { return textureLod(s, p, lod); }
vec4 texture2DProjLod(sampler2D s, vec3 p, float lod) { return textureProjLod(s, p, lod); }
vec4 texture2DProjLod(sampler2D s, vec4 p, float lod) { return textureProjLod(s, p, lod); }
vec4 textureCubeLod(samplerCube s, vec3 p, float lod) { return textureLod(s, p, lod); }

#pragma public 100-100 -

vec4 texture2DLodEXT(sampler2D s, vec2 p, float lod) { return textureLod(s, p, lod); }
vec4 texture2DProjLodEXT(sampler2D s, vec3 p, float lod) { return textureProjLod(s, p, lod); }
vec4 texture2DProjLodEXT(sampler2D s, vec4 p, float lod) { return textureProjLod(s, p, lod); }
vec4 textureCubeLodEXT(samplerCube s, vec3 p, float lod) { return textureLod(s, p, lod); }
vec4 texture2DGradEXT(sampler2D s, vec2 p, vec2 dx, vec2 dy) { return textureGrad(s, p, dx, dy); }
vec4 texture2DProjGradEXT(sampler2D s, vec3 p, vec2 dx, vec2 dy) { return textureProjGrad(s, p, dx, dy); }
vec4 texture2DProjGradEXT(sampler2D s, vec4 p, vec2 dx, vec2 dy) { return textureProjGrad(s, p, dx, dy); }
vec4 textureCubeGradEXT(samplerCube s, vec3 p, vec3 dx, vec3 dy) { return textureGrad(s, p, dx, dy); }

#pragma public - 110

vec4 texture3D(sampler3D s, vec3 p) { return texture(s, p); }
vec4 texture3DProj(sampler3D s, vec4 p) { return textureProj(s, p); }
vec4 texture3DLod(sampler3D s, vec3 p, float lod) { return textureLod(s, p, lod); }
vec4 texture3DProjLod(sampler3D s, vec4 p, float lod) { return textureProjLod(s, p, lod); }
vec4 texture2DGradARB(sampler2D s, vec2 p, vec2 dx, vec2 dy) { return textureGrad(s, p, dx, dy); }
vec4 texture2DProjGradARB(sampler2D s, vec3 p, vec2 dx, vec2 dy) { return textureProjGrad(s, p, dx, dy); }
vec4 texture2DProjGradARB(sampler2D s, vec4 p, vec2 dx, vec2 dy) { return textureProjGrad(s, p, dx, dy); }
vec4 textureCubeGradARB(samplerCube s, vec3 p, vec3 dx, vec3 dy) { return textureGrad(s, p, dx, dy); }
vec4 texture3DGradARB(sampler3D s, vec3 p, vec3 dx, vec3 dy) { return textureGrad(s, p, dx, dy); }
vec4 texture3DProjGradARB(sampler3D s, vec4 p, vec3 dx, vec3 dy) { return textureProjGrad(s, p, dx, dy); }

#pragma public - 110 fragment

vec4 texture3D(sampler3D s, vec3 p, float bias) { return texture(s, p, bias); }
vec4 texture3DProj(sampler3D s, vec4 p, float bias) { return textureProj(s, p, bias); }
