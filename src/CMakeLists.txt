file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cpp)
set(cli_sources ${sources})
list(FILTER cli_sources INCLUDE REGEX "^cli/")
list(FILTER sources EXCLUDE REGEX "^(cli|kernels)/")

# The shared library stays under 3 MB, though it has the kernels five times over. So code that runs
# once for a model or a file is compiled for size, and the rest without -O3's copies of each loop.
if(CMAKE_BUILD_TYPE MATCHES "^(Rel.*)?$")
  set(small -Os)
  set(fast -O2 -ftree-vectorize)
endif()
set(cli_level ${fast})
if(YOLO_QUICK)
  set(small -O0)
  set(cli_level -O0)
endif()
set(cold "^(api|bindings|graph|measure)/" json "/darknet_(layers|network|tree)"
  "/(cfg|labels|quantized|safetensors)\\." "/(design|placement)\\."
  "/(draft|dump_files|dump_map|entries|import|manifest|set_writer)\\."
  "^base/(error|files|system|text)" image/inputs detect/face_nets saliency/reference
  "^runtime/(elementwise|expansion|fusion|layout|plan|simplify|streaming)")
list(JOIN cold "|" cold)
set(cold_sources ${sources})
list(FILTER cold_sources INCLUDE REGEX "${cold}")
list(FILTER sources EXCLUDE REGEX "${cold}")
add_library(yolo-cold OBJECT ${cold_sources})
add_library(yolo-hot OBJECT ${sources})
target_compile_options(yolo-cold PRIVATE ${small})
target_compile_options(yolo-hot PRIVATE ${fast})
foreach(objects yolo-cold yolo-hot)
  yolo_unite(${objects})
  target_include_directories(${objects} PRIVATE . "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${objects}
    PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json stb::stb ${YOLO_CODEC_TARGETS})
  # Block sizes that followed the CPU's caches would change the order of Eigen's sums.
  target_compile_definitions(${objects}
    PRIVATE EIGEN_NO_CPUID YOLO_VERSION="${PROJECT_VERSION}" ${YOLO_CODEC_DEFINITIONS})
  target_compile_options(${objects} PRIVATE -ffunction-sections -fdata-sections)
endforeach()
# stb's unused functions are static; its JPEG writer shifts bits out of a signed int, and
# rounds with a branch unless the compiler may ignore floating-point traps.
set_source_files_properties(golden/heat_map.cpp image/draw.cpp image/image.cpp
  PROPERTIES COMPILE_OPTIONS "-Wno-unused-function;-fno-sanitize=shift;-fno-trapping-math")

# Both kinds of library have the same objects. BUILD_SHARED_LIBS says which one is yolo::yolo.
add_library(yolo-static STATIC)
add_library(yolo-shared SHARED EXCLUDE_FROM_ALL)
foreach(library yolo-static yolo-shared)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:yolo-cold> $<TARGET_OBJECTS:yolo-hot>)
  target_compile_features(${library} PUBLIC cxx_std_17)
  target_include_directories(${library} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${library} PRIVATE Threads::Threads ${YOLO_CODEC_TARGETS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME yolo EXPORT_NAME yolo)
endforeach()
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
target_link_options(yolo-shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--gc-sections)
# SOVERSION changes only if a C program would have to be rebuilt.
set_target_properties(yolo-shared
  PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS "${exports}")
if(BUILD_SHARED_LIBS)
  set_property(TARGET yolo-shared PROPERTY EXCLUDE_FROM_ALL OFF)
  add_library(yolo::yolo ALIAS yolo-shared)
else()
  add_library(yolo::yolo ALIAS yolo-static)
endif()

# The library with its private headers, for the programs of this project.
add_library(yolo-internal INTERFACE)
target_include_directories(yolo-internal INTERFACE .)
target_compile_definitions(yolo-internal INTERFACE ${YOLO_CODEC_DEFINITIONS})
target_link_libraries(yolo-internal INTERFACE yolo-static Eigen3::Eigen Threads::Threads)

# Compiles kernel sources once more, in a namespace of this name and with the flags that follow.
function(yolo_add_kernels isa sources)
  add_library(yolo-kernels-${isa} OBJECT ${sources})
  target_include_directories(yolo-kernels-${isa} PRIVATE .)
  target_compile_definitions(yolo-kernels-${isa} PRIVATE YOLO_ISA=${isa})
  target_compile_options(yolo-kernels-${isa} PRIVATE -fno-exceptions ${ARGN})
  target_sources(yolo-static PRIVATE $<TARGET_OBJECTS:yolo-kernels-${isa}>)
  target_sources(yolo-shared PRIVATE $<TARGET_OBJECTS:yolo-kernels-${isa}>)
endfunction()

yolo_add_kernels(scalar kernels/enhance.cpp -DYOLO_SCALAR)
set(all_kernels kernels/enhance.cpp kernels/floats.cpp kernels/integers.cpp
  kernels/saliency.cpp kernels/staged.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(avx2 -mavx2 -mfma)
  set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  # The float kernels gain 3% by -O3.
  set_property(SOURCE kernels/enhance.cpp kernels/integers.cpp kernels/saliency.cpp
    kernels/staged.cpp PROPERTY COMPILE_OPTIONS ${fast})
  yolo_add_kernels(sse "${all_kernels}" ${fast})
  yolo_add_kernels(avx2 "${all_kernels}" ${avx2})
  yolo_add_kernels(avx512bw "${all_kernels}" ${avx512})
  yolo_add_kernels(avx512 kernels/integers.cpp ${avx512} -mavx512vnni)

  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mavxvnni YOLO_HAS_AVXVNNI) # GCC 11, Clang 12
  if(YOLO_HAS_AVXVNNI)
    yolo_add_kernels(avxvnni kernels/integers.cpp ${avx2} -mavxvnni)
    set_property(SOURCE runtime/isa.cpp PROPERTY COMPILE_DEFINITIONS YOLO_HAS_AVXVNNI)
  endif()
elseif(YOLO_ARM AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND all_kernels kernels/product_aarch64.cpp)
  set_property(SOURCE kernels/product_aarch64.cpp
    PROPERTY COMPILE_OPTIONS -mgeneral-regs-only -fno-sanitize=all)
  yolo_add_kernels(neon "${all_kernels}" -mtune=cortex-a53 -DYOLO_IN_ORDER=1)
  yolo_add_kernels(neondot "${all_kernels}" -march=armv8.2-a+dotprod -DYOLO_IN_ORDER=0)
elseif(YOLO_ARM)
  yolo_add_kernels(neon "${all_kernels}" -mtune=cortex-a9 -marm)
endif()

if(YOLO_BUILD_CLI)
  add_executable(yolo-cli ${cli_sources})
  yolo_unite(yolo-cli)
  target_compile_options(yolo-cli PRIVATE ${cli_level})
  target_compile_definitions(yolo-cli PRIVATE YOLO_VERSION="${PROJECT_VERSION}")
  target_link_libraries(yolo-cli PRIVATE yolo-internal CLI11::CLI11 nlohmann_json::nlohmann_json)
endif()
