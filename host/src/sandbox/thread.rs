//! Where a cell runs. A short one stays on the thread that speaks the protocol, since a hop to
//! another costs more than the call. One that lasts a tick, or waits, moves to a thread of its own.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use wasmtime::Engine;

/// The longest that a busy guest holds a thread, and so the longest that it delays a ping.
const TICK: Duration = Duration::from_millis(2);
/// A call that has held the protocol thread for this long leaves it when it next yields.
const STAY: Duration = Duration::from_millis(1);
/// The ticker sleeps for good after this many ticks with no cell, so an idle server never wakes.
const IDLE_TICKS: u32 = 50;

thread_local! {
    static ON_PROTOCOL_THREAD: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    static WANTS_TO_LEAVE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// A host function awaits this before work that may take long.
pub async fn leave_protocol_thread() {
    poll_fn(|context| {
        if !ON_PROTOCOL_THREAD.get() {
            return Poll::Ready(());
        }
        WANTS_TO_LEAVE.set(true);
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

pub(super) fn is_on_protocol_thread() -> bool {
    ON_PROTOCOL_THREAD.get()
}

/// Runs blocking work on a thread of its own. It finishes even if the caller stops waiting.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// As [`off_thread`], for work that gives its answer and a rest that the caller need not wait for.
pub async fn off_thread_in_two<T: Send + 'static, Rest: FnOnce()>(
    work: impl FnOnce() -> (T, Rest) + Send + 'static,
) -> T {
    let (tell, told) = tokio::sync::oneshot::channel();
    let whole = off_thread(move || {
        let (answer, rest) = work();
        // The caller may have stopped waiting.
        drop(tell.send(answer));
        rest();
    });
    // `whole` is polled to start the work and to pass on its panic.
    tokio::select! {
        Ok(answer) = told => answer,
        never = async { whole.await; std::future::pending().await } => never,
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Polls `work` here and now for as long as it has not to wait, as when its cells only take turns.
fn try_inline<T>(mut work: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    let (began, woken) = (Instant::now(), Arc::new(Woken(false.into())));
    let waker = Waker::from(woken.clone());
    loop {
        ON_PROTOCOL_THREAD.set(true);
        let polled = work.as_mut().poll(&mut Context::from_waker(&waker));
        ON_PROTOCOL_THREAD.set(false);
        let can_go_on = !WANTS_TO_LEAVE.take() && woken.0.swap(false, Ordering::Relaxed);
        if polled.is_ready() || !can_go_on || began.elapsed() > STAY {
            return polled;
        }
    }
}

/// Drives `work` until it ends or `timeout` does. Dropping the future stops it within a tick.
pub(super) async fn drive<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
    timeout: impl Future<Output = T> + Send + 'static,
) -> T {
    let mut work = Box::pin(work);
    if let Poll::Ready(done) = try_inline(work.as_mut()) {
        return done;
    }
    let (_wanted, dropped) = tokio::sync::oneshot::channel::<()>();
    let runtime = tokio::runtime::Handle::current();
    let rest = async {
        tokio::select! {
            biased;
            _ = dropped => None,
            done = timeout => Some(done),
            done = work => Some(done),
        }
    };
    off_thread(move || runtime.block_on(rest)).await.expect("this future still holds the sender")
}

/// Makes busy guests yield, for as long as there are any.
pub(super) struct Ticker {
    /// Cells running now in the low half, and cells ever started in the high half.
    activity: Arc<AtomicU64>,
    thread: std::thread::Thread,
}

pub(super) struct Ticking(Arc<AtomicU64>);

impl Ticker {
    pub fn start(engine: &Engine) -> std::io::Result<Self> {
        let activity = Arc::new(AtomicU64::new(0));
        let (engine, watched) = (engine.weak(), activity.clone());
        let tick = move || {
            let (mut last, mut idle) = (0, 0);
            while engine.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                let now = watched.load(Ordering::Acquire);
                idle = if now == last && now as u32 == 0 { idle + 1 } else { 0 };
                last = now;
                if idle > IDLE_TICKS {
                    std::thread::park();
                }
                std::thread::sleep(TICK);
            }
        };
        let thread =
            std::thread::Builder::new().name("ticker".into()).spawn(tick)?.thread().clone();
        Ok(Self { activity, thread })
    }

    pub fn keep_ticking(&self) -> Ticking {
        self.activity.fetch_add((1 << 32) + 1, Ordering::Release);
        self.thread.unpark();
        Ticking(self.activity.clone())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Release);
    }
}
