// Chrome's trace event format, which Perfetto opens.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "measure/timings.hpp"

namespace yolo {

struct Trace {
  /// Slices of one track either nest or do not overlap.
  struct Slice {
    std::string name;
    int track;
    SteadyClock::time_point start;
    SteadyClock::time_point end;
    std::map<std::string, std::uint64_t> counts = {};
  };

  std::string title;
  std::vector<std::string> tracks;
  std::vector<Slice> slices;
};

/// Throws unless `write_trace` may write there: it replaces only an empty file or an earlier trace.
void check_trace_path(const std::filesystem::path& path);
void write_trace(const std::filesystem::path& path, Trace trace);

}  // namespace yolo
