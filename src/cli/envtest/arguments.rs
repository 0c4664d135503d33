//! A Go program's flags: one dash or two, and a value after `=` or as the next word.

use std::io::{self, Write};

/// What a stand-in does about each flag of the real program. Names are separated by white space,
/// and one that ends in `*` stands for all that begin so. Any other flag is refused.
pub struct Vocabulary {
    pub program: &'static str,
    pub supported: &'static str,
    pub ignored: &'static str,
}

pub struct Arguments<'a>(Vec<(&'a str, &'a str)>);

impl Vocabulary {
    /// `None` if it was asked for help or its version, and has answered.
    pub fn parse<'a>(&self, words: &'a [String]) -> Result<Option<Arguments<'a>>, String> {
        let (mut words, mut flags) = (words.iter().peekable(), Vec::new());
        while let Some(word) = words.next() {
            let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'));
            let flag = flag.ok_or_else(|| format!("{word:?} is not a flag"))?;
            // Neither program takes any other words, so a flag that none follows is a switch.
            flags.push(flag.split_once('=').unwrap_or_else(|| {
                (flag, words.next_if(|next| !next.starts_with('-')).map_or("true", String::as_str))
            }));
        }
        let given = |name| flags.iter().any(|(each, _)| *each == name);
        if given("help") || given("h") || given("version") {
            let _ = io::stdout().write_all(self.describe(!given("version")).as_bytes());
            return Ok(None);
        }
        let refused = flags.iter().filter(|(name, _)| !self.knows(name));
        let refused: Vec<_> = refused.map(|(name, _)| format!("--{name}")).collect();
        match refused.is_empty() {
            true => Ok(Some(Arguments(flags))),
            false => Err(self.refusal(&refused.join(", "))),
        }
    }

    pub fn refusal(&self, what: &str) -> String {
        format!("autoscaling-apiserver as {} does not support {what}", self.program)
    }

    fn knows(&self, name: &str) -> bool {
        let mut known = [self.supported, self.ignored].into_iter().flat_map(str::split_whitespace);
        known.any(|it| it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start)))
    }

    /// envtest looks here for flags at the start of a line.
    fn describe(&self, with_flags: bool) -> String {
        let title =
            format!("autoscaling-apiserver {} as {}\n", env!("CARGO_PKG_VERSION"), self.program);
        if !with_flags {
            return title;
        }
        let [supported, ignored] = [self.supported, self.ignored].map(|names| {
            names.split_whitespace().flat_map(|name| ["  --", name, "\n"]).collect::<String>()
        });
        format!(
            "{title}\nSupported:\n{supported}\nIgnored:\n{ignored}\nAny other flag is refused.\n"
        )
    }
}

impl<'a> Arguments<'a> {
    pub fn all(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(each, _)| *each == name).map(|(_, value)| *value)
    }

    /// Of a repeated flag the last counts, and an empty value is none.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.all(name).last().filter(|value| !value.is_empty())
    }

    pub fn require(&self, name: &str) -> Result<&'a str, String> {
        self.get(name).ok_or_else(|| format!("--{name} is required"))
    }

    /// The items of a flag that may be repeated, each time with a list.
    pub fn list(&self, name: &str) -> Vec<&'a str> {
        self.all(name).flat_map(|list| list.split(',')).filter(|item| !item.is_empty()).collect()
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>, String> {
        self.get(name).map(|value| parse_switch(&format!("--{name}"), value)).transpose()
    }
}

/// Whether `name` is one of `names`, which white space separates.
pub fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|each| each == name)
}

pub fn parse_switch(name: &str, value: &str) -> Result<bool, String> {
    match &*value.to_ascii_lowercase() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err(format!("{name} must be true or false, not {value:?}")),
    }
}
