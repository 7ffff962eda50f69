// What an earlier run got done. The results file itself tells, so no other file can disagree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "cli/format.hpp"

namespace yolo::cli {

/// Every `count`th input, from the `index`th.
struct Shard {
  int index = 1;
  int count = 1;

  bool has(const Input& input) const {
    const std::uint64_t position = input.frame > 0 ? input.frame - 1 : input.index;
    return position % count + 1 == static_cast<std::uint64_t>(index);
  }
};

struct EarlierRun {
  std::uintmax_t bytes = 0;  ///< Of the file, up to the end of the last input that is complete.
  bool has_rows = false;
  std::vector<bool> done;  ///< For each input of the list; or empty.
  std::int64_t last_frame = 0;
  std::size_t failures = 0;

  bool did(const Input& input) const {
    return input.frame > 0 ? input.frame <= last_frame : !done.empty() && done[input.index];
  }
};

/// Changes nothing. Throws if the file has anything but results for these inputs in this format.
EarlierRun read_earlier_run(const std::filesystem::path& path, const Format& format,
                            const InputList& inputs, Shard shard);

}  // namespace yolo::cli
