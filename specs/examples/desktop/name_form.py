"""A form whose one field takes 40 characters and ignores any more.

Usage: name_form.py [LIMIT]
"""

import sys
import tkinter as tk

limit = int(sys.argv[1]) if len(sys.argv) > 1 else 40

root = tk.Tk()
root.title("Name")
root.geometry("400x100")
root.minsize(240, 100)


def fits(text: str) -> bool:
    return len(text) <= limit


tk.Label(root, text="Your name").place(x=20, y=12)
field = tk.Entry(root, validate="key", validatecommand=(root.register(fits), "%P"))
field.place(x=20, y=40, relwidth=1, width=-40, height=30)
root.mainloop()
