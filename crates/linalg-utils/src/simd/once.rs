//! A dispatch whose body is always compiled with the wider instructions.

/// As [`dispatch!`](crate::dispatch), but the body consumes a token, which makes its closure
/// `FnOnce`. Any other closure is called through a shim that is not `#[inline(always)]`; where the
/// shim stays out of line, every intrinsic becomes a call, and the kernel is 50 times slower.
#[macro_export]
macro_rules! dispatch_once {
    (|$simd:ident| $body:expr) => {{
        struct Token;
        let token = Token;
        $crate::dispatch!(|$simd| {
            let _consumed = token;
            $body
        })
    }};
}
