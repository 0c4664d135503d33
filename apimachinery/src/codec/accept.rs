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

    fn wildcards(&self) -> usize {
        self.media_type.bytes().filter(|&byte| byte == b'*').count()
    }

    fn quality(&self) -> f32 {
        self.parameter("q").map_or(1.0, |text| text.parse().unwrap_or_default())
    }
}

/// What `offer` makes of the most wanted clause of an `Accept` header that it takes.
pub fn best<'a, T>(header: &'a str, offer: impl Fn(&Clause<'a>) -> Option<T>) -> Option<T> {
    let header = if header.is_empty() { "*/*" } else { header };
    let clauses = header.split(',').map(Clause::parse);
    let offers = clauses.filter_map(|it| Some((offer(&it)?, it.quality(), it.wildcards())));
    // Of equals, `min_by` gives the first.
    offers.min_by(|a, b| b.1.total_cmp(&a.1).then(a.2.cmp(&b.2))).map(|(offered, ..)| offered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quality_comes_first_then_specificity_and_then_position() {
        let header =
            "text/html;q=0.5, */*, application/yaml, application/json;as=Table;v=v1;g=meta.k8s.io";
        let order = ["application/yaml", "application/json", "*/*", "text/html"];
        for refused in 0..=order.len() {
            let offer = |clause: &Clause<'static>| {
                Some(clause.media_type).filter(|it| !order[..refused].contains(it))
            };
            assert_eq!(best(header, offer).as_ref(), order.get(refused));
        }
        assert_eq!(best(header, Clause::conversion), Some(("meta.k8s.io", "v1", "Table")));
    }
}
