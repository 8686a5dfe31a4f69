//! `Debug` output whose length does not grow with the data.

use std::fmt::{self, Debug, Write};

/// Enough of a field to show a small model whole, and the start of a large one.
const MOST_BYTES: usize = 600;

/// Shows the start of a value's `Debug` form.
pub struct Brief<'a, T: ?Sized>(pub &'a T);

/// Fails once it is full, which stops the formatting.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = text.floor_char_boundary(MOST_BYTES - self.0.len());
        self.0.push_str(&text[..room]);
        if room == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl<T: Debug + ?Sized> Debug for Brief<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = Bounded(String::new());
        match write!(start, "{:?}", self.0) {
            // A short value is shown with the caller's own options, such as a precision.
            Ok(()) => self.0.fmt(f),
            Err(_) => write!(f, "{}…", start.0),
        }
    }
}

/// Implements `Debug` with the start of each listed field: `brief_debug!(Path<M> { lambdas, first })`.
#[doc(hidden)]
#[macro_export]
macro_rules! brief_debug {
    ($type:ident $(<$($lifetime:lifetime)? $(,)? $($param:ident)?>)? { $($field:ident),+ $(,)? }) => {
        impl$(<$($lifetime,)? $($param: ::std::fmt::Debug)?>)? ::std::fmt::Debug
            for $type$(<$($lifetime,)? $($param)?>)?
        {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($type))
                    $(.field(stringify!($field), &$crate::Brief(&self.$field)))+
                    .finish_non_exhaustive()
            }
        }
    };
}
