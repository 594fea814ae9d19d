//! The limits that policy can change.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

const MIB: u64 = 1 << 20;

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident = $default:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct Limits { $($(#[$doc])* pub $name: u64,)* }

        /// The `[limits]` of one file.
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct ChosenLimits { $($name: Option<NonZeroU32>,)* }

        impl Limits {
            pub const DEFAULT: Self = Self { $($name: $default,)* };

            pub(super) fn with(self, chosen: &ChosenLimits, combine: fn(u64, u64) -> u64) -> Self {
                Self { $($name: chosen.$name.map_or(self.$name, |new| combine(self.$name, new.get().into())),)* }
            }

            /// Each limit under its policy key.
            pub fn entries(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($name), self.$name),)*]
            }
        }
    };
}

limits! {
    /// For one call's run, asleep or busy. Hosts give up on an answer after about a minute.
    seconds = 30;
    /// For one call, with the commands that it spawns.
    memory_mib = 1024;
    /// What one call may stage.
    staged_mib = 512;
    staged_paths = 50_000;
    /// Of text for the model. Some hosts drop a longer reply.
    reply_characters = 40_000;
    request_mib = 64;
    /// Running at once; more wait their turn.
    calls = 16;
    /// For an answer to a prompt: less than the minute that hosts wait.
    approval_seconds = 50;
    /// For the history, whose oldest commits make room for new ones.
    history_mib = 2048;
}

impl Limits {
    pub fn time(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory_mib * MIB
    }

    pub fn staged_bytes(&self) -> u64 {
        self.staged_mib * MIB
    }

    pub fn request_bytes(&self) -> u64 {
        self.request_mib * MIB
    }

    pub fn history_bytes(&self) -> u64 {
        self.history_mib * MIB
    }
}
