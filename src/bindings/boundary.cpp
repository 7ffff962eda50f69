#include "bindings/boundary.hpp"

#include <exception>
#include <new>

struct yolo_error {
  std::string message;
};

namespace yolo::bindings {
namespace {

// It needs no memory, and is never freed.
yolo_error* out_of_memory() {
  static yolo_error error{"out of memory"};
  return &error;
}

}  // namespace

yolo_error* current_error() noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      return out_of_memory();
    } catch (const std::exception& error) {
      return new yolo_error{error.what()};
    }
  } catch (...) {
    return out_of_memory();
  }
}

std::string_view bytes_at(const void* bytes, std::size_t size) {
  if (size > 0) require(bytes);
  return {static_cast<const char*>(bytes), size};
}

static_assert(YOLO_GRAY == int(PixelFormat::kGray) && YOLO_RGB == int(PixelFormat::kRgb) &&
              YOLO_BGR == int(PixelFormat::kBgr) && YOLO_RGBA == int(PixelFormat::kRgba) &&
              YOLO_BGRA == int(PixelFormat::kBgra) && YOLO_RESIZE_AREA == int(Resize::kArea));

ImageView from_c(const yolo_view& view) {
  return {view.pixels, view.width, view.height,
          enumerator(view.format, PixelFormat::kBgra, "pixel format"), view.stride};
}

yolo_view to_c(const ImageView& view) {
  const std::ptrdiff_t row = std::ptrdiff_t{view.width} * bytes_per_pixel(view.format);
  return {view.pixels, view.width, view.height, static_cast<std::int32_t>(view.format),
          view.stride == 0 ? row : view.stride};
}

}  // namespace yolo::bindings

const char* yolo_version() { return YOLO_VERSION; }

const char* yolo_error_message(const yolo_error* error) { return error->message.c_str(); }

void yolo_error_free(yolo_error* error) {
  if (error != yolo::bindings::out_of_memory()) delete error;
}
