//! Expressions as an admission policy has them. The language itself is tested through the rules of
//! schemas, where a real server's answers can be recorded.

use serde_json::json;

use crate::*;

fn compile(environment: &Environment, source: &str) -> Result<Program, String> {
    environment.check(source)?.plan(&mut Patterns::default())
}

fn shown(outcome: Outcome) -> String {
    outcome.map_or_else(|fault| fault.to_string(), |value| value.to_string())
}

/// The outcome of `source` and its price, with the lazy `variables` that are given by their text.
fn run(variables: &[(&str, &str)], source: &str, limit: u64) -> (String, u64) {
    let environment = |fields: &[(&str, Type)]| {
        let variables = Type::object("kubernetes.variables", fields.to_vec());
        Environment::default().with("object", Type::Dyn).with("variables", variables)
    };
    let (mut fields, mut programs) = (Vec::new(), Vec::new());
    for (name, source) in variables {
        let checked = environment(&fields).check(source);
        fields.push((*name, checked.as_ref().map_or(Type::Dyn, |it| it.result().erased())));
        programs.push((*name, checked.and_then(|it| it.plan(&mut Patterns::default()))));
    }
    let program = match compile(&environment(&fields), source) {
        Ok(program) => program,
        Err(report) => return (report, 0),
    };
    let object = json!({"a-b": 1, "none": null, "half": 0.5, "list": [1, "x"], "empty": {}});
    let lazy = programs.iter().map(|(name, it)| (*name, it.as_ref().map_err(String::as_str)));
    let bindings =
        Bindings::default().with("object", Value::dynamic(&object)).with_lazy("variables", lazy);
    let mut budget = Budget::new(limit);
    (shown(program.run(&bindings, &mut budget)), budget.price())
}

#[test]
fn dynamic_json_is_taken_as_it_is() {
    for (source, wanted) in [
        ("object['a-b'] + 1", "2"),
        ("object.a__dash__b", "no such key: a__dash__b"),
        ("has(object.none) && object.none == null", "true"),
        ("object.half * 2.0", "1"),
        ("object.list[dyn(1u)]", "x"),
        ("object.list == 1 || object == 1 || 1 in object", "false"),
        ("optional.ofNonZeroValue(object.empty).hasValue()", "false"),
        ("object.?missing.orValue(3)", "3"),
    ] {
        assert_eq!(run(&[], source, 100).0, wanted, "{source}");
    }
}

#[test]
fn a_lazy_variable_is_paid_for_once_and_only_if_used() {
    let variables = [("unused", "1 / 0"), ("one", "object['a-b']"), ("two", "variables.one + 1")];
    let once = run(&variables, "variables.two", 100);
    // Each further use costs a name and a selection, and here an addition.
    assert_eq!(run(&variables, "variables.two + variables.two", 100), ("4".into(), once.1 + 3));
    assert_eq!(once, ("2".into(), 7));
}

#[test]
fn a_lazy_variable_fails_by_its_name() {
    let variables = [("a", "1 / 0"), ("b", "variables.c"), ("c", "dyn(variables).c")];
    for (source, wanted) in [
        ("variables.a", r#"composited variable "a" fails to evaluate: division by zero"#),
        ("variables.b", r#"composited variable "b" fails to compile: ERROR: <input>:1:10: undef"#),
        ("variables.c", "it depends on itself"),
        ("variables.d", "undefined field 'd'"),
        ("variables.a + ''", "found no matching overload for '_+_' applied to '(int, string)'"),
    ] {
        let (found, _) = run(&variables, source, 100);
        assert!(found.contains(wanted), "{source}: {found}");
    }
}

#[test]
fn a_budget_that_a_variable_overdraws_fails_the_whole_run() {
    let variables = [("costly", "[1, 2, 3].all(x, x > 0)")];
    assert_eq!(run(&variables, "variables.costly || true", 100).0, "true");
    assert_eq!(run(&variables, "variables.costly || true", 10).0, Fault::OutOfBudget.to_string());
}

/// Tests run on the 2 MiB stack that the server's threads have too.
#[test]
fn a_chain_of_variables_fits_the_stack() {
    for loops in [0, 20] {
        let (open, close) = ("[1].map(x, ".repeat(loops), ")[0]".repeat(loops));
        let chain =
            (1..400).map(|n| (format!("v{n}"), format!("{open}variables.v{}{close}", n - 1)));
        let chain: Vec<_> = [("v0".into(), "1".into())].into_iter().chain(chain).collect();
        let chain: Vec<_> = chain.iter().map(|(name, source)| (&**name, &**source)).collect();
        assert_eq!(run(&chain[..6], "variables.v5", 1 << 20).0, "1");
        assert!(run(&chain, "variables.v399", 1 << 20).0.ends_with("nested more than 300 deep"));
    }
}

#[test]
fn a_pattern_from_the_object_is_paid_for_once() {
    let environment = Environment::default().with("object", Type::Dyn);
    let program = compile(&environment, "object.names.all(n, n.matches(object.pattern))").unwrap();
    let object = json!({"names": vec!["né"; 1000], "pattern": r"^[\p{L}\p{N}_-]{1,63}$"});
    let bindings = Bindings::default().with("object", Value::dynamic(&object));
    // Compiling it for each name would take five times this budget.
    assert_eq!(shown(program.run(&bindings, &mut Budget::new(15_000))), "true");
}

#[test]
fn only_loops_pairings_and_computed_patterns_are_not_linear() {
    let environment = Environment::default().with("object", Type::Dyn);
    for (source, is_linear) in [
        ("!has(object.a) || object.a.matches('^a+$') && object.b in [1, 2]", true),
        ("object.a.matches(object.b)", false),
        ("size(object.map(x, x)) > 0", false),
        ("sets.contains(object.a, object.b)", false),
    ] {
        assert_eq!(compile(&environment, source).unwrap().is_linear(), is_linear, "{source}");
    }
}

#[test]
fn an_authorizer_is_asked_what_the_expression_has_built() {
    let environment = Environment::default()
        .with("authorizer", Type::AUTHORIZER)
        .with("authorizer.requestResource", Type::RESOURCE_CHECK);
    let authorize = |it: &Question| Decision {
        allowed: it.verb == "get",
        reason: format!(
            "{:?} {}{}/{}/{}",
            it.service_account, it.path, it.group, it.resource, it.name
        ),
        error: None,
    };
    let own = Question { resource: "pods".into(), name: "a".into(), ..Question::default() };
    let programs = [
        ("authorizer.group('g').resource('r').name('n').check('get').reason()", "None g/r/n"),
        (
            "authorizer.serviceAccount('a', 'b').path('/p').check('get').reason()",
            r#"Some(("a", "b")) /p//"#,
        ),
        ("authorizer.requestResource.check('get').reason()", "None /pods/a"),
        ("authorizer.requestResource.check('put').allowed()", "false"),
        ("authorizer.path(' ').check('get').allowed()", "path must not be empty"),
        (
            "authorizer.serviceAccount('a', 'B').path('/').check('get')",
            "Invalid service account name",
        ),
        ("[1, 2].all(x, authorizer.path('/').check('get').allowed())", "true"),
        (
            "[1, 2, 3].all(x, authorizer.path('/').check('get').allowed())",
            "operation cancelled: actual cost limit exceeded",
        ),
    ];
    for (source, wanted) in programs {
        let program = compile(&environment, source).unwrap();
        let bindings = Bindings::default()
            .with("authorizer", Ok(Value::authorizer(&authorize)))
            .with("authorizer.requestResource", Ok(Value::resource_check(&authorize, own.clone())));
        assert_eq!(shown(program.run(&bindings, &mut Budget::new(1 << 30))), wanted, "{source}");
    }
}
