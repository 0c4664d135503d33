//! Reads the library's signatures: `name(int, list<A>) A`, or `string::name() int` for a method.

use crate::types::Type;
use crate::value::authorizer::{AUTHORIZER, DECISION, GROUP_CHECK, PATH_CHECK, RESOURCE_CHECK};

pub struct Signature {
    /// Whether the first parameter stands before a dot.
    pub method: bool,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// How many type variables there are.
    pub variables: usize,
}

impl Signature {
    /// A quick test that rules out most overloads without inference.
    pub fn may_take(&self, method: bool, args: &[Type]) -> bool {
        let clash = |pair: (&Type, &Type)| match pair {
            (Type::Plain(wanted), Type::Plain(given)) => wanted != given && *given != "null",
            _ => false,
        };
        self.method == method
            && self.parameters.len() == args.len()
            && !self.parameters.iter().zip(args).any(clash)
    }
}

/// The name of the function that `text` declares.
pub fn name(text: &str) -> &str {
    let head = text.split('(').next().unwrap_or_default();
    head.rsplit("::").next().unwrap_or_default()
}

/// Reads a signature in which `Ordered` means the type `ordered`.
pub fn parse(text: &'static str, ordered: &'static str) -> (&'static str, Signature) {
    let receiver = text.split_once("::").map(|(receiver, _)| receiver);
    let (_, rest) = text.split_once('(').unwrap_or_default();
    let words = [receiver.unwrap_or_default(), rest].into_iter();
    let words = words.flat_map(|part| part.split(['<', '>', ',', ' ', ')']));
    let mut reader = Reader { words: words.filter(|word| !word.is_empty()), ordered, variables: 0 };
    let mut parameters: Vec<_> = std::iter::from_fn(|| reader.read()).collect();
    let result = parameters.pop().unwrap_or(Type::Dyn);
    let variables = reader.variables;
    (name(text), Signature { method: receiver.is_some(), parameters, result, variables })
}

/// Each generic type has a fixed number of parameters, so the words alone tell the structure.
struct Reader<Words> {
    words: Words,
    ordered: &'static str,
    variables: usize,
}

impl<Words: Iterator<Item = &'static str>> Reader<Words> {
    fn read(&mut self) -> Option<Type> {
        Some(match self.words.next()? {
            "dyn" => Type::Dyn,
            "list" => Type::list(self.read()?),
            "map" => Type::map(self.read()?, self.read()?),
            "optional" => Type::optional(self.read()?),
            "type" => Type::Generic("type", [self.read()?].into()),
            name @ ("A" | "B") => {
                let number = usize::from(name == "B");
                self.variables = self.variables.max(number + 1);
                Type::Variable(number)
            }
            "Ordered" => Type::Plain(self.ordered),
            "URL" => Type::Plain("kubernetes.URL"),
            "IP" => Type::Plain("net.IP"),
            "CIDR" => Type::Plain("net.CIDR"),
            "Quantity" => Type::Plain("kubernetes.Quantity"),
            "Semver" => Type::Plain("kubernetes.Semver"),
            "Format" => Type::Plain("kubernetes.NamedFormat"),
            "Authorizer" => Type::Plain(AUTHORIZER),
            "PathCheck" => Type::Plain(PATH_CHECK),
            "GroupCheck" => Type::Plain(GROUP_CHECK),
            "ResourceCheck" => Type::Plain(RESOURCE_CHECK),
            "Decision" => Type::Plain(DECISION),
            name => Type::Plain(name),
        })
    }
}
