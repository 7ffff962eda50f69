#pragma once

#include "cli/commands.hpp"

namespace yolo::cli {

/// --tile, and --tile-size and --tile-overlap, which imply it.
void add_tile_options(CLI::App& command, DetectOptions& options);

}  // namespace yolo::cli
