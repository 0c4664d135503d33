//! What the expressions of policies and match conditions can see, and what they must come to.

use std::sync::LazyLock;

use cel::{Checked, Environment, Patterns, Program, Type};

static COMMON: LazyLock<Environment> = LazyLock::new(|| {
    Environment::default()
        .with("object", Type::Dyn)
        .with("oldObject", Type::Dyn)
        .with("namespaceObject", namespace_type())
        .with("request", request_type())
});

/// The variables of one policy, or of one match condition.
pub struct Scope<'a> {
    has_params: bool,
    /// The policy's own, if it has any.
    variables: Option<Vec<(&'a str, Type)>>,
    patterns: Patterns,
}

impl<'a> Scope<'a> {
    pub fn new(has_params: bool) -> Self {
        Self { has_params, variables: None, patterns: Patterns::default() }
    }

    /// Declares `variables`, to which `declare` adds.
    pub fn with_variables(self) -> Self {
        Self { variables: Some(Vec::new()), ..self }
    }

    /// Compiles a variable's expression. Later ones can name it even if it is faulty.
    pub fn declare(&mut self, name: &'a str, source: &str) -> Result<Program, String> {
        let outcome = self.check(source, true, &[]);
        let of = outcome.as_ref().map_or(Type::Dyn, |(_, of)| of.erased());
        self.variables.get_or_insert_default().push((name, of));
        Ok(outcome?.0)
    }

    pub fn check_condition(&mut self, source: &str) -> Result<Program, String> {
        Ok(self.check(source, true, &[Type::BOOL])?.0)
    }

    pub fn check_message(&mut self, source: &str) -> Result<Program, String> {
        Ok(self.check(source, false, &[Type::STRING])?.0)
    }

    pub fn check_annotation(&mut self, source: &str) -> Result<Program, String> {
        Ok(self.check(source, true, &[Type::STRING, Type::NULL])?.0)
    }

    /// The program and its type, which is among `wanted` unless that is empty.
    fn check(
        &mut self,
        source: &str,
        has_authorizer: bool,
        wanted: &[Type],
    ) -> Result<(Program, Type), String> {
        let checked = self
            .compile(source, has_authorizer)
            .map_err(|why| format!("compilation failed: {why}"))?;
        let result = checked.result();
        if !wanted.is_empty() && !wanted.contains(&result) {
            let name =
                |of: &Type| if *of == Type::NULL { "null_type".into() } else { of.to_string() };
            let names = Vec::from_iter(wanted.iter().map(name)).join(" ");
            let names = if wanted.len() > 1 { format!("one of [{names}]") } else { names };
            return Err(format!("must evaluate to {names} but got {}", name(&result)));
        }
        let planned = checked.plan(&mut self.patterns);
        planned
            .map(|program| (program, result))
            .map_err(|why| format!("program instantiation failed: {why}"))
    }

    fn compile(&self, source: &str, has_authorizer: bool) -> Result<Checked, String> {
        let mut environment = COMMON.clone();
        if self.has_params {
            environment = environment.with("params", Type::Dyn);
        }
        if has_authorizer {
            environment = environment
                .with("authorizer", Type::AUTHORIZER)
                .with("authorizer.requestResource", Type::RESOURCE_CHECK);
        }
        if let Some(variables) = &self.variables {
            environment = environment
                .with("variables", Type::object("kubernetes.variables", variables.clone()));
        }
        environment.check(source)
    }
}

/// An object whose fields are `texts`, which are strings, and `others`.
fn object<const N: usize>(
    name: &str,
    texts: &[&'static str],
    others: [(&'static str, Type); N],
) -> Type {
    let texts = texts.iter().map(|&field| (field, Type::STRING));
    Type::object(&format!("kubernetes.{name}"), texts.chain(others).collect())
}

fn request_type() -> Type {
    let kind = object("GroupVersionKind", &["group", "version", "kind"], []);
    let resource = object("GroupVersionResource", &["group", "version", "resource"], []);
    let texts = Type::list(Type::STRING);
    let of_user = [("groups", texts.clone()), ("extra", Type::map(Type::STRING, texts))];
    object(
        "AdmissionRequest",
        &["subResource", "requestSubResource", "name", "namespace", "operation"],
        [
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("userInfo", object("UserInfo", &["username", "uid"], of_user)),
            ("dryRun", Type::BOOL),
            ("options", Type::Dyn),
        ],
    )
}

fn namespace_type() -> Type {
    let finalizers = ("finalizers", Type::list(Type::STRING));
    let metadata = object(
        "NamespaceMetadata",
        &["name", "generateName", "namespace", "UID", "resourceVersion"],
        [
            ("labels", Type::map(Type::STRING, Type::STRING)),
            ("annotations", Type::map(Type::STRING, Type::STRING)),
            ("creationTimestamp", Type::TIMESTAMP),
            ("deletionTimestamp", Type::TIMESTAMP),
            ("deletionGracePeriodSeconds", Type::INT),
            ("generation", Type::INT),
            finalizers.clone(),
        ],
    );
    let since = [("lastTransitionTime", Type::TIMESTAMP)];
    let condition = object("NamespaceCondition", &["status", "type", "message", "reason"], since);
    let status = object("NamespaceStatus", &["phase"], [("conditions", Type::list(condition))]);
    let spec = object("NamespaceSpec", &[], [finalizers]);
    object("Namespace", &[], [("metadata", metadata), ("spec", spec), ("status", status)])
}
