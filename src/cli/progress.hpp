#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

namespace yolo::cli {

/// A bar with the rate and the time left, on stderr if that is a terminal.
class Progress {
 public:
  /// A total for which only the count and the rate can be shown.
  static constexpr std::size_t kEndless = SIZE_MAX;

  Progress(std::size_t total, std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t done);

  /// Clears the line, so that something else can be printed on it.
  void hide();

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t total_;
  std::string unit_;
  bool enabled_;
  bool visible_ = false;
  Clock::time_point start_ = Clock::now();
};

}  // namespace yolo::cli
