#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/image_limits.hpp"
#include "yolo/error.hpp"

#ifdef YOLO_HAS_WEBP
#include <webp/decode.h>
#endif

namespace yolo {

#ifdef YOLO_HAS_WEBP

Image decode_webp(std::string_view bytes) {
  constexpr const char* kDamaged = "is a damaged WebP";
  const auto data = [&] { return reinterpret_cast<const std::uint8_t*>(bytes.data()); };
  WebPBitstreamFeatures canvas;
  if (WebPGetFeatures(data(), bytes.size(), &canvas) != VP8_STATUS_OK) throw Error(kDamaged);
  check_image_size(canvas.width, canvas.height);

  int left = 0;
  int top = 0;
  if (canvas.has_animation != 0) {
    // A frame is its place on the canvas, in pairs of pixels, and then a still picture's chunks.
    constexpr std::size_t kFrameHeaderBytes = 16;
    bytes = webp_chunk(bytes, "ANMF");
    left = 2 * static_cast<int>(number_at(bytes, 0, 3, false));
    top = 2 * static_cast<int>(number_at(bytes, 3, 3, false));
    if (bytes.size() < kFrameHeaderBytes || left >= canvas.width || top >= canvas.height)
      throw Error(kDamaged);
    bytes.remove_prefix(kFrameHeaderBytes);
  }
  Image image(canvas.width, canvas.height);
  const int stride = 4 * canvas.width;
  const std::size_t room = image.pixel(0, canvas.height) - image.pixel(left, top);
  if (WebPDecodeRGBAInto(data(), bytes.size(), image.pixel(left, top), room, stride) == nullptr)
    throw Error(kDamaged);
  return image;
}

#else

Image decode_webp(std::string_view /*bytes*/) {
  throw Error("is a WebP, which this build cannot read; install libwebp-dev and build again");
}

#endif

}  // namespace yolo
