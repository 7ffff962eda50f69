#include "golden/entries.hpp"

#include <iomanip>

#include "base/text.hpp"

namespace yolo {

std::string tensor_stem(int tensor) {
  return tensor == kNetworkInput ? "input"
                                 : text("layer_", std::setfill('0'), std::setw(3), tensor);
}

GoldenEntry write_entry(const Draft& draft, const std::filesystem::path& subfolder,
                        const std::string& stem, Array array, Encoding encoding,
                        const std::string& c_prefix) {
  MemoryFormat& memory = encoding.memory;
  memory.type = array.type;
  GoldenEntry entry{{text(stem, '.', name_of(memory.format))}, array.shape, encoding};
  const Array stored = encoding.layout.arrange(std::move(array));
  entry.file.crc32 = draft.write(subfolder / entry.file.name, [&](const Draft::Sink& sink) {
    write_memory(stored, memory.format, memory.per_word, c_prefix + stem, sink);
  });
  return entry;
}

}  // namespace yolo
