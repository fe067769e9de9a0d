//! The threads that answer the picker's requests.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use segue_core::{History, ModelCache, Urgency, Visibility};

use super::work::{Reply, Request, answer};
use crate::failure::Failure;
use crate::surroundings::Surroundings;

/// The queues of three threads, so that a slow handoff holds up neither a search nor anything else.
pub(super) struct Workers {
    finds: Sender<Request>,
    handoffs: Sender<Request>,
    others: Sender<Request>,
    reloads: Arc<AtomicU32>,
}

/// What one of those threads works with.
#[derive(Clone)]
struct Worker<R> {
    surroundings: Surroundings,
    project: PathBuf,
    /// How many times the history is known to have changed.
    reloads: Arc<AtomicU32>,
    reply: R,
}

impl Workers {
    pub(super) fn start(
        surroundings: &Surroundings,
        project: &Path,
        reply: impl Fn(Reply) + Clone + Send + 'static,
    ) -> Self {
        ModelCache::keep_vectors();
        let reloads = Arc::<AtomicU32>::default();
        let worker = Worker {
            surroundings: surroundings.clone(),
            project: project.to_owned(),
            reloads: reloads.clone(),
            reply,
        };
        Self {
            finds: worker.clone().spawn(Worker::answer_latest),
            handoffs: worker.clone().spawn(Worker::answer_latest),
            others: worker.spawn(Worker::answer_each),
            reloads,
        }
    }

    pub(super) fn ask(&self, request: Request) {
        let queue = match request {
            Request::Find(_) => &self.finds,
            Request::Handoff(_) => &self.handoffs,
            _ => &self.others,
        };
        // A thread ends only by a panic, which has been reported.
        let _ = queue.send(request);
    }

    /// Has each thread begin a new run for its next request.
    pub(super) fn reload(&self) {
        self.reloads.fetch_add(1, Relaxed);
    }
}

impl<R: Fn(Reply) + Send + 'static> Worker<R> {
    fn spawn(self, serve: fn(&Self, &Receiver<Request>)) -> Sender<Request> {
        let (queue, requests) = channel();
        std::thread::spawn(move || serve(&self, &requests));
        queue
    }

    /// Answers every request, each in a run of its own.
    fn answer_each(&self, requests: &Receiver<Request>) {
        for request in requests {
            match self.start_run() {
                Ok(history) => (self.reply)(answer(request, &history)),
                Err(failure) => (self.reply)(failure.into()),
            }
        }
    }

    /// Answers only the latest of the requests that wait, and keeps its run until the next reload.
    fn answer_latest(&self, requests: &Receiver<Request>) {
        let mut kept = None;
        while let Ok(first) = requests.recv() {
            let request = requests.try_iter().last().unwrap_or(first);
            let reloads = self.reloads.load(Relaxed);
            let run = match kept.take() {
                Some((history, then)) if then == reloads => Ok(history),
                _ => self.start_run(),
            };
            match run {
                Ok(history) => {
                    (self.reply)(answer(request, &history));
                    kept = Some((history, reloads));
                }
                Err(failure) => (self.reply)(failure.into()),
            }
        }
    }

    fn start_run(&self) -> Result<History, Failure> {
        let mut invocation = self.surroundings.invocation(self.project.clone())?;
        // The scanner archives on a thread of its own, so that no answer waits for that.
        invocation.config.refresh = Duration::ZERO;
        Ok(History::new(invocation, Visibility::Everything, Urgency::Normal))
    }
}
