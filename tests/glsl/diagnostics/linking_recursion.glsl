bool is_odd(int n);
bool is_even(int n) { return n == 0 || is_odd(n - 1); }
void main() {}
//- odd.glsl
bool is_even(int n);
bool is_odd(int n) { return n != 0 && is_even(n - 1); }
