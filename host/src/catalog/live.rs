//! The catalog of a running process, which follows `toolcell add` and `remove`.

use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::store::Stamp;
use super::{Catalog, Store, Tool};
use crate::text;

/// How long a client may wait to be told of a change. A request sees it at once.
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub struct LiveCatalog {
    built_in: Catalog,
    store: Store,
    /// With the edition of the store that it was read from.
    current: Mutex<(Option<Stamp>, Arc<Catalog>)>,
    changed: watch::Sender<()>,
    watching: Once,
}

impl LiveCatalog {
    pub fn new(store: Store) -> Arc<Self> {
        let (built_in, edition) = (Catalog::built_in(), store.edition());
        let catalog = Arc::new(built_in.with_added(&store, &built_in));
        Arc::new(Self {
            built_in,
            store,
            current: Mutex::new((edition, catalog)),
            changed: watch::Sender::new(()),
            watching: Once::new(),
        })
    }

    pub fn now(&self) -> Arc<Catalog> {
        let mut current = self.current.lock();
        let edition = self.store.edition();
        if edition != current.0 {
            let catalog = self.built_in.with_added(&self.store, &current.1);
            let is_same = catalog.pins().eq(current.1.pins());
            *current = (edition, Arc::new(catalog));
            if !is_same {
                self.changed.send_replace(());
            }
        }
        current.1.clone()
    }

    /// Nothing can replace a built-in tool, so finding one takes no look at the store.
    pub fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        self.built_in.tool(name).cloned().or_else(|| self.now().tool(name).cloned())
    }

    /// Fires when a component is added, replaced or removed.
    pub fn changes(self: &Arc<Self>) -> watch::Receiver<()> {
        let changes = self.changed.subscribe();
        self.watching.call_once(|| {
            let live = Arc::downgrade(self);
            let look = move || {
                while live.upgrade().map(|live| live.now()).is_some() {
                    std::thread::sleep(LOOK_EVERY);
                }
            };
            if let Err(error) = std::thread::Builder::new().name("catalog".into()).spawn(look) {
                text::warn(format_args!("cannot watch for added components: {error}"));
            }
        });
        changes
    }
}
