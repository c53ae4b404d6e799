#version 120
void main() {
    gl_FragColor = gl_LightSource[0].diffuse;
    gl_FragColor.a = noise1(gl_FogFragCoord) + gl_FogCoord;
}
