//! Tells `/a` from `a` for a guest that has no working folder, and so sends both as `a`.

/// Longer text is no path on any system.
const MAX_PATH_BYTES: usize = 4096;

/// The arguments that a cell was given, any of which may be a path.
#[derive(Default)]
pub(super) struct Given(Vec<String>);

impl Given {
    pub fn new<'a>(arguments: impl Iterator<Item = &'a str>) -> Self {
        let path_in = |argument: &'a str| match argument.split_once('=') {
            Some((option, value)) if option.starts_with('-') => value,
            _ => argument,
        };
        Self(
            arguments
                .map(path_in)
                .filter(|path| path.len() <= MAX_PATH_BYTES)
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Whether `sent` lies above or below an absolute path that was given, and no relative one.
    pub fn is_absolute(&self, sent: &str) -> bool {
        let is_related = |path: &str| {
            let mut pairs = names(path).zip(names(sent)).peekable();
            pairs.peek().is_some() && pairs.all(|(given, sent)| given == sent)
        };
        let mut related = self.0.iter().filter(|path| is_related(path)).peekable();
        related.peek().is_some() && related.all(|path| path.starts_with('/'))
    }
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}
