add_executable(yolo-bench benchmarks.cpp)
target_compile_definitions(yolo-bench PRIVATE YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(yolo-bench PRIVATE yolo-internal benchmark::benchmark)

# a53/estimate.py compiles its plugin for the qemu at hand. This is for the warnings and the lint.
add_library(yolo-a53-count OBJECT a53/count.cpp)
target_compile_definitions(yolo-a53-count PRIVATE YOLO_PLUGIN_VERSION=1)

# Only where OpenCV is installed. The loops that stand in for its slower passes get every advantage.
find_package(OpenCV QUIET COMPONENTS core imgproc)
if(OpenCV_FOUND)
  add_executable(yolo-bench-filters filters.cpp)
  target_compile_options(yolo-bench-filters PRIVATE
    -march=native -ffp-contract=fast -fno-trapping-math -fopenmp-simd)
  target_link_libraries(yolo-bench-filters PRIVATE yolo::yolo opencv_core opencv_imgproc)

  add_executable(yolo-bench-saliency saliency.cpp)
  target_compile_definitions(yolo-bench-saliency PRIVATE YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(yolo-bench-saliency PRIVATE yolo::yolo opencv_core opencv_imgproc)
endif()
