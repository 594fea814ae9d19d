//! Filters that agents expect beside coreutils, and four of coreutils' own that must know their streams.

mod bc;
mod cat;
mod dump;
mod ends;
mod file;
mod iconv;
mod lines;
mod wc;

pub use bc::Bc;
pub use cat::Cat;
pub use dump::{Hexdump, Strings, Xxd};
pub use ends::ends;
pub use file::File;
pub use iconv::Iconv;
pub use lines::{Column, LineEnds, Rev, Tac, Yes};
pub use wc::Wc;
