//! Which algorithm each step asks for: its own `algo`, or else the variable's.

use std::collections::HashSet;

use super::sequence::{Body, Draft};
use super::{Action, Algo, Step};
use crate::spec::{Context, Fault, KernelSpec, NodeId};

pub struct Algos<'a> {
    context: &'a Context<'a>,
    variable: Option<String>,
    /// The step that says `algo: all` itself.
    listing: Option<NodeId>,
    /// The ops under `algo: all` that have the key `compute`.
    products: HashSet<&'static str>,
}

impl<'a> Algos<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self, Fault> {
        Ok(Self {
            context,
            variable: context.variable("algo")?,
            listing: None,
            products: HashSet::new(),
        })
    }

    pub fn of(&mut self, draft: &Draft) -> Result<Algo, Fault> {
        let node = draft.keys.algo.node;
        let own: Option<String> = self.context.at(node).read()?;
        // A preference gives way, so that `--set algo=best` reaches every layer of an imported file.
        let own = own.filter(|own| self.variable.is_none() || preference(own).is_none());
        let from_variable = own.is_none();
        if from_variable {
            self.context.scope.count_as_read("algo");
        }
        Ok(match own.as_deref().or(self.variable.as_deref()) {
            None | Some("default") => Algo::Default,
            Some("best") => Algo::Best,
            Some("all") if !from_variable && *self.listing.get_or_insert(node) != node => {
                return Err(twice(node));
            }
            Some("all") => {
                if let Body::Op { name, op } = &draft.body
                    && op.keys().get("compute").is_some()
                {
                    self.products.insert(*name);
                }
                Algo::All
            }
            Some(name) => {
                preference(name).unwrap_or(Algo::Named { name: name.into(), from_variable })
            }
        })
    }

    /// The variable `all` goes to the case's product or convolution, where it has other steps too.
    pub fn finish(self, actions: &mut [Action]) -> Result<(), Fault> {
        let Some(variable) =
            self.context.scope.find("algo").filter(|_| self.variable.as_deref() == Some("all"))
        else {
            return Ok(());
        };
        let steps = actions.iter_mut().filter_map(Action::step_mut);
        let mut steps: Vec<_> = steps.filter(|step| step.algo == Algo::All).collect();
        let is_product = |step: &Step| self.products.contains(step.work.op_name()) && !step.setup;
        if self.listing.is_none() && steps.iter().any(|step| is_product(step)) {
            for step in steps.iter_mut().filter(|step| !is_product(step)) {
                step.algo = Algo::Default;
            }
        }
        // The rounds of a `repeat` are one step.
        let listed = steps.iter().filter(|step| step.algo == Algo::All);
        let names: HashSet<_> = listed
            .map(|step| step.name.rsplit_once('#').map_or(&*step.name, |(name, _)| name))
            .collect();
        if names.len() > 1 { Err(twice(variable.node)) } else { Ok(()) }
    }
}

fn preference(algo: &str) -> Option<Algo> {
    let (library, name) = algo.split_once(':')?;
    let preferred = Algo::Preferred { library: library.into(), name: name.into() };
    KernelSpec::RESERVED.contains(&library).then_some(preferred)
}

fn twice(node: NodeId) -> Fault {
    let remedy = "write it beside one step only; `best` suits any number";
    Fault::new(node, "`algo: all` would apply to several steps", remedy)
}
