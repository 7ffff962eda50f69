// An external power meter's log, in CSV.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/power.hpp"

namespace yolo {

struct PowerLog {
  enum class Times {
    kElapsed,  ///< Seconds from a start of its own.
    kDated,    ///< Unix time.
    kOfDay,    ///< Unix time, if its last reading was taken within the last day.
  };

  Times times = Times::kElapsed;
  std::vector<Rail> rails;
  Period extent = {};                       ///< From the first reading to the last.
  std::optional<double> first_of_day = {};  ///< The first reading's time of day, as written.

  /// "FROM..TO": times of day, or seconds. Those count from the first reading, unless the log's
  /// own times are elapsed.
  Period period(const std::string& range) const;
};

/// `now` is in Unix time. Throws with the line and the cause.
PowerLog parse_power_log(std::string_view content, const std::string& name, double now);
PowerLog read_power_log(const std::filesystem::path& path, double now);

}  // namespace yolo
