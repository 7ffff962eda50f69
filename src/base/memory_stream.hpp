#pragma once

#include <istream>
#include <streambuf>
#include <string_view>

namespace yolo {

/// Reads bytes where they lie, as C++23's `ispanstream` does.
class MemoryStream : private std::streambuf, public std::istream {
 public:
  explicit MemoryStream(std::string_view bytes) : std::istream(this) {
    char* begin = const_cast<char*>(bytes.data());  // It is only read.
    setg(begin, begin, begin + bytes.size());
  }

 private:
  std::streampos seekoff(std::streamoff offset, seekdir from, openmode /*mode*/) override {
    offset += from == beg ? 0 : (from == cur ? gptr() : egptr()) - eback();
    if (offset < 0 || offset > egptr() - eback()) return -1;
    setg(eback(), eback() + offset, egptr());
    return offset;
  }

  std::streampos seekpos(std::streampos position, openmode mode) override {
    return seekoff(position, beg, mode);
  }
};

}  // namespace yolo
