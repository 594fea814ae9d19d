//! The tools and shell commands that walk and search.
//!
//! The host walks and reads, and hands over only files that can match; all matching happens here.

mod find;
mod glob;
mod grep;
mod input;
mod pattern;
mod rg;
mod shell;
mod tools;
mod tree;

toolcell_sdk::export!(tools::directory_tree, tools::search_files, tools::grep_files);

toolcell_command::export_commands! {
    "egrep" => grep::main,
    "fgrep" => grep::main,
    "find" => find::main,
    "grep" => grep::main,
    "rg" => rg::main,
    "tree" => tree::main,
}
