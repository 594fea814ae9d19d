//! The programs that download what they run, and how to find that among their arguments.

use super::package::{Package, Source};
use super::{among, secrets};

/// Each list is of words with a space between.
struct Runner {
    /// A program and its subcommands.
    starts: &'static [&'static str],
    source: Source,
    /// Options that take the next word, besides those below.
    valued: &'static str,
    /// Options that name the package, which makes the first operand a command within it.
    package: &'static str,
    /// Options that name one more package.
    extra: &'static str,
    /// Whether the first operand is a package, unless an option named one.
    operand: bool,
}

const REGISTRY_OPTIONS: &str = "--registry --userconfig --index --default-index --index-url -i \
    --extra-index-url --find-links -f --config-file --pip-args";

const UV_VALUED: &str = "--python -p --directory --project --with-editable --with-requirements \
    --constraints --constraint -c --overrides --build-constraints -b --env-file --cache-dir --color \
    --index-strategy --keyring-provider --resolution --prerelease --exclude-newer --link-mode \
    --refresh-package --reinstall-package --upgrade-package -P --python-preference --config-setting \
    -C --allow-insecure-host --extra --group --package --python-platform --torch-backend";

const RUNNERS: &[Runner] = &[
    Runner {
        starts: &["npx", "npm exec", "npm x", "bunx", "bun x", "pnpx", "pnpm dlx", "yarn dlx"],
        source: Source::Npm,
        valued: "--cache --prefix --loglevel --node-options --workspace -w --call -c --shell \
            --script-shell --allow-build --reporter --dir -C --before --proxy --https-proxy --cafile",
        package: "--package -p",
        extra: "",
        operand: true,
    },
    Runner {
        starts: &["uvx", "uv tool run"],
        source: Source::Uv,
        valued: UV_VALUED,
        package: "--from",
        extra: "--with -w",
        operand: true,
    },
    Runner {
        starts: &["uv run"],
        source: Source::Uv,
        valued: UV_VALUED,
        package: "",
        extra: "--with -w",
        operand: false,
    },
    Runner {
        starts: &["pipx run"],
        source: Source::Pip,
        valued: "--python --backend",
        package: "--spec",
        extra: "--with",
        operand: true,
    },
    Runner {
        starts: &["docker run", "docker container run", "podman run", "nerdctl run"],
        source: Source::Image,
        valued: "",
        package: "",
        extra: "",
        operand: true,
    },
];

/// Docker has about a hundred options with a value, so these are the ones without.
const DOCKER_SWITCHES: &str = "--rm --interactive --tty --detach --init --privileged --read-only \
    --publish-all --quiet --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust \
    --use-api-socket --debug --tls --tlsverify --replace --rmi";

/// What a runner's command line asks for.
#[derive(Debug, Default)]
pub struct Request {
    pub packages: Vec<Package>,
    /// Whether it names a registry of its own.
    pub own_registry: bool,
    /// Whether it forbids the runner to download.
    pub stays_local: bool,
    /// Whether it installs a project's dependencies first.
    pub syncs: bool,
    /// A command line that it hands to a shell.
    pub script: Option<String>,
    /// The words after the package.
    pub arguments: Vec<String>,
}

pub fn is_runner(program: &str) -> bool {
    RUNNERS.iter().flat_map(|runner| runner.starts).any(|it| it.split(' ').next() == Some(program))
}

pub fn request(program: &str, arguments: &[String]) -> Option<Request> {
    let mut starts = RUNNERS.iter().flat_map(|it| it.starts.iter().map(move |start| (it, start)));
    starts.find_map(|(runner, start)| {
        let mut start = start.split(' ');
        (start.next()? == program).then(|| runner.read(start, arguments))?
    })
}

impl Runner {
    fn read<'a>(
        &self,
        mut subcommands: impl Iterator<Item = &'a str>,
        arguments: &[String],
    ) -> Option<Request> {
        let (mut request, mut specs) =
            (Request { syncs: !self.operand, ..Request::default() }, Vec::new());
        let mut wants_operand = self.operand;
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                match subcommands.next() {
                    Some(expected) if word == expected => continue,
                    Some(_) => return None,
                    None => specs.extend(wants_operand.then_some(word)),
                }
                break;
            }
            let (option, value) = match word.split_once('=') {
                Some(pair) => pair,
                None if self.takes_value(word) => (word, words.next().unwrap_or_default()),
                None => (word, ""),
            };
            if among(self.package, option) {
                specs.push(value);
                wants_operand = false;
            } else if among(self.extra, option) {
                specs.extend(split_requirements(value));
            } else if self.source == Source::Npm && among("--call -c", option) && !value.is_empty()
            {
                request.script = Some(value.to_owned());
            }
            request.own_registry |= self.source != Source::Image
                && (among(REGISTRY_OPTIONS, option) || option.ends_with(":registry"));
            request.stays_local |=
                (option, value) == ("--pull", "never") || (request.syncs && option == "--offline");
        }
        request.packages = specs.iter().filter_map(|it| Package::parse(self.source, it)).collect();
        request.arguments = words.map(str::to_owned).collect();
        subcommands.next().is_none().then_some(request)
    }

    fn takes_value(&self, option: &str) -> bool {
        if self.source != Source::Image {
            let lists = [self.valued, self.package, self.extra, REGISTRY_OPTIONS];
            // A credential must not be taken for the package, whose name goes to a registry.
            return lists.iter().any(|list| among(list, option)) || secrets::is_named_by(option);
        }
        if option.starts_with("--") {
            return option != "--" && !among(DOCKER_SWITCHES, option);
        }
        // Short options cluster, as in `-itv`, and one may hold its value, as in `-p80`.
        option[1..].trim_start_matches(['i', 't', 'd', 'P', 'q', 'D']).len() == 1
    }
}

/// The requirements in `a,b[x,y],c>1,<2`: a comma before a name, outside brackets, parts two.
fn split_requirements(list: &str) -> Vec<&str> {
    let (mut parts, mut start, mut bracketed) = (Vec::new(), 0, false);
    for (at, mark) in list.match_indices(['[', ']', ',']) {
        if mark != "," {
            bracketed = mark == "[";
        } else if !bracketed && list[at + 1..].trim_start().starts_with(char::is_alphanumeric) {
            parts.push(list[start..at].trim());
            start = at + 1;
        }
    }
    parts.push(list[start..].trim());
    parts
}
