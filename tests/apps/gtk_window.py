"""A GTK window whose field takes 60 characters, and takes its time over each."""

import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk

field = Gtk.Entry(max_length=60)
field.connect("changed", lambda _: time.sleep(0.005))
window = Gtk.Window(title="Name")
window.add(field)
window.show_all()
Gtk.main()
