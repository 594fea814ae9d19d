//! Who may call over HTTP, how often, and in which order.

mod rate;
mod tokens;
mod turns;

pub use rate::RateLimit;
pub use tokens::{PolicyText, Token, Tokens};
pub use turns::Turns;
