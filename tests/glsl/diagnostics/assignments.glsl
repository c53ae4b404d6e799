uniform float time;
const float PI = 3.14159;
const float NOW = time;
void split(const float x, out float whole) { x = modf(x, 1.0); }

void main() {
    time += 1.0;
    PI = 3.0;
    gl_FragColor.xx = vec2(0);
    float sum;
    sum *= vec2(2);
    break;
}
