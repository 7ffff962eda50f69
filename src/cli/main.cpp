#include <exception>
#include <iostream>
#include <map>

#include "base/files.hpp"
#include "base/system.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace yolo::cli {
namespace {

Status run(int argc, char** argv) {
  CLI::App app("Runs Darknet models on the CPU.", "yolo-cli");
  app.set_version_flag("--version", YOLO_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would rewrap the examples.
#endif

  std::map<const CLI::App*, Command> commands;
  const auto add = [&](const char* name, Command (*declare)(CLI::App&), const char* purpose) {
    CLI::App* command = app.add_subcommand(name, purpose);
    commands[command] = declare(*command);
  };
  add("detect", add_detect, "Find objects in images; prints a line of JSON for each");
  add("classify", add_classify, "Name what images show; prints a line of JSON for each");
  add("faces", add_faces, "Find faces and their landmarks, with the MTCNN cascade");
  add("info", add_info, "List a model's layers, work and memory; needs no weights");
  add("quantize", add_quantize, "Make an integer model, for a CPU or like an accelerator's");
  add("compare", add_compare, "Find where and why a hardware dump differs from a golden set");
  add("map", add_map, "Print a blank map of a dump's files, for compare and quantize --import");
  add("eval", add_eval, "Score models on labelled images: mAP, or top-1 and top-5");
  add("golden", add_golden, "Write every layer's exact values, as test vectors for hardware");
  add("decode", add_decode, "Turn a board's raw heads into detections");
  add("saliency", add_saliency, "Map where images draw the eye, and list the first fixations");
  add("enhance", add_enhance, "Make underwater pictures clearer");
  add("bench", add_bench, "Measure time, energy and memory, and compare back ends");
  app.footer(
      "Examples:\n"
      "  yolo-cli detect -m models/yolov3-tiny.cfg photos --draw annotated\n"
      "  yolo-cli info -m cfg/yolov3-tiny.cfg\n"
      "  yolo-cli detect --help\n\n"
      "Exit status: 0; 1 if a model or any input failed; 2 for wrong usage.");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) != 0) return kWrongUsage;
    if (!std::cout.flush()) fail_to_write("standard output", last_error());
    return kSuccess;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  return commands.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace yolo::cli

int main(int argc, char** argv) {
  yolo::survive_failed_writes();
  try {
    return yolo::cli::run(argc, argv);
  } catch (const std::exception& error) {
    yolo::cli::print_error(error.what());
    return yolo::cli::kFailure;
  }
}
