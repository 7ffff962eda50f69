yolo_require(doctest)

# Each file is one ctest test. Those in shared/ read ../shared, and are skipped without it.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM suites REPLACE "_test\\.cpp$" "")
list(REMOVE_ITEM suites api/allocation) # It replaces the allocator, so it is a program of its own.
if(CMAKE_CROSSCOMPILING)
  # Under an emulator, only what may differ between architectures.
  list(FILTER suites INCLUDE REGEX
    "^(formats|image|kernels|reference)/|^golden/(files|runner)|^shared/models")
endif()

add_library(yolo-test-support STATIC support/main.cpp support/support.cpp)
target_include_directories(yolo-test-support PUBLIC .)
target_link_libraries(yolo-test-support
  PUBLIC yolo-internal doctest::doctest nlohmann_json::nlohmann_json)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set_property(SOURCE support/support.cpp PROPERTY COMPILE_DEFINITIONS YOLO_EMULATOR="${emulator}"
  YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}" YOLO_CLI="$<TARGET_FILE:yolo-cli>")
add_dependencies(yolo-test-support yolo-cli)

add_executable(yolo-tests support/graphs.cpp support/integers.cpp)
target_link_libraries(yolo-tests PRIVATE yolo-test-support)

# Test code is slow to optimise, and gains nothing by it.
target_compile_options(yolo-test-support PUBLIC -O0)

foreach(suite IN LISTS suites)
  target_sources(yolo-tests PRIVATE ${suite}_test.cpp)
  add_test(NAME ${suite} COMMAND yolo-tests "--source-file=*/tests/${suite}_test.cpp")
  set_tests_properties(${suite} PROPERTIES
    SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "assertions: +0 ")
endforeach()
yolo_unite(yolo-tests)

if(CMAKE_CROSSCOMPILING)
  target_compile_definitions(yolo-tests PRIVATE YOLO_EMULATED)
  include(Emulated.cmake)
else()
  set_tests_properties(base/base PROPERTIES TIMEOUT 300) # A faulty thread pool hangs.

  add_test(NAME scripts/get_model
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/get_model_test.sh" $<TARGET_FILE:yolo-cli>)

  # The python3 on PATH may not be the one that the system's NumPy serves.
  set(python python3)
  execute_process(COMMAND /usr/bin/python3 -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
  if(NOT lacks_numpy)
    set(python /usr/bin/python3)
  endif()
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" scripts/*_test.py)
  list(TRANSFORM scripts REPLACE "_test\\.py$" "")
  if(YOLO_SANITIZE)
    list(REMOVE_ITEM scripts scripts/python) # Their runtime would have to be loaded before Python.
  else()
    add_dependencies(yolo-tests yolo-shared)
  endif()
  foreach(script IN LISTS scripts)
    add_test(NAME ${script}
      COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.py" $<TARGET_FILE:yolo-cli>)
    set_tests_properties(${script}
      PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT YOLO_LIBRARY=$<TARGET_FILE:yolo-shared>)
  endforeach()

  add_test(NAME scripts/jobs
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/jobs_test.sh" $<TARGET_FILE:yolo-cli>)
  set_tests_properties(scripts/jobs PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)

  add_executable(yolo-allocation-test api/allocation_test.cpp)
  target_link_libraries(yolo-allocation-test PRIVATE yolo-test-support)
  add_test(NAME api/allocation COMMAND yolo-allocation-test)
endif()

# The sanitizers add initialisers of their own, and do not run under qemu.
if(NOT YOLO_SANITIZE AND TARGET yolo-kernels-sse)
  add_test(NAME scripts/old_cpus
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/old_cpus_test.sh" $<TARGET_FILE:yolo-cli>)
  set_tests_properties(scripts/old_cpus PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(NOT YOLO_SANITIZE AND (TARGET yolo-kernels-sse OR TARGET yolo-kernels-neondot))
  get_directory_property(targets DIRECTORY "${PROJECT_SOURCE_DIR}/src" BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^yolo-kernels-")
  foreach(kernels IN LISTS targets)
    string(REPLACE "yolo-kernels-" "" isa ${kernels})
    # Once more without optimisation, which would inline a stray function and hide it.
    get_target_property(sources ${kernels} SOURCES)
    list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/src/")
    add_library(unoptimised-${isa} OBJECT ${sources})
    set_property(TARGET unoptimised-${isa} PROPERTY EXPORT_COMPILE_COMMANDS OFF) # Not for the lint.
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      set_property(TARGET unoptimised-${isa}
        PROPERTY ${property} $<TARGET_PROPERTY:${kernels},${property}>)
    endforeach()
    target_compile_options(unoptimised-${isa} PRIVATE -O0)
    add_test(NAME scripts/kernel_symbols/${isa} COMMAND_EXPAND_LISTS
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/kernel_symbols_test.sh" ${isa}
        $<TARGET_OBJECTS:${kernels}> $<TARGET_OBJECTS:unoptimised-${isa}>)
  endforeach()
endif()
