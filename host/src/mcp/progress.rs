//! Passes a tool's progress on to a client that asked for it.

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::call::Progress;

/// Reports that may wait to be sent. A tool that reports faster than that loses some.
const QUEUED_REPORTS: usize = 16;

pub struct Reporter {
    token: ProgressToken,
    reports: mpsc::Receiver<Progress>,
}

impl Reporter {
    pub fn new(token: ProgressToken) -> (mpsc::Sender<Progress>, Self) {
        let (sender, reports) = mpsc::channel(QUEUED_REPORTS);
        (sender, Self { token, reports })
    }

    /// Runs `call`. Every report is sent before this returns, so none can follow the reply.
    pub async fn during<T>(mut self, call: impl Future<Output = T>, peer: &Peer<RoleServer>) -> T {
        let ended = CancellationToken::new();
        let call = async {
            let _ending = ended.drop_guard_ref();
            call.await
        };
        let forward = async {
            let mut last = f64::NEG_INFINITY;
            while let Some(report) = tokio::select! {
                biased;
                report = self.reports.recv() => report,
                () = ended.cancelled() => None,
            } {
                // The protocol demands growth, and JSON has no infinity.
                if report.done.is_finite() && report.done > last {
                    last = report.done;
                    let mut notice = ProgressNotificationParam::new(self.token.clone(), last);
                    notice.total = report.total.filter(|total| total.is_finite());
                    notice.message = report.message;
                    // A client that has gone is noticed where its reply is sent.
                    let _ = peer.notify_progress(notice).await;
                }
            }
        };
        tokio::join!(call, forward).0
    }
}
