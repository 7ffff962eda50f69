// Comparisons that several suites make.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "support/support.hpp"
#include "yolo/error.hpp"
#include "yolo/image.hpp"
#include "yolo/results.hpp"

/// Checks that `text` has `part` in it, and shows both if not.
#define CHECK_CONTAINS(text, part)                                                      \
  do {                                                                                  \
    const std::string& whole_text = std::string(text);                                  \
    const std::string& wanted_part = std::string(part);                                 \
    CHECK_MESSAGE(yolo::test::contains(whole_text, wanted_part), whole_text, " lacks ", \
                  wanted_part);                                                         \
  } while (false)

namespace yolo::test {

/// The message of the Error that `action` throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// How far the worst edge of one box is from the other's.
inline float edge_distance(const Box& a, const Box& b) {
  return std::max({std::abs(a.x_min - b.x_min), std::abs(a.y_min - b.y_min),
                   std::abs(a.x_max - b.x_max), std::abs(a.y_max - b.y_max)});
}

inline std::string rgba_of(Image image) {
  return {reinterpret_cast<const char*>(image.pixel(0, 0)),
          std::size_t{4} * image.width() * image.height()};
}

}  // namespace yolo::test
