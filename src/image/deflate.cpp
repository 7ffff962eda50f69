// RFC 1950 and RFC 1951.
#include "image/deflate.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace yolo {
namespace {

constexpr int kSymbols = 286;
constexpr int kEndOfBlock = 256;
constexpr int kLongestCode = 14;  // Four of them fit a word, after the 7 bits that may be left.
constexpr std::size_t kLongestRun = 258;

using SymbolCounts = std::array<std::uint32_t, kSymbols>;

struct Bits {
  std::uint32_t value;
  int count;
};

// Copies of the byte before `start`.
struct ByteRun {
  std::size_t start;
  std::size_t length;

  std::pair<int, Bits> symbol_and_extra_bits() const {
    if (length == kLongestRun) return {kSymbols - 1, {0, 0}};
    const auto excess = static_cast<std::uint32_t>(length - 3);
    int extra = 0;
    while (excess >> extra >= 8) ++extra;
    const int symbol = kEndOfBlock + 1 + 4 * extra + static_cast<int>(excess >> extra);
    return {symbol, {excess % (1U << extra), extra}};
  }
};

struct BitWriter {
  char* to;
  std::uint64_t bits;
  int count;

  void put(Bits more) {
    bits |= std::uint64_t{more.value} << count;
    count += more.count;
  }
  void flush() {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    std::memcpy(to, &bits, sizeof bits);
    to += count >> 3;
    bits >>= count & ~7;
    count &= 7;
  }
  void write(Bits more) {
    put(more);
    flush();
  }
};

Bits reversed(std::uint32_t code, int length) {
  std::uint32_t value = 0;
  for (int bit = 0; bit < length; ++bit) value = value << 1 | (code >> bit & 1);
  return {value, length};
}

// Huffman's lengths. While one is too long, the counts are made more alike.
std::array<int, kSymbols> code_lengths(SymbolCounts counts) {
  for (;;) {
    using Node = std::pair<std::uint32_t, int>;
    std::priority_queue<Node, std::vector<Node>, std::greater<>> roots;
    for (int symbol = 0; symbol < kSymbols; ++symbol) {
      if (counts[symbol] > 0) roots.emplace(counts[symbol], symbol);
    }
    std::array<int, 2 * kSymbols> parents{};
    for (int node = kSymbols; roots.size() > 1; ++node) {
      std::uint32_t sum = 0;
      for (int child = 0; child < 2; ++child, roots.pop()) {
        sum += roots.top().first;
        parents[roots.top().second] = node;
      }
      roots.emplace(sum, node);
    }
    std::array<int, kSymbols> lengths{};
    for (int symbol = 0; symbol < kSymbols; ++symbol) {
      for (int node = parents[symbol]; node != 0; node = parents[node]) ++lengths[symbol];
    }
    if (*std::max_element(lengths.begin(), lengths.end()) <= kLongestCode) return lengths;
    for (std::uint32_t& count : counts) count = (count + 3) / 4;
  }
}

std::array<Bits, kSymbols> huffman_codes(const SymbolCounts& counts) {
  const std::array<int, kSymbols> lengths = code_lengths(counts);
  std::array<Bits, kSymbols> codes{};
  std::uint32_t code = 0;
  for (int length = 1; length <= kLongestCode; ++length, code *= 2) {
    for (int symbol = 0; symbol < kSymbols; ++symbol) {
      if (lengths[symbol] == length) codes[symbol] = reversed(code++, length);
    }
  }
  return codes;
}

// Looks a word at a time, so it finds every run of 16 and some from 8. The last is empty.
std::vector<ByteRun> find_runs(const std::uint8_t* bytes, std::size_t size) {
  constexpr std::size_t kWord = 8;
  const auto repeats = [&](std::size_t at) {
    return std::memcmp(bytes + at, bytes + at - 1, kWord) == 0;
  };
  std::vector<ByteRun> runs;
  for (std::size_t at = 1; at + kWord <= size;) {
    const std::size_t start = std::exchange(at, at + kWord);
    if (!repeats(start)) continue;
    const std::size_t limit = std::min(size, start + kLongestRun);
    while (at + kWord <= limit && repeats(at)) at += kWord;
    while (at < limit && bytes[at] == bytes[start]) ++at;
    runs.push_back({start, at - start});
  }
  runs.push_back({size, 0});
  return runs;
}

SymbolCounts count_symbols(const std::uint8_t* bytes, const std::vector<ByteRun>& runs) {
  std::array<SymbolCounts, 4> parts{};  // Equal neighbours would wait for one counter.
  std::size_t at = 0;
  for (const ByteRun& run : runs) {
    for (; at + parts.size() <= run.start; at += parts.size()) {
      for (std::size_t part = 0; part < parts.size(); ++part) ++parts[part][bytes[at + part]];
    }
    for (; at < run.start; ++at) ++parts[0][bytes[at]];
    ++parts[0][run.length == 0 ? kEndOfBlock : run.symbol_and_extra_bits().first];
    at += run.length;
  }
  for (int symbol = 0; symbol < kSymbols; ++symbol)
    parts[0][symbol] += parts[1][symbol] + parts[2][symbol] + parts[3][symbol];
  return parts[0];
}

// Each length takes four plain bits, and there are two distances of one bit.
BitWriter write_block_header(BitWriter writer, const std::array<Bits, kSymbols>& codes, bool last) {
  constexpr int kLengthCodes = 19;  // The first three are for repeats, and go unused.
  writer.put({last ? 1U : 0U, 1});
  writer.put({2, 2});
  writer.put({kSymbols - 257, 5});
  writer.put({2 - 1, 5});
  writer.put({kLengthCodes - 4, 4});
  for (int index = 0; index < kLengthCodes; ++index) writer.write({index < 3 ? 0U : 4U, 3});
  for (const Bits& code : codes) writer.write(reversed(code.count, 4));
  for (int distance = 0; distance < 2; ++distance) writer.write(reversed(1, 4));
  return writer;
}

// Sums in lanes, which the compiler turns into vectors.
std::uint32_t adler32(const std::uint8_t* bytes, std::size_t size, std::uint32_t before) {
  constexpr std::uint32_t kPrime = 65521;
  constexpr std::size_t kLanes = 32;
  constexpr std::size_t kMostSteps = 4096;  // Before a lane could overflow.
  std::uint64_t low = before & 0xFFFF;
  std::uint64_t high = before >> 16;
  while (size >= kLanes) {
    const std::size_t steps = std::min(size / kLanes, kMostSteps);
    std::array<std::uint32_t, kLanes> sums{};
    std::array<std::uint32_t, kLanes> sums_of_sums{};
    for (std::size_t step = 0; step < steps; ++step, bytes += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        sums_of_sums[lane] += sums[lane] += bytes[lane];
    }
    high += low * steps * kLanes;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      low += sums[lane];
      high += std::uint64_t{kLanes} * sums_of_sums[lane] - std::uint64_t{lane} * sums[lane];
    }
    low %= kPrime;
    high %= kPrime;
    size -= steps * kLanes;
  }
  for (; size > 0; --size) high += low += *bytes++;
  return static_cast<std::uint32_t>(high % kPrime << 16 | low % kPrime);
}

}  // namespace

void Deflater::add(std::string_view block, bool last, std::string& out) {
  constexpr std::size_t kMostOverhead = 256;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(block.data());
  const std::vector<ByteRun> runs = find_runs(bytes, block.size());
  const std::array<Bits, kSymbols> codes = huffman_codes(count_symbols(bytes, runs));
  adler_ = adler32(bytes, block.size(), adler_);

  const std::size_t before = out.size();
  out.resize(before + 2 * block.size() + kMostOverhead);
  BitWriter writer = write_block_header({out.data() + before, bits_, bit_count_}, codes, last);
  std::size_t at = 0;
  for (const ByteRun run : runs) {
    for (; at + 4 <= run.start; at += 4) {
      for (int index = 0; index < 4; ++index) writer.put(codes[bytes[at + index]]);
      writer.flush();
    }
    for (; at < run.start; ++at) writer.write(codes[bytes[at]]);
    if (run.length == 0) break;
    const auto [symbol, extra] = run.symbol_and_extra_bits();
    writer.put(codes[symbol]);
    writer.put(extra);
    writer.write({0, 1});  // A distance of 1.
    at += run.length;
  }
  writer.write(codes[kEndOfBlock]);
  if (last) {
    writer.write({0, -writer.count & 7});
    for (int shift = 24; shift >= 0; shift -= 8) writer.write({adler_ >> shift & 0xFF, 8});
  }
  out.resize(writer.to - out.data());
  bits_ = writer.bits;
  bit_count_ = writer.count;
}

}  // namespace yolo
