//! The floating-point control state, which a host may have changed and which new threads inherit.

use std::marker::PhantomData;

/// While this lives, its thread rounds to nearest, keeps denormals and masks floating-point exceptions.
///
/// Hold one around everything that evaluates or folds bytecode.
#[must_use = "the host's state comes back as soon as this is dropped"]
pub struct DefaultFloatState {
    /// The host's state, if it was not the default.
    host: Option<register::State>,
    /// The state belongs to a thread, so the guard must not leave it.
    _not_send: PhantomData<*const ()>,
}

impl DefaultFloatState {
    /// Puts the calling thread in the default state.
    #[inline]
    pub fn enter() -> DefaultFloatState {
        let host = Some(register::read()).filter(|state| state & register::CONTROL_BITS != register::DEFAULT);
        if host.is_some() {
            register::write(register::DEFAULT);
        }
        DefaultFloatState { host, _not_send: PhantomData }
    }
}

impl Drop for DefaultFloatState {
    #[inline]
    fn drop(&mut self) {
        if let Some(state) = self.host {
            register::write(state);
        }
    }
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod register {
    use std::arch::asm;

    pub type State = u32;
    /// All but the six sticky exception flags.
    pub const CONTROL_BITS: State = !0x3f;
    pub const DEFAULT: State = 0x1f80;
    #[cfg(test)]
    pub const FLUSHING: State = DEFAULT | 1 << 15 | 1 << 6;

    #[inline]
    pub fn read() -> State {
        let mut state = 0;
        // SAFETY: it writes four bytes, to `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
        state
    }

    #[inline]
    pub fn write(state: State) {
        // SAFETY: `state` is the one that Rust assumes, or one that this thread was already in.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod register {
    use std::arch::asm;

    pub type State = u64;
    pub const CONTROL_BITS: State = !0;
    pub const DEFAULT: State = 0;
    #[cfg(test)]
    pub const FLUSHING: State = 1 << 24;

    #[inline]
    pub fn read() -> State {
        let state;
        // SAFETY: it only reads a register that every thread may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) state, options(nomem, nostack, preserves_flags)) };
        state
    }

    #[inline]
    pub fn write(state: State) {
        // SAFETY: `state` is the one that Rust assumes, or one that this thread was already in.
        unsafe { asm!("msr fpcr, {}", in(reg) state, options(nostack, preserves_flags)) };
    }
}

/// Elsewhere the state is left alone. WebAssembly has none.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type State = u8;
    pub const CONTROL_BITS: State = !0;
    pub const DEFAULT: State = 0;

    pub fn read() -> State {
        DEFAULT
    }

    pub fn write(_: State) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn keeps_denormals_under_a_host_that_flushes_them() {
        let product = || black_box(black_box(1e-20_f32) * black_box(1e-20_f32)).to_bits();
        let denormal = product();

        register::write(register::FLUSHING);
        let guard = DefaultFloatState::enter();
        let inside = product();
        drop(guard);
        let after = product();
        register::write(register::DEFAULT);

        assert_ne!(denormal, 0);
        assert_eq!((inside, after), (denormal, 0));
    }
}
