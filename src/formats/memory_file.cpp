// Naming and writing memory files. memory_reader.cpp reads them.
#include "formats/memory_file.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "formats/decimal.hpp"
#include "formats/npy.hpp"

namespace yolo {
namespace {

using Sink = std::function<void(std::string_view)>;

constexpr std::size_t kChunkValues = 8192;  // Their text stays in the cache.
constexpr std::size_t kMaxLetters = 40;     // For a value, with its share of addresses and marks.
constexpr int kHeaderColumns = 16;

char* put(std::string_view word, char* to) { return std::copy(word.begin(), word.end(), to); }

constexpr auto kHexPairs = [] {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<std::array<char, 2>, 256> pairs{};
  for (int byte = 0; byte < 256; ++byte) pairs[byte] = {kDigits[byte >> 4], kDigits[byte & 15]};
  return pairs;
}();

char* put_hex(std::uint64_t value, int digits, char* to) {
  for (int at = digits - 2; at >= 0; at -= 2, value >>= 8)
    std::memcpy(to + at, kHexPairs[value & 255].data(), 2);
  if (digits % 2 != 0) *to = kHexPairs[value & 15][1];
  return to + digits;
}

std::string c_name(std::string_view name) {
  std::string result(name);
  for (char& letter : result) letter = std::isalnum(letter, std::locale::classic()) ? letter : '_';
  const bool starts_well = !result.empty() && std::isalpha(result[0], std::locale::classic());
  return starts_well ? result : "values_" + result;
}

class MemoryWriter {
 public:
  MemoryWriter(const Array& array, const MemoryFormat& memory)
      : array_(array),
        memory_(memory),
        per_word_(memory.format == FileFormat::kHeader && memory.per_word == 1 ? kHeaderColumns
                                                                               : memory.per_word),
        words_(divide_up(array.count(), per_word_)),
        packed_(per_word_ * sizeof(std::int64_t) + sizeof(std::int64_t)) {
    while ((words_ - 1) >> 4 * address_digits_ != 0 && address_digits_ < 8) ++address_digits_;
    const int bits = array.type.bits;
    if (!packs_words(memory.format) && bits <= 16 && array.count() >> bits != 0) spell_all(bits);
  }

  void write(std::string_view name, const Sink& sink) {
    sink(opening(name));
    const std::size_t chunk = round_up(kChunkValues, per_word_);
    std::string letters(chunk * kMaxLetters, '\0');
    // Words take a float's bits, and so they are read as an integer's.
    const NumberType raw = NumberType::integer(array_.type.bits);
    for (std::size_t first = 0; first < array_.count(); first += chunk) {
      std::vector<std::int64_t> values =
          Array{raw, {}, array_.bytes.substr(first * raw.bytes(), chunk * raw.bytes())}
              .as<std::int64_t>();
      if (packs_words(memory_.format)) values.resize(round_up(values.size(), per_word_));
      sink({letters.data(),
            static_cast<std::size_t>(put_lines(values, first / per_word_, letters.data()) -
                                     letters.data())});
    }
    if (memory_.format == FileFormat::kMif) sink("END;\n");
    if (memory_.format == FileFormat::kHeader) sink("};\n");
  }

 private:
  struct Spelling {
    std::array<char, 7> letters;
    std::uint8_t length;
  };

  // Looking numbers up spares the branches on their signs and lengths, which no CPU can predict.
  void spell_all(int bits) {
    spellings_.resize(std::size_t{1} << bits);
    for (int value = -(1 << (bits - 1)); value < 1 << (bits - 1); ++value) {
      auto& [letters, length] = spellings_[value & (spellings_.size() - 1)];
      length = std::to_chars(&letters.front(), &letters.back(), value).ptr - letters.data();
    }
  }

  std::string opening(std::string_view name) const {
    const NumberType type = array_.type;
    switch (memory_.format) {
      case FileFormat::kCoe:
        return "memory_initialization_radix=16;\nmemory_initialization_vector=\n";
      case FileFormat::kMif:
        return text("DEPTH = ", words_, ";\nWIDTH = ", per_word_ * type.bits,
                    ";\nADDRESS_RADIX = HEX;\nDATA_RADIX = HEX;\nCONTENT\nBEGIN\n");
      case FileFormat::kHeader:
        return text("/* Shape ", tuple_text(array_.shape), " */\n#include <",
                    type.is_float() ? "math" : "stdint", ".h>\n\nstatic const ",
                    type.is_float() ? "float" : text("int", 8 * type.bytes(), "_t"), ' ',
                    c_name(name), '[', array_.count(), "] = {\n");
      default:
        return {};
    }
  }

  char* put_lines(const std::vector<std::int64_t>& values, std::size_t address, char* to) {
    const FileFormat format = memory_.format;
    const std::int64_t* const end = values.data() + values.size();
    for (const std::int64_t* word = values.data(); word != end; ++address) {
      const std::int64_t* const next = word + std::min<std::size_t>(per_word_, end - word);
      if (format == FileFormat::kBin) {
        pack(word);
        to = std::copy_n(packed_.data(), memory_.word_bytes(), to);
      } else if (packs_words(format)) {
        if (format == FileFormat::kMif) to = put(" : ", put_hex(address, address_digits_, to));
        to = put_word(word, to);
        if (format == FileFormat::kMif) *to++ = ';';
        if (format == FileFormat::kCoe) *to++ = address + 1 == words_ ? ';' : ',';
        *to++ = '\n';
      } else {
        for (; word != next; ++word) {
          to = format == FileFormat::kHeader ? put(",", put_literal(*word, to))
                                             : put_number(*word, to);
          *to++ = ' ';
        }
        to[-1] = '\n';
      }
      word = next;
    }
    return to;
  }

  // Into little-endian bytes, which end in zeros.
  void pack(const std::int64_t* word) {
    const int bits = array_.type.bits;
    const std::uint64_t mask = UINT64_MAX >> (64 - bits);
    char* to = packed_.data();
    std::uint64_t pending = 0;
    int filled = 0;
    for (std::size_t lane = 0; lane < per_word_; ++lane) {
      const std::uint64_t value = word[lane] & mask;
      pending |= value << filled;
      filled += bits;
      if (filled < 64) continue;
      std::memcpy(to, &pending, sizeof pending);
      to += sizeof pending;
      filled -= 64;
      pending = filled == 0 ? 0 : value >> (bits - filled);
    }
    std::memcpy(to, &pending, sizeof pending);
  }

  char* put_word(const std::int64_t* word, char* to) {
    pack(word);
    const int digits = divide_up(memory_.per_word * array_.type.bits, 4);
    for (int limb = (digits - 1) / 16; limb >= 0; --limb) {
      std::uint64_t value = 0;
      std::memcpy(&value, &packed_[limb * sizeof value], sizeof value);
      to = put_hex(value, std::min(digits - 16 * limb, 16), to);
    }
    return to;
  }

  static float as_float(std::int64_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  char* put_number(std::int64_t value, char* to) const {
    if (!spellings_.empty()) {
      const Spelling& spelling = spellings_[value & (spellings_.size() - 1)];
      std::memcpy(to, &spelling, sizeof spelling);
      return to + spelling.length;
    }
    return array_.type.is_float() ? write_decimal(as_float(value), to)
                                  : std::to_chars(to, to + kMaxLetters / 2, value).ptr;
  }

  char* put_literal(std::int64_t value, char* to) const {
    if (!array_.type.is_float())
      return value == INT64_MIN ? put("INT64_MIN", to) : put_number(value, to);
    const float real = as_float(value);
    if (std::isfinite(real)) return put("f", put_number(value, to));
    return put(std::isnan(real) ? "NAN" : real < 0 ? "-INFINITY" : "INFINITY", to);
  }

  const Array& array_;
  MemoryFormat memory_;
  std::size_t per_word_;
  std::uint64_t words_;
  std::vector<char> packed_;
  int address_digits_ = 1;
  std::vector<Spelling> spellings_;
};

}  // namespace

std::optional<FileFormat> file_format_named(std::string_view name) {
  std::string word = lowercase(name);
  if (word == "raw") word = "bin";
  if (word == "csv") word = "txt";
  if (word == "mem" || word == "memh") word = "hex";
  if (word == "hpp") word = "h";
  const auto* found = std::find(kFileFormatNames.begin(), kFileFormatNames.end(), word);
  if (found == kFileFormatNames.end()) return std::nullopt;
  return static_cast<FileFormat>(found - kFileFormatNames.begin());
}

std::optional<FileFormat> file_format_of(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return extension.empty() ? std::nullopt : file_format_named(extension.substr(1));
}

void write_memory(const Array& array, FileFormat format, int per_word, std::string_view name,
                  const Sink& sink) {
  if (format == FileFormat::kNpy) sink(npy_header(array));
  if (format == FileFormat::kNpy || (format == FileFormat::kBin && per_word == 1))
    return sink(array.bytes);
  MemoryWriter(array, {format, array.type, per_word}).write(name, sink);
}

std::string to_memory_file(const Array& array, FileFormat format, int per_word,
                           std::string_view name) {
  std::string bytes;
  write_memory(array, format, per_word, name, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace yolo
