//! Small filters that agents expect beside coreutils.

mod bc;
mod dump;
mod file;
mod iconv;
mod lines;

pub use bc::Bc;
pub use dump::{Hexdump, Strings, Xxd};
pub use file::File;
pub use iconv::Iconv;
pub use lines::{Column, LineEnds, Rev, Tac, Yes};
