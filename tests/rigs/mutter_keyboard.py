"""Adds a virtual keyboard to headless mutter, which focus requires, then creates the file in `argv[1]`."""

import importlib
import sys
import time
from pathlib import Path

Gio, GLib = (importlib.import_module(f"gi.repository.{name}") for name in ("Gio", "GLib"))
SERVICE = "org.gnome.Mutter.RemoteDesktop"
SHIFT = 0xFFE1
bus = Gio.bus_get_sync(Gio.BusType.SESSION)


def call_method(path: str, interface: str, method: str, arguments: object = None) -> tuple[str, ...]:
    return tuple(bus.call_sync(SERVICE, path, interface, method, arguments, None, 0, -1).unpack())


while True:
    try:
        (session,) = call_method("/org/gnome/Mutter/RemoteDesktop", SERVICE, "CreateSession")
        break
    except GLib.Error:
        time.sleep(0.1)
call_method(session, f"{SERVICE}.Session", "Start")
for pressed in (True, False):
    call_method(session, f"{SERVICE}.Session", "NotifyKeyboardKeysym", GLib.Variant("(ub)", (SHIFT, pressed)))
Path(sys.argv[1]).touch()
# The keyboard lasts as long as this connection.
GLib.MainLoop().run()
