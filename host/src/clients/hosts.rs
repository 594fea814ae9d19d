//! Where each host keeps its servers, as data.

use std::path::Path;

use super::machine::Platform::{self, Linux, Mac, Windows};
use super::variables::Syntax;

#[derive(Debug)]
pub struct Host {
    /// Its name on the command line and in JSON.
    pub id: &'static str,
    pub name: &'static str,
    pub variables: Syntax,
    /// Whether it is known to show the form in which toolcell asks for approval.
    pub shows_forms: bool,
    /// Whether Claude Code's allow and deny lists govern it.
    pub governed: bool,
    /// Whether, of those lists, it reads only the managed ones.
    pub managed_lists_only: bool,
    /// Whether it splits a `command` that holds spaces into words.
    pub splits_command: bool,
    /// The settings that, when true, stop it from asking before any tool call.
    pub never_ask: &'static [Key],
    /// Of the installable ones that exist, `install` writes to the first.
    pub files: &'static [File],
}

/// The names that lead from the top of a file to a value.
pub type Key = &'static [&'static str];

#[derive(Debug, Clone, Copy)]
pub struct File {
    pub scope: Scope,
    pub platforms: &'static [Platform],
    pub folder: Folder,
    /// Below the folder. It may hold `*`.
    pub path: &'static str,
    /// Where its maps of servers are. A file with none holds only settings.
    pub servers: &'static [Key],
    /// Whether it also holds other things, so that a file without servers is normal.
    pub shared: bool,
    /// Whether it has a section like its top for each project, under `projects`.
    pub has_projects: bool,
    /// Whether `install` may write to it.
    pub installable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Managed,
    User,
    Plugin,
    /// In a project, and usually in its repository.
    Project,
    /// The user's own, for one project.
    Local,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::Plugin => "plugin",
            Self::Project => "project",
            Self::Local => "local",
        }
    }

    pub fn is_per_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

/// A folder's template on Linux, macOS and Windows.
#[derive(Debug, Clone, Copy)]
pub struct Folder([&'static str; 3]);

impl Folder {
    const fn everywhere(template: &'static str) -> Self {
        Self([template; 3])
    }
}

const XDG: &str = "${XDG_CONFIG_HOME:-~/.config}";
const ROAMING: &str = "${APPDATA:-~/AppData/Roaming}";

const HOME: Folder = Folder::everywhere("~");
const PROJECT: Folder = Folder::everywhere(".");
/// Where desktop applications keep their settings.
const APPS: Folder = Folder([XDG, "~/Library/Application Support", ROAMING]);
/// Where programs that treat macOS as Unix keep theirs.
pub const CONFIG: Folder = Folder([XDG, XDG, ROAMING]);
const STORE_APPS: Folder = Folder::everywhere("${LOCALAPPDATA:-~/AppData/Local}/Packages");
const CLAUDE: Folder = Folder::everywhere("${CLAUDE_CONFIG_DIR:-~/.claude}");
const CLAUDE_STATE: Folder = Folder::everywhere("${CLAUDE_CONFIG_DIR:-~}");
const CLAUDE_MANAGED: Folder = Folder([
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
]);
const COPILOT: Folder = Folder::everywhere("${COPILOT_HOME:-~/.copilot}");
const CODEX: Folder = Folder::everywhere("${CODEX_HOME:-~/.codex}");
const CODEX_MANAGED: Folder = Folder::everywhere("/etc/codex");
const GEMINI_MANAGED: Folder = Folder([
    "/etc/gemini-cli",
    "/Library/Application Support/GeminiCli",
    "C:/ProgramData/gemini-cli",
]);

impl Folder {
    pub fn on(self, platform: Platform) -> &'static str {
        self.0[platform as usize]
    }
}

const MCP_SERVERS: &[Key] = &[&["mcpServers"]];
const SERVERS: &[Key] = &[&["servers"]];
const MCP_SECTION: &[Key] = &[&["mcp", "servers"], &["mcp.servers"]];
const CODEX_SERVERS: &[Key] = &[&["mcp_servers"]];
const CONTEXT_SERVERS: &[Key] = &[&["context_servers"]];
const MANAGED_SERVERS: &[Key] = &[&["managedMcpServers"]];
pub const ANY_SERVERS: &[Key] = &[
    MCP_SERVERS[0],
    SERVERS[0],
    MCP_SECTION[0],
    MCP_SECTION[1],
    CODEX_SERVERS[0],
    CONTEXT_SERVERS[0],
    MANAGED_SERVERS[0],
];

/// A file that holds only servers.
const fn own(scope: Scope, folder: Folder, path: &'static str, servers: &'static [Key]) -> File {
    let platforms = &[Linux, Mac, Windows];
    File {
        scope,
        platforms,
        folder,
        path,
        servers,
        shared: false,
        has_projects: false,
        installable: false,
    }
}

/// A file of settings, some of which may be servers.
const fn shared(scope: Scope, folder: Folder, path: &'static str, servers: &'static [Key]) -> File {
    File { shared: true, ..own(scope, folder, path, servers) }
}

impl File {
    const fn main(self) -> Self {
        Self { installable: true, ..self }
    }

    const fn only(self, platforms: &'static [Platform]) -> Self {
        Self { platforms, ..self }
    }

    /// Its template for `Machine::paths`, if the platform has it.
    pub fn template(&self, platform: Platform) -> Option<String> {
        let template = format!("{}/{}", self.folder.on(platform), self.path);
        let template = template.strip_prefix("./").unwrap_or(&template);
        self.platforms.contains(&platform).then(|| template.to_owned())
    }
}

use Scope::{Local, Managed, Plugin, Project, User};

pub const MANAGED_SETTINGS: File =
    shared(Managed, CLAUDE_MANAGED, "managed-settings.json", MANAGED_SERVERS);
/// When this file exists, Claude Code loads no server of the user's.
pub const MANAGED_MCP: File = own(Managed, CLAUDE_MANAGED, "managed-mcp.json", MCP_SERVERS);
/// What to assume of a file that no host is known to read.
pub const ANY_FILE: File = File { has_projects: true, ..own(User, PROJECT, "", ANY_SERVERS) };

pub const ANY_HOST: Host =
    Host { id: "unknown", name: "Unknown host", variables: Syntax::Shell, governed: true, ..PLAIN };

const PLAIN: Host = Host {
    id: "",
    name: "",
    variables: Syntax::None,
    shows_forms: false,
    governed: false,
    managed_lists_only: false,
    splits_command: false,
    never_ask: &[],
    files: &[],
};

pub const CLAUDE_CODE: &str = "claude-code";

pub fn by_id(id: &str) -> Option<&'static Host> {
    HOSTS.iter().find(|host| host.id == id)
}

pub fn files() -> impl Iterator<Item = (&'static Host, &'static File)> {
    HOSTS.iter().flat_map(|host| host.files.iter().map(move |file| (host, file)))
}

/// The host and kind of file that the end of `path` suggests.
pub fn recognise(path: &Path) -> Option<(&'static Host, &'static File)> {
    let fit = |file: &File| {
        let pairs = file.path.rsplit('/').zip(path.iter().rev().filter_map(|part| part.to_str()));
        let shared = pairs.take_while(|(pattern, part)| super::wildcard(pattern, part)).count();
        let name = file.path.rsplit('/').next().unwrap_or_default();
        // Some names say whose they are in any folder, and some say nothing without theirs.
        let enough = match name {
            "claude_desktop_config.json" | "mcp_config.json" => 1,
            "settings.json" | "config.toml" => file.path.split('/').count().max(2),
            _ => file.path.split('/').count(),
        };
        (shared >= enough && !file.servers.is_empty()).then_some(shared)
    };
    let fitting = files().filter_map(|(host, file)| Some((fit(file)?, (host, file))));
    fitting.min_by_key(|(shared, _)| std::cmp::Reverse(*shared)).map(|(_, found)| found)
}

#[rustfmt::skip]
pub static HOSTS: [Host; 9] = [
    Host {
        id: CLAUDE_CODE, name: "Claude Code", variables: Syntax::Braces, shows_forms: true, governed: true,
        files: &[
            File { has_projects: true, ..shared(User, CLAUDE_STATE, ".claude.json", MCP_SERVERS).main() },
            MANAGED_SETTINGS,
            shared(Managed, CLAUDE_MANAGED, "managed-settings.d/*.json", MANAGED_SERVERS),
            MANAGED_MCP,
            shared(User, CLAUDE, "settings.json", &[]),
            own(Plugin, CLAUDE, "plugins/cache/*/*/*/.mcp.json", MCP_SERVERS),
            shared(Plugin, CLAUDE, "plugins/cache/*/*/*/.claude-plugin/plugin.json", MCP_SERVERS),
            own(Project, PROJECT, ".mcp.json", MCP_SERVERS),
            shared(Project, PROJECT, ".claude/settings.json", &[]),
            shared(Local, PROJECT, ".claude/settings.local.json", &[]),
        ],
        ..PLAIN
    },
    Host {
        id: "claude-desktop", name: "Claude Desktop", governed: true, managed_lists_only: true,
        files: &[
            shared(User, STORE_APPS, "Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json", MCP_SERVERS).main()
                .only(&[Windows]),
            shared(User, APPS, "Claude/claude_desktop_config.json", MCP_SERVERS).main(),
        ],
        ..PLAIN
    },
    Host {
        id: "cursor", name: "Cursor", variables: Syntax::Editor, shows_forms: true, splits_command: true,
        files: &[
            own(User, HOME, ".cursor/mcp.json", MCP_SERVERS).main(),
            own(Project, PROJECT, ".cursor/mcp.json", MCP_SERVERS),
        ],
        ..PLAIN
    },
    Host {
        id: "vscode", name: "VS Code", variables: Syntax::Editor, shows_forms: true,
        never_ask: &[&["chat.tools.global.autoApprove"], &["chat.tools.autoApprove"]],
        files: &[
            own(User, APPS, "Code/User/mcp.json", SERVERS).main(),
            own(User, APPS, "Code/User/profiles/*/mcp.json", SERVERS),
            shared(User, APPS, "Code/User/settings.json", MCP_SECTION),
            own(User, COPILOT, "mcp-config.json", MCP_SERVERS),
            own(Project, PROJECT, ".vscode/mcp.json", SERVERS),
            shared(Project, PROJECT, ".vscode/settings.json", MCP_SECTION),
        ],
        ..PLAIN
    },
    Host {
        id: "codex", name: "Codex", shows_forms: true,
        files: &[
            shared(User, CODEX, "config.toml", CODEX_SERVERS).main(),
            shared(Managed, CODEX_MANAGED, "config.toml", CODEX_SERVERS).only(&[Linux, Mac]),
            shared(Managed, CODEX_MANAGED, "managed_config.toml", CODEX_SERVERS).only(&[Linux, Mac]),
            shared(Managed, CODEX_MANAGED, "requirements.toml", CODEX_SERVERS).only(&[Linux, Mac]),
            shared(Project, PROJECT, ".codex/config.toml", CODEX_SERVERS),
        ],
        ..PLAIN
    },
    Host {
        id: "gemini", name: "Gemini CLI", variables: Syntax::Shell,
        files: &[
            shared(User, HOME, ".gemini/settings.json", MCP_SERVERS).main(),
            shared(Managed, GEMINI_MANAGED, "settings.json", MCP_SERVERS),
            shared(Managed, GEMINI_MANAGED, "system-defaults.json", MCP_SERVERS),
            shared(Plugin, HOME, ".gemini/extensions/*/gemini-extension.json", MCP_SERVERS),
            shared(Project, PROJECT, ".gemini/settings.json", MCP_SERVERS),
            shared(Project, PROJECT, ".gemini/extensions/*/gemini-extension.json", MCP_SERVERS),
        ],
        ..PLAIN
    },
    Host {
        id: "zed", name: "Zed", never_ask: &[&["agent", "always_allow_tool_actions"]],
        files: &[
            shared(User, CONFIG, "zed/settings.json", CONTEXT_SERVERS).main().only(&[Linux, Mac]),
            shared(User, CONFIG, "Zed/settings.json", CONTEXT_SERVERS).main().only(&[Windows]),
            shared(Project, PROJECT, ".zed/settings.json", CONTEXT_SERVERS),
        ],
        ..PLAIN
    },
    Host {
        id: "kiro", name: "Kiro", variables: Syntax::Braces, shows_forms: true,
        files: &[
            own(User, HOME, ".kiro/settings/mcp.json", MCP_SERVERS).main(),
            shared(User, HOME, ".kiro/agents/*.json", MCP_SERVERS),
            own(Project, PROJECT, ".kiro/settings/mcp.json", MCP_SERVERS),
            shared(Project, PROJECT, ".kiro/agents/*.json", MCP_SERVERS),
        ],
        ..PLAIN
    },
    Host {
        id: "windsurf", name: "Windsurf", variables: Syntax::Editor,
        files: &[
            own(User, CONFIG, "devin/mcp_config.json", MCP_SERVERS).main(),
            own(User, HOME, ".codeium/windsurf/mcp_config.json", MCP_SERVERS).main(),
            own(User, HOME, ".codeium/mcp_config.json", MCP_SERVERS).main(),
            own(Project, PROJECT, ".devin/mcp_config.json", MCP_SERVERS),
        ],
        ..PLAIN
    },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::machine::Machine;

    fn paths(platform: Platform, variables: &[(&str, &str)]) -> Vec<String> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let machine = Machine { platform, home: "/h".into(), variables: variables.collect() };
        let templates =
            HOSTS.iter().flat_map(|host| host.files).flat_map(|it| it.template(platform));
        templates.map(|it| machine.path(&it).to_string_lossy().replace('\\', "/")).collect()
    }

    #[track_caller]
    fn assert_among(paths: &[String], expected: &[&str]) {
        for path in expected {
            assert!(paths.iter().any(|it| it == path), "{path} is not among {paths:#?}");
        }
    }

    #[test]
    fn each_platform_has_its_own_folders() {
        let linux = [
            "/h/.config/Claude/claude_desktop_config.json",
            "/h/.config/Code/User/mcp.json",
            "/etc/claude-code/managed-mcp.json",
            "/etc/codex/requirements.toml",
            "/etc/gemini-cli/system-defaults.json",
        ];
        assert_among(&paths(Linux, &[]), &linux);
        let mac = [
            "/h/Library/Application Support/Claude/claude_desktop_config.json",
            "/h/Library/Application Support/Code/User/mcp.json",
            "/h/.config/zed/settings.json",
            "/h/.config/devin/mcp_config.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
            "/Library/Application Support/GeminiCli/settings.json",
        ];
        assert_among(&paths(Mac, &[]), &mac);
        let windows = [
            "R:/Claude/claude_desktop_config.json",
            "L:/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
            "R:/Code/User/mcp.json",
            "R:/Zed/settings.json",
            "R:/devin/mcp_config.json",
            "C:/Program Files/ClaudeCode/managed-settings.d/*.json",
            "C:/ProgramData/gemini-cli/settings.json",
        ];
        let found = paths(Windows, &[("AppData", "R:"), ("LOCALAPPDATA", "L:")]);
        assert_among(&found, &windows);
        assert!(!found.iter().any(|path| path.starts_with("/etc")));
    }

    #[test]
    fn a_file_is_recognised_only_by_a_telling_path() {
        let host = |path| recognise(Path::new(path)).map(|(host, _)| host.id);
        assert_eq!(host("/a/.zed/settings.json"), Some("zed"));
        assert_eq!(host("/a/claude_desktop_config.json"), Some("claude-desktop"));
        assert_eq!(["/a/settings.json", "/a/mcp.json", "/a/config.toml"].map(host), [None; 3]);
    }

    #[test]
    fn a_variable_moves_a_hosts_home() {
        let moved = [("CLAUDE_CONFIG_DIR", "/a"), ("CODEX_HOME", "/b"), ("COPILOT_HOME", "/c")];
        let files = ["/a/.claude.json", "/a/settings.json", "/b/config.toml", "/c/mcp-config.json"];
        assert_among(&paths(Linux, &moved), &files);
    }
}
