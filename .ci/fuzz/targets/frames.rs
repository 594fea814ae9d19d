//! Any bytes from a client give a message, silence, or a rejection that is itself one frame.
#![no_main]

use toolcell::mcp::frame::{self, Frame};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = frame::trim(bytes);
    if let Frame::Rejected(rejection) = frame::parse(bytes) {
        let reply = rejection.to_json();
        assert!(
            serde_json::from_slice::<serde_json::Value>(&reply).is_ok() && !reply.contains(&b'\n')
        );
    }
    let _ = (frame::batch(bytes, true).is_ok(), frame::id_at_start(bytes), frame::id_at_end(bytes));
});
