"""Usage: python3 detect.py MODEL IMAGE"""

import sys

import yolo

session = yolo.Session(yolo.Model(sys.argv[1]))
for found in session.detect(sys.argv[2]):
    print(found.label, f"{found.score:.6f}", *(f"{edge:.2f}" for edge in found.box))
