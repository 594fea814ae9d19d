//! Decides which files an audit reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Options;
use super::inventory::Inventory;
use super::server::Origin;
use crate::clients::hosts::{self, CLAUDE_CODE, File, Host, Scope, files};
use crate::clients::machine::Machine;

pub fn discover(machine: &Machine, options: &Options) -> Inventory {
    let mut search = Search { machine, inventory: Inventory::default() };
    search.read_managed(options.managed.as_deref());
    if let Some(config) = &options.config {
        // Only a policy makes other files bear on this one, and then only their settings.
        if !search.inventory.files.is_empty() {
            search
                .read_all(&options.projects, |host, file| host.governed && file.servers.is_empty());
        }
        search.inventory.servers.clear();
        search.read_config(config, options.projects.first());
    } else {
        search.read_all(&options.projects, |host, file| !is_policy(host, file));
    }
    search.inventory
}

fn is_policy(host: &Host, file: &File) -> bool {
    host.id == CLAUDE_CODE && file.scope == Scope::Managed
}

fn identity(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

struct Search<'a> {
    machine: &'a Machine,
    inventory: Inventory,
}

impl Search<'_> {
    /// `chosen` is a settings file, or a folder laid out as the machine's own.
    fn read_managed(&mut self, chosen: Option<&Path>) {
        for (host, file) in files().filter(|(host, file)| is_policy(host, file)) {
            let origin = |path| Origin { host, path, scope: Scope::Managed, project: None };
            let is_main = file.path == hosts::MANAGED_SETTINGS.path;
            let paths = match chosen {
                None => self.paths(file, None),
                Some(folder) if folder.is_dir() => self.machine.paths(folder, file.path),
                Some(path) if is_main => {
                    self.inventory.require(origin(path.to_owned()), file);
                    continue;
                }
                // A file with another name is a draft, and what lies beside it is not its own.
                Some(path) if path.ends_with(hosts::MANAGED_SETTINGS.path) => {
                    self.machine.paths(path.parent().unwrap_or(path), file.path)
                }
                Some(_) => continue,
            };
            for path in paths {
                self.inventory.read(origin(path), file);
            }
        }
    }

    fn read_all(&mut self, projects: &[PathBuf], wanted: impl Fn(&Host, &File) -> bool) {
        let wanted = files().filter(|(host, file)| wanted(host, file));
        let (per_project, general): (Vec<_>, Vec<_>) =
            wanted.partition(|(_, file)| file.scope.is_per_project());
        self.read_each(&general, None, &HashSet::new());

        // When the home folder is a project, the user's files must not count twice.
        let users = self.inventory.files.iter().map(|file| identity(&file.path)).collect();
        let named = std::mem::take(&mut self.inventory.projects);
        let mut seen = HashSet::new();
        for project in projects.iter().chain(&named) {
            if project.is_absolute() && project.is_dir() && seen.insert(identity(project)) {
                self.read_each(&per_project, Some(project), &users);
            }
        }
    }

    fn read_each(
        &mut self,
        files: &[(&'static Host, &File)],
        project: Option<&Path>,
        done: &HashSet<PathBuf>,
    ) {
        for &(host, file) in files {
            for path in self.paths(file, project) {
                if !(path.exists() && done.contains(&identity(&path))) {
                    let project = project.map(Path::to_owned);
                    self.inventory.read(Origin { host, path, scope: file.scope, project }, file);
                }
            }
        }
    }

    fn read_config(&mut self, path: &Path, project: Option<&PathBuf>) {
        let (host, file) = hosts::recognise(path).unwrap_or((&hosts::ANY_HOST, &hosts::ANY_FILE));
        // A project's file says where its project is; of any other, the caller does.
        let holder = path.ancestors().nth(Path::new(file.path).components().count());
        let same_as_project = |it: &&File| it.path == file.path && it.scope == Scope::Project;
        let in_project = host.files.iter().find(same_as_project).and(holder);
        let (scope, project) = match in_project.filter(|folder| *folder != self.machine.home) {
            Some(folder) => (Scope::Project, Some(folder.to_owned())),
            None => (file.scope, project.filter(|_| host.files.is_empty()).cloned()),
        };
        self.inventory.require(Origin { host, path: path.to_owned(), scope, project }, file);
    }

    fn paths(&self, file: &File, project: Option<&Path>) -> Vec<PathBuf> {
        let template = file.template(self.machine.platform);
        let base = project.unwrap_or(Path::new(""));
        template.map(|template| self.machine.paths(base, &template)).unwrap_or_default()
    }
}
