//! Indented JSON, for people at a terminal.

/// Indents compact JSON. Unlike parsing and printing it, this keeps the order of keys.
#[derive(Default)]
pub struct Indenter {
    depth: usize,
}

impl Indenter {
    /// The next piece of a document. A piece must end where a value does.
    pub fn indent(&mut self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(json.len() * 2);
        let mut bytes = json.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            if matches!(byte, b'}' | b']') {
                self.depth = self.depth.saturating_sub(1);
                new_line(&mut out, self.depth);
            }
            out.push(byte);
            match byte {
                b'"' => copy_rest_of_string(&mut bytes, &mut out),
                b'{' | b'[' => match bytes.next_if(|next| matches!(next, b'}' | b']')) {
                    Some(close) => out.push(close),
                    None => {
                        self.depth += 1;
                        new_line(&mut out, self.depth);
                    }
                },
                b',' => new_line(&mut out, self.depth),
                b':' => out.push(b' '),
                _ => {}
            }
        }
        out
    }
}

fn new_line(out: &mut Vec<u8>, depth: usize) {
    out.push(b'\n');
    out.resize(out.len() + 2 * depth, b' ');
}

fn copy_rest_of_string(bytes: &mut impl Iterator<Item = u8>, out: &mut Vec<u8>) {
    while let Some(byte) = bytes.next() {
        out.push(byte);
        match byte {
            b'"' => return,
            b'\\' => out.extend(bytes.next()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn indents_as_serde_does() {
        let value = serde_json::json!({"a": [1, {}, [], {"b": "{\"x\": [1,\\"}], "c:": null});
        let indented = super::Indenter::default().indent(value.to_string().as_bytes());
        assert_eq!(String::from_utf8(indented).unwrap(), format!("{value:#}"));
    }
}
