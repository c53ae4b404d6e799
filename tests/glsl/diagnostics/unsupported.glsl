#version 430
layout(local_size_x = 8) in;
layout(origin_upper_left) in vec4 position;
void main() { float samples[1000000000]; }
