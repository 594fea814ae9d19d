//! A program that wants the shell's own interface.

wit_bindgen::generate!({ path: "../../../wit/spawn.wit", world: "spawner" });

fn main() {
    println!("{:?}", toolcell::tool::spawn::commands());
}
