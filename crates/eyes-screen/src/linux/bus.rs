//! The few AT-SPI calls that we make, as methods of an object on the accessibility bus.

use std::collections::HashMap;
use std::env;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::{Connection, DynamicType, OwnedObjectPath, OwnedVariant, Result, Type};

use crate::desktop::{CALL_TIMEOUT, MAX_TEXT_CHARS};

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const TEXT: &str = "org.a11y.atspi.Text";
const ROOT: &str = "/org/a11y/atspi/accessible/root";

/// Bit numbers in a state set.
#[derive(Clone, Copy)]
pub enum State {
    Active = 1,
    Editable = 7,
    AccessibleControl = 12,
    MultiLine = 17,
    Visible = 30,
    ManagesDescendants = 31,
}

/// The first 32 bits of an AT-SPI state set.
#[derive(Clone, Copy)]
pub struct StateSet(u32);

impl StateSet {
    /// Returns whether `state` is set.
    pub fn contains(self, state: State) -> bool {
        self.0 >> state as u32 & 1 == 1
    }
}

/// The bus name and object path of an object.
type Address = (String, OwnedObjectPath);

/// An accessible object.
#[derive(Clone)]
pub struct Object {
    bus: Connection,
    /// The app's unique bus name, which is never reused.
    pub owner: String,
    path: String,
}

impl Object {
    /// Connects to the bus and returns the registry, whose children are the apps.
    pub async fn connect_to_registry() -> Result<Self> {
        let address = match env::var("AT_SPI_BUS_ADDRESS") {
            Ok(address) if !address.is_empty() => address,
            _ => {
                let bus = Builder::session().method_timeout(CALL_TIMEOUT).build().await?;
                let launcher = Self { bus, owner: "org.a11y.Bus".into(), path: "/org/a11y/bus".into() };
                launcher.call("org.a11y.Bus", "GetAddress", &()).await?
            }
        };
        let bus = Builder::address(address.as_str()).method_timeout(CALL_TIMEOUT).build().await?;
        Ok(Self { bus, owner: "org.a11y.atspi.Registry".into(), path: ROOT.into() })
    }

    /// Returns whether the bus connection is still open.
    pub fn is_open(&self) -> bool {
        !self.bus.is_closed()
    }

    /// Returns the app's process id. The bus daemon replies, so this works for an unresponsive app.
    pub async fn get_pid(&self) -> Result<u32> {
        let daemon = self.get_object("org.freedesktop.DBus", "/org/freedesktop/DBus");
        daemon.call("org.freedesktop.DBus", "GetConnectionUnixProcessID", &self.owner).await
    }

    /// Returns the direct children.
    pub async fn get_children(&self) -> Result<Vec<Self>> {
        Ok(self.get_objects(self.call(ACCESSIBLE, "GetChildren", &()).await?))
    }

    /// Returns the state set.
    pub async fn get_states(&self) -> Result<StateSet> {
        let words: Vec<u32> = self.call(ACCESSIBLE, "GetState", &()).await?;
        Ok(StateSet(words.first().copied().unwrap_or(0)))
    }

    /// Returns the numeric AT-SPI role.
    pub async fn get_role(&self) -> Result<u32> {
        self.call(ACCESSIBLE, "GetRole", &()).await
    }

    /// Returns the toolkit's name for the role.
    pub async fn get_role_name(&self) -> Result<String> {
        self.call(ACCESSIBLE, "GetRoleName", &()).await
    }

    /// Returns the accessible name.
    pub async fn get_name(&self) -> Result<String> {
        self.get_property(ACCESSIBLE, "Name").await?.try_into()
    }

    /// Returns the first target of the labelled-by relation.
    pub async fn get_label(&self) -> Result<Option<Self>> {
        const LABELLED_BY: u32 = 2;
        let relations: Vec<(u32, Vec<Address>)> = self.call(ACCESSIBLE, "GetRelationSet", &()).await?;
        let labels = relations.into_iter().find(|(relation, _)| *relation == LABELLED_BY);
        Ok(labels.and_then(|(_, labels)| self.get_objects(labels).into_iter().next()))
    }

    /// Returns the first `MAX_TEXT_CHARS` characters of the text.
    pub async fn get_text(&self) -> Result<String> {
        // An end offset of -1 means "all", but GTK 4 returns an empty string for it.
        let count: i32 = self.get_property(TEXT, "CharacterCount").await?.try_into()?;
        self.call(TEXT, "GetText", &(0, count.min(MAX_TEXT_CHARS as i32))).await
    }

    /// Returns `property` (`ToolkitName` or `Version`) of the app that owns this object.
    pub async fn get_app_property(&self, property: &str) -> Result<String> {
        self.get_object(&self.owner, ROOT).get_property("org.a11y.atspi.Application", property).await?.try_into()
    }

    /// Finds the focused descendant with one Collection request. Not every toolkit implements it.
    pub async fn find_focused_descendant(&self) -> Result<Option<Self>> {
        const ALL: i32 = 1;
        const IN_TREE_ORDER: u32 = 1;
        let states = vec![1_i32 << State::AccessibleControl as u32, 0];
        let attributes = HashMap::<&str, &str>::new();
        let roles = Vec::<i32>::new();
        let interfaces = Vec::<&str>::new();
        let rule = (states, ALL, attributes, ALL, roles, ALL, interfaces, ALL, false);
        let found = self.call("org.a11y.atspi.Collection", "GetMatches", &(rule, IN_TREE_ORDER, 1_i32, true)).await?;
        Ok(self.get_objects(found).pop())
    }

    fn get_object(&self, owner: &str, path: &str) -> Self {
        Self { bus: self.bus.clone(), owner: owner.into(), path: path.into() }
    }

    fn get_objects(&self, addresses: Vec<Address>) -> Vec<Self> {
        addresses.iter().map(|(owner, path)| self.get_object(owner, path.as_str())).collect()
    }

    async fn get_property(&self, interface: &str, name: &str) -> Result<OwnedVariant> {
        self.call("org.freedesktop.DBus.Properties", "Get", &(interface, name)).await
    }

    async fn call<Reply: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<Reply> {
        let owner = self.owner.as_str();
        let path = self.path.as_str();
        self.bus.call_method(Some(owner), path, Some(interface), method, arguments).await?.body().deserialize()
    }
}
