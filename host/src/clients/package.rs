//! What a runner such as `npx` is told to download, and whether that is one fixed thing.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Npm,
    /// PyPI, by uv's settings.
    Uv,
    /// PyPI, by pip's settings.
    Pip,
    Image,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub source: Source,
    /// As the command gives it, with any version.
    pub spec: String,
    /// Its name in a registry. A repository or an archive has none.
    pub name: Option<String>,
    pub pinned: bool,
}

impl Package {
    /// Nothing, if `spec` is a path on this machine.
    pub fn parse(source: Source, spec: &str) -> Option<Self> {
        let on_a_drive = spec.get(1..3).is_some_and(|it| it == ":\\" || it == ":/");
        if spec.starts_with(['.', '/', '~', '\\']) || spec.starts_with("file:") || on_a_drive {
            return None;
        }
        let (name, pinned) = match source {
            Source::Npm => npm(spec),
            Source::Uv | Source::Pip => python(spec),
            Source::Image => image(spec),
        };
        Some(Self { source, spec: spec.to_owned(), name, pinned })
    }

    /// The spec that names `name` at a version for the reader to fill in.
    pub fn pinned_spec(&self, name: &str) -> String {
        match self.source {
            Source::Npm => format!("{name}@VERSION"),
            Source::Uv | Source::Pip => {
                let extras = self.spec.find('[').zip(self.spec.find(']'));
                let extras = extras.and_then(|(start, end)| self.spec.get(start..=end));
                format!("{name}{}==VERSION", extras.unwrap_or_default())
            }
            Source::Image => format!("{name}@sha256:DIGEST"),
        }
    }
}

fn npm(spec: &str) -> (Option<String>, bool) {
    // An alias runs the package after `npm:`.
    let spec = spec.rsplit("npm:").next().unwrap_or(spec);
    let at = spec.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    let (name, version) = at.map_or((spec, ""), |at| (&spec[..at], &spec[at + 1..]));
    let elsewhere = |part: &str| !part.contains('$') && part.contains([':', '/']);
    if elsewhere(version) || (!name.starts_with('@') && elsewhere(name)) {
        return (None, names_a_hash(spec));
    }
    (Some(name.to_owned()), is_semver(version.trim_start_matches('=')))
}

fn python(spec: &str) -> (Option<String>, bool) {
    if spec.contains("://") {
        return (None, names_a_hash(spec));
    }
    let spec = spec.split(';').next().unwrap_or(spec);
    let name = spec.split(['[', '@', '=', '<', '>', '~', '!', ' ']).next().unwrap_or(spec);
    let rest = spec[name.len()..].rsplit(']').next().unwrap_or_default().trim();
    let version = ["===", "==", "@"].iter().find_map(|operator| rest.strip_prefix(operator));
    let pinned = version.map(|it| it.trim().trim_start_matches('v')).is_some_and(|version| {
        version.starts_with(|c: char| c.is_ascii_digit()) && !version.contains(['*', ',', '$'])
    });
    // PEP 503: these spellings are all one project.
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let normal =
        if name.contains(['$', '%']) { name.into() } else { words.join("-").to_lowercase() };
    (Some(normal), pinned)
}

fn image(spec: &str) -> (Option<String>, bool) {
    let (tagged, digest) = spec.split_once("@sha256:").unwrap_or((spec, ""));
    // A colon before the last slash belongs to the registry's port.
    let tag = tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (name, tag) = tag.unwrap_or((tagged, ""));
    (Some(name.to_owned()), is_hex(digest, 64) || is_semver(tag))
}

fn is_semver(version: &str) -> bool {
    semver::Version::parse(version.trim_start_matches('v')).is_ok()
}

/// Whether a repository's address ends in a whole commit id, or an archive's in its digest.
fn names_a_hash(spec: &str) -> bool {
    let commit = spec.split(['#', '@']).skip(1).any(|part| is_hex(part, 40));
    commit || spec.rsplit_once("#sha256=").is_some_and(|(_, digest)| is_hex(digest, 64))
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::Source::{Image, Npm, Uv};
    use super::*;

    #[test]
    fn only_an_exact_version_or_a_hash_pins() {
        let commit = "0123456789".repeat(4);
        let cases = [
            (Npm, "@a/b@1.2.3", Some("@a/b"), true),
            (Npm, "b@=v1.2.3-rc.1", Some("b"), true),
            (Npm, "alias@npm:@a/b@1.2.3", Some("@a/b"), true),
            (Npm, "@a/b", Some("@a/b"), false),
            (Npm, "b@1.2", Some("b"), false),
            (Npm, "b@^1.2.3", Some("b"), false),
            (Npm, "b@1.2.x", Some("b"), false),
            (Npm, "b@1.2.3 || 2.0.0", Some("b"), false),
            (Npm, "b@next", Some("b"), false),
            (Npm, "b@${env:V}", Some("b"), false),
            (Npm, "owner/repo#v1.2.3", None, false),
            (Npm, &format!("github:owner/repo#{commit}"), None, true),
            (Uv, "A_b.c[x,y]==1.2", Some("a-b-c"), true),
            (Uv, "a@2025.1.14", Some("a"), true),
            (Uv, "a@latest", Some("a"), false),
            (Uv, "a==1.*", Some("a"), false),
            (Uv, "a>=1.2.3", Some("a"), false),
            (Uv, "a~=1.2.3", Some("a"), false),
            (Uv, "git+https://example.com/a@main", None, false),
            (Uv, &format!("git+https://example.com/a@{commit}#subdirectory=b"), None, true),
            (Image, "example.com:5000/a", Some("example.com:5000/a"), false),
            (Image, "a:latest", Some("a"), false),
            (Image, "a:1.2", Some("a"), false),
            (Image, "a:v1.2.3", Some("a"), true),
            (Image, &format!("a:latest@sha256:{}", "ab".repeat(32)), Some("a"), true),
        ];
        for (source, spec, name, pinned) in cases {
            let package = Package::parse(source, spec).unwrap();
            assert_eq!((package.name.as_deref(), package.pinned), (name, pinned), "{spec}");
        }
    }

    #[test]
    fn a_path_is_no_package() {
        for spec in [".", "./a", "/a", "file:a", r"C:\a"] {
            assert_eq!(Package::parse(Npm, spec), None);
        }
    }
}
