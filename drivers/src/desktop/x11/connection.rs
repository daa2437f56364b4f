//! A connection to an X11 display, and what can be asked of it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use enigo::Enigo;
use x11rb::{
    COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT,
    connection::Connection,
    errors::{ConnectionError, ReplyError, ReplyOrIdError},
    protocol::{
        ErrorKind, Event,
        res::{ClientIdMask, ClientIdSpec, ConnectionExt as _},
        xproto::{
            self, Atom, AtomEnum, ChangeWindowAttributesAux, ConfigureWindowAux,
            ConnectionExt as _, CreateWindowAux, EventMask, GetPropertyReply, HostMode,
            WindowClass,
        },
    },
    reexports::x11rb_protocol::parse_display::parse_display,
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use crate::desktop::{
    error::{DesktopError, DisplayError},
    poll::Poller,
};

/// The most that is read of a title or a selection.
pub(super) const LONGEST_TEXT: u32 = 16 << 20;
/// The entry of a server's access list that `xhost` calls `local:`.
const ANYONE_LOCAL: u8 = 252;

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        INCR,
        TARGETS,
        UTF8_STRING,
        WM_PROTOCOLS,
        _FENCEPOST_BORROWED_KEYS,
        _FENCEPOST_NOTHING,
        _FENCEPOST_SELECTION,
        _NET_ACTIVE_WINDOW,
        _NET_WM_NAME,
        _NET_WM_PING,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_SPLASH,
    }
}

/// A connection to a display.
pub(super) struct X11 {
    pub connection: RustConnection,
    pub root: xproto::Window,
    /// A window of our own, never shown, at which answers arrive.
    pub reply_window: xproto::Window,
    pub atoms: Atoms,
    pub mouse: RefCell<Enigo>,
    last_request_id: Cell<u16>,
    /// The programs and windows that take no pings, but have replied to another question.
    pub selection_repliers: RefCell<BTreeSet<(u32, xproto::Window)>>,
}

impl X11 {
    pub fn connect(display: &str) -> Result<Self, DisplayError> {
        let (connection, root) = open(display)?;
        let reply_window = connection.generate_id()?;
        connection.create_window(
            COPY_DEPTH_FROM_PARENT,
            reply_window,
            root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            COPY_FROM_PARENT,
            &CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE),
        )?;
        // Programs answer a ping at the root.
        let listen = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        connection.change_window_attributes(root, &listen)?;
        let settings = enigo::Settings {
            x11_display: Some(display.to_owned()),
            linux_delay: 0,
            ..Default::default()
        };
        let mouse = Enigo::new(&settings).map_err(|error| unusable(display, &error))?;
        let atoms = Atoms::new(&connection)?.reply()?;
        let x11 = Self {
            connection,
            root,
            reply_window,
            atoms,
            mouse: RefCell::new(mouse),
            last_request_id: Cell::new(0),
            selection_repliers: RefCell::default(),
        };
        // Process ids mean nothing if the server sees another one for this very process.
        let own = x11.clients(|id| id == std::process::id())?;
        if !own.contains(&x11.client_of(reply_window)) {
            return Err(DisplayError::Foreign(display.to_owned()));
        }
        Ok(x11)
    }

    /// The connections of some processes. The server knows them; a window's own word can be absent.
    pub fn clients(&self, is_wanted: impl Fn(u32) -> bool) -> Result<Vec<u32>, DesktopError> {
        let everyone = ClientIdSpec {
            client: 0,
            mask: ClientIdMask::LOCAL_CLIENT_PID,
        };
        let clients = self.connection.res_query_client_ids(&[everyone])?.reply()?;
        let wanted = (clients.ids.iter()).filter(|id| id.value.iter().copied().any(&is_wanted));
        Ok(wanted.map(|id| self.client_of(id.spec.client)).collect())
    }

    /// The connection that made `window`.
    pub fn client_of(&self, window: xproto::Window) -> u32 {
        window & !self.connection.setup().resource_id_mask
    }

    pub fn property(
        &self,
        window: xproto::Window,
        name: Atom,
    ) -> Result<GetPropertyReply, DesktopError> {
        let request =
            (self.connection).get_property(false, window, name, AtomEnum::ANY, 0, LONGEST_TEXT / 4);
        Ok(request?.reply()?)
    }

    /// A property that is a list of atoms or numbers.
    pub fn numbers(&self, window: xproto::Window, name: Atom) -> Result<Vec<u32>, DesktopError> {
        let property = self.property(window, name)?;
        Ok(property.value32().into_iter().flatten().collect())
    }

    /// Runs `act` while no other client can change anything. It must be quick.
    pub fn with_server_grabbed<T>(
        &self,
        act: impl FnOnce() -> Result<T, DesktopError>,
    ) -> Result<T, DesktopError> {
        self.connection.grab_server()?;
        let result = act();
        self.connection.ungrab_server()?;
        self.connection.sync()?;
        result
    }

    /// A number by which to tell the answer to a question from late ones to earlier questions.
    pub fn next_request_id(&self) -> u16 {
        self.last_request_id.update(|number| number % 1000 + 1);
        self.last_request_id.get()
    }

    /// The first event that has arrived and that `pick` takes. Those before it are dropped.
    pub fn event<T>(&self, pick: impl Fn(Event) -> Option<T>) -> Result<Option<T>, DesktopError> {
        self.connection.flush()?;
        while let Some(event) = self.connection.poll_for_event()? {
            if let Some(picked) = pick(event) {
                return Ok(Some(picked));
            }
        }
        Ok(None)
    }

    /// Waits until the window manager has done all that it was asked, clicks that it holds back
    /// included. It gets to resize the reply window after those; with none, the server does so at once.
    pub fn await_window_manager(&self, poller: &Poller<'_>) -> Result<(), DesktopError> {
        let width = self.next_request_id() + 1;
        let resize = ConfigureWindowAux::new().width(u32::from(width));
        self.connection
            .configure_window(self.reply_window, &resize)?;
        poller.wait(|| {
            let now = self.connection.get_geometry(self.reply_window)?.reply()?;
            Ok((now.width == width).then_some(()))
        })
    }
}

/// A name that `:0`, `:0.1` and `unix:0` have in common.
pub fn canonical_name(display: &str) -> Result<String, DisplayError> {
    match parse_display(Some(display)) {
        Ok(parsed) if ["", "unix"].contains(&&*parsed.host) => Ok(parsed.display.to_string()),
        Ok(_) if display.starts_with('/') => Ok(blake3::hash(display.as_bytes()).to_string()),
        Ok(_) => Err(DisplayError::Foreign(display.to_owned())),
        Err(_) => Err(DisplayError::BadName(display.to_owned())),
    }
}

/// Closes a display that has no password to all of this machine's users but the present one.
pub fn restrict_to_this_user(display: &str) -> Result<(), DisplayError> {
    let (connection, _) = open(display)?;
    (connection.change_hosts(HostMode::DELETE, ANYONE_LOCAL.into(), &[])?).check()?;
    let user = format!("localuser\0#{}", crate::sys::user_id().unwrap_or_default());
    let family = xproto::Family::SERVER_INTERPRETED;
    Ok((connection.change_hosts(HostMode::INSERT, family, user.as_bytes())?).check()?)
}

fn open(display: &str) -> Result<(RustConnection, xproto::Window), DisplayError> {
    let (connection, screen) =
        x11rb::connect(Some(display)).map_err(|error| unusable(display, &error))?;
    let root = (connection.setup().roots.get(screen)).map(|screen| screen.root);
    let root = root.ok_or_else(|| unusable(display, &"it has no such screen"))?;
    Ok((connection, root))
}

fn unusable(display: &str, cause: &dyn std::fmt::Display) -> DisplayError {
    DisplayError::Unusable {
        display: display.to_owned(),
        cause: cause.to_string(),
    }
}

macro_rules! from_protocol_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for DesktopError {
            fn from(error: $error) -> Self {
                protocol_error(error.into())
            }
        }

        impl From<$error> for DisplayError {
            fn from(error: $error) -> Self {
                protocol_error(error.into()).into()
            }
        }
    )*};
}

from_protocol_errors!(ConnectionError, ReplyError, ReplyOrIdError);

fn protocol_error(error: ReplyOrIdError) -> DesktopError {
    match error {
        ReplyOrIdError::X11Error(error)
            if matches!(error.error_kind, ErrorKind::Window | ErrorKind::Drawable) =>
        {
            DesktopError::Closed
        }
        other => DesktopError::Disturbed(format!("the display failed: {other}")),
    }
}
