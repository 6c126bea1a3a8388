//! Specs are parsed once, and only loading reads a file.

use std::path::Path;

use sparring_agents::{AgentSpec, BuiltinAgent, BuiltinSpec};

#[test]
fn a_spec_is_shown_and_stored_as_it_was_given() {
    for text in ["fsp: lambda=1", "uniform", "policy:missing.json", "exec:python bot.py", "remote"]
    {
        let spec: AgentSpec = text.parse().unwrap();
        assert_eq!(spec.to_string(), text);
        assert_eq!(serde_json::to_value(&spec).unwrap(), text);
        assert_eq!(serde_json::from_value::<AgentSpec>(text.into()).unwrap(), spec);
    }
}

#[test]
fn a_policy_file_is_first_read_on_loading() {
    let spec: BuiltinSpec = "policy:missing.json".parse().unwrap();
    assert!(spec.load().unwrap_err().0.contains("missing.json"));
}

#[test]
fn only_a_policy_has_a_path_to_replace() {
    let [policy, uniform] = ["policy:a", "uniform"].map(|text| text.parse::<AgentSpec>().unwrap());
    assert_eq!([policy.path(), uniform.path()], [Some(Path::new("a")), None]);
    assert_eq!(policy.with_path(Path::new("b")), "policy:b".parse().unwrap());
    assert_eq!(uniform.with_path(Path::new("b")), uniform);
}

#[test]
fn a_wrong_spec_is_refused_with_its_cause() {
    for (text, cause) in [
        ("fps", "unknown agent `fps`"),
        ("policy", "is written policy:FILE"),
        ("uniform:seed=1", "it takes none"),
        ("fsp:width=8", "width needs model=mlp"),
        ("fsp:model=mlp,critic=exact", "need model=table"),
        ("exec:bot", "not a built-in agent"),
        ("remote", "not a built-in agent"),
    ] {
        let error = text.parse::<BuiltinAgent>().unwrap_err();
        assert!(error.0.contains(cause), "{error}");
    }
}
