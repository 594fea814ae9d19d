//! Carries new text over from the indentation that a caller assumed to the file's own.

use std::collections::BTreeMap;

/// `new`, indented as `real` is where the caller wrote `old`. `None` if that would be a guess.
pub fn adapt(real: &str, old: &str, new: &str) -> Option<String> {
    let pairs: Vec<(&str, &str)> = old.split('\n').zip(real.split('\n')).collect();
    let mut known = BTreeMap::new();
    for (assumed, actual) in pairs.iter().filter(|(line, _)| !is_blank(line)) {
        if *known.entry(indentation(assumed)).or_insert(indentation(actual)) != indentation(actual)
        {
            return None;
        }
    }
    let scale = Scale::fit(&known);
    let unchanged: BTreeMap<&str, &str> = pairs.iter().copied().collect();

    let mut lines = Vec::new();
    for (index, line) in new.split('\n').enumerate() {
        // A line that the edit only repeats keeps the blanks at its end too.
        let in_place = pairs.get(index).filter(|(old, _)| *old == line).map(|(_, real)| real);
        let assumed = indentation(line);
        lines.push(match (in_place, unchanged.get(line), known.get(assumed)) {
            (Some(real), ..) => (*real).to_owned(),
            _ if is_blank(line) => String::new(),
            (_, Some(real), _) => (*real).to_owned(),
            (.., Some(actual)) => [actual, &line[assumed.len()..]].concat(),
            _ => scale.as_ref()?.apply(assumed)? + &line[assumed.len()..],
        });
    }
    Some(lines.join("\n"))
}

/// The straight line through two known depths, such as "four spaces are a tab, plus one tab".
struct Scale {
    from: char,
    to: char,
    shallow: (i64, i64),
    deep: (i64, i64),
}

impl Scale {
    fn fit(known: &BTreeMap<&str, &str>) -> Option<Self> {
        let (shallow, deep) = (known.first_key_value()?, known.last_key_value()?);
        let depths = |(from, to): (&&str, &&str)| (from.len() as i64, to.len() as i64);
        let scale = Self {
            from: deep.0.chars().next()?,
            to: deep.1.chars().next()?,
            shallow: depths(shallow),
            deep: depths(deep),
        };
        let rises = scale.shallow.0 < scale.deep.0 && scale.shallow.1 < scale.deep.1;
        let fits = |(from, to): (&&str, &&str)| scale.apply(from).is_some_and(|got| got == *to);
        (rises && known.iter().all(fits)).then_some(scale)
    }

    fn apply(&self, assumed: &str) -> Option<String> {
        let rise = (assumed.len() as i64 - self.shallow.0) * (self.deep.1 - self.shallow.1);
        let run = self.deep.0 - self.shallow.0;
        let depth = usize::try_from(self.shallow.1 + rise / run).ok()?;
        let exact = rise % run == 0 && assumed.chars().all(|blank| blank == self.from);
        exact.then(|| self.to.to_string().repeat(depth))
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_ascii_start().len()]
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}
