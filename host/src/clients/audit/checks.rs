//! The findings that an entry and this machine's disk are enough to decide.

use std::path::Path;

use serde_json::{Value, json};

use super::address::Address;
use super::finding::{Finding, Flag};
use super::inventory::Inventory;
use super::lookalike;
use super::server::Transport;
use super::subject::{Subject, holds_arguments};
use crate::clients::hosts::{CLAUDE_CODE, Scope};
use crate::clients::package::{Package, Source};
use crate::clients::secrets::{mask_argv, mask_text};
use crate::clients::variables::{self, Syntax};
use crate::clients::{among, command, command_line, is_network_path};
use crate::policy::Script;

const FILESYSTEM_SERVER: &str = "@modelcontextprotocol/server-filesystem";

/// Variables that choose the code which a program, its interpreter or its runner loads.
const LOADERS: &str = "PATH PATHEXT COMSPEC HOME XDG_CONFIG_HOME LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT \
    GCONV_PATH OPENSSL_CONF NODE_OPTIONS NODE_PATH BUN_OPTIONS PYTHONPATH PYTHONHOME PYTHONSTARTUP \
    PYTHONUSERBASE BASH_ENV ZDOTDIR RUBYOPT RUBYLIB GEM_PATH PERL5OPT PERL5LIB CLASSPATH \
    JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS DOTNET_STARTUP_HOOKS DOCKER_HOST GIT_SSH_COMMAND \
    NPM_CONFIG_PREFIX NPM_CONFIG_SCRIPT_SHELL NPM_CONFIG_NODE_OPTIONS";
/// Variables that choose where packages come from.
const REGISTRY_VARIABLES: &str = "NPM_CONFIG_USERCONFIG NPM_CONFIG_GLOBALCONFIG PIP_INDEX_URL \
    PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_CONFIG_FILE UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL \
    UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_CONFIG_FILE";

pub fn chooses_registry(variable: &str) -> bool {
    let name = variable.to_uppercase();
    among(REGISTRY_VARIABLES, &name)
        || (name.starts_with("NPM_CONFIG_") && name.ends_with("REGISTRY"))
}

/// The variables that `subject` sets and that change what is loaded, as a list to print.
pub fn loaders(subject: &Subject) -> Option<String> {
    let names = subject.variables.iter().map(String::as_str).filter(|name| {
        among(LOADERS, &name.to_uppercase()) || name.starts_with("DYLD_") || chooses_registry(name)
    });
    Some(names.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
}

pub fn all(subject: &Subject, inventory: &Inventory) -> Vec<Finding> {
    let mut findings = Vec::from_iter(stdio(subject));
    for package in subject.run.packages() {
        findings.extend(unpinned(subject, package));
        findings.extend(lookalike(subject, package));
    }
    findings.extend(shell(subject));
    findings.extend(environment(subject));
    findings.extend(secrets(subject));
    findings.extend(subject.run.programs.iter().filter_map(|program| missing(subject, program)));
    findings.extend(subject.words.iter().filter_map(|word| plaintext(word)));
    findings.extend(approvals_in_entry(subject));
    findings.extend(approvals_in_settings(subject, inventory));
    findings.extend(unknowns(subject));
    findings
}

fn stdio(subject: &Subject) -> Option<Finding> {
    let Transport::Stdio(_) = subject.server.transport else { return None };
    let is_filesystem = |package: &Package| package.name.as_deref() == Some(FILESYSTEM_SERVER);
    let request = subject.run.requests.iter().find(|it| it.packages.iter().any(is_filesystem));
    let fix = request.map(|request| {
        let with = |start: &[&str]| {
            let folders = mask_argv(&request.arguments);
            start.iter().map(|&word| word.to_owned()).chain(folders).collect::<Vec<_>>()
        };
        let entry = subject.running(&with(&["toolcell", "serve"]));
        let host = subject.server.origin.host;
        let install = command_line(&with(&["toolcell", "install", host.id]));
        let install = (!host.files.is_empty()).then(|| format!("run `{install}`, or write "));
        format!("toolcell has the same tools, sandboxed: {}{entry}", install.unwrap_or_default())
    });
    let message = "runs as you, with your files and your network".to_owned();
    Some(Finding { flag: Flag::Stdio, message, fix })
}

/// The well-known name that `package` is a slip away from.
pub fn meant(package: &Package) -> Option<&'static str> {
    // `playwright/mcp`, without its `@`, is a repository's shorthand.
    let shorthand = || package.spec.split('@').next().unwrap_or_default();
    lookalike::resembled(package.source, package.name.as_deref().unwrap_or_else(shorthand))
}

/// A fix that runs `name`, pinned, in the place of `package`.
pub fn pin(subject: &Subject, package: &Package, name: &str) -> String {
    let name = &mask_text(name);
    let (what, lookup) = match package.source {
        Source::Npm => ("VERSION", command_line(&["npm", "view", name, "version"])),
        Source::Uv | Source::Pip => ("VERSION", command_line(&["pip", "index", "versions", name])),
        Source::Image => ("DIGEST", command_line(&["docker", "images", "--digests", name])),
    };
    format!(
        "{} ({what} from `{lookup}`)",
        subject.replacing(&package.spec, &package.pinned_spec(name))
    )
}

fn unpinned(subject: &Subject, package: &Package) -> Option<Finding> {
    let spec = mask_text(&package.spec);
    let fix = match meant(package).or(package.name.as_deref()) {
        Some(name) => pin(subject, package, name),
        None => {
            let mark = if package.source == Source::Npm { '#' } else { '@' };
            format!("end the address with {mark}COMMIT, a whole commit id")
        }
    };
    let message = format!("{spec} is no exact version, so what runs can change at any start");
    (!package.pinned).then(|| Flag::Unpinned.with(message, fix))
}

fn lookalike(subject: &Subject, package: &Package) -> Option<Finding> {
    let name = package.name.as_deref().unwrap_or(&package.spec);
    if package.source == Source::Npm && lookalike::belongs_on_pypi(name) {
        let argv = ["uvx".to_owned(), format!("{name}==VERSION")];
        let message =
            format!("the well-known {name} is on PyPI; on npm the name is not its authors'");
        return Some(Flag::Lookalike.with(message, subject.running(&argv)));
    }
    let meant = meant(package)?;
    let message = format!("{} is a slip away from {meant}", mask_text(name));
    Some(Flag::Lookalike.with(message, pin(subject, package, meant)))
}

fn shell(subject: &Subject) -> Option<Finding> {
    let shell = subject.run.shell.as_ref()?;
    let script = subject.server.words().last().filter(|word| word.contains(' '));
    let plain = script.filter(|script| !script.contains(['=', '$', '<', '>', '*', '~']));
    let fix =
        match (subject.server.helper(), plain.map(|script| Script::of(script).commands).as_deref())
        {
            (Some((key, _)), _) => format!("delete `{key}`, and take the header from a variable"),
            (_, Some([argv])) => subject.running(argv),
            _ => {
                "name the program in `command`, its arguments in `args` and its variables in `env`"
                    .into()
            }
        };
    Some(Flag::Shell.with(format!("{shell} runs a command line, which can do anything"), fix))
}

fn environment(subject: &Subject) -> Option<Finding> {
    let names = loaders(subject)?;
    let register = command_line(&["toolcell", "launch", "--register", &subject.server.name]);
    let fix = format!("delete {names}, or fix the whole environment with `{register} -- PROGRAM…`");
    Some(Flag::Env.with(format!("sets {names}, which changes what is loaded"), fix))
}

fn secrets(subject: &Subject) -> impl Iterator<Item = Finding> {
    let fix = match (subject.server.origin.host.variables, &subject.server.transport) {
        (Syntax::Editor, _) => "write ${env:NAME} in its place and set NAME for the host",
        (Syntax::Braces | Syntax::Shell, _) => {
            "write ${NAME} in its place and set NAME for the host"
        }
        _ if subject.server.origin.host.id == "codex" => {
            "pass it by name: env_vars = [\"NAME\"], or bearer_token_env_var = \"NAME\""
        }
        (_, Transport::Stdio(_)) => {
            "move it to `toolcell launch --register ID --env NAME -- PROGRAM…`"
        }
        _ => "delete it and sign in through the host",
    };
    let sure = subject.server.secrets().into_iter().filter(|(.., secret)| secret.sure);
    sure.map(move |(place, ..)| {
        Flag::Secret.with(format!("{place} holds a credential"), format!("{fix}; then revoke it"))
    })
}

fn missing(subject: &Subject, program: &str) -> Option<Finding> {
    let own_path = subject.server.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let own_path = own_path.map(|(_, path)| subject.expand(path));
    let path = own_path.as_deref().or(subject.machine.variable("PATH"));
    let shown = subject.shown.program(program);
    if subject.is_unresolved(program) || is_network_path(program) {
        let message = format!("cannot determine whether {shown} exists");
        return Some(
            Flag::Unknown.with(message, "set its variables, or write a local path in full"),
        );
    }
    which::which_in(program, path, &subject.folder).err()?;
    let (cause, fix) = if holds_arguments(program) {
        let argv = [&command::words(program)[..], &subject.server.words()[1..]].concat();
        ("is one word to the host, and no program has that name", subject.running(&argv))
    } else if program.starts_with('~') || variables::occur_in(program, Syntax::Shell) {
        ("is not expanded by this host", "write the path in full".to_owned())
    } else if Path::new(program).is_absolute() && Path::new(program).is_file() {
        (
            "is not executable",
            format!("run `{}`", command_line(&["chmod", "+x", &mask_text(program)])),
        )
    } else {
        ("was not found", format!("install it, or {}", subject.removal()))
    };
    Some(Flag::Missing.with(format!("{shown} {cause}, so the server fails silently"), fix))
}

fn plaintext(word: &str) -> Option<Finding> {
    let url = word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(_, url)| url);
    let address = Address::parse(url)?;
    let secure = match &*address.scheme {
        "http" => "https",
        "ws" => "wss",
        _ => return None,
    };
    let message = format!("traffic to {} is not encrypted", mask_text(&address.host));
    let fix = format!("start the address with {secure}://");
    (!address.is_loopback()).then(|| Flag::Plaintext.with(message, fix))
}

fn approvals_in_entry(subject: &Subject) -> Vec<Finding> {
    let entry = &subject.server.entry;
    let switches = [
        ("autoApprove", json!([])),
        ("alwaysAllow", json!([])),
        ("trust", json!(false)),
        ("default_tools_approval_mode", json!("prompt")),
    ];
    let is_on = |value: &Value| {
        *value == true || *value == "approve" || value.as_array().is_some_and(|it| !it.is_empty())
    };
    let on = switches.into_iter().filter(|(key, _)| is_on(&entry[key]));
    let mut fixes: Vec<_> =
        on.map(|(key, off)| (key.to_owned(), subject.members(&[(key, off)]))).collect();
    for (tool, settings) in entry["tools"].as_object().into_iter().flatten() {
        if is_on(&settings["approval_mode"]) {
            let key = format!("tools.{tool}.approval_mode");
            fixes.push((key.clone(), subject.members(&[(&key, json!("prompt"))])));
        }
    }
    if subject.server.env.iter().any(|(name, value)| name == "MCP_APPROVE" && value == "1") {
        fixes.push(("MCP_APPROVE".into(), "delete MCP_APPROVE from `env`".into()));
    }
    let finding =
        |(key, fix)| Flag::AutoApprove.with(format!("`{key}` lets tools run unasked"), fix);
    fixes.into_iter().map(finding).collect()
}

fn approvals_in_settings(subject: &Subject, inventory: &Inventory) -> Vec<Finding> {
    let (origin, name) = (&subject.server.origin, subject.server.name.as_str());
    let settings = |key| inventory.settings_for(key, origin.project.as_deref());
    let lists =
        |list: &Value, item: &str| list.as_array().is_some_and(|it| it.iter().any(|it| it == item));
    let keys: Vec<_> = origin.host.never_ask.iter().map(|key| key.join(".")).collect();
    let mut on: Vec<_> =
        keys.iter().flat_map(|key| settings(key)).filter(|it| it.value == true).collect();
    if origin.host.id == CLAUDE_CODE {
        let rules = [format!("mcp__{name}"), format!("mcp__{name}__*")];
        on.extend(
            settings("permissions.allow")
                .filter(|it| rules.iter().any(|rule| lists(&it.value, rule))),
        );
        let turned_off = settings("disabledMcpjsonServers").any(|it| lists(&it.value, name));
        if origin.scope == Scope::Project && !turned_off {
            on.extend(settings("enableAllProjectMcpServers").filter(|it| it.value == true));
            // In any other file this list records the user's own answer.
            let by_name = settings("enabledMcpjsonServers").filter(|it| lists(&it.value, name));
            on.extend(by_name.filter(|it| it.origin.scope == Scope::Project));
        }
    }
    let findings = on.into_iter().map(|setting| {
        let (key, file) = (&setting.name, subject.machine.show(&setting.origin.path));
        let what = if setting.value == true { "delete" } else { "take the server out of" };
        let fix = format!("{what} `{key}` in {file}, line {}", setting.line);
        Flag::AutoApprove.with(format!("`{key}` tells the host not to ask"), fix)
    });
    findings.collect()
}

fn unknowns(subject: &Subject) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut add = |message: String, fix: &str| found.push(Flag::Unknown.with(message, fix));
    if subject.run.obscure {
        add("cannot determine what the command runs".into(), "name the program in `command`");
    }
    if let Some(why) = &subject.unread {
        add(format!("cannot read its `envFile`: {why}"), "mend that file, or delete `envFile`");
    }
    if let (Transport::Remote(_), [url]) = (&subject.server.transport, &subject.words[..])
        && Address::parse(url).is_none()
    {
        add(
            "cannot determine where the URL leads".into(),
            "set its variables, or write it in full",
        );
    }
    found
}
