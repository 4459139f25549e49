//! Lets cohorts on any thread be observed, by an observer that only the calling thread may call.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::observer::{Observation, Observer, Sight};
use crate::error::CallbackError;
use crate::relay::Interrupted;

/// How long the calling thread waits for a request before it looks up, once it has no work of its own.
const WAIT: Duration = Duration::from_micros(200);

type Answer = Result<Observation, CallbackError>;
type Request = (Sight, Sender<Answer>);

/// An observer for all threads. Helpers hand their sights to the thread that made it, and wait.
pub struct Desk {
    observer: Arc<dyn Observer>,
    caller: ThreadId,
    requests: Sender<Request>,
    /// `None` once the calling thread has left, so that no helper waits for it in vain.
    inbox: Mutex<Option<Receiver<Request>>>,
    helpers_at_work: AtomicUsize,
}

/// Runs a function when it is dropped, so also on a panic.
struct OnLeaving<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnLeaving<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Desk {
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        let (requests, inbox) = channel();
        let caller = thread::current().id();
        Self { observer, caller, requests, inbox: Some(inbox).into(), helpers_at_work: 0.into() }
    }

    /// Runs a helper's work, during which it may make requests.
    pub fn as_helper<T>(&self, work: impl FnOnce() -> T) -> T {
        self.helpers_at_work.fetch_add(1, SeqCst);
        let _leaving = OnLeaving(|| _ = self.helpers_at_work.fetch_sub(1, SeqCst));
        work()
    }

    /// Runs the calling thread's work, which must call [`Self::serve`] often and leave no job to
    /// begin. Then it serves the helpers until they are done, and calls `poll` meanwhile.
    pub fn as_caller<T>(&self, work: impl FnOnce() -> T, poll: impl Fn()) -> T {
        let _leaving = OnLeaving(|| *self.inbox() = None);
        let result = work();
        while self.helpers_at_work.load(SeqCst) > 0 {
            let request = self.inbox().as_ref().and_then(|inbox| inbox.recv_timeout(WAIT).ok());
            request.into_iter().for_each(|request| self.answer(request));
            poll();
        }
        result
    }

    /// Answers the requests that are waiting. Only the calling thread may.
    pub fn serve(&self) {
        let next = || self.inbox().as_ref()?.try_recv().ok();
        std::iter::from_fn(next).for_each(|request| self.answer(request));
    }

    fn answer(&self, (sight, reply): Request) {
        // The helper waits for this, so it is there to take it.
        _ = reply.send(self.observer.observe(sight));
    }

    fn inbox(&self) -> MutexGuard<'_, Option<Receiver<Request>>> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Desk {
    fn needs_traces(&self) -> bool {
        self.observer.needs_traces()
    }

    fn observe(&self, sight: Sight) -> Answer {
        if thread::current().id() == self.caller {
            return self.observer.observe(sight);
        }
        let (reply, answer) = channel();
        self.requests.send((sight, reply)).map_err(|_| Interrupted)?;
        answer.recv().map_err(|_| Interrupted)?
    }
}
