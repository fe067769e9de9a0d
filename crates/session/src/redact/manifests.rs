//! Finds the data of Kubernetes Secrets, all of which is secret whatever its keys are called.

use super::Secret;
use super::shape::Shape;
use super::values::{Value, without_gutter};

pub(super) const LITERALS: &[&str] = &["kind: secret", "\"kind\": \"secret\""];

pub(super) fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    // kubectl prints `data` before `kind`, so a document's values wait for its end.
    let mut values = Vec::new();
    let mut is_secret = false;
    // The indentation of the `data` field that is being read, and whether its values are in Base64.
    let mut data: Option<(usize, bool)> = None;
    for line in text.lines().map(without_gutter).chain(["apiVersion:"]) {
        let content = line.trim_start();
        let indentation = line.len() - content.len();
        let Some((key, rest)) = content.split_once(':') else { continue };
        data = data.filter(|(outer, _)| indentation > *outer);
        let value = Value::at(rest.trim_start());
        match (key.trim_matches('"'), data) {
            (_, Some((_, is_encoded))) => {
                values.extend(value.filter(|value| is_secret_data(value, is_encoded)));
            }
            ("data", None) => data = Some((indentation, true)),
            ("stringData", None) => data = Some((indentation, false)),
            ("kind", None) => is_secret |= value.is_some_and(|kind| kind.text == "Secret"),
            ("apiVersion", None) => {
                for value in values.drain(..).filter(|_| is_secret) {
                    let mut secret = Secret::in_context("Kubernetes secret", text, value.text);
                    secret.range.end += value.unjudged_bytes();
                    found.push(secret);
                }
                is_secret = false;
            }
            _ => {}
        }
    }
    found
}

fn is_secret_data(value: &Value<'_>, is_encoded: bool) -> bool {
    if is_encoded {
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        return value.text.len() >= 8 && value.text.chars().all(is_base64);
    }
    value.shape() >= Shape::Mixed
}
