//! Asks the user's registries whether each package exists.

mod settings;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::StreamExt as _;
use reqwest::{Client, StatusCode};

use super::checks;
use super::finding::{Finding, Flag};
use super::subject::Subject;
use crate::clients::machine::Machine;
use crate::clients::package::{Package, Source};
use crate::clients::secrets;
use settings::{Registry, Settings};

/// A registry answers a HEAD request in a fraction of this.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Requests at once. Each holds a socket, and macOS gives a process 256.
const PARALLEL: usize = 100;
/// Bytes in a package's name: npm's limit.
const LONGEST_NAME: usize = 214;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    /// Below a registry's address.
    path: String,
    registries: Vec<Registry>,
}

#[derive(Clone)]
enum Answer {
    Found,
    /// With the registry's host.
    Absent(String),
    /// With the reason.
    Unknown(String),
}

/// The findings for each subject, in order.
pub fn check(subjects: &[Subject], machine: &Machine) -> anyhow::Result<Vec<Vec<Finding>>> {
    let settings = Settings::new(machine);
    let questions: Vec<Vec<_>> = subjects.iter().map(|it| questions(it, &settings)).collect();
    let distinct = questions.iter().flatten().filter_map(|(.., question)| question.as_ref().ok());
    let answers = ask_all(distinct.collect())?;
    let findings = subjects.iter().zip(&questions).map(|(subject, questions)| {
        let findings = questions.iter().filter_map(|(package, name, question)| match question {
            Ok(question) => finding(subject, package, name, &answers[question]),
            Err(why) => finding(subject, package, name, &Answer::Unknown(why.clone())),
        });
        findings.collect()
    });
    Ok(findings.collect())
}

fn questions<'a>(
    subject: &'a Subject,
    settings: &Settings,
) -> Vec<(&'a Package, &'a str, Result<Question, String>)> {
    // To ask the entry's registry would let a project choose it; to ask another would leak the name.
    let own_registry = subject.run.requests.iter().any(|request| request.own_registry)
        || subject.variables.iter().any(|name| checks::chooses_registry(name));
    let question = |package: &Package, name: &str| {
        if own_registry {
            return Err(
                "the entry names a registry of its own, which the audit does not ask".into()
            );
        }
        if !is_valid(name) || secrets::occur_in(name) {
            return Err("the name is not a package's, or holds a variable that is not set".into());
        }
        let path = if package.source == Source::Npm {
            name.replace('/', "%2f")
        } else {
            format!("{name}/")
        };
        Ok(Question { path, registries: settings.registries(package.source, name)? })
    };
    let packages = subject.run.packages().filter(|package| package.source != Source::Image);
    let named = packages.filter_map(|package| Some((package, package.name.as_deref()?)));
    named.map(|(package, name)| (package, name, question(package, name))).collect()
}

/// Whether `name` could be a package's, and so cannot steer the request to another path.
fn is_valid(name: &str) -> bool {
    let word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c))
    };
    let scoped = name.strip_prefix('@').and_then(|it| it.split_once('/'));
    name.len() <= LONGEST_NAME
        && scoped.map_or(word(name), |(scope, rest)| word(scope) && word(rest))
}

fn finding(subject: &Subject, package: &Package, name: &str, answer: &Answer) -> Option<Finding> {
    let name = secrets::mask_text(name);
    match answer {
        Answer::Found => None,
        Answer::Absent(registry) => Some(
            Flag::NotFound.with(
                format!("{registry} has no {name}: whoever publishes that name runs code as you"),
                checks::meant(package)
                    .map_or_else(|| subject.removal(), |it| checks::pin(subject, package, it)),
            ),
        ),
        Answer::Unknown(why) => Some(Flag::Unknown.with(
            format!("cannot determine whether {name} exists: {why}"),
            "mend that and run `toolcell audit` again, or skip this check with `--offline`",
        )),
    }
}

fn ask_all(questions: HashSet<&Question>) -> anyhow::Result<HashMap<&Question, Answer>> {
    if questions.is_empty() {
        return Ok(HashMap::new());
    }
    // A redirect may lead to a sign-in page, whose 200 says nothing of the package.
    let client =
        crate::net::client_builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
    let client = &client.build()?;
    let answers = futures::stream::iter(questions)
        .map(|question| async move { (question, ask(client, question).await) })
        .buffer_unordered(PARALLEL);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answers = runtime.block_on(answers.collect());
    // A name lookup that hangs has no timeout of its own.
    runtime.shutdown_background();
    Ok(answers)
}

async fn ask(client: &Client, question: &Question) -> Answer {
    let mut hosts = Vec::new();
    for Registry { url, token } in &question.registries {
        let url = url::Url::parse(&format!("{}/{}", url.trim_end_matches('/'), question.path));
        // Only the host is ever shown: the rest of the address may hold a credential.
        let Some((host, url)) = url.ok().and_then(|url| Some((url.host_str()?.to_owned(), url)))
        else {
            return Answer::Unknown("the registry's address is not a URL".into());
        };
        let request = token.iter().fold(client.head(url), |request, it| request.bearer_auth(it));
        match request.send().await.map(|response| response.status()) {
            Ok(StatusCode::OK) => return Answer::Found,
            Ok(StatusCode::NOT_FOUND) => hosts.push(host),
            Ok(status) => return Answer::Unknown(format!("{host} answered {status}")),
            Err(error) if error.is_timeout() => {
                return Answer::Unknown(format!(
                    "{host} did not answer in {} s",
                    TIMEOUT.as_secs()
                ));
            }
            Err(_) => return Answer::Unknown(format!("{host} cannot be reached")),
        }
    }
    Answer::Absent(hosts.pop().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_name_goes_into_a_request() {
        assert!(["a", "@a-b/c.d", &"a".repeat(LONGEST_NAME)].into_iter().all(is_valid));
        let long = "a".repeat(LONGEST_NAME + 1);
        assert!(!["", "..", "@a/../b", "a?b", "${A}", "a/b", &long].into_iter().any(is_valid));
    }
}
