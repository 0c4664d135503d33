//! Content negotiation.

/// How a body is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    #[default]
    Json,
    Yaml,
    Protobuf,
}

/// One clause of an `Accept` header.
#[derive(Debug)]
pub struct Clause<'a> {
    pub media_type: &'a str,
    parameters: &'a str,
}

impl<'a> Clause<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (media_type, parameters) = text.split_once(';').unwrap_or((text, ""));
        Self { media_type: media_type.trim(), parameters }
    }

    pub fn parameter(&self, name: &str) -> Option<&'a str> {
        if self.parameters.is_empty() {
            return None;
        }
        let mut pairs = self.parameters.split(';').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    }

    pub fn format(&self) -> Option<Format> {
        if self.parameter("stream").is_some_and(|stream| !matches!(stream, "" | "watch")) {
            return None;
        }
        match self.media_type {
            "application/json" | "application/*" | "*/*" | "*" => Some(Format::Json),
            "application/yaml" => Some(Format::Yaml),
            "application/vnd.kubernetes.protobuf" => Some(Format::Protobuf),
            _ => None,
        }
    }

    /// The group, version and kind that the answer should be converted to.
    pub fn conversion(&self) -> Option<(&'a str, &'a str, &'a str)> {
        let parts = ["g", "v", "as"].map(|name| self.parameter(name).unwrap_or_default());
        (parts != [""; 3]).then_some(parts.into())
    }

    /// The format, if the clause asks for no conversion.
    pub fn plain_format(&self) -> Option<Format> {
        self.format().filter(|_| self.conversion().is_none())
    }

    /// Whether every parameter has a value, as those of a `Content-Type` must.
    pub fn is_well_formed(&self) -> bool {
        self.parameters.split(';').all(|pair| pair.contains('=') || pair.trim().is_empty())
    }

    fn quality(&self) -> f32 {
        self.parameter("q").map_or(1.0, |text| text.parse().unwrap_or_default())
    }
}

/// The clauses of an `Accept` header, the most wanted first.
pub fn clauses(header: &str) -> Vec<Clause<'_>> {
    let header = if header.is_empty() { "*/*" } else { header };
    let mut clauses: Vec<_> = header.split(',').map(Clause::parse).collect();
    let wildcards = |clause: &Clause| clause.media_type.matches('*').count();
    clauses
        .sort_by(|a, b| b.quality().total_cmp(&a.quality()).then(wildcards(a).cmp(&wildcards(b))));
    clauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quality_comes_first_and_then_specificity() {
        let header =
            "text/html;q=0.5, */*, application/yaml, application/json;as=Table;v=v1;g=meta.k8s.io";
        let sorted = clauses(header);
        let order: Vec<_> = sorted.iter().map(|clause| clause.media_type).collect();
        assert_eq!(order, ["application/yaml", "application/json", "*/*", "text/html"]);
        assert_eq!(sorted[1].conversion(), Some(("meta.k8s.io", "v1", "Table")));
    }
}
