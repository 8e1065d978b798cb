//! Graphs, and the order in which one is given to streams.
//!
//! A graph runs on streams of its own, with an event for each edge. A node shares a stream only
//! with one that it has an edge from, so nothing but the edges orders the nodes.

use std::collections::{BTreeMap, BTreeSet};

use atomscope_sim as sim;

use super::work::Work;
use super::{Driver, Handle, Stream, new_handle, report};
use crate::abi::{Code, Result};

#[derive(Clone, Default)]
pub(crate) struct Graph {
    pub nodes: BTreeMap<Handle, Node>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub work: Work,
    /// A graph that runs in this node's place.
    pub child: Option<Graph>,
    /// The nodes that it follows, and for each whether only as a dependent launch does.
    pub after: BTreeMap<Handle, bool>,
}

/// A node of a flattened graph.
pub(crate) struct Step {
    pub node: Handle,
    pub work: Work,
    /// As [`Node::after`], by the positions of earlier steps.
    pub after: BTreeMap<usize, bool>,
}

pub(crate) struct Executable {
    pub steps: Vec<Step>,
    /// Each step's stream, and the step that comes before it there.
    places: Vec<(Stream, Option<usize>)>,
    /// The end of its latest launch, which the next one follows.
    last: Option<sim::Event>,
}

impl Graph {
    pub(crate) fn add(&mut self, node: Node) -> Handle {
        let handle = new_handle();
        self.nodes.insert(handle, node);
        handle
    }

    /// A copy whose nodes have handles of their own.
    pub(crate) fn duplicate(&self) -> Self {
        let new: BTreeMap<_, _> = self.nodes.keys().map(|&old| (old, new_handle())).collect();
        let copy = |(old, node): (&Handle, &Node)| {
            let after = node.after.iter().map(|(from, &is_loose)| (new[from], is_loose)).collect();
            (new[old], Node { after, ..node.clone() })
        };
        Self { nodes: self.nodes.iter().map(copy).collect() }
    }

    /// These nodes, and all that they follow.
    pub(crate) fn reaching(&self, nodes: &[Handle]) -> BTreeSet<Handle> {
        let (mut found, mut left) = (BTreeSet::new(), nodes.to_vec());
        while let Some(handle) = left.pop() {
            if let (true, Some(node)) = (found.insert(handle), self.nodes.get(&handle)) {
                left.extend(node.after.keys());
            }
        }
        found
    }

    /// The nodes, each after all that it follows, and with child graphs in their places.
    pub(crate) fn steps(&self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        self.flatten(None, &mut steps).map(|()| steps)
    }

    fn flatten(&self, start: Option<usize>, steps: &mut Vec<Step>) -> Result {
        let mut followers: BTreeMap<Handle, Vec<Handle>> = BTreeMap::new();
        let mut unmet = BTreeMap::new();
        for (&handle, node) in &self.nodes {
            node.after.keys().for_each(|&from| followers.entry(from).or_default().push(handle));
            unmet.insert(handle, node.after.len());
        }
        let mut ready: BTreeSet<_> = unmet.iter().filter(|n| *n.1 == 0).map(|n| *n.0).collect();
        let mut positions = BTreeMap::new();
        while let Some(handle) = ready.pop_first() {
            let Node { work, child, after } = &self.nodes[&handle];
            let edges = after.iter().map(|(from, &is_loose)| (positions[from], is_loose));
            let root = start.filter(|_| after.is_empty()).map(|start| (start, false));
            steps.push(Step {
                node: handle,
                work: work.clone(),
                after: edges.chain(root).collect(),
            });
            if let Some(child) = child {
                let first = steps.len() - 1;
                child.flatten(Some(first), steps)?;
                let after = (first..steps.len()).map(|step| (step, false)).collect();
                steps.push(Step { node: handle, work: Work::Nothing, after });
            }
            positions.insert(handle, steps.len() - 1);
            for follower in followers.remove(&handle).unwrap_or_default() {
                if *unmet.entry(follower).and_modify(|count| *count -= 1).or_default() == 0 {
                    ready.insert(follower);
                }
            }
        }
        if positions.len() < self.nodes.len() {
            let reason = "cannot instantiate a graph: its edges form a cycle; remove one of them";
            return Err(report::refuse(Code::INVALID_VALUE, reason));
        }
        Ok(())
    }
}

impl Driver {
    /// Work other than kernels belongs to `context`.
    pub(crate) fn instantiate(&mut self, graph: Handle, context: Handle) -> Result<Handle> {
        let steps = self.graphs.get(graph)?.steps()?;
        let mut places: Vec<(Stream, Option<usize>)> = Vec::new();
        let mut is_continued = vec![false; steps.len()];
        for step in &steps {
            let context = match step.work {
                Work::Kernel { function, .. } => {
                    self.modules.get(self.functions.get(function)?.module)?.context
                }
                _ => context,
            };
            let is_open = |from: usize| !is_continued[from] && places[from].0.context == context;
            let open = step.after.iter().filter(|edge| is_open(*edge.0));
            // A dependent launch must directly follow its kernel in one stream.
            places.push(match open.max_by_key(|edge| *edge.1) {
                Some((&from, _)) => {
                    is_continued[from] = true;
                    (places[from].0, Some(from))
                }
                None => {
                    let queue = self.machine.create_stream(self.contexts.get(context)?.device)?;
                    (Stream { context, queue, is_blocking: false, priority: 0 }, None)
                }
            });
        }
        Ok(self.executables.add(Executable { steps, places, last: None }))
    }

    pub(crate) fn launch_graph(&mut self, handle: Handle, stream: Stream) -> Result {
        let mut graph = self.executables.remove(handle)?;
        let mut ends = Vec::new();
        let result = self.enqueue_steps(&graph, stream, &mut ends);
        // What was queued before a failure is still the stream's.
        let joined = ends.into_iter().try_for_each(|end| self.machine.wait(stream.queue, end));
        graph.last = self.machine.record(stream.queue).ok();
        self.executables.objects.insert(handle, graph);
        result.and(joined.map_err(Code::from))
    }

    fn enqueue_steps(
        &mut self,
        graph: &Executable,
        stream: Stream,
        ends: &mut Vec<sim::Event>,
    ) -> Result {
        let start = self.machine.record(stream.queue)?;
        for (step, &(place, before)) in graph.steps.iter().zip(&graph.places) {
            let edges = step.after.keys().filter(|&&from| Some(from) != before);
            let outside = graph.last.into_iter().chain([start]).filter(|_| step.after.is_empty());
            for event in edges.map(|&from| ends[from]).chain(outside) {
                self.machine.wait(place.queue, event)?;
            }
            let mut work = step.work.clone();
            if let Work::Kernel { launch, .. } = &mut work {
                launch.dependent = before.is_some_and(|before| step.after[&before]);
            }
            self.enqueue(place, &work)?;
            ends.push(self.machine.record(place.queue)?);
        }
        Ok(())
    }
}
