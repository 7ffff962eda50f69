#include "cli/tile_arguments.hpp"

#include "detect/tile.hpp"

namespace yolo::cli {

void add_tile_options(CLI::App& command, DetectOptions& options) {
  const auto turn_on = [&options](const std::string& /*value*/) { options.tile = true; };
  command.add_flag("--tile", options.tile, "Also look at overlapping tiles, for small objects");
  add_size(command, "--tile-size", options.tile_size, "In pixels (default: the network's input)");
  command.get_option("--tile-size")->each(turn_on);
  command.add_option("--tile-overlap", options.tile_overlap, "As a share of a tile's side")
      ->capture_default_str()
      ->check(fraction())
      ->check(CLI::Range(kMinTileOverlap, kMaxTileOverlap).description(""))
      ->each(turn_on);
}

}  // namespace yolo::cli
