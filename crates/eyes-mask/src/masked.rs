//! The type that marks text as safe to send or store.
//!
//! There are four ways to get one: from the masker, as a part of another, by joining others with literals and numbers
//! ([`masked!`](crate::masked!)), and by reading back one that was serialised.

use std::fmt;
use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

/// Text that has been through the masker.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Masked(pub(crate) String);

/// A borrowed part of masked text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MaskedStr<'a>(&'a str);

impl Masked {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_masked_str(&self) -> MaskedStr<'_> {
        MaskedStr(&self.0)
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn push(&mut self, part: impl Safe) -> &mut Self {
        use fmt::Write;
        write!(self.0, "{part}").expect("writing to a string cannot fail");
        self
    }

    pub fn push_line(&mut self, line: impl Safe) {
        self.push(line);
        self.0.push('\n');
    }

    pub fn join(parts: impl IntoIterator<Item = impl Safe>, separator: &'static str) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            joined.0.push_str(if index == 0 { "" } else { separator });
            joined.push(part);
        }
        joined
    }

    /// Joins the first `max_count` of `items` with commas, and appends how many more there are.
    pub fn join_first_items(max_count: usize, items: impl IntoIterator<Item = impl Safe>) -> Self {
        let mut items = items.into_iter();
        let mut joined = Self::join(items.by_ref().take(max_count), ", ");
        if let omitted_count @ 1.. = items.count() {
            joined.push(" and ").push(omitted_count).push(" more");
        }
        joined
    }

    /// For [`masked!`](crate::masked) alone, which has checked the arguments' types.
    #[doc(hidden)]
    pub fn from_checked_arguments(arguments: fmt::Arguments<'_>) -> Self {
        Self(fmt::format(arguments))
    }
}

impl<'a> MaskedStr<'a> {
    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub fn to_masked(self) -> Masked {
        Masked(self.0.to_owned())
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        Self(&self.0[range])
    }

    /// The lines, split at `\n` alone and without it.
    pub fn lines(self) -> impl Iterator<Item = MaskedStr<'a>> {
        self.0.split_terminator('\n').map(MaskedStr)
    }
}

impl From<&'static str> for Masked {
    fn from(literal: &'static str) -> Self {
        Self(literal.to_owned())
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Deref for MaskedStr<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for MaskedStr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

mod sealed {
    pub trait Sealed {}
}

/// What cannot hold a secret: masked text, literals and numbers.
pub trait Safe: fmt::Display + sealed::Sealed {}

macro_rules! safe {
    ($($kind:ty),*) => {$(
        impl sealed::Sealed for $kind {}
        impl Safe for $kind {}
    )*};
}
safe!(Masked, MaskedStr<'_>, &'static str, u8, u16, u32, u64, usize, i32, i64, f64);

impl<T: Safe> sealed::Sealed for &T {}
impl<T: Safe> Safe for &T {}

#[doc(hidden)]
pub fn require_safe<T: Safe>(argument: &T) -> &T {
    argument
}

/// `format!` for masked text: every argument must be [`Safe`].
///
/// ```compile_fail
/// let raw = String::from("hunter2");
/// eyes_mask::masked!("password {}", raw);
/// ```
#[macro_export]
macro_rules! masked {
    ($format:literal $(, $argument:expr)* $(,)?) => {
        // `concat!` switches off `{name}` captures, which would skip the type check.
        $crate::Masked::from_checked_arguments(format_args!(concat!($format) $(, $crate::require_safe(&$argument))*))
    };
}
