"""A Tk window that shows in its title what it was given, and misbehaves on request.

A click sets the title to its position. Typing sets it to the field's length.
"""

import argparse
import os
import sys
import time
import tkinter as tk
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--title", default="Name")
parser.add_argument("--text", default="", help="what the field holds at first")
parser.add_argument("--geometry", default="400x200")
parser.add_argument(
    "--log", help="a file that gets its process id, then each key and click"
)
parser.add_argument("--crash-at", type=int, help="the length at which it aborts")
parser.add_argument(
    "--hang-at", type=int, help="the length at which it stops answering"
)
parser.add_argument(
    "--slow", type=float, default=0, help="the seconds that a key takes"
)
parser.add_argument("--deaf", action="store_true", help="ignore typing")
parser.add_argument(
    "--thief", help="come forward and take the focus once this file exists"
)
parser.add_argument("--on-top", action="store_true", help="stay above other windows")
parser.add_argument(
    "--flicker", action="store_true", help="hide the red box for a moment now and then"
)
options = parser.parse_args()

root = tk.Tk()
root.title(options.title)
root.geometry(options.geometry)
root.configure(bg="#102030")
root.attributes("-topmost", options.on_top)
box = tk.Frame(root, bg="#ff0000")
box.place(x=30, y=120, width=20, height=10)
text = tk.StringVar(value=options.text)
field = tk.Entry(
    root, textvariable=text, state="disabled" if options.deaf else "normal"
)
field.place(x=20, y=40, width=300, height=30)
field.focus()


def log(line):
    if options.log:
        with open(options.log, "a") as file:
            print(line, file=file)


def typed(*_):
    length = len(text.get())
    time.sleep(options.slow)
    if length == options.crash_at:
        print("out of room", file=sys.stderr, flush=True)
        os._exit(70)
    if length == options.hang_at:
        time.sleep(600)
    root.title(f"length {length}")


def clicked(event):
    log("click")
    root.title(
        f"click {event.x_root - root.winfo_rootx()} {event.y_root - root.winfo_rooty()}"
    )


def ask(_):
    dialog = tk.Toplevel(root)
    dialog.title("Sure?")
    dialog.transient(root)
    dialog.bind("<Return>", lambda _: (root.title("confirmed"), dialog.destroy()))


def flicker():
    box.configure(bg="#102030")
    root.after(300, lambda: box.configure(bg="#ff0000"))
    root.after(1500, flicker)


def lurk():
    if not Path(options.thief).exists():
        root.after(10, lurk)
        return
    root.lift()
    root.focus_force()


text.trace_add("write", typed)
root.bind("<Button>", clicked)
root.bind("<Key>", lambda event: log(f"key {event.keysym} {event.state}"))
root.bind("<F2>", ask)
root.bind("<Control-q>", lambda _: root.destroy())
root.wait_visibility()
log(os.getpid())
if options.thief:
    lurk()
if options.flicker:
    root.after(1200, flicker)
root.mainloop()
