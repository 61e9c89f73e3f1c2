//! Random resources, edits and configs go to every door. No door accepts what a door with the same knowledge refuses,
//! and none refuses what the controller then carries out.

mod choices;
mod doors;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rig::Stowage;
use serde_json::{Value, json};

use self::{
    Edited::{Limits, Resources},
    choices::{EXTERNAL_NAME, KINDS, Names, Needs, OLD, OLD_REPLICA},
    doors::Refusals,
};
use crate::{
    grpc::serve,
    support::{Door, Object, World, condition},
    sweep::seed,
};

const DOORS: [&str; 5] = ["the controller", "plan --refresh", "plan", "Guard", "validate"];
const CASES_OF_A_KIND: usize = 5;
/// What each apply changes.
const APPLIES: [&[Edited]; 4] = [&[Limits, Resources], &[Resources], &[Limits], &[Resources]];

#[derive(PartialEq)]
enum Edited {
    Limits,
    Resources,
}

#[test]
fn every_door_gives_the_same_answer() {
    let rounds = if std::env::var("STOWAGE_SWEEP").is_ok_and(|it| it == "whole") { 10 } else { 1 };
    let (mut random, function) = (Rng::with_seed(seed()), serve(&["--insecure"]));
    let mut seen = BTreeSet::new();
    for _ in 0..rounds {
        let mut round = Round::new(&function);
        for (number, edited) in APPLIES.into_iter().enumerate() {
            round.edit(&mut random, edited);
            let answers = round.ask_every_door(number);
            let faults: Vec<_> = round.cases.iter().filter_map(|case| answers.disagreement(case)).collect();
            assert!(
                faults.is_empty(),
                "with STOWAGE_SEED={}, in apply {number}:\n{}",
                seed(),
                faults.join("\n")
            );
            for case in &round.cases {
                seen.extend(DOORS.into_iter().zip(answers.about(case).map(|it| it.is_some())));
            }
        }
    }
    assert_eq!(seen.len(), 2 * DOORS.len(), "a door never refused, or never accepted: {seen:?}");
}

struct Case {
    object: Object,
    manifest: Value,
    /// The last manifest that the API server took.
    applied: Option<Value>,
    /// As the cluster held it when the doors were asked.
    live: Option<Value>,
    needs: Vec<Needs>,
}

struct Round<'a> {
    world: World,
    function: &'a Stowage,
    /// Two for the same back ends, with the same limits.
    configs: [Value; 2],
    /// The external name of each kind's old resource.
    taken: BTreeMap<&'static str, String>,
    cases: Vec<Case>,
}

impl<'a> Round<'a> {
    fn new(function: &'a Stowage) -> Self {
        let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
        let config = |name| {
            let spec = json!({"spec": world.config.get()["spec"]});
            world.config.sibling("ClusterProviderConfig", &world.unique(name)).manifest(spec)
        };
        let configs = ["first", "twin"].map(config);
        let no_secret = json!({"spec": {"writeConnectionSecretToRef": null}});
        let old = |kind, name: &str, fields| {
            let secret = json!({"spec": {"writeConnectionSecretToRef": {"name": "old-user"}}});
            world.make_with(kind, name, fields, if kind == "User" { secret } else { no_secret.clone() })
        };
        let mut olds = Vec::from(KINDS.map(|kind| old(kind, OLD, choices::plain(kind, OLD))));
        olds.push(old("DatabaseInstance", OLD_REPLICA, json!({"masterInstanceRef": {"name": OLD}})));
        let mut cases = Vec::new();
        for (number, kind) in KINDS.repeat(CASES_OF_A_KIND).into_iter().enumerate() {
            let object = world.home.sibling(kind, &format!("case-{number}"));
            if kind == "BucketAccess" {
                olds.push(old("AccessKey", &object.name, json!({})));
            }
            let first = json!({"spec": {"providerConfigRef": {"name": configs[0]["metadata"]["name"]}}});
            let manifest =
                object.manifest(world.body(&object.name, choices::plain(kind, &object.name), first));
            cases.push(Case { object, manifest, applied: None, live: None, needs: Vec::new() });
        }
        let name_of =
            |old: &Object| Some((old.kind, external_name(&old.ready())?.into())).filter(|_| old.name == OLD);
        let taken = olds.iter().filter_map(name_of).collect();
        Self { world, function, configs, taken, cases }
    }

    fn edit(&mut self, random: &mut Rng, edited: &[Edited]) {
        if edited.contains(&Limits) {
            let limits = choices::limits(random);
            self.configs.iter_mut().for_each(|config| config["spec"]["limits"] = limits.clone());
        }
        for case in &mut self.cases {
            let (kind, free) = (case.object.kind, self.world.unique(&case.object.name));
            let twin = self.configs[1]["metadata"]["name"].as_str().unwrap();
            let names = Names { free: &free, taken: self.taken.get(kind).map(String::as_str), twin };
            case.live = case.object.find();
            if let Some(applied) = &case.applied {
                case.manifest = applied.clone();
            }
            let count = random.usize(usize::from(case.live.is_some())..3);
            for _ in (0..count).filter(|_| edited.contains(&Resources)) {
                let (patch, needs) = choices::twist(random, kind, &names);
                json_patch::merge(&mut case.manifest, &patch);
                case.needs.extend(needs);
            }
            if case.live.as_ref().is_some_and(|live| may_find_an_object(live, &case.manifest)) {
                case.needs.push(Needs::BackEnd);
            }
        }
    }

    fn ask_every_door(&mut self, number: usize) -> Answers {
        let (world, cases) = (&self.world, &self.cases);
        let desired: Vec<_> = cases.iter().map(|case| case.manifest.clone()).collect();
        let live: Vec<_> = cases.iter().filter_map(|case| case.live.clone()).collect();
        let files = [&self.configs[..], &desired].concat();
        let [refresh, plan] = [&["--refresh"][..], &[]].map(|flags| doors::plan(world, flags, &files));
        let [guard, standing] = doors::guard(world, self.function, &self.configs, &live, &desired);
        // It judges a resource as if it were to be created, so it is asked only about those.
        let new = cases.iter().filter(|case| case.live.is_none()).map(|case| case.manifest.clone());
        let validate = doors::validate(world, &self.configs.iter().cloned().chain(new).collect::<Vec<_>>());
        Answers { refusals: [self.apply(number), refresh, plan, guard, validate], standing }
    }

    /// The provider is down meanwhile, since the other doors take all edits to come at once.
    fn apply(&mut self, number: usize) -> Refusals {
        let (world, request, mut refusals) = (&self.world, number.to_string(), Refusals::new());
        world.provider.process.kill();
        for config in &self.configs {
            world
                .config
                .sibling("ClusterProviderConfig", config["metadata"]["name"].as_str().unwrap())
                .apply(config.clone());
        }
        for case in &mut self.cases {
            match case.object.try_apply(case.manifest.clone()) {
                Ok(_) => case.applied = Some(case.manifest.clone()),
                Err(reply) => {
                    _ = refusals.insert(case.object.name.clone(), reply.body["message"].to_string())
                }
            }
            if case.applied.is_some() {
                case.object.annotate("crossplane.io/reconcile-requested-at", request.as_str());
            }
        }
        world.provider.restart();
        for case in self.cases.iter().filter(|case| case.applied.is_some()) {
            let object = case.object.until("settle", |object| is_settled(object, &request));
            let synced = condition(&object, "Synced");
            if synced["status"] == "False" && synced["reason"] != "ReconcilePaused" {
                refusals.entry(case.object.name.clone()).or_insert(synced.to_string());
            }
        }
        refusals
    }
}

fn external_name(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"][EXTERNAL_NAME].as_str()
}

/// Whether a resource with no object may find one after the edit, which only the back end can tell: it could not
/// create one before, or it has a name and is given another config.
fn may_find_an_object(live: &Value, manifest: &Value) -> bool {
    let mut policies = live["spec"]["managementPolicies"].as_array().into_iter().flatten();
    let is_redirected = live["spec"]["providerConfigRef"] != manifest["spec"]["providerConfigRef"];
    live["status"]["atProvider"].is_null()
        && (policies.all(|it| it != "Create" && it != "*") || is_redirected && external_name(live).is_some())
}

fn is_paused(object: &Value) -> bool {
    object["metadata"]["annotations"]["crossplane.io/paused"] == "true"
}

fn is_settled(object: &Value, request: &str) -> bool {
    let (synced, status) = (condition(object, "Synced"), &object["status"]);
    let is_screened = synced["reason"] == "ReconcilePaused"
        || synced["message"].as_str().is_some_and(|it| it.starts_with("spec.managementPolicies"));
    let is_done = match synced["status"].as_str() {
        Some("True") => condition(object, "Ready")["status"] == "True" || status["drift"].is_array(),
        _ => synced["reason"] != "Waiting",
    };
    synced["observedGeneration"] == object["metadata"]["generation"]
        && is_paused(object) == (synced["reason"] == "ReconcilePaused")
        && (is_screened
            || is_done && status["lastHandledReconcileAt"] == request && status["operation"].is_null())
}

struct Answers {
    /// In the order of [`DOORS`].
    refusals: [Refusals; 5],
    /// What Guard lets through with a warning, since it is refused already.
    standing: Refusals,
}

impl Answers {
    fn about(&self, case: &Case) -> [Option<&String>; 5] {
        self.refusals.each_ref().map(|refusals| refusals.get(&case.object.name))
    }

    fn disagreement(&self, case: &Case) -> Option<String> {
        let answers = self.about(case);
        let [controller, refresh, plan, guard, validate] = answers.map(|it| it.is_some());
        let stands_alone = !case.needs.contains(&Needs::OtherResources);
        let guard_tells = guard || self.standing.contains_key(&case.object.name);
        let is_new = case.live.is_none();
        let rule = if !controller && !is_paused(&case.manifest) && (refresh || plan || guard || validate) {
            "a door refuses what the controller carries out"
        } else if controller && !refresh {
            "plan --refresh accepts what the controller refuses"
        } else if controller && !plan && !case.needs.contains(&Needs::BackEnd) {
            "plan accepts what the controller refuses, and the back end has no part in it"
        } else if guard && !plan || plan && !guard_tells && stands_alone {
            "plan and Guard differ"
        } else if validate && !plan
            || plan
                && !validate
                && is_new
                && stands_alone
                && !case.manifest["spec"]["forProvider"]["promote"].is_boolean()
        {
            "plan and validate differ"
        } else {
            return None;
        };
        let answers: BTreeMap<_, _> = DOORS.into_iter().zip(answers).collect();
        let before =
            case.live.as_ref().map(|it| json!([it["metadata"]["annotations"], it["spec"], it["status"]]));
        Some(format!("{rule}: {}\nbefore: {}\n{answers:#?}", case.manifest, json!(before)))
    }
}
