//! BVM's SIMD JIT: bytecode to x86-64 and AArch64 machine code.
