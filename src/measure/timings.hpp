#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

namespace yolo {

using SteadyClock = std::chrono::steady_clock;

/// How long each run of one thing took, in milliseconds.
class Timings {
 public:
  void add(SteadyClock::duration took) {
    samples_.push_back(std::chrono::duration<double, std::milli>(took).count());
    total_ += samples_.back();
  }

  template <class Action>
  void time(const Action& action) {
    const auto start = SteadyClock::now();
    action();
    add(SteadyClock::now() - start);
  }

  int count() const { return static_cast<int>(samples_.size()); }
  double total() const { return total_; }

  /// The time of a real run, with `percent` of the runs below it. There must be one.
  double percentile(int percent) const {
    std::vector<double> sorted = samples_;
    std::sort(sorted.begin(), sorted.end());
    return sorted.at(std::min(sorted.size() * percent / 100, sorted.size() - 1));
  }

 private:
  std::vector<double> samples_;
  double total_ = 0;
};

}  // namespace yolo
