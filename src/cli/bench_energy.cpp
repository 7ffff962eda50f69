#include "base/text.hpp"
#include "cli/bench_output.hpp"
#include "cli/table.hpp"

namespace yolo::cli {
namespace {

Json power_json(const Power& power, double frames_a_second) {
  constexpr int kDecimals = 9;
  Json entry = {{"rail", power.rail},
                {"watts", rounded(power.watts, 6)},
                {"joules_per_frame", rounded(power.watts / frames_a_second, kDecimals)}};
  if (power.idle_watts) {
    entry["idle_watts"] = rounded(*power.idle_watts, 6);
    entry["joules_above_idle"] =
        rounded((power.watts - *power.idle_watts) / frames_a_second, kDecimals);
  }
  return entry;
}

Row power_row(const std::string& name, const Json& power) {
  const auto cell = [&](const char* key) {
    return power.contains(key) ? with_digits(power[key], 4) : kNoFigure;
  };
  return {name, cell("idle_watts"), cell("watts"), cell("joules_per_frame"),
          cell("joules_above_idle")};
}

}  // namespace

Json energy_json(const SustainedRun& run) {
  if (!run.power) return {{"error", run.why_no_power}};
  Json energy = {{"source", run.power_source}, {"rails", Json::array()}};
  for (const Power& rail : run.power->rails)
    energy["rails"].push_back(power_json(rail, run.frames_a_second()));
  if (run.power->total) energy["total"] = power_json(*run.power->total, run.frames_a_second());
  return energy;
}

std::string energy_table(const Json& energy) {
  std::vector<Row> rows = {{"rail", "idle W", "running W", "J/frame", "above idle"}};
  for (const Json& rail : energy["rails"]) rows.push_back(power_row(rail["rail"], rail));
  std::string footer = "\n\nFrom " + energy["source"].get<std::string>() + '.';
  if (energy.contains("total")) {
    rows.push_back(power_row("total", energy["total"]));
    footer += " The total is " + energy["total"]["rail"].get<std::string>() + '.';
  }
  return align(rows) + footer;
}

}  // namespace yolo::cli
