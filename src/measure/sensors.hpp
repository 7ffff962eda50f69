// Linux's power sensors, hwmon and RAPL. They are only ever read.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "measure/power.hpp"

namespace yolo {

class Sensors {
 public:
  /// Finds those below a sysfs. Throws, and says why, if there is none that can be read.
  explicit Sensors(const std::filesystem::path& sysfs);

  /// Adds a reading to each rail. `clock` gives seconds.
  void sample(const std::function<double()>& clock);

  const std::vector<Rail>& rails() const { return rails_; }

 private:
  struct Source {
    std::vector<std::filesystem::path> factors;  // Their product is in microwatts or microjoules.
    std::optional<double> wraps_at = {};
    double previous = 0;
  };

  void add(Rail rail, Source source);
  void find_rapl(const std::filesystem::path& powercap);
  void find_hwmon(const std::filesystem::path& hwmon);

  std::vector<Rail> rails_;
  std::vector<Source> sources_;
};

}  // namespace yolo
