//! Step 2: one verdict on the tool, its command lines and its path arguments.

use std::sync::Arc;

use serde_json::Value;

use super::record::Record;
use super::session::{Offer, Session};
use crate::approval::Subject;
use crate::catalog::for_each_string;
use crate::policy::{Verdict, programs_in};
use crate::refusal::{Refusal, Word};
use crate::sandbox::Access;
use crate::workspace::{View, expand_home, path};

impl Session {
    /// Gives the call with its paths as a cell reads them.
    pub(super) fn hook(
        &self,
        offer: &Offer,
        view: &View,
        mut arguments: Value,
        record: &Record,
    ) -> Result<(Arc<Subject>, Verdict), Refusal> {
        let (spec, decision) = (&offer.tool.spec, self.decide(offer));
        record.decided(&decision);
        if decision.verdict == Verdict::Deny {
            let reason = format!(
                "policy forbids {} ({}). Do without it, or ask the user to change the policy.",
                spec.name, decision.rule
            );
            return Err(Word::Denied.because(reason));
        }
        if offer.access != Access::None && self.workspace.roots().next().is_none() {
            let reason = "there is no workspace. Ask the user to name a folder in the server's configuration: `toolcell serve DIR`.";
            return Err(Word::OutsideWorkspace.because(reason));
        }

        let mut command_lines = Vec::new();
        for place in &spec.command_lines {
            for_each_string(&mut arguments, place, &mut |line| {
                command_lines.push(line.clone());
                programs_in(line).iter().try_for_each(|program| {
                    record.runs(program);
                    self.policy.check_command(program)
                })
            })?;
        }
        for place in &spec.paths {
            for_each_string(&mut arguments, place, &mut |typed| {
                if typed.starts_with('~') {
                    *typed = expand_home(typed.as_ref(), &self.pipeline.places.home)
                        .to_string_lossy()
                        .into_owned();
                }
                *typed = path::from_typed(typed);
                let place =
                    view.check_argument(&path::absolute(self.workspace.working_folder(), typed));
                // The log shows no hidden path, nor where a link leads.
                if !matches!(&place, Err(Refusal { word: Word::Denied, .. })) {
                    record.names(typed);
                }
                place.map(drop)
            })?;
        }

        let subject = Subject {
            identity: self.identity.clone(),
            roots: self.workspace.roots().map(str::to_owned).collect(),
            tool: spec.name.clone(),
            component: offer.tool.program.digest.clone(),
            arguments,
            command_lines,
            key: Default::default(),
        };
        Ok((Arc::new(subject), decision.verdict))
    }
}
