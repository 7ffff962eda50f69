#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace yolo {

/// Writes a zlib stream with Huffman codes and runs, and searches for no other matches. On a
/// picture's filtered rows they would gain little, for most of the time.
class Deflater {
 public:
  /// Appends the code for `block` to `out`, but for a few bits that come with the next.
  void add(std::string_view block, bool last, std::string& out);

 private:
  std::uint64_t bits_ = 0x0178;  // zlib's header.
  int bit_count_ = 16;
  std::uint32_t adler_ = 1;
};

}  // namespace yolo
