// Netpbm's formats: PBM, PGM and PPM, in binary or as text, of any depth.
#pragma once

#include <streambuf>
#include <string>
#include <string_view>

#include "yolo/image.hpp"

namespace yolo {

Image decode_pnm(std::string_view bytes, bool gray);

/// Whether a file that starts so says how long it is, so that another can follow it in a stream.
bool starts_frame(std::string_view start);

/// Completes `frame`, which holds the start of a binary PGM or PPM or nothing, and reads no
/// further. It stays empty at the end of the stream.
void read_frame(std::streambuf& stream, std::string& frame);

}  // namespace yolo
