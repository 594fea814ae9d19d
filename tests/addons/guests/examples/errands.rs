//! A plain component that uses files, variables, settings and the network.

wit_bindgen::generate!({ generate_all, inline: "
    package test:errands;

    package wasi:config@0.2.0-draft {
        interface store {
            variant error { upstream(string), io(string) }
            get: func(key: string) -> result<option<string>, error>;
            get-all: func() -> result<list<tuple<string, string>>, error>;
        }
    }

    world errands {
        import wasi:config/store@0.2.0-draft;
        export load: func(path: string) -> result<string, string>;
        export save: func(path: string, text: string, then-fail: option<bool>) -> result<_, string>;
        export save-setting: func(key: string);
        export variables: func() -> tuple<list<tuple<string, string>>, list<tuple<string, string>>>;
        export request: func(url: string, send-bytes: option<u32>, times: option<u32>) -> result<tuple<u16, u32>, string>;
        export request-and-forget: func(url: string);
        export unusual-request: func(url: string, oddity: string, amount: u32) -> result<u16, string>;
    }
" });

use addon_guests::Manner;
use wasi::config::store;

struct Errands;

impl Guest for Errands {
    fn load(path: String) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }

    fn save(path: String, text: String, then_fail: Option<bool>) -> Result<(), String> {
        std::fs::write(path, text).map_err(|error| error.to_string())?;
        if then_fail == Some(true) { Err("second thoughts".to_owned()) } else { Ok(()) }
    }

    fn save_setting(key: String) {
        std::fs::write(format!("{}.txt", store::get(&key).unwrap().unwrap()), "").unwrap();
    }

    fn variables() -> (Vec<(String, String)>, Vec<(String, String)>) {
        (std::env::vars().collect(), store::get_all().unwrap())
    }

    fn request(
        url: String,
        send_bytes: Option<u32>,
        times: Option<u32>,
    ) -> Result<(u16, u32), String> {
        let body = vec![b'x'; send_bytes.unwrap_or(0) as usize];
        let send = |_, _| {
            addon_guests::send(&url, &body).map(|(status, body)| (status, body.len() as u32))
        };
        (0..times.unwrap_or(1)).try_fold((0, 0), send)
    }

    fn request_and_forget(url: String) {
        let _ = addon_guests::begin(&url, &[], &Manner::default());
    }

    fn unusual_request(url: String, oddity: String, amount: u32) -> Result<u16, String> {
        let of = |name: &str| (oddity == name).then_some(u64::from(amount));
        let manner = Manner {
            is_connect: oddity == "connect",
            header_bytes: of("header-bytes").unwrap_or(0) as usize,
            first_byte_ms: of("first-byte-ms"),
            between_bytes_ms: of("between-bytes-ms"),
        };
        Ok(addon_guests::finish(addon_guests::begin(&url, &[], &manner)?)?.0)
    }
}

export!(Errands);
