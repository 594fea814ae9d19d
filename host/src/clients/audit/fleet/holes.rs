//! The ways in which a fleet policy lets through more than it seems to.

use std::path::PathBuf;

use serde::Serialize;

use super::lists::{Entry, List, Rule};
use super::{ALLOWED, DENIED, Fleet, MANAGED_ONLY, Verdict, is_managed};
use crate::clients::audit::checks;
use crate::clients::audit::finding::{Finding, Flag};
use crate::clients::audit::server::Transport;
use crate::clients::audit::subject::Subject;
use crate::clients::command::Run;
use crate::clients::{command_line, secrets};

#[derive(Debug, Serialize)]
pub struct Hole {
    pub file: PathBuf,
    pub line: usize,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Fleet<'_> {
    pub fn holes(&self, subjects: &[Subject]) -> Vec<Hole> {
        let managed: Vec<_> =
            self.lists.iter().filter(|it| is_managed(&it.setting.origin)).collect();
        let in_list = |list: &List, finding| Hole {
            file: list.setting.origin.path.clone(),
            line: list.setting.line,
            finding,
        };
        let mut holes = Vec::new();
        for list in &managed {
            let findings = faults(list).into_iter().chain(list.entries.iter().filter_map(weakness));
            holes.extend(findings.map(|finding| in_list(list, finding)));
        }
        match managed.iter().find(|list| list.setting.name == ALLOWED) {
            Some(list) => {
                holes.extend(self.widening().map(|finding| in_list(list, finding)));
                holes.extend(subjects.iter().filter_map(|subject| self.uncompared_env(subject)));
            }
            None => holes.extend(self.no_allowlist()),
        }
        holes
    }

    fn widening(&self) -> Option<Finding> {
        let widens = |list: &&List| {
            list.setting.name == ALLOWED
                && !is_managed(&list.setting.origin)
                && !list.entries.is_empty()
        };
        let places = self
            .lists
            .iter()
            .filter(widens)
            .map(|it| format!("; {} widens it", self.place(it.setting)));
        let message = format!("{MANAGED_ONLY} is not set, so any user can widen the allowlist");
        let message = places.fold(message, |message, place| message + &place);
        (!self.managed_only)
            .then(|| Flag::Policy.with(message, format!("\"{MANAGED_ONLY}\": true")))
    }

    fn no_allowlist(&self) -> Option<Hole> {
        let unread = self.inventory.problems.iter().any(|problem| is_managed(&problem.origin));
        // Managed settings that say nothing of servers are no fleet policy.
        let mut settings = self.inventory.settings.iter().filter(|it| is_managed(&it.origin));
        let setting = settings.find(|it| [DENIED, MANAGED_ONLY].contains(&&*it.name))?;
        let finding = Flag::Policy.with(
            format!("there is no {ALLOWED}, so every server that is not denied loads"),
            format!(
                "add the list and the {MANAGED_ONLY} that `toolcell audit --emit-policy` prints"
            ),
        );
        (self.exclusive.is_none() && !unread).then(|| Hole {
            file: setting.origin.path.clone(),
            line: setting.line,
            finding,
        })
    }

    fn uncompared_env(&self, subject: &Subject) -> Option<Hole> {
        let server = subject.server;
        let passes = self.decide(server)?.verdict == Verdict::Allowed;
        let runs = matches!(server.transport, Transport::Stdio(_)) && !is_managed(&server.origin);
        let names = checks::loaders(subject).filter(|_| passes && runs)?;
        let launch = command_line(&["toolcell", "launch", &server.name]);
        let finding = Flag::Policy.with(
            format!(
                "`{}` passes although it sets {names}: entries do not compare `env`",
                server.name
            ),
            format!("allow only `{launch}`, which passes on none of the caller's variables"),
        );
        Some(Hole { file: server.origin.path.clone(), line: server.line, finding })
    }
}

fn faults(list: &List) -> Vec<Finding> {
    let name = &list.setting.name;
    if !list.setting.value.is_array() {
        let effect = if name == ALLOWED { "allows" } else { "denies" };
        let message = format!("{name} is not a list, so it {effect} nothing");
        return vec![Flag::Policy.with(message, format!("\"{name}\": [ENTRY, …]"))];
    }
    let ignored = list.ignored.iter().map(|(number, why)| {
        Flag::Policy
            .with(format!("entry {number} of {name} is ignored: {why}"), "mend or delete the entry")
    });
    ignored.collect()
}

fn weakness(entry: &Entry) -> Option<Finding> {
    match &entry.expanded {
        Rule::Name(_) => Some(Flag::Policy.with(
            format!("{} in {} is a label that anyone can choose", entry.written, entry.setting.name),
            "write {\"serverCommand\": [PROGRAM, ARGUMENT, …]} or {\"serverUrl\": URL} in its place",
        )),
        Rule::Command(argv) if entry.setting.name == ALLOWED => {
            Run::of(argv).packages().find(|package| !package.pinned)?;
            // The fix is from the entry as written: a variable's value may be a credential.
            let Rule::Command(written) = &entry.written else { return None };
            let run = Run::of(written);
            let named = run.packages().find(|it| !it.pinned).and_then(|it| Some(it.pinned_spec(it.name.as_ref()?)));
            let pinned = named.map_or("an exact version".into(), |spec| secrets::mask_text(&spec));
            Some(Flag::Policy.with(
                format!("{} is unpinned, so it allows whatever is published next", entry.written),
                format!("write {pinned} in the entry and in each server"),
            ))
        }
        _ => None,
    }
}
