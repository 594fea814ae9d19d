//! Works out what a command would run, through any shells and wrappers, without running it.

use super::among;
use super::package::Package;
use super::runners::{self, Request};
use crate::policy::Script;

/// Wrappers within wrappers. Real entries have three at most.
const DEEPEST: usize = 8;

const UNIX_SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh nu";
const POWERSHELLS: &str = "powershell pwsh";
/// Words that a shell runs itself, so that no program need have the name.
const BUILTINS: &str =
    "cd source . echo eval set export exit true test [ [[ if for while call start";

#[derive(Debug, Default)]
pub struct Run {
    /// The first shell that is handed a command line.
    pub shell: Option<String>,
    /// The programs that must exist on this machine for it to start.
    pub programs: Vec<String>,
    pub requests: Vec<Request>,
    /// The variables that it sets on the way.
    pub variables: Vec<String>,
    /// Whether some of it could not be followed.
    pub obscure: bool,
}

#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    /// Whether programs are still looked for on this machine's own search path.
    direct: bool,
}

impl Level {
    fn deeper(self, direct: bool) -> Self {
        Self { depth: self.depth + 1, direct: self.direct && direct }
    }
}

impl Run {
    pub fn of(argv: &[String]) -> Self {
        let mut run = Self::default();
        run.follow(argv, Level { depth: 0, direct: true });
        run
    }

    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.requests.iter().flat_map(|request| &request.packages)
    }

    /// Adds a command line that the host hands to a shell.
    pub fn add_script(&mut self, shell: &str, script: &str) {
        self.follow_script(shell, script, Level { depth: 0, direct: false });
    }

    fn follow(&mut self, argv: &[String], level: Level) {
        let Some((program, arguments)) = argv.split_first() else { return };
        if level.depth > DEEPEST {
            self.obscure = true;
            return;
        }
        let name = program_name(program);
        if name == "cmd" {
            return self.follow_cmd(arguments, level);
        }
        if level.direct && (level.depth == 0 || !among(BUILTINS, &name)) {
            self.programs.push(program.clone());
        }
        if name == "env" || name == "export" {
            self.follow_env(arguments, level);
        } else if among(UNIX_SHELLS, &name) {
            self.follow_unix_shell(&name, arguments, level);
        } else if among(POWERSHELLS, &name) {
            self.follow_powershell(&name, arguments, level);
        } else if let Some(request) = runners::request(&name, arguments) {
            if let Some(script) = &request.script {
                self.follow_script(&name, script, level.deeper(false));
            }
            self.requests.push(request);
        } else if let Some(start) = arguments.iter().position(|word| is_followed(word)) {
            // Any other program that is given such a command is a wrapper: `wsl`, `sudo`, `op run`.
            self.follow(&arguments[start..], level.deeper(false));
        }
    }

    /// `cmd /c npx …` is how Windows starts `npx` at all, so only operators make it a shell.
    fn follow_cmd(&mut self, arguments: &[String], level: Level) {
        let switch = arguments.iter().position(|word| among("/c /C /k /K", word));
        let rest = switch.map_or(&[][..], |at| &arguments[at + 1..]);
        if rest.iter().any(|word| word.contains(['&', '|']) && !word.contains("://")) {
            self.follow_script("cmd", &rest.join(" "), level.deeper(false));
        } else if let [line] = rest {
            self.follow(&words(line), level.deeper(true));
        } else {
            self.follow(rest, level.deeper(true));
        }
    }

    fn follow_env(&mut self, arguments: &[String], level: Level) {
        let mut rest = arguments;
        while let [word, after @ ..] = rest {
            rest = match (word.as_str(), after) {
                ("-S" | "--split-string", [line, more @ ..]) => {
                    let argv = [&["env".to_owned()], &words(line)[..], more].concat();
                    return self.follow(&argv, level.deeper(false));
                }
                ("-u" | "--unset" | "-C" | "--chdir", [_, more @ ..]) => more,
                _ if word.starts_with('-') => after,
                _ => break,
            };
        }
        self.follow_assignments(rest, level.deeper(true));
    }

    /// Follows `NAME=value … command`.
    fn follow_assignments(&mut self, mut argv: &[String], mut level: Level) {
        while let [word, rest @ ..] = argv {
            match word.split_once('=') {
                Some((name, _)) if !name.contains(['/', '\\']) => {
                    level.direct &= name != "PATH";
                    self.variables.push(name.trim_start_matches("$env:").to_owned());
                }
                _ if among("exec command then do set", word) => {}
                _ => break,
            }
            argv = rest;
        }
        self.follow(argv, level);
    }

    fn follow_unix_shell(&mut self, shell: &str, arguments: &[String], level: Level) {
        let has = |word: &str, letters: &[char]| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(letters)
        };
        let is_switch = |word: &String| has(word, &['c']) || word == "--command";
        let Some(at) = arguments.iter().position(is_switch) else { return };
        // `sh server.sh -c file` gives the option to the script.
        if at > 0 && !arguments[0].starts_with(['-', '+']) {
            return;
        }
        // A login or interactive shell reads files that may change the search path.
        let profile = arguments[..=at].iter().any(|it| has(it, &['l', 'i']) || it == "--login");
        let mut operands = arguments[at + 1..].iter().skip_while(|word| word.starts_with('-'));
        let script = operands.next().map_or("", String::as_str);
        self.follow_script(shell, script, level.deeper(!profile));
        // `sh -c 'exec "$@"' sh npx …` runs its operands.
        let operands: Vec<_> = operands.skip_while(|word| !is_runner(word)).cloned().collect();
        self.follow(&operands, level.deeper(false));
    }

    fn follow_powershell(&mut self, shell: &str, arguments: &[String], level: Level) {
        // PowerShell takes any start of an option's name.
        let position = |option: &str| {
            arguments.iter().position(|it| it.len() > 1 && option.starts_with(&it.to_lowercase()))
        };
        if position("-encodedcommand").is_some() {
            self.shell.get_or_insert_with(|| shell.to_owned());
            self.obscure = true;
        } else if position("-file").is_none() {
            let script = arguments[position("-command").map_or(0, |at| at + 1)..].join(" ");
            self.follow_script(shell, &script, level.deeper(false));
        }
    }

    fn follow_script(&mut self, shell: &str, script: &str, level: Level) {
        self.shell.get_or_insert_with(|| shell.to_owned());
        let Script { commands, is_whole } = Script::of(&keeping_windows_paths(script));
        self.obscure |= !is_whole;
        // An earlier command may change the folder or the search path, or make the program.
        let direct = level.direct && commands.len() == 1 && !script.contains(['$', '~']);
        for command in commands {
            self.follow_assignments(&command, Level { direct, ..level });
        }
    }
}

/// A program's name without its folder, its Windows extension or its letter case.
pub fn program_name(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program).to_lowercase();
    let stem = [".exe", ".cmd", ".bat", ".ps1"].iter().find_map(|it| name.strip_suffix(it));
    stem.unwrap_or(&name).to_owned()
}

fn is_runner(word: &str) -> bool {
    runners::is_runner(&program_name(word))
}

/// Whether `word` names a runner or a shell.
pub fn is_followed(word: &str) -> bool {
    let name = program_name(word);
    runners::is_runner(&name) || [UNIX_SHELLS, POWERSHELLS].iter().any(|list| among(list, &name))
}

/// The words of one command. With a quote left open, its spaces still part them.
pub fn words(line: &str) -> Vec<String> {
    shlex::split(&keeping_windows_paths(line))
        .unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

/// In a line that names a drive, a backslash escapes nothing.
fn keeping_windows_paths(line: &str) -> String {
    if line.contains(":\\") { line.replace('\\', "\\\\") } else { line.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn specs(line: &str) -> Vec<String> {
        Run::of(&words(line)).packages().map(|package| package.spec.clone()).collect()
    }

    #[test]
    fn the_package_is_found_behind_options_and_wrappers() {
        for line in [
            "npx -y p --port 1",
            "npx --cache /c --yes -- p",
            "npx --package=p bin",
            "npx -p p -c 'bin --stdio'",
            r#""C:\Program Files\nodejs\NPX.CMD" p"#,
            "npm exec --yes p",
            "pnpm --silent dlx p",
            "bun x p",
            "uvx --python 3.12 p",
            "uvx --from p bin",
            "uv --directory /d tool run p",
            "uv run --with p server.py",
            "pipx run --spec=p bin",
            "docker run -i --rm -e A -v /a:/b --network host -p80:80 p serve",
            "docker --context c container run -ite A=b p",
            "cmd /d /c npx p",
            "cmd.exe /C 'npx -y p'",
            "env -u A B=1 npx p",
            "env -S 'B=1 npx p'",
            "wsl -d Ubuntu -- npx p",
            "op run -- uvx p",
            "bash -lc 'source ~/.nvm/nvm.sh >/dev/null 2>&1 && A=1 exec npx p | tee log'",
            r#"sh -c '[[ -s a || -s b ]] && eval "$(fnm env)"; npx 2>log p # npx q'"#,
            r#"sh -c 'echo "`npx p`"'"#,
            r#"sh -c 'exec "$@"' sh npx p"#,
            "pwsh -NoProfile -Command npx p",
        ] {
            assert_eq!(specs(line), ["p"], "{line}");
        }
        assert_eq!(specs("uvx --with 'a[x,y],b>1,<2' p"), ["a[x,y]", "b>1,<2", "p"]);
    }

    #[test]
    fn a_command_that_downloads_nothing_has_no_package() {
        for line in
            ["npm run p", "docker exec -i p", "uv run p.py", "node p.js", "npx ./p", "docker"]
        {
            assert_eq!(specs(line), [""; 0], "{line}");
        }
    }

    #[test]
    fn only_a_command_line_makes_a_shell() {
        let shell = |line| Run::of(&words(line)).shell;
        assert_eq!(shell("/bin/bash -eo pipefail -c x").as_deref(), Some("bash"));
        assert_eq!(shell("cmd /c 'cd x && y'").as_deref(), Some("cmd"));
        for line in ["cmd /c npx p", "bash server.sh -c file", "pwsh -File server.ps1"] {
            assert_eq!(shell(line), None, "{line}");
        }
    }

    #[test]
    fn wrappers_are_followed_up_to_the_limit() {
        let wrapped = |times| Run::of(&words(&format!("{}npx p", "env ".repeat(times))));
        assert!(!wrapped(DEEPEST).obscure && wrapped(DEEPEST).packages().count() == 1);
        assert!(wrapped(DEEPEST + 1).obscure);
    }
}
