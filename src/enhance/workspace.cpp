#include "enhance/workspace.hpp"

#include <cstring>

#include "base/system.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo::enhance {
namespace {

/// The planes in the order of a format's bytes.
Pixels in_order(Pixels pixels, PixelFormat format) {
  if (format != PixelFormat::kBgr && format != PixelFormat::kBgra) return pixels;
  return {pixels.first + 2 * pixels.pitch, -pixels.pitch};
}

}  // namespace

void* Scratch::block(std::uint64_t bytes) {
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[used_++];
  if (block.memory && bytes <= block.bytes) return block.aligned;

  block = {};
  std::size_t space = bytes + kAlignment;
  if (bytes < PTRDIFF_MAX) block.memory.reset(allocate_large(space));
  if (!block.memory) throw Error(text("out of memory: ", bytes >> 20, " MiB more is needed"));
  block.aligned = std::memset(block.memory.get(), 0, space);  // Kernels read past a row's end.
  block.bytes = bytes;
  return std::align(kAlignment, bytes, block.aligned, space);
}

Workspace::Workspace(const RowKernels& kernel_table, int threads)
    : kernels(kernel_table), pool(threads), band_scratch_(threads) {}

void Workspace::start(const ImageView& input, const MutableImageView& output) {
  source = input;
  target = output;
  width = input.width;
  height = input.height;
  scratch.restart();
}

void Workspace::split() {
  planes = scratch.rows<std::uint8_t>(height, 3, width);
  for_bands(band_count(), [&](const Band& band) {
    for (int y = band.begin; y < band.end; ++y) {
      kernels.split(source.pixels + y * source.stride, bytes_per_pixel(source.format), width,
                    in_order(planes[y], source.format));
    }
  });
  gray = true;
  for (int y = 0; y < height && gray; ++y) {
    gray = std::memcmp(planes.line(y, 0), planes.line(y, 1), width) == 0 &&
           std::memcmp(planes.line(y, 0), planes.line(y, 2), width) == 0;
  }
}

void Workspace::emit(int y, Pixels pixels) const {
  if (gray) pixels.pitch = 0;  // Red serves for all three.
  kernels.merge(in_order(pixels, target.format), width, bytes_per_pixel(target.format),
                target.pixels + y * target.stride);
}

}  // namespace yolo::enhance
