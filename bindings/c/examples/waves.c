// Moves a mesh's vertices in place with a shader, and takes their exact slopes.

#include <bvm.h>
#include <stdio.h>

typedef struct {
    float position[3];
    float slope[3];
} Vertex;

int main(void) {
    BvmSource source = {"waves.glsl", "uniform float gain; in vec3 p; out float y; void main() { y = gain * sin(p.x); }"};
    BvmOptions options = {.wrt = (const char *[]){"p"}, .wrt_count = 1};
    BvmProgram *program = bvm_program_compile(&source, 1, &options);
    BvmCall *call = program ? bvm_call_new(program, (const char *[]){"p"}, 1, (const char *[]){"y", "d(y)/d(p)"}, 2) : NULL;

    Vertex mesh[3] = {{.position = {0, 0, 0}}, {.position = {1, 0, 0}}, {.position = {2, 0, 0}}};
    BvmColumn inputs[] = {{.data = mesh->position, .width = 3, .stride = sizeof(Vertex)}};
    BvmColumn outputs[] = {{.data = &mesh->position[1], .width = 1, .stride = sizeof(Vertex)},
                           {.data = mesh->slope, .width = 3, .stride = sizeof(Vertex)}};

    bool failed = !call || bvm_call_set(call, "gain", (double[]){0.5}, 1) || bvm_call_eval(call, 3, inputs, 1, outputs, 2);
    if (failed)
        fprintf(stderr, "%s\n", bvm_last_error());
    else
        for (int i = 0; i < 3; i++) printf("height %.4f, slope %.4f\n", mesh[i].position[1], mesh[i].slope[0]);

    bvm_call_free(call);
    bvm_program_free(program);
    return failed;
}
