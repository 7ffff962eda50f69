// Runs frames one after another, under a power meter if there is one.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/power.hpp"
#include "measure/run_clock.hpp"
#include "measure/sensors.hpp"
#include "measure/timings.hpp"

namespace yolo {

struct EnergyOptions {
  std::filesystem::path sysfs = "/sys";
  std::filesystem::path log;       ///< Takes the place of the sensors.
  std::vector<std::string> rails;  ///< Those to add up, in place of the default.
  /// Periods of a log that was recorded earlier, as `PowerLog::period` reads them.
  std::string running;
  std::string idle;
  bool one_of_several = false;  ///< Then all of a recording cannot be of this back end.
};

struct SustainedRun {
  Timings frames;
  double seconds = 0;
  std::optional<PowerReport> power;
  std::string power_source;  ///< Where and when the power was read, for people.
  std::string why_no_power;

  double frames_a_second() const { return frames.count() / seconds; }
};

/// For `seconds`, and at least three frames, after a fifth as long for the machine to settle.
SustainedRun sustain(double seconds, const std::function<void()>& frame,
                     const RunClock& clock = RunClock());

class EnergyMeter {
 public:
  /// Throws for faults in the log or the options. A machine without sensors is none of those.
  explicit EnergyMeter(EnergyOptions options);

  /// As `sustain`, after idling for as long, unless the log is of an earlier time.
  SustainedRun measure(double seconds, const std::function<void()>& frame,
                       const RunClock& clock = RunClock());

 private:
  EnergyOptions options_;
  std::optional<Sensors> sensors_;
  std::string why_no_sensors_;
};

}  // namespace yolo
