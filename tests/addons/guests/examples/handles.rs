//! A plain component whose function gives a resource, which JSON cannot carry.

wit_bindgen::generate!({ inline: "
    package test:handles;
    interface doors {
        resource door;
        open-door: func() -> option<door>;
    }
    world handles { export doors; }
" });

use exports::test::handles::doors::{Door, Guest, GuestDoor};

struct Handles;

impl GuestDoor for Handles {}

impl Guest for Handles {
    type Door = Self;

    fn open_door() -> Option<Door> {
        None
    }
}

export!(Handles);
