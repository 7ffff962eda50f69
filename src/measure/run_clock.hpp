#pragma once

#include <chrono>
#include <functional>

namespace yolo {

/// All that a measurement needs of time, so that a test can supply its own.
class RunClock {
 public:
  virtual ~RunClock() = default;

  /// Unix time that never steps, as a board's clock does when it first finds a time server.
  virtual double now() const;
  virtual void sleep(double seconds) const;

  /// Calls `tick` on another thread, every `interval` seconds, for as long as `action` runs.
  virtual void tick_during(double interval, const std::function<void()>& tick,
                           const std::function<void()>& action) const;

 private:
  using Seconds = std::chrono::duration<double>;

  Seconds origin_ = std::chrono::system_clock::now().time_since_epoch();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace yolo
