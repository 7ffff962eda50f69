/* Marks what the shared library exports. */
#pragma once

#define YOLO_API __attribute__((visibility("default")))
