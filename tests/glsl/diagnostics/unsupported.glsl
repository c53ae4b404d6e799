#version 430
layout(origin_upper_left) in vec4 position;
void main() { float samples[1000000000]; }
