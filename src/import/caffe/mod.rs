//! Caffe's deploy prototxt files. Their weights come from a caffemodel, or else are seeded.

mod conversion;
mod detection;
mod layers;
mod rules;
mod shapes;
mod text;
mod trained;

use std::collections::HashMap;

use super::net::{self, Dim, Model, ModelInput, Net};
use super::{Imported, Options};
use crate::spec::{Diagnostic, SpecText, head};
use crate::tensor::DType;
use conversion::Conversion;
use rules::State;
use text::Block;
use trained::Trained;

struct Deploy {
    inputs: Vec<ModelInput>,
    layers: Vec<Layer>,
    trained: Option<Trained>,
}

struct Layer {
    name: String,
    kind: String,
    bottoms: Vec<String>,
    tops: Vec<String>,
    rest: Block,
}

pub fn recognise(text: &str) -> bool {
    let opens_layer = |line: &str| {
        let rest = line
            .trim_start()
            .strip_prefix("layer")
            .map(|rest| rest.trim_start_matches(['s', ':', ' ', '\t']));
        rest.is_some_and(|rest| rest.starts_with('{'))
    };
    text.contains("top") && text.lines().any(opens_layer)
}

pub fn read(source: &SpecText, options: &Options) -> Result<Imported, Diagnostic> {
    let mut deploy =
        Block::parse(&source.text).and_then(Deploy::read).map_err(|(line, cause)| {
            Diagnostic::new(format!("{}:{line}: {cause}", source.path.display()), "")
        })?;
    if let Some(path) = &options.caffemodel {
        let unreadable =
            |why| Diagnostic::new(format!("cannot read {}: {why}", path.display()), "");
        deploy.trained = Some(trained::read(path).map_err(unreadable)?);
    }
    net::import(&deploy, &source.path, Vec::from_iter(options.caffemodel.clone()), options)
}

fn inputs(names: Vec<String>, shapes: Vec<Vec<usize>>) -> Result<Vec<ModelInput>, String> {
    if shapes.len() != names.len() && shapes.len() != 1 {
        return Err("each input needs a shape".into());
    }
    let input = |(name, shape): (String, &Vec<usize>)| ModelInput {
        name,
        dtype: DType::F32,
        dims: shape.iter().copied().map(Dim::Fixed).collect(),
    };
    Ok(names.into_iter().zip(shapes.iter().cycle()).map(input).collect())
}

fn shapes(block: &mut Block, key: &str) -> Result<Vec<Vec<usize>>, String> {
    block.blocks(key).iter_mut().map(|shape| shape.all("dim")).collect()
}

impl Deploy {
    fn read(mut root: Block) -> Result<Self, (usize, String)> {
        let mut declared = || {
            let mut given = shapes(&mut root, "input_shape")?;
            given.extend(root.all::<usize>("input_dim")?.chunks(4).map(<[_]>::to_vec));
            inputs(root.all("input")?, given)
        };
        let mut deploy = Self {
            inputs: declared().map_err(|cause| (1, cause))?,
            layers: Vec::new(),
            trained: None,
        };
        let state = State::read(root.block("state")).map_err(|cause| (1, cause))?;
        for block in [root.blocks("layer"), root.blocks("layers")].concat() {
            let line = block.line;
            deploy.add(block, &state).map_err(|cause| (line, cause))?;
        }
        Ok(deploy)
    }

    fn add(&mut self, mut block: Block, state: &State) -> Result<(), String> {
        if !state.includes(&mut block)? {
            return Ok(());
        }
        let (kind, tops): (String, Vec<String>) = (block.required("type")?, block.all("top")?);
        if kind == "Input" {
            self.inputs.extend(inputs(tops, shapes(&mut block.block("input_param"), "shape")?)?);
            return Ok(());
        }
        let name = block.one("name")?.or(tops.first().cloned()).unwrap_or_default();
        self.layers.push(Layer { name, kind, bottoms: block.all("bottom")?, tops, rest: block });
        Ok(())
    }

    /// `bottoms` and `tops` are the names that the layer's blobs have in the net.
    fn convert(
        &self,
        layer: &Layer,
        bottoms: &[String],
        tops: &[String],
        net: &mut Net,
    ) -> Result<(), String> {
        let Layer { name, kind, .. } = layer;
        let (key, add) = layers::converter(kind).ok_or("this type of layer is not supported")?;
        let blobs = self.trained.as_ref().map(|all| all.get(name).cloned().unwrap_or_default());
        let mut rest = layer.rest.clone();
        net.kind.clone_from(kind);
        let mut conversion =
            Conversion { net, parameters: rest.block(key), name, blobs, bottoms, tops };
        add(&mut conversion)?;
        if conversion.blobs.is_some_and(|blobs| !blobs.is_empty()) {
            return Err("the caffemodel holds more blobs than it takes".into());
        }
        conversion.parameters.finish().and(rest.finish())
    }
}

impl Model for Deploy {
    fn inputs(&self) -> &[ModelInput] {
        &self.inputs
    }

    /// A layer that works in place gives its blob anew. The last one to do so takes the blob's name.
    fn build(&self, net: &mut Net) -> Result<(), Vec<String>> {
        let mut last_writer = HashMap::new();
        for (index, layer) in self.layers.iter().enumerate() {
            last_writer.extend(layer.tops.iter().map(|top| (top, index)));
        }
        let mut current: HashMap<&String, String> = HashMap::new();
        let mut unread = Vec::new();
        let mut failures = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            let bottoms = Vec::from_iter(
                layer.bottoms.iter().map(|blob| current.get(blob).unwrap_or(blob).clone()),
            );
            let name = |top: &String| match last_writer[top] == index {
                true => net.unused_name(top),
                false => net.unused_name(&format!("{top}/{}", layer.kind.to_lowercase())),
            };
            let tops = Vec::from_iter(layer.tops.iter().map(name));
            // What follows a failure lacks its inputs, which is no news.
            let is_unreached = !failures.is_empty()
                && bottoms.iter().any(|name| !net.has(name))
                && layers::converter(&layer.kind).is_some();
            if !is_unreached && let Err(reason) = self.convert(layer, &bottoms, &tops, net) {
                let kind = head(&layer.kind, 60);
                let name = head(&layer.name, 60);
                failures.push(format!("line {}: {kind} ({name}): {reason}", layer.rest.line));
            }
            unread.retain(|name| !bottoms.contains(name));
            unread.extend(tops.clone());
            current.extend(layer.tops.iter().zip(tops));
        }
        if failures.is_empty() {
            failures.extend(unread.iter().filter_map(|name| net.output(name).err()));
        }
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }
}
