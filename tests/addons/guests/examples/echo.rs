//! A plain component that gives back a value of every WIT type, and imports no file system.

wit_bindgen::generate!({ inline: "
    package test:echo@1.2.0;

    interface values {
        enum colour { red, dark-green }
        flags rights { look, take-away, give }
        record point { x: s8, y: option<f64> }
        variant shape { nothing, dot(point), path(list<point>), maybe(option<u8>) }
        record all {
            a-bool: bool, a-s8: s8, a-u8: u8, a-s16: s16, a-u16: u16, a-s32: s32, a-u32: u32,
            a-s64: s64, a-u64: u64, a-f32: f32, a-f64: f64, a-char: char, a-string: string,
            a-list: list<list<u8>>, a-record: point, a-tuple: tuple<string, option<bool>, colour>,
            a-variant: shape, an-enum: colour, some-flags: rights, an-option: option<string>,
            two-options: option<option<u8>>, a-result: result<option<u8>, shape>, a-bare-result: result,
        }

        echo: func(value: all) -> all;
        debug: func(value: all) -> string;
        a-name-that-with-its-interface-is-too-long-for-clients: func();
    }

    world echo {
        export values;
        export greet: func(first-name: string, times: option<u8>) -> result<string, string>;
        export divide: func(a: f64, b: f64) -> f64;
    }
" });

use exports::test::echo::values::{self, All};

struct Echo;

impl values::Guest for Echo {
    fn echo(value: All) -> All {
        value
    }

    fn debug(All { a_u64, a_f32, two_options, a_variant, .. }: All) -> String {
        format!("{a_u64} {a_f32} {two_options:?} {a_variant:?}")
    }

    fn a_name_that_with_its_interface_is_too_long_for_clients() {}
}

impl Guest for Echo {
    fn greet(first_name: String, times: Option<u8>) -> Result<String, String> {
        if first_name.is_empty() {
            return Err("nobody to greet".to_owned());
        }
        Ok(format!("Hi \"{first_name}\"\n").repeat(times.unwrap_or(1).into()))
    }

    fn divide(a: f64, b: f64) -> f64 {
        a / b
    }
}

export!(Echo);
