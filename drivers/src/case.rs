//! The start and the end of a case, for the drivers that keep something for that long.

use std::{rc::Rc, time::SystemTime};

use crate::{Drivers, Launched, websocket::OpenSockets};

/// What the drivers keep for one case. Cases may run side by side. A clone is the same case.
#[derive(Clone)]
pub struct DriverCase {
    /// The programs that were open before it, and stay open after it.
    launched: Launched,
    /// A log is read from then on.
    pub(crate) began: SystemTime,
    pub(crate) sockets: Rc<OpenSockets>,
}

impl Drivers {
    /// Starts a case, whose steps go to [`Self::perform_in`].
    pub fn start_case(&self) -> DriverCase {
        DriverCase {
            launched: self.launched(),
            began: SystemTime::now(),
            sockets: Rc::default(),
        }
    }

    /// Closes the connections and the programs that `case` opened.
    pub async fn end_case(&self, case: DriverCase) {
        case.sockets.close().await;
        self.close_programs_since(case.launched).await;
    }
}
