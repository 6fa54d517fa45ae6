//! The plain data that passes between the compiler and the live process.
//!
//! The compiler asks a [`World`] what it needs to know, guided by [`Facts`], and answers with C and a
//! [`Manifest`]. Invariant: nothing here refers to a Python object, so all of it can be cached.

mod arrays;
mod described;
mod facts;
mod manifest;
mod memory;
mod report;
mod world;

pub use arrays::*;
pub use described::*;
pub use facts::*;
pub use manifest::*;
pub use memory::*;
pub use report::*;
pub use world::*;

/// Declares an index into one of the manifest's tables.
#[macro_export]
macro_rules! index_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("tables have fewer than 2^32 rows"))
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
