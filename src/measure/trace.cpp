#include "measure/trace.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>
#include <tuple>

#include "base/files.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr std::string_view kTraceStart = R"({"otherData":{"writer":"yolo.cpp"})";

// In whole eighths, which are exact in binary and in nanoseconds: however a viewer rounds, slices
// that touch do not come to overlap.
double microseconds(SteadyClock::duration duration) {
  using Eighths = std::chrono::duration<std::int64_t, std::ratio<1, 8'000'000>>;
  return static_cast<double>(std::chrono::duration_cast<Eighths>(duration).count()) / 8;
}

}  // namespace

void check_trace_path(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  if (!fs::is_directory(fs::absolute(path).parent_path()))
    throw Error({path.string()}, "cannot be written: its folder is not there");
  const fs::file_status status = fs::status(path);
  if (!fs::exists(status)) return;
  if (fs::is_other(status)) return;  // A pipe or a device has nothing to lose.
  if (fs::is_regular_file(status) &&
      (fs::is_empty(path) || read_start(path, kTraceStart.size()) == kTraceStart))
    return;
  throw Error({path.string()}, "is not an earlier trace, so a trace will not replace it");
}

void write_trace(const std::filesystem::path& path, Trace trace) {
  using Json = nlohmann::ordered_json;
  check_trace_path(path);
  Json events = Json::array();
  const auto name = [&](const char* what, std::size_t track, const std::string& value) {
    events.push_back(
        {{"name", what}, {"ph", "M"}, {"pid", 1}, {"tid", track + 1}, {"args", {{"name", value}}}});
  };
  name("process_name", 0, trace.title);
  for (std::size_t track = 0; track < trace.tracks.size(); ++track)
    name("thread_name", track, trace.tracks[track]);

  // A slice must come before those within it.
  std::stable_sort(trace.slices.begin(), trace.slices.end(), [](const auto& a, const auto& b) {
    return std::tie(a.start, b.end) < std::tie(b.start, a.end);
  });
  for (const Trace::Slice& slice : trace.slices) {
    const SteadyClock::time_point origin = trace.slices.front().start;
    const double start = microseconds(slice.start - origin);
    events.push_back({{"name", slice.name},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", slice.track + 1},
                      {"ts", start},
                      {"dur", microseconds(slice.end - origin) - start}});
    if (!slice.counts.empty()) events.back()["args"] = slice.counts;
  }
  const Json file = {{"otherData", {{"writer", "yolo.cpp"}}}, {"traceEvents", std::move(events)}};
  write_file(path, file.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace yolo
