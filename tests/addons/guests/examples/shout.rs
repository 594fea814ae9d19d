//! An ordinary program: prints a file, or its input, in capitals.

fn main() -> std::io::Result<()> {
    let text = match std::env::args().nth(1) {
        Some(path) => std::fs::read_to_string(path)?,
        None => std::io::read_to_string(std::io::stdin())?,
    };
    print!("{}", text.to_uppercase());
    Ok(())
}
