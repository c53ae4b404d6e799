struct Light { vec3 color; };
float brightness(Light light) { return light.colour.r; }

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iresolution.xy;
    Ligth lamp;
    float3 tint;
    uv.x = smoothstpe(0.0, 1.0, uv.y) + lerp(0.0, 1.0, uv.x) + later(1.0);
    float uv = 1.0, step = 0.5;
    fragColor = vec4(step(0.5, fragCoord.x));
}

float later(float x) { return x; }
