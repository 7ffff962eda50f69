

#include <utility>

#include "base/text.hpp"
#include "cli/bench_output.hpp"
#include "cli/table.hpp"

namespace yolo::cli {
namespace {

std::vector<std::pair<std::string, const Timings*>> stages_of(const Profile& profile) {
  std::vector<std::pair<std::string, const Timings*>> stages;
  for (const auto& [name, timings] :
       {std::pair{"decode", &profile.decode}, std::pair{"resize", &profile.resize},
        std::pair{"network", &profile.network}, std::pair{"suppress", &profile.suppress}}) {
    if (timings->count() > 0) stages.emplace_back(name, timings);
  }
  return stages;
}

// The cells from the median time onwards. A stage outside the network has no counts.
Row profile_row(Row row, const Timings& timings, double frame_ms, std::uint64_t multiply_adds,
                std::uint64_t bytes) {
  const double median = timings.percentile(50);
  const auto billions_a_second = [&](std::uint64_t count) {
    return count > 0 && median > 0 ? with_decimals(static_cast<double>(count) / median / 1e6, 1)
                                   : "";
  };
  const auto millions = [](std::uint64_t count) {
    return count > 0 ? with_decimals(static_cast<double>(count) / 1e6, 2) : "";
  };
  row.insert(row.end(),
             {with_decimals(median, 3), with_decimals(timings.percentile(0), 3),
              with_decimals(100 * timings.total() / frame_ms, 1), millions(multiply_adds),
              billions_a_second(multiply_adds), millions(bytes), billions_a_second(bytes)});
  return row;
}

}  // namespace

Json to_json(const Profile& profile) {
  const auto with_times = [](Json entry, const Timings& timings) {
    entry["ms"] = rounded(timings.percentile(50), 6);
    entry["min_ms"] = rounded(timings.percentile(0), 6);
    return entry;
  };
  Json stages = Json::object();
  for (const auto& [name, timings] : stages_of(profile)) stages[name] = with_times({}, *timings);
  Json steps = Json::array();
  for (const StepProfile& step : profile.steps) {
    steps.push_back(
        with_times({{"layer", step.layer},
                    {"last_layer", step.last_layer},
                    {"kernel", step.kernel},
                    {"shape", {step.shape.channels, step.shape.height, step.shape.width}},
                    {"multiply_adds", step.multiply_adds},
                    {"bytes", step.bytes}},
                   step.timings));
  }
  return {{"frames", profile.network.count()}, {"stages", stages}, {"steps", steps}};
}

std::string to_table(const Profile& profile) {
  const auto stages = stages_of(profile);
  double frame_ms = 0;
  for (const auto& stage : stages) frame_ms += stage.second->total();

  std::vector<Row> rows = {
      {"layer", "kernel", "output", "ms", "fastest", "%", "M MAC", "G MAC/s", "MB", "GB/s"}};
  std::uint64_t multiply_adds = 0;
  std::uint64_t bytes = 0;
  for (const StepProfile& step : profile.steps) {
    rows.push_back(profile_row({step.layers(), step.kernel, text(step.shape)}, step.timings,
                               frame_ms, step.multiply_adds, step.bytes));
    multiply_adds += step.multiply_adds;
    bytes += step.bytes;
  }
  rows.emplace_back();
  for (const auto& [name, timings] : stages) {
    const bool network = timings == &profile.network;
    rows.push_back(profile_row({name, "", ""}, *timings, frame_ms, network ? multiply_adds : 0,
                               network ? bytes : 0));
  }
  return text(align(rows, 2), "\n\nMedians of ", profile.network.count(),
              " frames. MAC counts a plain convolution's multiply-adds.");
}

}  // namespace yolo::cli
