// What every function of the C interface does: check its arguments, and let no exception out.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "yolo/yolo.h"
#include "yolo/yolo.hpp"

namespace yolo::bindings {

/// The exception being handled, for a C caller.
yolo_error* current_error() noexcept;

template <class Action>
yolo_error* guarded(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

template <class... Pointees>
void require(const Pointees*... pointers) {
  if (!(pointers && ...)) throw Error("an argument that is needed is NULL");
}

/// The caller's options, with the defaults for any that were added after its header was written.
template <class Options>
Options completed(const Options* given, Options defaults) {
  if (given == nullptr) return defaults;
  if (given->size < sizeof given->size || given->size > sizeof(Options)) {
    throw Error(text("options with a size of ", given->size,
                     " did not start from their _DEFAULTS, or are for a newer library"));
  }
  std::memcpy(&defaults, given, given->size);
  return defaults;
}

/// The C and C++ enumerations have the same numbers.
template <class Enum>
Enum enumerator(std::int32_t number, Enum last, const char* what) {
  if (number < 0 || number > static_cast<int>(last))
    throw Error(text(number, " is not a known ", what));
  return static_cast<Enum>(number);
}

template <class Result>
void hand_over(const std::vector<Result>& results, const Result** first, std::size_t* count) {
  *first = results.data();
  *count = results.size();
}

inline std::optional<Size> size_if_set(std::int32_t width, std::int32_t height) {
  return width == 0 && height == 0 ? std::nullopt : std::optional(Size{width, height});
}

inline std::string text_or_empty(const char* given) { return given == nullptr ? "" : given; }
std::string_view bytes_at(const void* bytes, std::size_t size);

ImageView from_c(const yolo_view& view);
yolo_view to_c(const ImageView& view);
inline yolo_box to_c(const Box& box) { return {box.x_min, box.y_min, box.x_max, box.y_max}; }
inline yolo_shape to_c(const Shape& shape) { return {shape.channels, shape.height, shape.width}; }

}  // namespace yolo::bindings
