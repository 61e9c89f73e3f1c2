//! S3 clients that we did not write.

use std::{collections::BTreeMap, process::Command};

use serde_json::json;

use crate::{installed, run_with_input, tools};

const PUT_EACH: &str = "
import boto3, json, os, sys
s3 = boto3.client('s3')
for bucket, key in json.load(sys.stdin.buffer):
    s3.put_object(Bucket=bucket, Key=key)
";

/// Has a BucketAccess's Secret for its whole environment.
pub struct S3(pub BTreeMap<String, String>);

impl S3 {
    fn run(&self, verb: &str, key: &str, input: &str) -> Result<String, String> {
        let value = |name: &str| self.0.get(name).ok_or(format!("the Secret has no {name}"));
        let mut rclone = Command::new(tools().join("rclone"));
        rclone.env_clear().envs(&self.0).env("AWS_EC2_METADATA_DISABLED", "true");
        // rclone reads the keys from the environment, and wants the endpoint and the region as flags.
        rclone.args(["--s3-region", value("AWS_REGION")?]);
        rclone.args(["--s3-endpoint", value("AWS_ENDPOINT_URL")?, "--s3-provider=Other", "--s3-env-auth"]);
        rclone.args([
            "--config=",
            "--s3-no-check-bucket",
            "--s3-no-head",
            "--retries=1",
            "--low-level-retries=1",
        ]);
        run_with_input(rclone.args([verb, &format!(":s3:{}/{key}", value("BUCKET_NAME")?)]), input)
    }

    pub fn put(&self, key: &str, text: &str) -> Result<(), String> {
        self.run("rcat", key, text).map(drop)
    }

    /// By boto3, since rclone would tidy an odd name up.
    pub fn put_verbatim(&self, keys: &[String]) {
        self.put_each(keys.iter().map(|key| (self.0["BUCKET_NAME"].as_str(), key.as_str())));
    }

    /// An empty object for each pair of a bucket and a key.
    pub fn put_each<'a>(&self, objects: impl Iterator<Item = (&'a str, &'a str)>) {
        let mut python = Command::new(installed("apps").join("python"));
        python.env_clear().envs(&self.0).env("AWS_EC2_METADATA_DISABLED", "true").args(["-c", PUT_EACH]);
        run_with_input(&mut python, &json!(Vec::from_iter(objects)).to_string())
            .expect("the objects are stored");
    }

    pub fn delete(&self, key: &str) -> Result<(), String> {
        self.run("deletefile", key, "").map(drop)
    }

    pub fn get(&self, key: &str) -> Result<String, String> {
        self.run("cat", key, "")
    }
}
