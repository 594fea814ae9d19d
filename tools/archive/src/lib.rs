//! The shell's `tar`, `gzip`, `gunzip` and `zcat`.

mod gzip;
mod inflate;
mod tar;

use utility::run;

toolcell_command::export_commands! {
    "gunzip" => |args| run(implying("-d", args), 1, gzip::main),
    "gzip" => |args| run(args, 1, gzip::main),
    "tar" => |args| run(args, 2, tar::main),
    "zcat" => |args| run(implying("-dc", args), 1, gzip::main),
}

fn implying(flags: &str, mut args: Vec<String>) -> Vec<String> {
    args.insert(1, flags.to_owned());
    args
}

/// How a gzip header names the system that wrote it.
const UNIX: u8 = 3;
