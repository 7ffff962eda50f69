#include "cli/progress.hpp"

#include <cmath>
#include <iomanip>
#include <iostream>
#include <utility>

#include "base/system.hpp"
#include "base/text.hpp"

namespace yolo::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

std::string clock_text(double seconds) {
  const long whole = std::lround(seconds);
  const auto two_digits = [](long value) { return text(std::setfill('0'), std::setw(2), value); };
  const std::string hours = whole >= 3600 ? text(whole / 3600, ':') : "";
  return hours + two_digits(whole / 60 % 60) + ":" + two_digits(whole % 60);
}

}  // namespace

Progress::Progress(std::size_t total, std::string unit)
    : total_(total), unit_(std::move(unit)), enabled_(total > 1 && stderr_is_terminal()) {}

Progress::~Progress() {
  if (visible_) std::cerr << '\n';
}

void Progress::show(std::size_t done) {
  if (!enabled_ || done == 0) return;
  constexpr std::size_t kWidth = 24;
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  const double rate = static_cast<double>(done) / elapsed;
  const std::string speed = text(std::fixed, std::setprecision(1), rate, ' ', unit_, "/s");
  visible_ = true;
  if (total_ == kEndless) {
    std::cerr << text(kClearLine, done, "  ", speed);
    return;
  }
  const std::size_t filled = kWidth * done / total_;
  const std::string time = done == total_
                               ? "took " + clock_text(elapsed)
                               : clock_text(static_cast<double>(total_ - done) / rate) + " left";
  std::cerr << text(kClearLine, '[', std::string(filled, '#'), std::string(kWidth - filled, '.'),
                    "] ", done, '/', total_, "  ", speed, "  ", time);
}

void Progress::hide() {
  if (std::exchange(visible_, false)) std::cerr << kClearLine;
}

}  // namespace yolo::cli
