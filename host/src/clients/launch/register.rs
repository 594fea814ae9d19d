//! Adds a server, with its program's digest, to the user's policy.

use anyhow::{Context, Result};
use toml_edit::{Array, InlineTable, Item, Table, value};

use super::{Launcher, Refusal, describe, digest, find, only_own_servers, vet};
use crate::clients::{document, is_label, rewrite};
use crate::log::Event;
use crate::policy::{File, Layer, Policy, Server};

impl Launcher<'_> {
    /// An entry that exists gets the new command and digest, and keeps its other variables.
    pub fn register(
        &self,
        policy: &Policy,
        id: &str,
        argv: &[String],
        env: Vec<(String, String)>,
    ) -> Result<Server> {
        if id.is_empty() || id.starts_with('-') || !is_label(id) {
            return Err(Refusal::InvalidId.into());
        }
        if policy.administrator().admin.only_own_servers {
            return Err(only_own_servers().into());
        }
        if policy.administrator().servers.contains_key(id) {
            return Err(
                Refusal::Administrator("that id is the administrator's; choose another").into()
            );
        }
        vet(argv)?;
        let (program, arguments) =
            argv.split_first().context("name the server's program after `--`")?;
        let program = find(program)?;
        let sha256 = digest(&program)?;
        let program = program.to_str().context("the program's path is not UTF-8")?.to_owned();
        let argv = [&[program], arguments].concat();
        // Only now is a Windows program's extension known.
        vet(&argv)?;

        let path = self.places.user_policy();
        let write = || {
            let before = document::read(&path)?;
            let after = rewrite::edit_toml(before.as_deref().unwrap_or_default(), |toml| {
                let mut servers = Table::new();
                servers.set_implicit(true);
                let servers = toml["servers"].or_insert(servers.into());
                let empty = if servers.is_table() {
                    Table::new().into()
                } else {
                    value(InlineTable::new())
                };
                fill(servers[id].or_insert(empty), &argv, &sha256, &env);
            })?;
            // Reading it back proves that `launch` will.
            let server = File::parse(Layer::User, "the new policy", &after)?.servers.remove(id);
            let server = server.context("the new policy lacks the entry")?;
            rewrite::replace(&path, before.as_deref(), &after)?;
            anyhow::Ok(server)
        };
        let server = write().with_context(|| format!("cannot write {}", path.display()))?;
        self.remember(id, &server)?;
        self.record(Event::Register, id, "ok", format!("{}, sha256 {sha256}", describe(&server)))?;
        Ok(server)
    }
}

fn fill(entry: &mut Item, argv: &[String], sha256: &str, env: &[(String, String)]) {
    entry["argv"] = value(Array::from_iter(argv));
    entry["sha256"] = value(sha256);
    for (name, text) in env {
        entry["env"][name] = value(text);
    }
}
