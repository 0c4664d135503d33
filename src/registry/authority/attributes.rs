//! What a request asks for, in the terms of RBAC.

use apimachinery::go::quote;

/// What a request asks for.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a> {
    /// A verb such as `list` for a resource, or else the HTTP method in lowercase.
    pub verb: &'a str,
    /// The URL's path.
    pub path: &'a str,
    /// The resource, unless the path is one such as `/metrics`.
    pub resource: Option<ResourceAttributes<'a>>,
}

/// The resource that a request is about. What does not apply is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourceAttributes<'a> {
    /// The API group.
    pub group: &'a str,
    /// The API version.
    pub version: &'a str,
    /// The plural name.
    pub resource: &'a str,
    /// Such as `status`.
    pub subresource: &'a str,
    /// The namespace.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
}

impl Attributes<'_> {
    /// kube-apiserver's message for a user who may not do this.
    pub fn forbidden(&self, user: &str, reason: &str) -> String {
        let (subject, object) = match &self.resource {
            Some(resource) => (resource.subject(), resource.object()),
            None => (String::new(), format!("path {}", quote(self.path))),
        };
        let denial = format!("User {} cannot {} {object}", quote(user), self.verb)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        format!("{subject}forbidden: {denial}{}", prefixed(": ", reason))
    }
}

impl ResourceAttributes<'_> {
    fn subject(&self) -> String {
        let name = if self.name.is_empty() { String::new() } else { quote(self.name) };
        format!("{}{}{} is ", self.resource, prefixed(".", self.group), prefixed(" ", &name))
    }

    fn object(&self) -> String {
        let resource = format!("{}{}", self.resource, prefixed("/", self.subresource));
        let scope = match self.namespace {
            "" => "at the cluster scope".to_owned(),
            namespace => format!("in the namespace {}", quote(namespace)),
        };
        format!("resource {} in API group {} {scope}", quote(&resource), quote(self.group))
    }
}

fn prefixed(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{text}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_a_denial_as_kube_apiserver_does() {
        let of = |group, resource, subresource, namespace, name| {
            Some(ResourceAttributes {
                group,
                version: "v1",
                resource,
                subresource,
                namespace,
                name,
            })
        };
        for (resource, expected) in [
            (None, r#"forbidden: User "guest" cannot get path "/a&lt;b&amp;\"é\x01""#),
            (
                of("foo.io", "bars", "", "", ""),
                r#"bars.foo.io is forbidden: User "guest" cannot get resource "bars" in API group "foo.io" at the cluster scope"#,
            ),
            (
                of("foo.io", "bars", "status", "a", "x"),
                r#"bars.foo.io "x" is forbidden: User "guest" cannot get resource "bars/status" in API group "foo.io" in the namespace "a""#,
            ),
            (
                of("", "pods", "", "a<b", "x<\"y"),
                r#"pods "x<\"y" is forbidden: User "guest" cannot get resource "pods" in API group "" in the namespace "a&lt;b""#,
            ),
        ] {
            let attributes = Attributes { verb: "get", path: "/a<b&\"é\u{1}", resource };
            assert_eq!(attributes.forbidden("guest", ""), expected);
        }
    }
}
