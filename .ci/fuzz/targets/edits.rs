//! The input is `FILE`, `OLD` and `NEW` with byte 1 between them. Bytes outside a plain match stay as they are.
#![no_main]

use toolcell_files::{Document, Edit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parts: Vec<_> = bytes.split(|&byte| byte == 1).collect();
    let [file, old, new, rest @ ..] = &parts[..] else { return };
    let (Ok(old), Ok(new)) = (str::from_utf8(old), str::from_utf8(new)) else { return };
    let edit = Edit {
        old_text: old.to_owned(),
        new_text: new.to_owned(),
        replace_all: Some(!rest.is_empty()),
    };
    let Ok(edited) = Document::of(file).apply(file, &edit) else { return };

    let is_plain = |text: &str| !text.contains(['\r', '\0']);
    if let Ok(text) = str::from_utf8(file)
        && [text, old, new].into_iter().all(is_plain)
        && text.contains(old)
    {
        assert_eq!(str::from_utf8(&edited), Ok(&*text.replace(old, new)));
    }
});
