"""A plot that never stops moving. The space bar adds a second trace, in blue.

The caption's blue is close to that trace's, so a loose colour check finds it too.
"""

import math
import time
import tkinter as tk

WIDTH, HEIGHT = 400, 240

root = tk.Tk()
root.title("Live plot")
canvas = tk.Canvas(root, width=WIDTH, height=HEIGHT, bg="white", highlightthickness=0)
canvas.pack()
canvas.create_text(
    WIDTH / 2, HEIGHT / 2, text="Temperature", fill="#2a6fb0", font=("Helvetica", -56)
)
traces = [canvas.create_line(0, 0, 0, 0, fill="#ff7f0e", width=3)]


def draw() -> None:
    for number, trace in enumerate(traces):
        shift = time.monotonic() * 3 + number * 2
        wave = [(x, 120 + 90 * math.sin(x / 40 + shift)) for x in range(0, WIDTH, 4)]
        canvas.coords(trace, *(coordinate for point in wave for coordinate in point))


def animate() -> None:
    draw()
    root.after(30, animate)


def add_trace(_: object) -> None:
    traces.append(canvas.create_line(0, 0, 0, 0, fill="#1f77b4", width=3))
    draw()


root.bind("<space>", add_trace)
animate()
root.mainloop()
