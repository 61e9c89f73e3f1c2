//! The picture in `docs/architecture.md`, held against the source.

use std::{
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

type Parts = &'static [(&'static str, &'static [&'static str])];

/// Each part, and the parts that it may use. A part may use only those above it here, so there is no circle.
const PARTS: Parts = &[
    ("engine", &[]),
    ("api", &["engine"]),
    ("lifecycle", &["engine", "api"]),
    ("backends::http", CORE),
    ("backends::garage", BACKEND),
    ("backends::sql", BACKEND),
    ("registry", &["lifecycle", "backends"]),
    ("cluster", CORE),
    ("function", &["engine", "api", "lifecycle", "backends::garage", "backends::sql"]),
    // It carries the function's protocol too.
    ("grpc", &["engine", "api", "lifecycle", "function"]),
    ("controller::queue", CORE),
    ("controller::metrics", &["api", "lifecycle", "cluster", "controller::queue"]),
    ("controller::cache", &["engine", "api", "lifecycle", "cluster", "controller::queue"]),
    ("controller::lists", &["lifecycle", "cluster"]),
    ("controller::clock", &[]),
    (
        "controller::context",
        &[
            "api",
            "lifecycle",
            "cluster",
            "controller::queue",
            "controller::metrics",
            "controller::cache",
            "controller::lists",
            "controller::clock",
        ],
    ),
    ("controller::resource", PASS),
    ("controller::config", PASS),
    ("controller", &["engine", "api", "lifecycle", "cluster"]),
    ("cli", &["engine", "api", "lifecycle", "registry", "cluster", "function", "grpc", "controller"]),
    ("conformance", &["api", "lifecycle", "backends::sql", "cli"]),
];
/// The same for the folders and files inside each back end. Its `mod.rs` may use them all, and none may use that.
const BACKEND_PARTS: &[(&str, Parts)] = &[
    (
        "backends::garage",
        &[
            ("config", &[]),
            ("admin", &["config"]),
            ("bucket", &["admin"]),
            ("access_key", &["config", "admin"]),
            ("grant", &["admin", "bucket", "access_key"]),
            ("survey", &["admin", "bucket", "access_key"]),
        ],
    ),
    (
        "backends::sql",
        &[
            ("config", &[]),
            ("resource", &[]),
            ("session", &[]),
            ("rights", &["session"]),
            ("postgres", &["session", "rights"]),
            ("mysql", &["session", "rights"]),
            ("marking", &[]),
            ("host", &["session", "marking"]),
            ("ownership", &["marking", "host"]),
            ("server", &["config", "session", "rights", "postgres", "marking", "host"]),
            ("cloudsql", &["config", "session", "host"]),
            ("backend", &["config", "session", "postgres", "mysql", "cloudsql", "server"]),
            ("password", &["session", "postgres", "mysql", "host", "backend"]),
            ("parent", &["config", "resource", "host", "cloudsql", "server", "backend"]),
            ("sign_in", &["session", "host", "backend", "parent"]),
            ("reach", &["rights", "postgres", "mysql", "host", "backend", "parent", "sign_in"]),
            (
                "database",
                &[
                    "config",
                    "resource",
                    "postgres",
                    "marking",
                    "host",
                    "ownership",
                    "backend",
                    "parent",
                    "sign_in",
                    "reach",
                ],
            ),
            (
                "user",
                &[
                    "resource",
                    "session",
                    "rights",
                    "postgres",
                    "mysql",
                    "host",
                    "backend",
                    "password",
                    "parent",
                    "sign_in",
                    "database",
                    "config",
                    "marking",
                    "ownership",
                ],
            ),
            ("backup", &["config", "resource", "cloudsql", "backend", "parent"]),
            (
                "instance",
                &[
                    "config", "resource", "postgres", "host", "cloudsql", "backend", "password", "parent",
                    "reach", "database", "backup",
                ],
            ),
            ("survey", &["marking", "host", "cloudsql", "server", "database", "user", "instance"]),
            (
                "conformance",
                &[
                    "config", "session", "postgres", "mysql", "host", "cloudsql", "backend", "password",
                    "instance",
                ],
            ),
        ],
    ),
];
const CORE: &[&str] = &["engine", "api", "lifecycle"];
const BACKEND: &[&str] = &["engine", "api", "lifecycle", "backends::http"];
const PASS: &[&str] = &[
    "engine",
    "api",
    "lifecycle",
    "cluster",
    "controller::queue",
    "controller::metrics",
    "controller::cache",
    "controller::lists",
    "controller::context",
];

struct Source {
    /// Such as `controller::queue::retry`.
    module: String,
    /// Without its tests.
    text: String,
}

fn sources() -> Vec<Source> {
    fn files(directory: &Path) -> Vec<PathBuf> {
        let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").to_str().unwrap().replace('/', "::");
        let text = fs::read_to_string(&path).unwrap();
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap().into();
        Source { module: name.trim_end_matches("::mod").into(), text }
    };
    let is_in_a_layer = |source: &Source| {
        !["lib", "main", "backends"].contains(&source.module.as_str())
            && !source.module.split("::").any(|name| name == "tests" || name == "bin")
    };
    files(&root).into_iter().map(read).filter(is_in_a_layer).collect()
}

fn is_within(path: &str, part: &str) -> bool {
    path.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Every path that starts with `crate::` or `super::`, spelled out from the crate's root.
fn paths_used_in(Source { module, text }: &Source) -> Vec<String> {
    let start = Regex::new("(?-u:\\b)(crate|super)::").unwrap();
    let mut paths = Vec::new();
    for found in start.find_iter(text) {
        let (mut prefixes, mut path) = (Vec::new(), String::new());
        for character in text[found.start()..].chars() {
            match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | ':' => path.push(character),
                '{' if path.ends_with("::") => prefixes.push(std::mem::take(&mut path)),
                ',' | '}' if !prefixes.is_empty() => {
                    paths.extend((!path.is_empty()).then(|| prefixes.concat() + &std::mem::take(&mut path)));
                    if character == '}' {
                        prefixes.pop();
                    }
                }
                _ if !prefixes.is_empty() => {}
                _ => break,
            }
        }
        paths.extend((!path.is_empty()).then_some(path));
    }
    let from_root = |path: String| {
        let (mut base, mut rest): (Vec<_>, _) = (module.split("::").collect(), path.as_str());
        while let Some(inner) = rest.strip_prefix("super::") {
            base.pop();
            rest = inner;
        }
        rest.strip_prefix("crate::").map_or_else(|| [base, vec![rest]].concat().join("::"), String::from)
    };
    paths.into_iter().map(from_root).collect()
}

/// Holds the modules under `root` to `parts`, whose names start there. Gives the number of paths that it checked.
fn check_imports(root: &str, parts: Parts) -> usize {
    for (index, (part, allowed)) in parts.iter().enumerate() {
        let is_above = |used: &&str| parts[..index].iter().any(|(earlier, _)| is_within(earlier, used));
        assert!(allowed.iter().all(is_above), "{root}{part} could be part of a circle");
    }
    let (mut faults, mut paths) = (Vec::new(), 0);
    for source in sources() {
        let Some(module) = source.module.strip_prefix(root) else { continue };
        let part = parts.iter().find(|(part, _)| is_within(module, part));
        let (part, allowed) = part.unwrap_or_else(|| panic!("{} is in no layer", source.module));
        for path in paths_used_in(&source).iter().filter_map(|path| path.strip_prefix(root)) {
            paths += 1;
            if !allowed.iter().chain([part]).any(|used| is_within(path, used)) {
                faults.push(format!("{} uses {root}{path}", source.module));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
    paths
}

#[test]
fn imports_point_down() {
    let paths = check_imports("", PARTS);
    assert!(paths > 500, "only {paths} paths were found");
}

#[test]
fn imports_point_down_inside_each_back_end() {
    for (backend, parts) in BACKEND_PARTS {
        let paths = check_imports(&format!("{backend}::"), parts);
        assert!(paths > 50, "only {paths} paths were found in {backend}");
    }
}

#[test]
fn no_layer_mentions_what_it_may_not_know() {
    const GOOGLE: &[&str] = &["google", "cloud sql", "cloudsql", "admin api"];
    const RESOURCES: &[&str] = &["&call<", "mut call<", "&resource", "forprovider"];
    let engine_words = [GOOGLE, RESOURCES, &["kubernetes"]].concat();
    let (all, mut faults) = (sources(), Vec::new());
    for (part, words) in [
        ("engine", &["kube::", "k8s_openapi", "tonic", "tokio", "reqwest"][..]),
        ("lifecycle", &["kube::", "tonic", "prost"]),
        ("backends", &["kube::", "k8s_openapi", "tonic", "prost"]),
        ("function", &["kube::", "tonic", "prost"]),
        ("cluster", &["password", "bucket", "garage", "sql"]),
        ("grpc", &["password", "bucket", "garage", "sql"]),
        ("controller", &["password", "bucket", "garage", "sql", "google", "database", "s3"]),
        ("backends::garage::admin", RESOURCES),
        ("backends::sql::cloudsql", RESOURCES),
        ("backends::sql::cloudsql", &["\"grant ", "\"revoke ", "stowage:", "tokio_postgres", "mysql_async"]),
        ("backends::sql::host", GOOGLE),
        ("backends::sql::server", &engine_words),
        ("backends::sql::session", &engine_words),
        ("backends::sql::rights", &engine_words),
        ("backends::sql::postgres", &engine_words),
        ("backends::sql::mysql", &engine_words),
        ("backends::sql::database", &["client.cloudsql", "reqwest"]),
        ("backends::sql::user", &["client.cloudsql", "reqwest"]),
    ] {
        let sources: Vec<_> = all.iter().filter(|source| is_within(&source.module, part)).collect();
        assert!(!sources.is_empty(), "{part} does not exist");
        for source in sources {
            let mentioned = words.iter().filter(|word| source.text.to_lowercase().contains(**word));
            faults.extend(mentioned.map(|word| format!("{} mentions {word}", source.module)));
        }
    }
    assert_eq!(faults, [""; 0]);
}
