// Helpers for every kernel. See simd/simd.hpp for why none comes from the standard library.
#pragma once

#include "kernels/kernels.hpp"
#include "simd/simd.hpp"

namespace yolo::YOLO_ISA {

constexpr std::ptrdiff_t kWordBytes = 4;
constexpr std::ptrdiff_t kVectorBytes = kLanes * kWordBytes;
constexpr std::ptrdiff_t kCacheLine = 64;
constexpr int kBatch = kRegisters / 4;

/// For each word, and each vector of filters.
template <class Math>
constexpr std::ptrdiff_t kWeightBytes = sizeof(typename Math::Operands);
template <class Math>
constexpr int kWordVectors = kWeightBytes<Math> / kVectorBytes;

constexpr int min(int a, int b) { return a < b ? a : b; }
constexpr int max(int a, int b) { return a > b ? a : b; }
constexpr int parts_of(int count, int part) { return (count + part - 1) / part; }
constexpr bool inside(int position, int length) {
  return static_cast<unsigned>(position) < static_cast<unsigned>(length);
}

template <class Value>
YOLO_INLINE Value* as(std::byte* bytes) {
  return reinterpret_cast<Value*>(bytes);
}
template <class Value>
YOLO_INLINE const Value* as(const std::byte* bytes) {
  return reinterpret_cast<const Value*>(bytes);
}

/// Returns a pointer and moves it on. The compiler would work out every step before the loop around
/// them, and then fetch each from the stack.
template <class Byte>
YOLO_INLINE Byte* take(Byte*& pointer, std::ptrdiff_t step) {
  Byte* const before = pointer;
  pointer += step;
  asm("" : "+r"(pointer));
  return before;
}

YOLO_INLINE std::byte* pixel_at(const View& view, int y, int x) {
  return view.data + ((y & view.row_mask) * view.width + x) * view.pitch;
}

/// The taps of an undilated window that fall inside an axis of `length`, as positions on it.
YOLO_INLINE Range window_inside(const Slide& slide, int output, int length) {
  const int first = output * slide.stride - slide.before;
  return {max(first, 0), min(first + slide.size, length)};
}

/// The vectors of output channels in one strip of a convolution.
YOLO_INLINE Range strip_range(const ConvolutionJob& job, const Task& task, int strip) {
  const int first = strip * job.strip_vectors;
  return {first, min(first + job.strip_vectors, parts_of(task.output.channels, kLanes))};
}

/// Calls `write(at, read(at, mask), mask)` for each `Lanes` of `count` values, in batches.
template <int Lanes, class Read, class Write>
YOLO_INLINE void for_vectors(int count, const Read& read, const Write& write) {
  const Mask whole = first_lanes(Lanes);
  int at = 0;
  for (; at + kBatch * Lanes <= count; at += kBatch * Lanes) {
    decltype(read(at, whole)) batch[kBatch];
    YOLO_UNROLL for (int index = 0; index < kBatch; ++index) batch[index] =
        read(at + index * Lanes, whole);
    YOLO_UNROLL for (int index = 0; index < kBatch; ++index)
        write(at + index * Lanes, batch[index], whole);
  }
  for (; at < count; at += Lanes)
    write(at, read(at, first_lanes(count - at)), first_lanes(count - at));
}

/// The pixels of a rectangle, row by row.
template <int Width>
YOLO_INLINE auto rectangle(int origin, int pitch = 0) {
  return [=](int at) YOLO_LAMBDA { return origin + at / Width * pitch + at % Width; };
}

/// Writers take sums in batches, whose chains of dependent instructions then overlap.
template <class Writer, class Sums>
YOLO_INLINE void put_one(const Writer& writer, int pixel, Sums sums) {
  writer.template put<1>(rectangle<1>(pixel), [&](int /*at*/) YOLO_LAMBDA { return sums; });
}

/// Writes a whole tile, perhaps pooled. `pitch` is in pixels.
template <class Writer, class Sums, int Height, int Width>
YOLO_INLINE void put_tile(const Writer& writer, const Sums (&sums)[Height][Width], bool pool,
                          int origin, int pitch) {
  if (pool) {
    return writer.template put<Height * Width / 4>(
        rectangle<Width / 2>(origin, pitch), [&](int at) YOLO_LAMBDA {
          const int y = at / (Width / 2) * 2;
          const int x = at % (Width / 2) * 2;
          return writer.pool(sums[y][x], sums[y][x + 1], sums[y + 1][x], sums[y + 1][x + 1]);
        });
  }
  constexpr int kRows = max(kBatch / Width, 1);
  YOLO_UNROLL for (int y = 0; y < Height; y += kRows) {
    writer.template put<kRows * Width>(
        rectangle<Width>(origin + y * pitch, pitch),
        [&](int at) YOLO_LAMBDA { return sums[y + at / Width][at % Width]; });
  }
}

/// Writes the part of a tile that lies inside the output, perhaps pooled. `pitch` is in pixels.
template <class Writer, class Tile>
YOLO_INLINE void put_corner(const Writer& writer, const Tile& sums, int height, int width,
                            bool pool, int origin, int pitch) {
  const int side = pool ? 2 : 1;
  for (int y = 0; y < height; y += side, origin += pitch) {
    for (int x = 0, pixel = origin; x < width; x += side, ++pixel) {
      auto sum = sums[y][x];
      if (pool) {
        const int last_y = min(y + 1, height - 1);
        const int last_x = min(x + 1, width - 1);
        sum = writer.pool(sum, sums[y][last_x], sums[last_y][x], sums[last_y][last_x]);
      }
      put_one(writer, pixel, sum);
    }
  }
}

/// Either of those, for a tile with `height` and `width` left of the output. Only the copy is
/// indexed by variables, so the tile itself can stay in registers.
template <class Writer, class Sums, int Height, int Width>
YOLO_INLINE void put_part(const Writer& writer, const Sums (&sums)[Height][Width], int height,
                          int width, bool pool, int origin, int pitch) {
  if (height >= Height && width >= Width) return put_tile(writer, sums, pool, origin, pitch);
  Sums kept[Height][Width];
  YOLO_UNROLL for (int at = 0; at < Height * Width; ++at) kept[at / Width][at % Width] =
      sums[at / Width][at % Width];
  put_corner(writer, kept, min(height, Height), min(width, Width), pool, origin, pitch);
}

/// Writes `sums(at)` to `pixel + at`, for each `at` below `count`.
template <class Writer, class Read>
YOLO_INLINE void put_run(const Writer& writer, int pixel, int count, const Read& sums) {
  int done = 0;
  for (; done + kBatch <= count; done += kBatch)
    writer.template put<kBatch>(rectangle<kBatch>(pixel + done),
                                [&](int at) YOLO_LAMBDA { return sums(done + at); });
  for (; done < count; ++done) put_one(writer, pixel + done, sums(done));
}

/// Calls `action(Constant<value>())` for a value from 1 to Limit.
template <int Limit, class Action>
YOLO_INLINE void with_constant(int value, const Action& action) {
  if constexpr (Limit > 1) {
    if (value < Limit) return with_constant<Limit - 1>(value, action);
  }
  action(Constant<Limit>());
}

}  // namespace yolo::YOLO_ISA
