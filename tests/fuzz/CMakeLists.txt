# Every test build compiles this, so that it keeps up with the parsers. tools/fuzz links it.
add_library(yolo-fuzz-parsers OBJECT parsers.cpp)
target_compile_definitions(yolo-fuzz-parsers PRIVATE YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(yolo-fuzz-parsers PRIVATE -O0)
target_link_libraries(yolo-fuzz-parsers PUBLIC yolo-internal nlohmann_json::nlohmann_json)

if(YOLO_SANITIZE MATCHES fuzzer)
  set(resuming detection_formats.cpp format.cpp output.cpp resume.cpp table.cpp)
  list(TRANSFORM resuming PREPEND "${PROJECT_SOURCE_DIR}/src/cli/")
  add_executable(yolo-fuzz ${resuming})
  target_link_libraries(yolo-fuzz PRIVATE yolo-fuzz-parsers)
  target_link_options(yolo-fuzz PRIVATE -fsanitize=fuzzer)
endif()
