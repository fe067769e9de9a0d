use std::collections::HashMap;
use std::fs;

use candle_core::Tensor;
use segue_models::embed::{Device, Model, Provider, calibrate};
use segue_session::Redacted;
use serde_json::json;
use tempfile::TempDir;

const WIDTH: usize = 16;

/// BERT with one layer, which knows the words a, b and c and reads 40 of them.
fn tiny() -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize]| {
        let values = (0..shape.iter().product())
            .map(|index: usize| ((index * index + 31 * tensors.len()) as f32).sin());
        let tensor = Tensor::from_vec(values.collect(), shape, &candle_core::Device::Cpu).unwrap();
        tensors.insert(name, tensor);
    };
    for (name, rows) in [("word", 4), ("position", 40), ("token_type", 2)] {
        add(format!("embeddings.{name}_embeddings.weight"), &[rows, WIDTH]);
    }
    let layer = "attention.self.query attention.self.key attention.self.value attention.output.dense \
        attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm";
    for name in layer
        .split(' ')
        .map(|name| format!("encoder.layer.0.{name}"))
        .chain(["embeddings.LayerNorm".into()])
    {
        add(
            format!("{name}.weight"),
            if name.ends_with("Norm") { &[WIDTH] } else { &[WIDTH, WIDTH] },
        );
        add(format!("{name}.bias"), &[WIDTH]);
    }
    candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
    let config = json!({"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12, "max_position_embeddings": 40});
    let words =
        json!({"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2, "c": 3}, "unk_token": "?"});
    let tokenizer =
        json!({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": words});
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    folder
}

fn embed(folder: &TempDir, texts: &[String]) -> segue_models::Result<Vec<Vec<f32>>> {
    let texts = Vec::from_iter(texts.iter().cloned().map(Redacted::new));
    Model::new(Provider::Folder(folder.path().into())).load(Device::Cpu, false)?.embed(&texts)
}

#[test]
fn a_texts_vector_is_the_same_alone_and_in_any_batch() {
    let folder = tiny();
    let texts = Vec::from_iter(
        (1..40).map(|count| "a c b zz ".repeat(count / 3) + ["a", "b", "c"][count % 3]),
    );
    let cosine = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let together = embed(&folder, &texts).unwrap();
    for (text, vector) in texts.iter().zip(&together) {
        let alone = embed(&folder, std::slice::from_ref(text)).unwrap().concat();
        assert!((cosine(&alone, vector) - 1.0).abs() < 1e-4, "{text}");
    }
    assert!(cosine(&together[0], &together[1]) < 0.9999);
    let timings = calibrate(folder.path()).unwrap();
    assert!(
        timings.iter().any(|timing| timing.device == Device::Cpu && timing.bytes_per_second > 0)
    );
}

#[test]
fn a_folder_that_holds_no_such_model_is_refused_with_the_cause() {
    let weights = fs::read(tiny().path().join("model.safetensors")).unwrap();
    for (file, bytes, cause) in [
        ("config.json", &br#"{"model_type": "t5"}"#[..], "it is a t5 model"),
        ("model.safetensors", b"version https://git-lfs", "not in that format"),
        ("model.safetensors", &weights[..weights.len() - 9], "cut short"),
    ] {
        let folder = tiny();
        fs::write(folder.path().join(file), bytes).unwrap();
        let error = embed(&folder, &["a".into()]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
