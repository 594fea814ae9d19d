//! Finds the paths that a pattern names.

use bstr::ByteSlice;
use toolcell_sdk::attributes::{self, Kind};
use wildcard::Pattern;

use super::Field;
use crate::run::{Flow, Shell};
use crate::state::Switch;
use crate::text::Bytes;

impl Shell {
    /// Adds the paths that `field` names, or else the field itself.
    pub(super) fn glob(&self, field: Field, args: &mut Vec<Bytes>) -> Flow<()> {
        let pattern = field.pattern().filter(|_| !self.state.is_on(Switch::NoGlob));
        match pattern.and_then(|pattern| self.paths(&pattern)) {
            Some(paths) if !paths.is_empty() => args.extend(paths),
            Some(_) if self.state.is_on(Switch::FailGlob) => {
                return Err(self.blunder(format_args!("no match: {}", field.text.as_bstr())));
            }
            Some(_) if self.state.is_on(Switch::NullGlob) => {}
            _ => args.push(field.text),
        }
        Ok(())
    }

    /// None if it has no wildcard after all.
    fn paths(&self, pattern: &[u8]) -> Option<Vec<Bytes>> {
        let syntax = self.state.pattern_syntax(Some(Switch::NoCaseGlob));
        let steps: Vec<_> =
            pattern.split_str("/").map(|it| (it, Pattern::new(it, syntax))).collect();
        steps.iter().find(|(_, step)| step.literal().is_none())?;
        // Each is empty or ends in a slash, until the last step.
        let mut found = vec![Bytes::new()];
        for (at, (text, step)) in steps.iter().enumerate() {
            let is_last = at + 1 == steps.len();
            let mut next = Vec::new();
            for folder in found {
                match step.literal() {
                    Some(name) => {
                        let path = [&folder[..], &name, if is_last { b"" } else { b"/" }].concat();
                        next.extend(
                            Some(path).filter(|it| !is_last || self.status(it, false).is_ok()),
                        );
                    }
                    None if *text == b"**" && self.state.is_on(Switch::GlobStar) => {
                        let wants_links = steps[at + 1..].iter().all(|(text, _)| text.is_empty());
                        self.descend(folder, step, is_last, wants_links, &mut next);
                    }
                    None => next.extend(self.entries(&folder, step).filter_map(|(path, kind)| {
                        if is_last { Some(path) } else { self.as_folder(path, kind) }
                    })),
                }
            }
            found = next;
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }

    /// `**`: adds `top` and the folders below it or, `with_files`, everything. It follows no link.
    fn descend(
        &self,
        top: Bytes,
        any: &Pattern,
        with_files: bool,
        with_links: bool,
        found: &mut Vec<Bytes>,
    ) {
        let is_there = if top.is_empty() { !with_files } else { self.status(&top, true).is_ok() };
        found.extend(is_there.then(|| top.clone()));
        let mut folders = vec![top];
        while let Some(folder) = folders.pop() {
            for (path, kind) in self.entries(&folder, any) {
                folders.extend((kind == Kind::Folder).then(|| [&path[..], b"/"].concat()));
                match with_files {
                    true => found.push(path),
                    false if kind == Kind::Folder || with_links => {
                        found.extend(self.as_folder(path, kind))
                    }
                    false => {}
                }
            }
        }
    }

    /// The paths in `folder` whose names fit.
    fn entries(&self, folder: &[u8], step: &Pattern) -> impl Iterator<Item = (Bytes, Kind)> {
        let listing =
            self.path(if folder.is_empty() { b"." } else { folder }).and_then(attributes::list);
        let takes_dots = step.starts_with_dot() || self.state.is_on(Switch::DotGlob);
        listing.into_iter().flatten().filter_map(move |(name, kind)| {
            let fits = (takes_dots || !name.starts_with('.')) && step.matches(name.as_bytes());
            fits.then(|| ([folder, name.as_bytes()].concat(), kind))
        })
    }

    /// With a slash, if it is a folder or a link to one.
    fn as_folder(&self, mut path: Bytes, kind: Kind) -> Option<Bytes> {
        let leads_to_one = || self.status(&path, true).is_ok_and(|it| it.kind == Kind::Folder);
        (kind == Kind::Folder || (kind == Kind::Link && leads_to_one())).then(|| {
            path.push(b'/');
            path
        })
    }
}
