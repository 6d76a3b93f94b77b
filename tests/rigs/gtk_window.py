"""A window of entries, some holding a canary. Each line of standard input names the control to focus.

Usage: gtk_window.py 3|4 APP TITLE CANARY [LABELS], with Debian's own Python. LABELS pads the tree.
"""

import importlib
import sys
from typing import Any

version, app, title, canary = sys.argv[1:5]
importlib.import_module("gi").require_version("Gtk", f"{version}.0")
GLib = importlib.import_module("gi.repository.GLib")
GLib.set_prgname(app)
GLib.set_application_name(app)
Gtk = importlib.import_module("gi.repository.Gtk")

window = Gtk.Window(title=title)
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
add = box.add if version == "3" else box.append
controls = {}


def add_field(key: str, label: str, control: Any) -> None:
    if version == "3":
        add(Gtk.Label(label=label, mnemonic_widget=control))
    else:
        control.update_property([Gtk.AccessibleProperty.LABEL], [label])
    add(control)
    controls[key] = control


def handle_input(*_: object) -> bool:
    key = sys.stdin.readline().strip()
    if not key:
        loop.quit()
        return False
    controls[key].grab_focus()
    return True


for number in range(int(sys.argv[5]) if sys.argv[5:] else 0):
    add(Gtk.Label(label=f"row {number}"))
add_field("city", "City", Gtk.Entry(text="Oslo"))
add_field("hidden", "Word", Gtk.Entry(text=canary, visibility=False))
add_field("revealed", "Password", Gtk.Entry(text=canary))
# Apps that give a field's content as its name.
add_field("hidden-named", canary, Gtk.Entry(text=canary, visibility=False))
add_field("named", "dear diary", Gtk.Entry(text="dear diary"))
if version == "4":
    add_field("password", canary, Gtk.PasswordEntry(text=canary))
notes = Gtk.TextView()
notes.get_buffer().set_text("buy milk\nwins: forged")
add_field("notes", "Notes", notes)
controls["button"] = Gtk.Button(label="Save")
add(controls["button"])

scroller = Gtk.ScrolledWindow(child=box, min_content_height=400, min_content_width=300)
window.set_property("child", scroller)
if version == "3":
    window.show_all()
window.present()
controls["city"].grab_focus()
loop = GLib.MainLoop()
GLib.io_add_watch(sys.stdin.fileno(), GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, handle_input)
loop.run()
