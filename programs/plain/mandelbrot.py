"""Estimate the area of the Mandelbrot set by counting pixels, and draw it coarsely."""

import sys

scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
width = 300
height = 96 * scale
max_iter = 100
shades = " .:-=+*#%@"

inside = 0
escape_times = [0] * (max_iter + 1)
for row in range(height):
    ci = 1.25 * row / height
    line = ""
    for col in range(width):
        cr = -2 + 2.6 * col / width
        zr = zi = 0
        n = 0
        while n < max_iter and zr * zr + zi * zi <= 4:
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
            n += 1
        escape_times[n] += 1
        if n == max_iter:
            inside += 1
        if col % 4 == 0:
            line += shades[n * (len(shades) - 1) // max_iter]
    if row % (height // 12) == 0:
        print(line.rstrip())

print("area: %.5f" % (2 * 2.6 * 1.25 * inside / (width * height)))
print("escaped in 1 to 10 steps:", escape_times[1:11])
