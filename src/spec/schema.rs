//! The JSON Schema of a spec, made from the types that read it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::Spec;

const TEMPLATE: &str = r"\{[{%]";

/// In draft 7, which is the newest that editors' YAML support reads in full.
pub fn schema() -> Schema {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Spec>();
    transform_subschemas(&mut widen, &mut schema);
    schema.insert("additionalProperties".into(), false.into());
    schema
}

/// Lets an expression stand for a number, a condition or a list, and a template for anything.
/// Refuses unknown keys, as the reader does.
fn widen(schema: &mut Schema) {
    transform_subschemas(&mut widen, schema);
    let Some(schema) = schema.as_object_mut() else { return };
    let template = json!({"type": "string", "pattern": TEMPLATE});
    let mut types: Vec<Value> = match schema.get("type") {
        Some(Value::Array(types)) => types.clone(),
        other => other.cloned().into_iter().collect(),
    };
    let has = |types: &[Value], name: &str| types.iter().any(|found| found == name);
    if schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    // Formats such as `uint` are schemars's own, and validators warn of them.
    schema.shift_remove("format");

    if has(&types, "object") && schema.contains_key("oneOf") {
        // A step's keys are always written out.
    } else if let Some(Value::Array(mut choices)) = schema.shift_remove("oneOf") {
        choices.push(template);
        schema.insert("anyOf".into(), choices.into());
    } else if let Some(choices) = schema.shift_remove("enum") {
        schema.insert("anyOf".into(), json!([{"enum": choices}, template]));
    } else if !types.is_empty() && !has(&types, "string") && types != ["null"] {
        if has(&types, "object") {
            schema.insert("pattern".into(), TEMPLATE.into());
        }
        types.push("string".into());
        schema.insert("type".into(), types.into());
    }
}
