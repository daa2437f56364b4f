//! The window system of Linux desktops and of Xvfb.

mod echo;
mod keyboard;
mod keymap;
mod layout;
mod selection;
mod window;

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

use super::{
    family::Family,
    screen::{Hitch, Patience, Screen, Window},
};
use layout::Owner;
use window::X11Window;

/// The most that is read of a title or a selection.
const LONGEST_TEXT: u32 = 16 << 20;
/// The entry of a server's access list that `xhost` calls `local:`.
const ANYONE_LOCAL: u8 = 252;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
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

/// A connection to a display. Dropping it gives back the keys that it borrowed.
pub(super) struct X11 {
    connection: RustConnection,
    root: xproto::Window,
    /// A window of our own, never shown, at which answers arrive.
    mailbox: xproto::Window,
    atoms: Atoms,
    mouse: RefCell<Enigo>,
    questions: Cell<u16>,
    /// The programs and windows that take no pings, but have replied to another question.
    repliers: RefCell<BTreeSet<(u32, xproto::Window)>>,
}

impl X11 {
    /// A name that `:0`, `:0.1` and `unix:0` have in common.
    pub fn identify(display: &str) -> Result<String, String> {
        match parse_display(Some(display)) {
            Ok(parsed) if ["", "unix"].contains(&&*parsed.host) => Ok(parsed.display.to_string()),
            Ok(_) if display.starts_with('/') => Ok(blake3::hash(display.as_bytes()).to_string()),
            Ok(_) => Err(foreign(display)),
            Err(_) => Err(format!(
                "DISPLAY is `{display}`, which names no display; correct it, or pass --virtual-display"
            )),
        }
    }

    pub fn connect(display: &str) -> Result<Self, Hitch> {
        let (connection, root) = open(display)?;
        let mailbox = connection.generate_id()?;
        connection.create_window(
            COPY_DEPTH_FROM_PARENT,
            mailbox,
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
            mailbox,
            atoms,
            mouse: RefCell::new(mouse),
            questions: Cell::new(0),
            repliers: RefCell::default(),
        };
        // Process ids mean nothing if the server sees another one for this very process.
        let own = x11.clients(|id| id == std::process::id())?;
        if !own.contains(&x11.client_of(mailbox)) {
            return Hitch::impossible(foreign(display));
        }
        Ok(x11)
    }

    /// Closes a display that has no password to all of this machine's users but the present one.
    pub fn shut_out_other_users(display: &str) -> Result<(), Hitch> {
        let (connection, _) = open(display)?;
        (connection.change_hosts(HostMode::DELETE, ANYONE_LOCAL.into(), &[])?).check()?;
        let user = format!("localuser\0#{}", rustix::process::geteuid().as_raw());
        let family = xproto::Family::SERVER_INTERPRETED;
        Ok((connection.change_hosts(HostMode::INSERT, family, user.as_bytes())?).check()?)
    }

    /// The connections of some processes. The server knows them; a window's own word can be absent.
    fn clients(&self, is_wanted: impl Fn(u32) -> bool) -> Result<Vec<u32>, Hitch> {
        let everyone = ClientIdSpec {
            client: 0,
            mask: ClientIdMask::LOCAL_CLIENT_PID,
        };
        let clients = self.connection.res_query_client_ids(&[everyone])?.reply()?;
        let wanted = (clients.ids.iter()).filter(|id| id.value.iter().copied().any(&is_wanted));
        Ok(wanted.map(|id| self.client_of(id.spec.client)).collect())
    }

    /// The connection that made `window`.
    fn client_of(&self, window: xproto::Window) -> u32 {
        window & !self.connection.setup().resource_id_mask
    }

    fn property(&self, window: xproto::Window, name: Atom) -> Result<GetPropertyReply, Hitch> {
        let request =
            (self.connection).get_property(false, window, name, AtomEnum::ANY, 0, LONGEST_TEXT / 4);
        Ok(request?.reply()?)
    }

    /// A property that is a list of atoms or numbers.
    fn numbers(&self, window: xproto::Window, name: Atom) -> Result<Vec<u32>, Hitch> {
        let property = self.property(window, name)?;
        Ok(property.value32().into_iter().flatten().collect())
    }

    /// Runs `act` while no other client can change anything. It must be quick.
    fn undisturbed<T>(&self, act: impl FnOnce() -> Result<T, Hitch>) -> Result<T, Hitch> {
        self.connection.grab_server()?;
        let result = act();
        self.connection.ungrab_server()?;
        self.connection.sync()?;
        result
    }

    /// A number by which to tell the answer to a question from late ones to earlier questions.
    fn next_question(&self) -> u16 {
        self.questions.update(|number| number % 1000 + 1);
        self.questions.get()
    }

    /// The first event that has arrived and that `pick` takes. Those before it are dropped.
    fn event<T>(&self, pick: impl Fn(Event) -> Option<T>) -> Result<Option<T>, Hitch> {
        self.connection.flush()?;
        while let Some(event) = self.connection.poll_for_event()? {
            if let Some(picked) = pick(event) {
                return Ok(Some(picked));
            }
        }
        Ok(None)
    }

    /// Waits until the window manager has done all that it was asked, clicks that it holds back
    /// included. It gets to resize the mailbox after those; with none, the server does so at once.
    fn await_window_manager(&self, patience: &Patience<'_>) -> Result<(), Hitch> {
        let width = self.next_question() + 1;
        let resize = ConfigureWindowAux::new().width(u32::from(width));
        self.connection.configure_window(self.mailbox, &resize)?;
        patience.wait(|| {
            let now = self.connection.get_geometry(self.mailbox)?.reply()?;
            Ok((now.width == width).then_some(()))
        })
    }
}

impl Screen for X11 {
    fn front_window<'a>(
        &'a self,
        family: Family,
        patience: &'a Patience<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, Hitch> {
        let owner = Owner::new(self, &family)?;
        Ok(owner.front_window()?.map(|id| {
            Box::new(X11Window {
                x11: self,
                id,
                owner,
                family,
                patience,
            }) as _
        }))
    }
}

impl Drop for X11 {
    fn drop(&mut self) {
        keymap::give_back(self).ok();
    }
}

fn open(display: &str) -> Result<(RustConnection, xproto::Window), Hitch> {
    let (connection, screen) =
        x11rb::connect(Some(display)).map_err(|error| unusable(display, &error))?;
    let root = (connection.setup().roots.get(screen)).map(|screen| screen.root);
    let root = root.ok_or_else(|| unusable(display, &"it has no such screen"))?;
    Ok((connection, root))
}

fn unusable(display: &str, cause: &dyn std::fmt::Display) -> Hitch {
    Hitch::Impossible(format!(
        "cannot use the display {display} ({cause}); correct DISPLAY, or pass --virtual-display"
    ))
}

fn foreign(display: &str) -> String {
    format!(
        "the display {display} belongs to another machine or container, so it cannot tell whose a window is; pass --virtual-display"
    )
}

impl From<ConnectionError> for Hitch {
    fn from(error: ConnectionError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ReplyError> for Hitch {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ReplyOrIdError> for Hitch {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::X11Error(error)
                if matches!(error.error_kind, ErrorKind::Window | ErrorKind::Drawable) =>
            {
                Self::Closed
            }
            other => Self::Disturbed(format!("the display failed: {other}")),
        }
    }
}
